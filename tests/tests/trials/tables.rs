//! CSV, JSON Lines and the Trainer's state. `fixtures/trackers/tables/make.py` wrote the samples.

use std::fs;
use std::path::Path;

use scopeboard_tests::tracker;
use tempfile::{TempDir, tempdir};

use crate::{column, json, run};

/// A run, a tag, a step, and the bits of the wall time and of the value.
type Point = (String, String, i64, Option<u64>, u64);

fn point(run: &str, [tag, step, time, value]: [&str; 4]) -> Point {
    let bits = |text: &str| text.parse().ok().map(f64::to_bits);
    (run.into(), tag.into(), step.parse().unwrap(), bits(time), bits(value).unwrap())
}

fn exported(logdir: &Path, prefix: &str) -> Vec<Point> {
    let (status, text, warnings) = run(logdir, "export --formats=csv,jsonl,trainer-state");
    assert_eq!((status, &*warnings), (0, ""));
    let mut table = csv::Reader::from_reader(text.as_bytes());
    let header = table.headers().unwrap().clone();
    let at = |name| header.iter().position(|own| own == name).unwrap();
    let of_row = |row: csv::StringRecord| {
        let cells = ["tag", "step", "wall_time", "value"].map(|name| &row[at(name)]);
        point(&format!("{prefix}/{}", &row[at("run")]), cells)
    };
    table.records().map(Result::unwrap).map(of_row).collect()
}

fn folder<T: AsRef<str>>(files: impl IntoIterator<Item = (T, T)>) -> TempDir {
    let temp = tempdir().unwrap();
    for (name, text) in files {
        let path = temp.path().join(name.as_ref());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text.as_ref()).unwrap();
    }
    temp
}

fn run_ids(logdir: &Path, flags: &str) -> Vec<String> {
    let found = json(logdir, &format!("inspect{flags}"));
    found["runs"].as_object().unwrap().keys().cloned().collect()
}

#[test]
fn every_point_is_as_pandas_and_json_read_it() {
    let tables = tracker("tables");
    let roots =
        ["logs", "../hf-trainer/out/no_tb", "../lightning-hydra/outputs/2026-12-26/19-23-33"];
    let mut found = roots.map(|root| exported(&tables.join(root), root)).concat();
    let mut file = csv::ReaderBuilder::new();
    let file = file.has_headers(false).from_path(tables.join("expected.csv")).unwrap();
    let of_row = |row: csv::StringRecord| point(&row[0], [1, 2, 3, 4].map(|at| &row[at]));
    let mut expected = Vec::from_iter(file.into_records().map(Result::unwrap).map(of_row));
    found.sort();
    expected.sort();
    assert!(expected.len() > 400);
    assert_eq!(found, expected);
}

#[test]
fn a_table_is_exported_only_where_no_event_file_repeats_it() {
    for (fixture, only) in [("hf-trainer", "no_tb"), ("lightning-hydra", "19-23-33")] {
        let [all, events] =
            ["export", "export --formats=events"].map(|line| run(&tracker(fixture), line).1);
        let (added, others): (Vec<_>, Vec<_>) = all.lines().partition(|line| line.contains(only));
        assert!(!added.is_empty());
        assert!(others.into_iter().eq(events.lines()), "{fixture}");
    }
}

#[test]
fn only_the_latest_checkpoint_is_shown() {
    let state = |last: i64| {
        let entries = (1..=last).map(|step| serde_json::json!({"step": step, "loss": 0.5}));
        let history = Vec::from_iter(entries);
        let state =
            serde_json::json!({"global_step": last, "log_history": history, "max_steps": 20});
        (format!("out/checkpoint-{last}/trainer_state.json"), state.to_string())
    };
    let logs = folder([2, 9, 10].map(state));
    let steps = Vec::from_iter(exported(logs.path(), "").into_iter().map(|point| point.2));
    assert_eq!(steps, Vec::from_iter(1..=10));
    assert_eq!(run_ids(&logs.path().join("out/checkpoint-9"), ""), ["trainer_state.json"]);
}

