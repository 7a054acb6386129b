//! `board check` on real trainings, and on curves that are easy to misjudge.

use std::fs;
use std::path::Path;

use scopeboard_tests::log::Log;
use scopeboard_tests::{fault, tracker};
use serde_json::{Value, json};

use crate::check::{findings, healthy, loss, of};
use crate::{command, items, json_of, logdir, text};

const NONE: [&str; 0] = [];

fn check(logdir: &Path, flags: &[&str]) -> Value {
    json_of(command("check", logdir).arg("--json").args(flags))
}

fn status(logdir: &Path, flags: &[&str]) -> Option<i32> {
    command("check", logdir).args(flags).output().unwrap().status.code()
}

/// Each finding of a log as `severity kind tag`.
fn kinds(log: Log) -> Vec<String> {
    let brief =
        |one: String| [0, 1, 3].map(|at| one.split(' ').nth(at).unwrap().to_owned()).join(" ");
    of(log).into_iter().map(brief).collect()
}

#[test]
fn each_misjudged_training_gets_one_right_finding() {
    let mut found = findings(&fault("diagnosis"));
    found.iter_mut().for_each(|one| one.truncate(one.rfind(' ').unwrap()));
    let expected = [
        "error diverged few-epochs/blowup_10 train/loss",
        "error diverged few-epochs/ramp_10 train/loss",
        "error degraded fine-tune-wrecked/runs/Dec26_19-33-11_vm eval/loss",
        "error diverged unjudged/bce train/bce",
        "error diverged unjudged/dpo train/loss",
        "error diverged unjudged/l2 l2_loss",
        "error diverged unjudged/late loss",
        "error diverged unjudged/lr_test loss",
        "error diverged unjudged/valonly val/loss",
        "warning overfitting early-overfitting val_loss",
        "warning unfinished killed-at-73/runs/Dec26_19-30-49_vm -",
        "warning no_progress never-learns/runs/Dec26_19-30-41_vm train/loss",
        "warning overfitting unjudged/lightning val_loss/dataloader_idx_0",
    ];
    assert_eq!(found, expected);
    assert_eq!(
        findings(&fault("late-blow-up")),
        ["error diverged tanh0 train/loss 301", "error diverged tanh1 train/loss 300"]
    );
}

#[test]
fn trainings_are_judged_as_their_models_were_measured() {
    let corpus = fault("").with_file_name("diagnosis");
    let labels: Value =
        serde_json::from_slice(&fs::read(corpus.join("labels.json")).unwrap()).unwrap();
    for (name, label) in labels.as_object().unwrap() {
        let mut found = findings(&corpus.join(name));
        found.retain(|one| !one.starts_with("note"));
        match text(&label["verdict"]) {
            "failed" => assert_eq!(found.len(), 1, "{name}: {found:?}"),
            _ => assert_eq!(found, NONE, "{name}"),
        }
    }
}

#[test]
fn a_message_quotes_logged_values_a_cause_and_the_setting_that_differs() {
    let message = |logdir: &Path, run: &str| {
        let all = check(logdir, &[]);
        let own = items(&all["findings"]).find(|one| text(&one["trial"]).ends_with(run)).unwrap();
        assert!(text(&own["message"]).starts_with(text(&own["summary"])));
        text(&own["message"]).to_owned()
    };
    let early = message(&fault("diagnosis/early-overfitting"), "");
    assert!(early.starts_with("val_loss rose from 0.2976 at step 10 to 1.443 at step 999, while loss fell from 0.2442 at step 10"), "{early}");
    let ramp = message(&fault("diagnosis/few-epochs"), "ramp_10");
    assert!(
        ramp.contains("from 0.2726 at step 4 to 5.933 at step 9") && ramp.contains("learning rate")
    );
    let tanh = message(&fault("add-hparams"), "bad_tanh");
    assert!(tanh.ends_with("act is Tanh, not ReLU; late_lr is 8, not 0.05."), "{tanh}");
}

#[test]
fn the_trainers_zero_for_nan_is_a_failure_and_a_converged_zero_is_not() {
    let log = |values: &[f32]| kinds(Log::new(0.0).values("train/loss", values.to_vec()));
    assert_eq!(log(&[2.1, 1.4, 0.9, 0.0, 0.0]), ["error zero_loss train/loss"]);
    assert_eq!(log(&[0.0; 5]), ["error zero_loss train/loss"]);
    assert_eq!(log(&[0.7, 0.02, 0.0003, 0.0001, 0.0, 0.0, 0.0]), NONE);
    assert_eq!(log(&[0.9, 0.3, 0.0, 0.11, 0.0, 0.07, 0.0, 0.0, 0.0]), NONE);
    let policy = Log::new(0.0).values("loss", [0.0; 5]).values("reward", [0.1, 0.3, 0.5, 0.6, 0.7]);
    assert_eq!(kinds(policy), NONE);
    let trainers = findings(&tracker("hf-trainer"));
    assert_eq!(trainers.iter().filter(|one| one.contains("/nan/")).count(), 1, "{trainers:?}");
}

