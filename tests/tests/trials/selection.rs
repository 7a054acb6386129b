//! Wherever a run is asked for, its id or its trial's name will do.

use scopeboard_tests::log::Log;
use scopeboard_tests::{board, fault, tracker};
use serde_json::json;

use crate::{column, json, legend, logdir, run};

#[test]
fn a_name_that_is_not_in_the_path_selects_its_runs() {
    let (logs, name) = (tracker("lightning-hydra"), "optim=sgd,seed=1");
    let id = "multirun/2026-12-26/19-22-55/4/lightning_logs/version_0";
    let table = "multirun/2026-12-26/19-22-55/4/csv/version_0/metrics.csv";
    for (key, runs) in [(name, json!([id, table])), (id, json!([id]))] {
        let inspected = json(&logs, &format!("inspect --run {key}"));
        assert_eq!(
            (column(&inspected["trials"], "name"), &inspected["trials"][0]["runs"]),
            (vec![name], &runs)
        );
        assert_eq!(legend(&logs, &format!("--tag val/loss --run {key}")), [name]);
        assert_eq!(
            run(&logs, &format!("export --tag val/loss --run {key}")).1.lines().count(),
            1 + 8
        );
        assert_eq!(run(&logs, &format!("graph --run {key}")).0, 0);
        let diff = json(&logs, &format!("diff {key} optim=sgd,seed=2"));
        assert_eq!(
            (&diff["a"], &diff["hparams"]),
            (&json!(id), &json!([{"name": "seed", "a": 1, "b": 2}]))
        );
    }
    let matched = legend(&logs, "--tag val/loss --run optim=sgd");
    assert_eq!(matched, ["optim=sgd,seed=0", "optim=sgd,seed=1", "optim=sgd,seed=2"]);
}

#[test]
fn a_name_selects_only_its_trial_and_leaves_other_logs_unread() {
    let curve = |time, steps| Log::new(time).curve(time, "reward", steps);
    let logs = logdir([
        ("out/a1/version_0", curve(0.0, 0..50)),
        ("out/a1/version_1", curve(100.0, 30..90)),
        ("out/a10/version_0", curve(0.0, 0..50)),
        ("out/b/version_0", curve(0.0, 0..50)),
    ]);
    for key in ["a1", "out/a1/version_1"] {
        assert_eq!(legend(logs.path(), &format!("--run {key}")), ["a1"]);
        assert_eq!(
            column(&json(logs.path(), &format!("check --run {key}"))["findings"], "kind"),
            ["restart"]
        );
    }
    let output = board()
        .args(["check", "--run=a1"])
        .arg(logs.path())
        .env("SCOPEBOARD_LOG", "debug")
        .output()
        .unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(
        stderr.lines().filter(|line| line.contains(" read ") && line.contains("out/b")).count(),
        0
    );
    assert_eq!(
        stderr.lines().filter(|line| line.contains(" read ") && line.contains("out/a1/")).count(),
        2
    );

    assert_eq!(json(logs.path(), "diff out/a1 out/b/")["trial"], json!({"a": "a1", "b": "b"}));
    assert_eq!(
        json(logs.path(), "diff out/a1/version_0 out/a1/version_1")["tags"][0]["b"]["last_step"],
        89
    );
    let (status, _, stderr) = run(logs.path(), "diff a1 a01");
    assert!(status == 2 && stderr.contains("the nearest are: a1"), "{stderr}");
}

#[test]
fn export_and_inspect_select_only_the_run_with_an_id() {
    let logs = fault("add-hparams");
    assert!(!run(&logs, "export --run good").1.contains("hparam/loss"));
    let inspected = json(&logs, "inspect --run good");
    assert_eq!(Vec::from_iter(inspected["runs"].as_object().unwrap().keys()), ["good"]);
    assert_eq!(inspected["trials"][0]["settings"]["act"], "ReLU");
}