#[test]
fn another_table_is_read_when_it_is_named() {
    let logs = folder([
        ("a.csv", "n,when,score\n10,5.5,0.25\n"),
        ("log.txt", "{\"epoch\": 1, \"x\": 2}\n{\"epoch\": 2, \"x\": 3}\n"),
    ]);
    assert!(run(logs.path(), "inspect").2.contains("named on the command line"));
    assert_eq!(json(&logs.path().join("log.txt"), "inspect")["runs"]["log.txt"]["format"], "jsonl");

    let file = logs.path().join("a.csv");
    let (_, points, _) = run(&file, "export --step-column=n --time-column=when");
    assert!(points.contains("a.csv,score,10,5.5,0.25"), "{points}");
    for (line, cause) in
        [("export", "--step-column"), ("export --step-column=m", "no column \"m\"")]
    {
        let (_, _, message) = run(&file, line);
        assert!(message.contains(cause) && message.contains("\"score\""), "{message}");
    }
}

#[test]
fn keras_logs_are_found_in_a_large_sweep_and_among_a_dataset() {
    let (log, data) = ("epoch,loss\n0,0.5\n", "x,y\n1,2\n");
    let sweep = (0..100).map(|index| (format!("sweep/{index}.csv"), log.to_owned()));
    let dataset = (0..300).map(|index| (format!("data/{index}.csv"), data.to_owned()));
    let logs = folder(sweep.chain(dataset).chain([("data/training.log".into(), log.into())]));
    let found = run_ids(logs.path(), "");
    assert_eq!((found.len(), &*found[0]), (101, "data/training.log"));
    let other = folder([("a/metrics.jsonl", "{\"step\": 1, \"loss\": 1}\n"), ("b/keras.csv", log)]);
    let found = json(other.path(), "inspect --formats=jsonl");
    assert_eq!(column(&found["trials"], "name").len(), 1);
}

#[test]
fn beside_event_files_only_a_few_tables_are_opened_unless_they_are_named_like_logs() {
    let log = "epoch,loss\n0,0.5\n";
    let names = ["few/a.csv", "many/a.csv", "many/b.csv", "many/c.csv", "many/history.csv"];
    let events = ["few", "many"].map(|run| (format!("{run}/events.out.tfevents.1"), String::new()));
    let logs = folder(names.map(|name| (name.into(), log.into())).into_iter().chain(events));
    assert_eq!(run_ids(logs.path(), ""), ["few", "few/a.csv", "many", "many/history.csv"]);
}

#[test]
fn a_trial_of_ray_is_read_though_its_step_comes_after_many_results() {
    let scores = String::from_iter((0..400).map(|class| format!("\"class_{class}\": 0.5, ")));
    let row = format!("{{{scores}\"training_iteration\": 1}}\n");
    let trial = folder([
        ("result.json", &*row),
        ("params.json", "{}"),
        ("progress.csv", "class_0,training_iteration\n0.5,1\n"),
    ]);
    assert_eq!(run_ids(trial.path(), ""), ["result.json"]);
}

#[test]
fn a_pointer_of_git_lfs_is_named_as_one() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";
    let logs = folder([("a/results.csv", pointer), ("b/trainer_state.json", pointer)]);
    let (_, _, message) = run(logs.path(), "inspect");
    assert_eq!(message.matches("git lfs pull").count(), 2, "{message}");
}

#[test]
fn a_named_json_array_is_not_taken_for_a_damaged_event_file() {
    let logs = folder([("a.json", "[{\"step\": 1, \"loss\": 2}]")]);
    let (_, _, message) = run(&logs.path().join("a.json"), "export");
    assert!(message.contains("an object of numbers on each line"), "{message}");
}

#[test]
fn inspect_gives_the_spellings_of_several_formats_one_column() {
    let logs = folder([
        ("a/metrics.csv", "step,val_loss\n1,0.25\n"),
        ("b/log.jsonl", "{\"step\": 1, \"eval_loss\": 0.75}\n"),
    ]);
    let (_, text, _) = run(logs.path(), "inspect");
    let last_cells = text.lines().take(3).filter_map(|line| line.split(' ').next_back());
    assert_eq!(Vec::from_iter(last_cells), ["val_loss", "0.2500", "0.7500"], "{text}");
    assert!(text.contains("(val_loss also shows eval_loss)"), "{text}");
}
