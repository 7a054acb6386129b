//! Trainings that were resumed, in the same folder or in a new one.

use std::path::Path;

use scopeboard_tests::log::{FILE, Log};
use scopeboard_tests::{Server, eventually, fault, tracker};
use serde_json::{Value, json};

use crate::{column, find, json, legend, logdir, run};

/// The steps of the rows of a CSV that have this tag and are superseded.
fn superseded(csv: &str, tag: &str) -> Vec<i64> {
    let rows = csv.lines().map(|line| line.split(',').collect::<Vec<_>>());
    rows.filter(|row| row[1] == tag && row[5] == "true")
        .map(|row| row[2].parse().unwrap())
        .collect()
}

fn exported(logs: &Path, tag: &str) -> Vec<i64> {
    superseded(&run(logs, "export").1, tag)
}

/// The steps at which the chart of a tag marks a restart.
fn restarts(server: &Server, trial: &str, tag: &str) -> Value {
    let request = json!({"chart": {"tags": [tag], "columns": 100}, "sources": [[trial]]});
    let post = ureq::post(format!("{}api/chart", server.url)).content_type("application/json");
    let bytes = post.send(request.to_string()).unwrap().body_mut().read_to_vec().unwrap();
    let mut headers = serde_json::Deserializer::from_slice(&bytes[4..]).into_iter::<Value>();
    headers.next().unwrap().unwrap()[0]["restarts"].take()
}

#[test]
fn each_training_of_the_hf_trainer_is_one_trial_and_the_resumed_one_is_one_line() {
    let logs = tracker("hf-trainer");
    let trials = &json(&logs, "inspect")["trials"];
    let sweep = ["0.001", "0.003"].map(|rate| [0, 1, 2].map(|seed| format!("lr{rate}_seed{seed}")));
    let mut expected = [
        sweep.concat(),
        ["bs16", "lr_too_high", "nan", "no_tb", "overfit", "resumed"].map(String::from).into(),
    ]
    .concat();
    let mut names = column(trials, "name");
    names.sort_unstable();
    expected.sort();
    assert_eq!(names, expected);
    let launches = ["37", "45"].map(|second| format!("out/resumed/runs/Dec26_19-21-{second}_vm"));
    assert_eq!(
        find(trials, "name", "resumed")["runs"],
        json!([launches[0], launches[1], "out/resumed/trainer_state.json"])
    );
    assert_eq!(legend(&logs, "--tag train/loss --run resumed"), ["resumed"]);

    // It has the seed and the settings of this one, and the Trainer restores every generator.
    let diff = json(&logs, "diff lr0.003_seed0 resumed");
    assert_eq!((&diff["b"], &diff["trial"]["b"]), (&json!(launches[0]), &json!("resumed")));
    assert_eq!(find(&diff["tags"], "tag", "train/loss")["same"], true);
    let restart = &json(&logs, "check --run resumed")["findings"][0];
    assert_eq!((&restart["run"], &restart["trial"]), (&json!(launches[1]), &json!("resumed")));
}

#[test]
fn the_download_of_a_joined_line_marks_what_is_superseded() {
    let logs = fault("resumed-in-a-new-folder");
    assert!(exported(&logs, "loss").is_empty(), "the points of each run stay as they are");
    let ids = ["exp/version_0", "exp/version_1"];
    let download = |logs: &Path, sources: Value, combine| {
        let request = json!({"tags": ["loss"], "sources": sources, "combine": combine}).to_string();
        Server::start(logs).loaded().post("api/points", "application/json", &request).1
    };
    let csv = download(&logs, json!([[ids[0]]]), "mean");
    assert_eq!(superseded(&csv, "loss"), Vec::from_iter(60..100));
    assert_eq!(ids.map(|id| csv.lines().filter(|row| row.starts_with(id)).count()), [100, 90]);

    let by_hand = logdir([
        ("a", Log::new(0.0).curve(1.0, "loss", 0..100)),
        ("b", Log::new(500.0).curve(501.0, "loss", 60..150)),
    ]);
    let csv = download(by_hand.path(), json!([["a", "b"]]), "join");
    assert_eq!(superseded(&csv, "loss"), Vec::from_iter(60..100));
}

