//! The slips that people make when they write the file by hand.

use crate::{Project, save, shown};

#[test]
fn a_number_or_a_boolean_in_a_view_counts_as_its_text() {
    let project = Project::new();
    let figure = |fields: &str| {
        project.write(&format!("version = 1\n[views.v]\n{fields}"));
        let (status, figure, stderr) = project.run("plot --view v");
        assert_eq!(status, 0, "{stderr}");
        figure
    };
    let quoted = figure("logy = '1'\nsmooth = '0.9'");
    assert_ne!(figure("logy = false\nsmooth = 0.9"), quoted);
    assert_eq!(figure("logy = 1\nsmooth = 0.9"), quoted);
    assert_eq!(figure("logy = true\nsmooth = 0.9"), quoted);
    project.write("version = 1\n[views.v]\nlogy = [1]");
    assert!(project.run("table").2.contains("line 3: a view's value must be"));
}

#[test]
fn a_misspelt_key_gets_a_warning_and_stops_no_save() {
    let project = Project::with_file(
        "version = 1\nowner = 'me'\nalias.x = ['y']\ntrials.a.hiden = true\n\
         tags.loss = { Better = 'lower', unit = 'nats' }\n[views.v]\nsmoothing = 0.9\nbands = ''",
    );
    let (status, _, stderr) = project.run("table");
    assert_eq!((status, stderr.matches("did you mean").count()), (0, 4), "{stderr}");
    let hints = [
        (3, "alias", "aliases"),
        (4, "hiden", "hidden"),
        (5, "Better", "better"),
        (7, "smoothing", "smooth"),
    ];
    for (line, typed, meant) in hints {
        let hint = format!("line {line}: the key {typed:?} is ignored (did you mean {meant:?}?)");
        assert!(stderr.contains(&hint), "{stderr}");
    }
    let server = project.serve("");
    save(&server, "b", "star", true);
    let file = shown(&server)["file"].take();
    assert!(file["problem"].is_null() && file["warning"].as_str().unwrap().contains("hiden"));
}

#[test]
fn a_derived_series_that_applies_to_no_trial_gets_a_warning() {
    let project = Project::with_file(
        "version = 1\nviews.v = {}\n[derived]\nppl = 'exp(\"los\")'\ntwice = '2 * \"loss\"'",
    );
    let (status, _, stderr) = project.run("table");
    assert!(status == 0 && !stderr.contains("twice"), "{stderr}");
    assert!(stderr.contains(r#"no run has the tag "los"; the nearest is "loss""#), "{stderr}");
    for line in ["table --run a", "table --view v", "diff a b"] {
        assert!(!project.run(line).2.contains("ppl"), "{line}");
    }
}
