//! `board table`. Its statistics are checked against pandas in `python/tests/read/test_results.py`.

use std::fs;
use std::path::Path;
use std::process::Command;

use scopeboard_tests::log::{FILE, Log};
use scopeboard_tests::{Server, board, fixture, stdout_of, tracker};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

fn table(logdir: &Path, flags: &str) -> Command {
    let mut command = board();
    command.arg("table").arg(logdir).args(flags.split_whitespace());
    command
}

fn text(logdir: &Path, flags: &str) -> String {
    stdout_of(&mut table(logdir, flags))
}

fn rows(logdir: &Path, flags: &str) -> Vec<Value> {
    let printed = stdout_of(table(logdir, flags).arg("--format=json"));
    serde_json::from_str::<Value>(&printed).unwrap()["rows"].as_array().unwrap().clone()
}

fn names(logdir: &Path, flags: &str) -> String {
    Vec::from_iter(rows(logdir, flags).iter().map(|row| row["name"].as_str().unwrap())).join(" ")
}

fn logdir<'a>(runs: impl IntoIterator<Item = (&'a str, Log)>) -> TempDir {
    let temp = tempdir().unwrap();
    runs.into_iter().for_each(|(run, log)| log.append_to(temp.path().join(run).join(FILE)));
    temp
}

fn run(loss: &[f32], accuracy: &[f32]) -> Log {
    Log::new(0.0).values("val/loss", loss.to_vec()).values("val/acc", accuracy.to_vec())
}

/// In `b`, one seed stops early, one goes NaN and one lacks a tag.
fn troubled() -> TempDir {
    logdir([
        ("a_seed0", run(&[4.0, 2.0, 1.0, 1.5], &[0.125, 0.5, 0.75, 0.875])),
        ("a_seed1", run(&[4.0, 1.0, 2.0, 2.5], &[0.125, 0.5, 0.625, 0.625])),
        ("b_seed0", run(&[4.0, 3.0], &[0.125, 0.25])),
        ("b_seed1", run(&[4.0, 3.5, f32::NAN, f32::NAN], &[0.125, 0.375, 0.125, 0.125])),
        ("b_seed2", run(&[4.0, 3.0, 2.0, 1.0], &[])),
    ])
}

#[test]
fn a_trial_in_trouble_is_counted_and_marked_in_every_format() {
    let logs = troubled();
    let formats = ["text", "markdown", "latex", "csv"];
    let all = formats.map(|format| text(logs.path(), &format!("--group seed --format {format}")));
    insta::assert_snapshot!(all.join("\n"));

    let group = &rows(logs.path(), "--group seed")[1];
    assert_eq!(group["runs"], json!(["b_seed0", "b_seed1", "b_seed2"]));
    let expected = json!({"value": 2.0, "std": 2f64.sqrt(), "n": 2, "step": null});
    assert_eq!(group["values"]["val/loss"], expected);
    let marks = group["marks"].as_array().unwrap().iter();
    assert_eq!(
        Value::from_iter(marks.map(|mark| json!([mark["trial"], mark["kind"], mark["step"]]))),
        json!([
            ["b_seed0", "ended_early", 1],
            ["b_seed1", "not_finite", 2],
            ["b_seed1", "not_finite", 2],
            ["b_seed2", "missing", null]
        ])
    );
    // The best value hides neither the NaN, nor does a table without the loss.
    for flags in ["--stat best", "--tag val/acc"] {
        assert_eq!(rows(logs.path(), flags)[3]["marks"][0]["kind"], "not_finite", "{flags}");
    }
    assert_eq!(rows(logs.path(), "")[3]["values"]["val/loss"]["value"], "NaN");
}

/// The Trainer logs a training loss of 0 once it is NaN.
#[test]
fn a_loss_of_nan_marks_every_result_and_none_of_them_is_the_best() {
    for flags in ["--tag ^(eval|train)/loss$", "--tag ^train/loss$"] {
        let markdown = text(&tracker("hf-trainer"), &format!("{flags} --format markdown"));
        let row = |name| markdown.lines().find(|line| line.starts_with(name)).unwrap();
        assert!(row("| nan").contains(" 0.000 ‡") && !row("| nan").contains("**"), "{markdown}");
        assert!(row("| overfit").contains("**0.445**"), "{markdown}");
    }
    let recovered = run(&[4.0, f32::NAN, 1.0], &[0.25, 0.5, 0.75]);
    let logs = logdir([("a", recovered), ("b", run(&[4.0, 3.0, 2.0], &[0.25, 0.5, 0.5]))]);
    let mark = &rows(logs.path(), "--tag acc")[0]["marks"][0];
    assert_eq!([&mark["tag"], &mark["message"]], ["val/acc", "val/loss is NaN at step 1"]);
}

