//! CSV, JSON Lines and the Trainer's state. `fixtures/trackers/tables/make.py` wrote the samples.

use std::fs;
use std::path::Path;

use scopeboard_tests::{Server, board, eventually, tracker};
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

/// `TAG STEP=VALUE …` for each series, where `~` marks a superseded point.
fn series(name: &str, text: &str, flags: &str) -> String {
    let logs = folder([(name, text)]);
    let (status, rows, _) = run(logs.path(), &format!("export{flags}"));
    assert_eq!(status, 0, "{text}");
    let (mut parts, mut last) = (Vec::new(), "");
    for row in rows.lines().skip(1) {
        let [_, tag, step, _, value, superseded] = row.split(',').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        parts.extend((std::mem::replace(&mut last, tag) != tag).then(|| tag.to_owned()));
        let mark = if superseded == "true" { "~" } else { "" };
        parts.push(format!("{mark}{step}={}", value.parse::<f64>().unwrap()));
    }
    parts.join(" ")
}

#[test]
fn a_step_that_does_not_count_up_is_used_only_on_request() {
    let text = "AverageReturn,Timesteps\n1,30\n2,90\n3,80\n4,70\n5,60\n";
    let found = series("progress.csv", text, " --tag=AverageReturn");
    assert_eq!(found, "AverageReturn 0=1 1=2 2=3 3=4 4=5");
    assert!(series("progress.csv", text, " --step-column=Timesteps").contains("60=5"));
    let level = series("progress.csv", "loss,timesteps\n1,64\n2,64\n3,64\n", " --tag=loss");
    assert_eq!(level, "loss 0=1 1=2 2=3");

    // Only rows far below the head show it.
    let steps = (0..3000).map(|row| if row < 700 { row } else { 1000 + row % 2 });
    let text = String::from_iter(steps.map(|step| format!("{step},0.5\n")));
    let found = series("metrics.csv", &format!("steps,loss\n{text}"), " --tag=loss");
    assert!(found.ends_with(" 2999=0.5") && !found.contains('~'));

    let restarts = format!("step,loss\n{}1,6\n2,6\n3,6\n", "1,7\n2,7\n3,7\n".repeat(4));
    assert!(series("metrics.csv", &restarts, "").ends_with("~3=7 1=6 2=6 3=6"));
}

#[test]
fn each_training_in_a_table_is_whole() {
    for (text, expected) in [
        ("experiment,epoch,loss\na,1,9\na,2,8\nb,1,7\nb,2,6\n", "a/loss 1=9 2=8 b/loss 1=7 2=6"),
        (
            "epoch,fold,loss\n1,0,9\n1,1,8\n2,0,7\n2,1,6\n",
            "fold_0/loss 1=9 2=7 fold_1/loss 1=8 2=6",
        ),
        (
            "model,seed,epoch,loss\na,1,1,9\na,1,2,8\na,2,1,7\na,2,2,6\nb,1,1,5\n",
            "a/seed_1/loss 1=9 2=8 a/seed_2/loss 1=7 2=6 b/seed_1/loss 1=5",
        ),
        ("model,epoch,loss\na,1,9\na,2,8\na,1,7\na,2,6\n", "loss ~1=9 ~2=8 1=7 2=6"),
        ("run_id,step,loss\na,1,9\na,2,8\na,3,7\nb,2,6\nb,3,5\n", "loss 1=9 ~2=8 ~3=7 2=6 3=5"),
        ("episode,seed,loss\n1,5,9\n2,6,8\n3,7,7\n2,8,6\n3,9,5\n", "loss 1=9 ~2=8 ~3=7 2=6 3=5"),
    ] {
        assert_eq!(series("metrics.csv", text, " --tag=loss$"), expected, "{text}");
    }
}

