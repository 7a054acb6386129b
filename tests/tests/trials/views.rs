//! `--view`, on a workspace that was written by hand.

use std::fs;

use scopeboard_tests::log::{FILE, Log};
use tempfile::TempDir;

use crate::{column, json, legend, logdir, run};

const WORKSPACE: &str = r#"version = 1

[trials.sgd_1]
labels = ["paper"]

[views.adam]
search = "^ADAM"
runs = "hide:adam_2"

[views.slow]
rule = "lr<0.01"

[views.labelled]
rule = "label=paper"

[views.means]
group = "regex:(.*)_"
runs = "hide:adam_2"
colors = "123456sgd"
pins = "loss~cacc"

[views.typo]
rule = "lrr<1"

[views.lookahead]
search = "^(?!adam)"
"#;

fn add_run(logs: &TempDir, name: &str, lr: f64) {
    let log = Log::new(0.0).curve(0.0, "loss", 0..3).curve(0.0, "acc", 0..3);
    log.append_to(logs.path().join(name).join(FILE));
    fs::write(logs.path().join(name).join("hparams.yaml"), format!("lr: {lr}\n")).unwrap();
}

fn sweep() -> TempDir {
    let logs = logdir([]);
    for (name, lr) in [("adam_1", 0.001), ("adam_2", 0.1), ("sgd_1", 0.1), ("sgd_2", 0.005)] {
        add_run(&logs, name, lr);
    }
    fs::write(logs.path().join("scopeboard.toml"), WORKSPACE).unwrap();
    logs
}

fn trials(logs: &TempDir, view: &str) -> String {
    column(&json(logs.path(), &format!("inspect --view {view}"))["trials"], "name").join(" ")
}

#[test]
fn a_view_selects_by_pattern_setting_or_label_and_new_runs_enter_it() {
    let logs = sweep();
    assert_eq!(trials(&logs, "adam"), "adam_1");
    assert_eq!(trials(&logs, "slow"), "adam_1 sgd_2");
    assert_eq!(trials(&logs, "labelled"), "sgd_1");
    add_run(&logs, "adam_3", 0.002);
    assert_eq!(trials(&logs, "adam"), "adam_1 adam_3");
    assert_eq!(trials(&logs, "slow"), "adam_1 adam_3 sgd_2");
    assert_eq!(trials(&logs, "slow --run sgd"), "sgd_2");
}

#[test]
fn every_command_reads_only_the_runs_of_the_view() {
    let logs = sweep();
    for command in ["export", "inspect", "plot", "report", "table"] {
        let (status, out, error) = run(logs.path(), &format!("{command} --view slow"));
        assert_eq!(status, 0, "{command}: {error}");
        let named = ["adam_1", "adam_2", "sgd_1", "sgd_2"].map(|name| out.contains(name));
        assert_eq!(named, [true, false, false, true], "{command}");
    }
    assert!(run(logs.path(), "check --view slow").1.contains("2 runs"));
}

#[test]
fn a_figure_and_a_report_have_the_groups_colours_and_charts_of_the_view() {
    let logs = sweep();
    assert_eq!(
        legend(logs.path(), "--view means"),
        ["adam: loss", "adam: acc", "sgd: loss (n = 2)", "sgd: acc (n = 2)"]
    );
    let (_, html, _) = run(logs.path(), "report --view means");
    assert!(html.split("<figcaption>").nth(1).unwrap().starts_with("loss, acc<"));
    assert!(html.contains("stroke=\"#123456\""));
}

#[test]
fn a_view_that_cannot_be_applied_is_refused() {
    let logs = sweep();
    for (line, expected) in [
        ("export --view nope", "views are:\n  adam\n  labelled\n"),
        ("serve --port=0 --view nope", "there is no view \"nope\""),
        ("export --view typo", "the rule of the view \"typo\": No column is called “lrr”"),
        ("export --view lookahead", "only the page can match"),
    ] {
        let (status, out, error) = run(logs.path(), line);
        assert_eq!((status, &*out), (2, ""), "{line}");
        assert!(error.contains(expected), "{error}");
    }
}