#[test]
fn rows_are_called_as_in_the_legend_and_columns_get_headings() {
    let logs = troubled();
    let view = "version = 1\n[views.v]\ngroup = 'seed'\nheadings = 'value:val/acc~cAccuracy'\n\
        figure-legend = 'a~cOurs,b~c ,val/loss~cvalidation'\n";
    fs::write(logs.path().join("scopeboard.toml"), view).unwrap();
    assert_eq!(names(logs.path(), "--view v"), "Ours b");
    assert_eq!(names(logs.path(), "--view v --legend b=Base --sort name"), "Base Ours");
    assert_eq!(names(logs.path(), "--where a_seed --legend a_seed1=x=1"), "a_seed0 x=1");
    let latex = text(logs.path(), "--view v --heading group=R&D --format latex");
    let headings = r"R\&D & n & val/loss $\downarrow$ & Accuracy $\uparrow$";
    assert!(latex.contains(headings) && latex.contains("\nOurs & 2"), "{latex}");
    assert_eq!(rows(logs.path(), "--view v")[0]["values"]["val/acc"]["value"], 0.75);
}

#[test]
fn a_shorter_training_by_design_has_not_ended_early() {
    for logs in [fixture("sb3"), tracker("lightning-hydra")] {
        for flags in ["", "--group seed", "--group folder"] {
            assert!(!text(&logs, flags).contains('†'), "{logs:?} {flags}");
        }
    }
}

#[test]
fn the_main_results_are_the_default() {
    let tags = |logs: &Path| {
        Vec::from_iter(rows(logs, "")[0]["values"].as_object().unwrap().keys().cloned())
    };
    assert_eq!(tags(&fixture("sb3")), ["rollout/ep_rew_mean"]);
    assert_eq!(tags(&tracker("lightning-hydra")), ["test/acc", "val/acc", "val/loss"]);
    assert_eq!(tags(&tracker("hf-trainer"))[0], "eval/loss");
    assert_eq!(
        tags(&fixture("keras3-fit")),
        ["validation/epoch_accuracy", "validation/epoch_loss"]
    );
    insta::assert_snapshot!(text(
        &tracker("lightning-hydra"),
        "--group seed --stat at-best:val/loss"
    ));
}

#[test]
fn filters_select_trials_and_any_column_sorts() {
    let logs = troubled();
    for (flags, expected) in [
        ("--sort val/loss", "b_seed2 a_seed0 a_seed1 b_seed0 b_seed1"),
        ("--sort -loss", "b_seed0 a_seed1 a_seed0 b_seed2 b_seed1"),
        ("--sort -name --where seed[01]", "b_seed1 b_seed0 a_seed1 a_seed0"),
        ("--tag loss --where acc>0.3 --sort acc", "a_seed1 a_seed0"),
        ("--stat best --where acc>0.3", "a_seed0 a_seed1 b_seed1"),
        ("--stat best --where last:acc>0.3", "a_seed0 a_seed1"),
        ("--group seed --sort -n", "b a"),
    ] {
        assert_eq!(names(logs.path(), flags), expected, "{flags}");
    }
    assert_eq!(rows(logs.path(), "--group seed --where loss<2")[0]["trials"], json!(["a_seed0"]));
    let found = names(&tracker("lightning-hydra"), "--where lr>0.01 --sort -seed");
    assert_eq!(found, "optim=sgd,seed=2 optim=sgd,seed=1 optim=sgd,seed=0");
}