#[test]
fn an_accuracy_or_a_reward_is_judged_where_there_is_no_loss() {
    let collapse = [0.3, 0.6, 0.8, 0.9, 0.91, 0.9, 0.1, 0.1];
    let log =
        |tag: &str, scale: f32| kinds(Log::new(0.0).values(tag, collapse.map(|it| it * scale)));
    assert_eq!(log("train_acc", 1.0), ["error diverged train_acc"]);
    assert_eq!(log("val/top1", 100.0), ["error degraded val/top1"]);
    let reward = loss(|step, value| if step < 300 { 200.0 - 80.0 * value } else { 20.0 + value });
    assert_eq!(
        kinds(Log::new(0.0).values("episode_return", reward)),
        ["warning degraded episode_return"]
    );
    let stuck = Log::new(0.0).values("val_accuracy", [0.1, 0.11, 0.1, 0.09, 0.1, 0.1]);
    assert_eq!(kinds(stuck), ["warning no_progress val_accuracy"]);
}

#[test]
fn a_blow_up_is_found_at_any_length_and_scale() {
    for (count, scale) in [5, 8, 20, 100, 3000].into_iter().flat_map(|n| [(n, 1.0), (n, 1e-3)]) {
        let curve = |blown: fn(f32, f32) -> f32| {
            let at = |step: usize| {
                let done = step as f32 / (count - 1) as f32;
                let ripple = 1.0 + 0.03 * (step as f32 * 2.4).sin();
                scale * ripple * blown(done, 0.2 + 2.1 * (done / -0.15).exp())
            };
            kinds(Log::new(0.0).values("mse", (0..count).map(at)))
        };
        let ramp = curve(|done, value| value * (7.0 * (done - 0.5).max(0.0)).exp());
        let stuck = curve(|done, value| if done > 0.6 { 7.0 } else { value });
        assert_eq!(ramp, ["error diverged mse"], "{count} {scale}");
        assert!(matches!(&stuck[..], [one] if one.ends_with("diverged mse")), "{count} {scale}");
        assert_eq!(curve(|_, value| value), NONE);
    }
}

#[test]
fn an_explosion_that_leaves_the_model_no_better_is_divergence() {
    let log = |tag: &str, values: [f32; 5]| Log::new(0.0).values(tag, values);
    assert_eq!(kinds(log("loss", [0.41, 5869.0, 4.1, 6.8, 2.8])), ["error diverged loss"]);
    let blown = || log("loss", [9374.0, 3.9, 3.29, 3.25, 3.24]);
    let accuracy = |end| blown().values("val_acc", [0.02, 0.05, end, end, end]);
    assert_eq!(kinds(accuracy(0.09)), ["warning diverged loss"]);
    assert_eq!(kinds(accuracy(0.9)), NONE);
    assert_eq!(kinds(blown()), NONE);
}

#[test]
fn one_lucky_batch_among_a_few_is_no_progress_that_could_be_lost() {
    let short = [2.6, 2.0, 1.1, 1.9, 1.9, 1.6, 2.0, 2.0, 2.1, 0.51, 3.2, 2.3];
    for values in [&short[..], &[1.1, 1.4, 1.8, 2.3, 2.6, 3.4, 0.8, 3.3]] {
        assert_eq!(kinds(Log::new(0.0).values("train_loss", values.to_vec())), NONE);
    }
}

#[test]
fn a_flat_curve_is_no_progress_only_if_it_was_so_from_the_start() {
    let flat = |first: i64, initial: f32| {
        let value = |at: i64| if at == 0 { initial } else { 0.8 + (at % 2) as f32 / 1e4 };
        kinds(
            (0..400)
                .fold(Log::new(0.0), |log, at| log.scalar(at as f64, first + at, "mse", value(at))),
        )
    };
    assert_eq!(flat(0, 0.8), ["warning no_progress mse"]);
    assert_eq!(flat(0, 2.0), NONE);
    assert_eq!(flat(5000, 0.8), NONE);
}

#[test]
fn a_skill_that_is_lost_from_the_start_is_not_overfitting() {
    let log = healthy("loss").values("val_acc", [0.92, 0.7, 0.5, 0.41, 0.35]);
    assert_eq!(kinds(log), ["error degraded val_acc"]);
}

#[test]
fn held_out_data_tells_harder_data_from_a_worse_model() {
    let training = || Log::new(0.0).values("loss", [2.0, 0.9, 0.4, 0.3, 0.3, 2.1, 2.0, 2.1, 2.0]);
    let fine = [2.0, 1.6, 1.3, 1.2, 1.1, 0.9, 0.8, 0.7, 0.7];
    assert_eq!(kinds(training().values("val_loss", fine)), NONE);
    let worse = [2.0, 1.0, 0.5, 0.4, 0.4, 2.2, 2.1, 2.1, 2.1];
    assert_eq!(kinds(training().values("val_loss", worse)), ["error diverged loss"]);
}