#[test]
fn a_launch_joins_while_the_server_runs() {
    let logs = logdir([("version_0", Log::new(0.0).curve(1.0, "loss", 0..100))]);
    let server = Server::start(logs.path()).loaded();
    let rows = || server.json("api/overview", &[])["runs"].as_array().unwrap().len();
    let file = logs.path().join("version_1").join(FILE);
    Log::new(500.0).curve(501.0, "loss", [60]).append_to(&file);
    eventually("it is listed", || server.steps("version_1") == [60]);
    assert_eq!(rows(), 2, "one point does not show whether it resumed");
    Log::default().curve(502.0, "loss", [61]).append_to(&file);
    eventually("it joins", || rows() == 1);
}

#[test]
fn a_restart_supersedes_the_tags_that_have_not_been_logged_since() {
    let logs = fault("resumed-before-validation");
    assert_eq!(exported(&logs, "val"), [599, 699, 799, 899, 999]);
    let server = Server::start(&logs).loaded();
    assert_eq!(
        ["loss", "val"].map(|tag| restarts(&server, "job", tag)),
        [json!([500.0]), json!([500.0])]
    );

    // Every tenth step is an epoch. `late` is logged 25 steps after the step that it is about.
    let first = (0..100).fold(Log::new(0.0), |log, step| {
        let (time, log) = (step as f64, log.scalar(step as f64, step, "loss", 1.0));
        match step % 10 {
            9 => (log.scalar(time, step, "val", 1.0).scalar(time, step / 10, "by_epoch", 1.0))
                .scalar(time, step - 25, "late", 1.0)
                .scalar(time, 0, "no_step", 1.0),
            _ => log,
        }
    });
    let resumed = logdir([(".", first.clone().version(200.0).curve(200.0, "loss", 70..75))]);
    assert_eq!(exported(resumed.path(), "val"), [79, 89, 99]);
    assert_eq!(exported(resumed.path(), "by_epoch"), [7, 8, 9]);
    assert_eq!(exported(resumed.path(), "late"), [74]);
    assert!(exported(resumed.path(), "no_step").is_empty());
    assert_eq!(restarts(&Server::start(resumed.path()).loaded(), ".", "val"), json!([70.0]));
    let next_phase = logdir([(".", first.version(200.0).curve(200.0, "loss", 0..5))]);
    assert!(exported(next_phase.path(), "val").is_empty());
}

#[test]
fn a_start_that_a_writer_only_repeats_supersedes_nothing() {
    assert!(exported(&fault("purge-step-repeated"), "loss").is_empty());
    let attempt = |log: Log, time| log.version(time).start(time, 60).curve(time, "loss", 60..80);
    let twice = logdir([(".", attempt(attempt(Log::default(), 0.0), 100.0))]);
    assert_eq!(exported(twice.path(), "loss"), Vec::from_iter(60..80));
}

#[test]
fn time_counts_from_the_first_value_if_the_program_chose_its_own_times() {
    let future = logdir([("a", Log::new(1.7e9).curve(1.9e9, "loss", 0..491))]);
    for logs in [&fault("own-wall-times"), future.path()] {
        let (_, svg, _) = run(logs, "plot --x-axis relative");
        let ticks = svg.lines().filter(|line| line.contains("class=\"x-tick\""));
        let ticks: Vec<_> = ticks.map(|line| line.split(['>', '<']).nth(2).unwrap()).collect();
        assert!(svg.contains("minutes since start"), "{ticks:?}");
        assert_eq!((ticks[0], ticks[ticks.len() - 1]), ("0", "8"));
    }
}
