//! Settings from logs and from the files beside them.

use std::fs;

use scopeboard_tests::log::Log;
use scopeboard_tests::{Server, eventually, fault, fixture, tracker};
use serde_json::json;

use crate::{column, find, json, logdir, run};

#[test]
fn hydras_jobs_are_named_by_their_overrides_and_have_its_config() {
    let trials = &json(&tracker("lightning-hydra"), "inspect")["trials"];
    let sweep =
        ["adam", "sgd"].map(|optim| [0, 1, 2].map(|seed| format!("optim={optim},seed={seed}")));
    let others = ["epochs=12,ckpt=epoch=7-step=304.ckpt", "stats=true,epochs=3,data.batch_size=64"];
    assert_eq!(
        column(trials, "name"),
        [&["csv_only=true".into(), others[0].into()][..], &sweep.concat(), &[others[1].into()]]
            .concat()
    );
    let expected = json!({
        "optim.name": "sgd", "optim.lr": 0.1, "seed": 2, "epochs": 8, "ckpt": null, "model.hidden": 32,
        "model.dropout": 0.1, "model.layers": [64, 32], "data.name": "digits", "data.batch_size": 32,
    });
    assert_eq!(find(trials, "name", "optim=sgd,seed=2")["settings"], expected);
}

#[test]
fn json_that_was_logged_as_text_gives_settings() {
    let trials = &json(&tracker("hf-trainer"), "inspect --tag train/loss")["trials"];
    let settings = &find(trials, "name", "lr0.003_seed2")["settings"];
    assert_eq!(
        (&settings["args.learning_rate"], &settings["args.seed"]),
        (&json!(0.003), &json!(2))
    );
    assert_eq!(settings["args.report_to"], json!(["tensorboard"]));
    let settings = &json(&fault("infinity-in-config"), "inspect")["trials"][0]["settings"];
    assert!(settings["config.time_step_limit"].to_string().contains("\"Infinity\""), "{settings}");
}

#[test]
fn integers_that_differ_in_their_last_digit_stay_different() {
    let config = |seed| Log::new(0.0).text(0.0, 0, "c", &format!(r#"{{"seed": {seed}, "n": 1}}"#));
    let logs = logdir([("a", config(u64::MAX)), ("b", config(u64::MAX - 1))]);
    let expected = json!([{"name": "c.seed", "a": u64::MAX, "b": u64::MAX - 1}]);
    assert_eq!(json(logs.path(), "diff a b")["hparams"], expected);
    let table = Server::start(logs.path()).loaded().api("table", json!({"metrics": []}));
    assert_eq!(table["rows"][0]["hparams"], json!([1, u64::MAX.to_string()]));
}

#[test]
fn lightnings_placeholder_is_exported_but_is_no_result() {
    let logs = fixture("lightning");
    assert!(run(&logs, "export").1.contains("hp_metric"));
    assert!(
        !column(&json(&logs, "diff version_0 version_1")["tags"], "tag").contains(&"hp_metric")
    );

    let logs = fault("declared-metric");
    assert!(run(&logs, "export --tag val_loss").1.lines().nth(1).unwrap().ends_with(",0.0,false"));
    let diff = json(&logs, "diff version_0 version_1");
    let loss = find(&diff["tags"], "tag", "val_loss");
    assert_eq!((&loss["a"]["best"], &loss["b"]["best"]), (&json!(0.25), &json!(0.5)));
    assert_eq!(column(&diff["tags"], "tag"), ["final_acc", "val_loss"]);
}

#[test]
fn a_settings_file_is_followed_live_and_a_broken_one_is_reported() {
    let logs = logdir([("a/tb", Log::new(0.0).curve(1.0, "loss", 0..5))]);
    let (file, server) = (logs.path().join("a/args.yaml"), Server::start(logs.path()).loaded());
    let cells = || server.api("table", json!({"metrics": []}))["rows"][0]["hparams"].take();
    for (text, expected) in
        [("lr: 0.1", json!([0.1])), ("lr: 0.25", json!([0.25])), ("lr: [", json!([]))]
    {
        fs::write(&file, text).unwrap();
        eventually(text, || cells() == expected);
    }
    let (status, stdout, stderr) = run(logs.path(), "check --strict");
    assert_eq!(status, 0, "{stdout}");
    assert!(stderr.contains("args.yaml: its settings are left out: it is not YAML"), "{stderr}");
    fs::remove_file(&file).unwrap();
    eventually("it is gone", || server.json("api/overview", &[])["problemCount"] == 0);
    assert_eq!(server.steps("a/tb").len(), 5);
}

#[test]
fn a_settings_file_makes_no_run_and_is_read_only_on_the_way_to_one() {
    let logs = logdir([("a", Log::new(0.0).curve(1.0, "loss", 0..5))]);
    fs::create_dir(logs.path().join("a/checkpoint-1")).unwrap();
    for file in ["a/params.json", "a/checkpoint-1/config.json"] {
        fs::write(logs.path().join(file), r#"{"lr": 1}"#).unwrap();
    }
    let output = scopeboard_tests::board()
        .arg("inspect")
        .arg(logs.path())
        .env("SCOPEBOARD_LOG", "debug")
        .output()
        .unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(stderr.contains("params.json") && !stderr.contains("config.json"), "{stderr}");
    assert_eq!(json(logs.path(), "inspect")["runs"].as_object().unwrap().len(), 1);
}