#[test]
fn a_fine_tune_that_barely_moves_or_grows_more_sure_is_healthy() {
    let flat = (0..100).map(|step| 1.38 * (1.0 + 0.08 * (step as f32 * 2.4).sin()));
    assert_eq!(kinds(Log::new(0.0).values("loss", flat)), NONE);
    let sure = Log::new(0.0)
        .values("loss", [0.308, 0.201, 0.142])
        .values("eval_loss", [0.255, 0.388, 0.575])
        .values("eval_accuracy", [0.892, 0.903, 0.908]);
    assert_eq!(kinds(sure), NONE);
}

#[test]
fn a_live_run_is_given_time_to_start_learning_and_to_finish() {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    for (start, expected) in [(now, &[][..]), (now - 3600.0, &["unfinished", "no_progress"])] {
        let at = |log: Log, step| {
            log.scalar(start + step as f64 / 100.0, step, "loss", 2.303 + (step % 3) as f32 / 1e3)
        };
        let runs = logdir([("a", (0..200).fold(Log::new(start), at))]);
        fs::write(runs.path().join("a/config.json"), r#"{"max_steps": 1000}"#).unwrap();
        let mut found = Vec::from_iter(
            items(&check(runs.path(), &[])["findings"]).map(|it| text(&it["kind"]).to_owned()),
        );
        found.sort_by(|a, b| b.cmp(a));
        assert_eq!(found, expected);
    }
}

#[test]
fn a_run_is_unfinished_only_if_nothing_else_explains_its_end() {
    for (settings, is_unfinished) in [
        (json!({"max_steps": 1000}), true),
        (json!({"trainer": {"max_epochs": 900}}), true),
        (json!({"max_steps": 400}), false),
        (json!({"max_steps": 1000, "patience": 3}), false),
        (json!({"max_steps": 1000, "env_id": "CartPole-v1"}), false),
        (json!({"scheduler": {"max_steps": 1000}}), false),
    ] {
        let runs = logdir([("a", healthy("loss"))]);
        fs::write(runs.path().join("a/config.json"), settings.to_string()).unwrap();
        let expected = is_unfinished.then_some("warning unfinished a - 399");
        assert_eq!(findings(runs.path()), Vec::from_iter(expected), "{settings}");
    }
    let checkpoint = tempfile::tempdir().unwrap();
    let history =
        Vec::from_iter((1..9).map(|step| json!({"step": step, "loss": 2.0 / step as f64})));
    let state = json!({"global_step": 8, "max_steps": 500, "log_history": history});
    let file = checkpoint.path().join("trainer_state.json");
    fs::write(&file, state.to_string()).unwrap();
    fs::File::open(file).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_eq!(findings(checkpoint.path()), NONE);
}

#[test]
fn what_was_judged_is_listed_and_a_role_can_be_declared() {
    let blown = || loss(|step, value| if step < 300 { value } else { 50.0 });
    let runs = logdir([("a", Log::new(0.0).values("J", blown())), ("b", healthy("val_rmse"))]);
    let trials = check(runs.path(), &[])["trials"].take();
    assert!(trials[0]["judged"] == false && text(&trials[0]["reason"]).contains("(J)"), "{trials}");
    let tags = json!([{"tag": "val_rmse", "role": "loss", "better": "lower", "held_out": true}]);
    assert_eq!(
        trials[1],
        json!({"name": "b", "id": "b", "judged": true, "reason": null, "tags": tags})
    );

    assert_eq!(status(runs.path(), &[]), Some(0));
    assert_eq!(status(runs.path(), &["--role", "J=loss"]), Some(1));
    assert_eq!(status(runs.path(), &["--role", "J=best"]), Some(2));
    fs::write(runs.path().join("scopeboard.toml"), "version = 1\n[tags.J]\nrole = 'loss'").unwrap();
    assert_eq!(findings(runs.path()), ["error diverged a J 300"]);
    assert_eq!(status(runs.path(), &["--role", "J=other"]), Some(0));
}

#[test]
fn an_expected_finding_is_listed_and_hides_no_other() {
    let log = healthy("loss").values("rare_class_f1", [f32::NAN; 4]);
    let runs = logdir([("a", log.clone()), ("b", log.scalar(400.0, 400, "loss", f32::NAN))]);
    let marks = "expected = ['non_finite:rare_class_f1']";
    fs::write(
        runs.path().join("scopeboard.toml"),
        format!("version = 1\n[trials.a]\n{marks}\n[trials.b]\n{marks}"),
    )
    .unwrap();
    let found = check(runs.path(), &["--run=a"])["findings"].take();
    assert_eq!(Vec::from_iter(items(&found).map(|one| &one["expected"])), [true]);
    assert_eq!(status(runs.path(), &["--run=a", "--strict"]), Some(0));
    assert_eq!(status(runs.path(), &["--run=b"]), Some(1));
}

#[test]
fn finding_no_run_is_a_failure() {
    let (runs, empty) = (logdir([("a", healthy("loss"))]), logdir([]));
    for (logdir, flags) in
        [(&empty, &[][..]), (&runs, &["--run=b"]), (&runs, &["--tag=acc", "--json"])]
    {
        let output = command("check", logdir.path()).args(flags).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{flags:?}");
        assert!(String::from_utf8(output.stderr).unwrap().contains("error: nothing was checked"));
    }
}
