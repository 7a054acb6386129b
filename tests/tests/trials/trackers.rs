//! Logs of several trackers in one logdir. `fixtures/trackers/mixed/make.py` says what was logged.

use std::fs;
use std::path::PathBuf;

use scopeboard_tests::tracker;
use serde_json::{Value, json};

use crate::{column, find, legend, run};

fn mixed() -> PathBuf {
    tracker("mixed")
}

fn answer(line: &str) -> Value {
    crate::json(&mixed(), line)
}

#[test]
fn three_loggers_make_one_trial_and_a_rerun_stays_apart() {
    let found = answer("inspect");
    assert_eq!(column(&found["trials"], "name"), ["again", "crash", "silent", "three-loggers"]);
    let runs = find(&found["trials"], "name", "three-loggers")["runs"].as_array().unwrap();
    let formats = runs.iter().map(|id| &found["runs"][id.as_str().unwrap()]["format"]);
    assert_eq!(Vec::from_iter(formats), ["events", "wandb", "mlflow"]);
    let lines = legend(&mixed(), "--run=three-loggers");
    let drawn = |tag: &str| lines.iter().filter(|line| line.contains(tag)).count();
    assert_eq!([drawn("loss"), drawn("eval/loss"), drawn("speed")], [1, 1, 1], "{lines:?}");
    assert_eq!(answer("inspect --no-join")["trials"].as_array().unwrap().len(), 6);
}

#[test]
fn inspect_shows_what_the_tracker_recorded() {
    let found = answer("inspect");
    let again = find(&found["trials"], "name", "again");
    assert_eq!((&again["group"], &again["tags"]), (&json!("g1"), &json!(["baseline", "small"])));
    assert_eq!(again["notes"], "first <b>try</b>");
    assert_eq!(again["summary"], json!({"test/acc": 0.91}));
    let (_, text, _) = run(&mixed(), "inspect");
    let row = text.lines().find(|line| line.starts_with("three-loggers")).unwrap();
    let cells = Vec::from_iter(row.split_whitespace().skip(1).take(3));
    assert_eq!(cells, ["events+wandb+mlflow", "finished", "100"]);
}

#[test]
fn check_tells_a_failed_run_and_a_dead_one_from_those_that_finished() {
    // The status must not depend on how old the fixture is.
    let copy = tempfile::tempdir().unwrap();
    let folder = copy.path().join("mlruns/0").join("0".repeat(32));
    fs::create_dir_all(folder.join("metrics")).unwrap();
    let meta = format!("run_id: {}\nrun_name: old\nstatus: 1\nstart_time: 1000\n", "a".repeat(32));
    fs::write(folder.join("meta.yaml"), meta + "lifecycle_stage: active\n").unwrap();
    fs::write(folder.join("metrics/loss"), "1000 0.5 1\n2000 0.4 2\n").unwrap();
    assert_eq!(crate::json(copy.path(), "inspect")["trials"][0]["status"], "died");
    let (status, text, _) = run(copy.path(), "check");
    assert!(
        status == 0 && text.contains("warning[unfinished] in run old\n  The run died after step 2"),
        "{text}"
    );

    let found = answer("check --formats=wandb");
    assert_eq!(column(&found["findings"], "summary"), ["The run failed after step 40."]);
    assert_eq!(run(&mixed(), "check").0, 1);
}

#[test]
fn diff_compares_two_tools_spellings_on_the_declared_axis() {
    let found = answer("diff again silent");
    let [tag] = &found["tags"].as_array().unwrap()[..] else { panic!("{found}") };
    assert_eq!((&tag["tag"], &tag["tag_in_b"]), (&json!("val_loss"), &json!("eval_loss")));
    assert_eq!([&tag["a"]["last_step"], &tag["b"]["last_step"]], [100, 60]);
    assert_eq!(found["hparams"], json!([{"name": "lr", "a": 0.1, "b": 0.3}]));
    let rerun = answer("diff again three-loggers");
    assert_eq!(find(&rerun["tags"], "tag", "val_loss")["same"], true);
}

#[test]
fn runs_are_grouped_by_their_trackers_group() {
    assert_eq!(legend(&mixed(), "--tag=val_loss --group=hparam:group"), ["group=g1 (n = 2)"]);
}

#[test]
fn formats_limits_what_is_read() {
    let formats = |flags: &str| {
        let found = answer(&format!("inspect {flags}"));
        let runs = found["runs"].as_object().unwrap().values();
        let mut all = Vec::from_iter(runs.map(|run| run["format"].as_str().unwrap().to_owned()));
        all.dedup();
        all
    };
    assert_eq!(formats("--formats=events"), ["events"]);
    assert_eq!(formats("--formats=wandb,mlflow"), ["mlflow", "wandb"]);
    let (status, _, stderr) = run(&mixed(), "export --formats=excel");
    assert!(status == 2 && stderr.contains("trainer-state"), "{stderr}");
    let (_, rows, _) = run(&mixed(), "export --form=jsonl --formats=events");
    assert_eq!(rows.lines().filter(|row| row.starts_with('{')).count(), 10);
}

#[test]
fn with_nothing_found_inspect_says_what_it_looked_for_and_what_came_close() {
    let (status, _, stderr) = run(&mixed(), "inspect --formats=trackio");
    assert!(status == 0 && stderr.contains("PROJECT.db") && !stderr.contains("mlruns folders"));
    assert!(stderr.contains("run-again.wandb: --formats leaves out wandb"), "{stderr}");

    let folder = tempfile::tempdir().unwrap();
    assert!(run(folder.path(), "inspect").2.contains("No file came close."));
    fs::write(folder.path().join("scores.tsv"), "step\tloss\n").unwrap();
    fs::write(folder.path().join("runs.zip"), "").unwrap();
    let (_, _, stderr) = run(folder.path(), "inspect");
    assert!(
        stderr.contains("runs.zip: an archive") && stderr.contains("scores.tsv: a table"),
        "{stderr}"
    );
}