#[test]
fn a_tag_of_unknown_direction_is_judged_by_its_curves_or_its_role() {
    let logs = logdir([("a", Log::new(0.0).values("J", [1.0, 5.0, 3.0]))]);
    let best = |flags| rows(logs.path(), flags)[0]["values"]["J"]["value"].clone();
    assert_eq!([best("--stat best"), best("--stat best --role J=lower")], [5.0, 1.0]);
    assert!(
        text(logs.path(), "--stat best").contains("taken to be the highest, since its curves rise")
    );
    let derived = rows(logs.path(), r#"--derive K=2*"J" --tag K --stat at-best:J"#);
    assert_eq!(derived[0]["values"], json!({"K": {"value": 10.0, "std": null, "n": 1, "step": 1}}));
}

#[test]
fn a_mistake_is_named() {
    let logs = troubled();
    for (flags, status, message) in [
        ("--stat mean", 2, "must be last, best, min, max or at-best:TAG"),
        ("--stat at-best:val/los", 2, "--stat: No tag is called “val/los”. Did you mean val/loss"),
        ("--where lr<1", 2, "--where: No column is called “lr”"),
        ("--where loss<low", 2, "“low” is not a number"),
        ("--sort speed", 2, "--sort: No column is called “speed”"),
        ("--group hparam:lr", 2, "--group: there is no setting"),
        ("--settings lr", 2, "--settings: No setting is called “lr”"),
        ("--legend c=C", 2, "--legend: \"c=C\" must be NAME=TEXT"),
        ("--heading acc=A", 2, "one of these names:\n  run\n  val/loss"),
        ("--tag speed", 1, "--tag: No tag is called “speed”"),
        ("--tag speed --tag loss", 0, "warning: --tag: No tag is called “speed”"),
        ("--where nothing", 0, "warning: no run matches the filter"),
        ("-o table.xlsx", 2, "cannot write .xlsx"),
    ] {
        let output = table(logs.path(), flags).current_dir(logs.path()).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(status) && printed.contains(message),
            "{flags}: {output:?}"
        );
    }
}

/// The snapshot of the LaTeX compiles with pdfLaTeX and booktabs.
#[test]
fn names_stay_text_and_the_extension_sets_the_format() {
    let names = [r"a_b%c&d\e", "#$^~{x}", "[1]<a>|b", "*--\"q\"`", "=SUM(A1);@x", "(α)\u{1b}[31m"];
    let logs = logdir(names.into_iter().zip(1..).map(|(name, at)| {
        let log = Log::new(0.0).values("val/100%_acc&\\", [at as f32 / 8.0]);
        (name, log.values("-tiny", [(at as f32 - 2.0) * 1.25e-6]))
    }));
    let out = tempdir().unwrap();
    let all = ["txt", "md", "tex", "csv"].map(|extension| {
        let file = out.path().join("table").with_extension(extension);
        stdout_of(table(logs.path(), "--tag acc --tag -tiny -o").arg(&file));
        fs::read_to_string(file).unwrap().replace('\u{1b}', "ESC")
    });
    insta::assert_snapshot!(all.join("\n"));
}

#[test]
fn a_view_gives_the_table_that_the_page_shows() {
    let logs = troubled();
    let fields = json!({
        "metrics": "val/acc", "result": "at-best:val/loss", "group": "seed", "sort": "value:val/acc",
        "where": "seed[01]", "runs": "hide:a_seed1",
    });
    let lines = fields.as_object().unwrap().iter().map(|(key, text)| format!("{key} = {text}\n"));
    let workspace = format!("version = 1\n[views.paper]\n{}", String::from_iter(lines));
    fs::write(logs.path().join("scopeboard.toml"), workspace).unwrap();
    let found = rows(logs.path(), "--view paper");
    let means = found.iter().map(|row| json!([row["name"], row["values"]["val/acc"]["value"]]));
    assert_eq!(Value::from_iter(means), json!([["b", 0.3125], ["a", 0.75]]));
    assert_eq!(names(logs.path(), "--view paper --sort name"), "a b");

    let request = json!({"runs": ["a_seed0", "b_seed0", "b_seed1", "b_seed2"], "fields": fields});
    let request = json!({"table": request, "format": "latex"}).to_string();
    let server = Server::start(logs.path()).loaded();
    let saved = server.post("api/results/file", "application/json", &request);
    assert_eq!(saved, (200, text(logs.path(), "--view paper --format latex")));
}
