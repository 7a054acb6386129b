//! The folders that one writer or one fit splits off.

use scopeboard_tests::log::Log;
use scopeboard_tests::{Server, fault, fixture};
use serde_json::json;

use crate::{column, find, json, legend, logdir, run};

#[test]
fn add_scalars_and_add_hparams_give_one_row_with_settings_and_losses() {
    let logs = fault("add-scalars-sweep");
    let inspected = json(&logs, "inspect");
    assert_eq!(column(&inspected["trials"], "name"), ["t0", "t5"]);
    assert_eq!(inspected["trials"][0]["settings"], json!({"bs": 16.0, "lr": 1.0}));
    assert_eq!(inspected["runs"]["t0/Loss_val"]["trial"], "t0");
    assert_eq!(inspected["runs"]["t0/Loss_val"]["scalars"], json!({"Loss": 30}));

    let diff = json(&logs, "diff t0 t5");
    let validation = find(&diff["tags"], "tag", "Loss/val");
    for (side, expected) in [("a", 1.0 / 30.0), ("b", 0.5 + 1.0 / 30.0)] {
        assert!((validation[side]["last"].as_f64().unwrap() - expected).abs() < 1e-6);
    }
    assert_eq!(legend(&logs, "--tag Loss/val"), ["t0", "t5"]);
    assert_eq!(legend(&logs, "--tag Loss"), ["t0: train", "t0: val", "t5: train", "t5: val"]);
    assert_eq!(json(&logs, "inspect --no-join")["trials"].as_array().unwrap().len(), 8);

    let table = Server::start(&logs).loaded().api("table", json!({"metrics": ["Loss/val"]}));
    assert_eq!(table["rows"][0]["results"][0], validation["a"]["last"]);
}

#[test]
fn both_writers_folders_are_found_whatever_the_tag_and_the_key() {
    for (case, tag, expected) in [
        ("torch-writer", "trig/waves", ["run: cos", "run: sin"]),
        ("tensorboardx", "data/group", ["run: x", "run: x2"]),
    ] {
        assert_eq!(legend(&fixture(case), &format!("--tag {tag}")), expected);
    }
    let curve = |tag| Log::new(0.0).curve(1.0, tag, 0..5);
    let logs = logdir([
        (".", curve("lr")),
        ("acc_top/1", curve("acc")),
        ("loss_baseline", curve("loss").curve(9.0, "acc", 0..5)),
        ("other", curve("loss")),
    ]);
    let trials = &json(logs.path(), "inspect")["trials"];
    assert_eq!(trials[0]["runs"], json!([".", "acc_top/1"]));
    assert_eq!(trials.as_array().unwrap().len(), 3);
}

#[test]
fn the_results_of_add_hparams_repeat_no_error_and_reach_the_report() {
    let logs = fault("add-hparams");
    assert_eq!(
        column(&json(&logs, "inspect")["trials"], "name"),
        ["bad_tanh", "good", "nan", "overfit"]
    );
    let findings = &json(&logs, "check --run nan")["findings"];
    let errors: Vec<_> =
        findings.as_array().unwrap().iter().filter(|one| one["severity"] == "error").collect();
    assert!(
        errors.iter().all(|one| one["run"] == "nan" && one["trial"] == "nan" && one["step"] != 0)
    );
    assert_eq!(errors.len(), 1, "{errors:?}");
    let (_, report, _) = run(&logs, "report --run good --run bad_tanh");
    assert!(report.contains("<td>Tanh</td>") && report.contains("<td>ReLU</td>"));
}

#[test]
fn keras_gives_one_row_and_two_lines_on_one_chart() {
    let logs = fixture("keras3-fit");
    let trials = &json(&logs, "inspect")["trials"];
    assert_eq!(
        *trials,
        json!([{"name": "keras3-fit", "runs": ["train", "validation"], "settings": {}, "status": null}])
    );
    assert_eq!(legend(&logs, "--tag epoch_loss"), ["keras3-fit: train", "keras3-fit: validation"]);
    assert_eq!(legend(&logs, "--tag epoch_loss --run validation"), ["keras3-fit: validation"]);
    let diff = json(&logs, "diff train validation");
    assert_eq!(find(&diff["tags"], "tag", "epoch_loss")["same"], false);

    let fit = |offset| Log::new(0.0).values("epoch_loss", [3.0, 2.0, offset]);
    let seeds = logdir([
        ("a_seed0/train", fit(1.0)),
        ("a_seed0/validation", fit(5.0)),
        ("a_seed1/train", fit(1.5)),
        ("a_seed1/validation", fit(6.0)),
    ]);
    assert_eq!(legend(seeds.path(), "--group seed"), ["a: train (n = 2)", "a: validation (n = 2)"]);
}