#[test]
fn home_made_logs_are_found() {
    for (name, text, expected) in [
        ("history.csv", "epoch,train_loss\n1,0.5\n2,0.25\n", "train_loss 1=0.5 2=0.25"),
        ("history.csv", "loss\tval_loss\n0.5\t2\n", "loss 0=0.5 val_loss 0=2"),
        ("training_log.csv", "Loss,Step\n0.5,10\n0.25,20\n", "Loss 10=0.5 20=0.25"),
        ("progress.csv", "reward,frame\n1,640\n2,1280\n", "reward 640=1 1280=2"),
        ("progress.csv", "reward,frames\n1,4\n2,4\n", "frames 0=4 1=4 reward 0=1 1=2"),
        ("history.csv", "round,wins,losses\n1,0,1\n2,1,1\n", ""),
        ("metrics.csv", "steps,acc_x,acc_y\n1,0.1,9.8\n2,0.2,9.7\n", ""),
    ] {
        assert_eq!(series(name, text, ""), expected, "{text}");
    }
}

#[test]
fn an_object_of_settings_gives_no_series_unless_it_keeps_changing() {
    let start = r#"{"step": 0, "event": "run_start", "args": {"seed": 7}, "size": 9}"#;
    let row = |step| format!(r#"{{"step": {step}, "loss": 1, "params": {{"norm": {step}}}}}"#);
    let text = [start.into(), row(1), row(2), row(3)].join("\n");
    assert_eq!(series("log.jsonl", &text, ""), "loss 1=1 2=1 3=1 params/norm 1=1 2=2 3=3");
    let found = json(folder([("log.jsonl", &*text)]).path(), "inspect").to_string();
    assert!(found.contains(r#""seed":7"#) && found.contains(r#""size":9"#), "{found}");
}

#[test]
fn a_time_that_a_spreadsheet_cut_short_gives_a_warning() {
    let logs = folder([("metrics.csv", "epoch,loss,created_at\n0,0.5,08:30.9\n")]);
    let (_, rows, warning) = run(logs.path(), "export");
    assert!(rows.contains("loss,0,,0.5") && warning.contains("\"08:30.9\""), "{warning}");
}

#[test]
fn a_chosen_column_that_no_table_has_is_bad_usage() {
    let logs = folder([("a/metrics.csv", "step,loss\n1,2\n"), ("b/metrics.csv", "n,loss\n5,2\n")]);
    for flag in ["--step-column=m", "--time-column=m"] {
        let (status, _, message) = run(logs.path(), &format!("export {flag}"));
        assert!(status == 2 && message.contains("\"loss\""), "{message}");
    }
    let (status, rows, _) = run(logs.path(), "export --step-column=n");
    assert!(status == 0 && rows.contains("b/metrics.csv,loss,5,"), "{rows}");
}

#[test]
fn inspect_names_near_misses_beside_runs_and_its_advice_works() {
    let logs = folder([
        ("a/metrics.csv", "step,loss\n1,2\n"),
        ("b/metrics.csv", "size,mae\n8,0.5\n9,0.25\n"),
        ("c/history.csv", "round,score\n1,2\n2,3\n"),
        ("c/data.csv", "x,y\n1,2\n"),
    ]);
    let (_, _, note) = run(logs.path(), "inspect");
    assert!(note.contains("2 files came close") && note.contains("history.csv: it has"), "{note}");
    assert!(note.contains("on the command line with --step-column=row"), "{note}");
    let file = logs.path().join("b/metrics.csv");
    assert_eq!(run(&file, "inspect").2.lines().count(), 1);
    assert_eq!(run_ids(&file, " --step-column=row"), ["metrics.csv"]);
}

#[test]
fn the_server_says_that_a_path_is_missing_and_which_command_it_resembles() {
    let temp = folder([("runs/metrics.csv", "step,loss\n1,2\n")]);
    let server =
        Server::spawn(board().current_dir(temp.path()).args(["exprot", "runs", "--port=0"]));
    let note = "exprot does not exist yet; waiting for it. Did you mean `board export`?";
    eventually("the note", || server.stderr().contains(note));
    assert!(!server.stderr().contains("runs does not exist"));
}
