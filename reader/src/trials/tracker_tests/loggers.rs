//! One training that two loggers recorded.

use proptest::prelude::*;

use super::{Log, loss, trials};
use crate::format::{Edit, settings};
use crate::testing::{empty_store, path, publish, run_names, seeded};

fn events(start: f64, seed: u32) -> Log {
    let rate = |step| 0.1 / (step + 3.0);
    Log::new("events", Some(start)).curve("train/loss", 0..20, loss(seed)).curve("lr", 0..20, rate)
}

fn other(format: &'static str, start: Option<f64>, seed: u32) -> Log {
    let rate = |step| 0.1 / (step + 3.0);
    Log::new(format, start).curve("loss", 0..20, loss(seed)).curve("learning_rate", 0..20, rate)
}

#[test]
fn a_table_joins_event_files_with_its_values_only_if_it_lies_near_them() {
    for (folder, table, seed, joins) in [
        ("a", "a/results.csv", 0, true),
        ("a/runs/Dec26_19-21-37_host", "a/trainer_state.json", 0, true),
        ("a/lightning_logs/version_0", "a/csv/version_0/metrics.csv", 0, true),
        ("logs/a", "results/a/trainer_state.json", 0, true),
        ("a", "a/results.csv", 1, false),
        ("a/lightning_logs/version_0", "a/csv/version_0/metrics.csv", 1, false),
        ("a/lightning_logs/version_0", "b/csv/version_0/metrics.csv", 0, false),
        ("out/a/runs/Dec26_19-21-37_host", "out/no_tb/trainer_state.json", 0, false),
    ] {
        let store = empty_store();
        events(0.0, 0).write(&store, folder);
        other("csv", None, seed).write(&store, table);
        assert_eq!(store.trials().len(), if joins { 1 } else { 2 }, "{folder}, {table}, {seed}");
        assert_eq!(store.runs().len(), store.trials().len(), "a repeat is not exported");
        assert!(store.run(table).is_some());
    }
}

#[test]
fn a_tracker_joins_event_files_with_its_values_only_if_it_logged_them_at_the_same_time() {
    for (start, seed, joins) in [(0.3, 0, true), (0.3, 1, false), (25.0, 0, false)] {
        let store = empty_store();
        events(0.0, 0).write(&store, "runs/a");
        other("wandb", Some(start), seed).write(&store, "wandb/run-1");
        assert_eq!(store.trials().len(), if joins { 1 } else { 2 }, "{start}, {seed}");
        assert_eq!(run_names(&store), ["runs/a", "wandb/run-1"]);
    }
}

#[test]
fn a_tracker_joins_event_files_that_have_only_every_tenth_of_its_values() {
    for (seed, joins) in [(0, true), (1, false)] {
        let store = empty_store();
        let steps = (19..99).step_by(10);
        Log::new("events", Some(0.0)).curve("loss", steps, loss(0)).write(&store, "runs/a");
        Log::new("mlflow", Some(0.3)).curve("loss", 0..99, loss(seed)).write(&store, "mlruns/0/1");
        assert_eq!(store.trials().len() == 1, joins, "{seed}");
    }
}

/// Keras's autolog sends its metrics in batches, so their times are not those of the events.
#[test]
fn the_event_files_among_a_runs_artifacts_join_it() {
    let id = "ed05f9cd599442fe9a0c9222184710b8";
    let store = empty_store();
    for (split, seed) in [("train", 0), ("validation", 1)] {
        let folder = format!("mlruns/1/{id}/artifacts/tensorboard_logs/{split}");
        Log::new("events", Some(0.0)).curve("epoch_loss", 0..9, loss(seed)).write(&store, &folder);
    }
    (Log::new("mlflow", Some(60.0)).curve("loss", 0..9, loss(0)).curve("val_loss", 0..9, loss(1)))
        .with(|log| log.about.id = Some(id.into()))
        .write(&store, &format!("mlruns/1/{id}"));
    let [trial] = &store.trials()[..] else { panic!("{:?}", trials(&store)) };
    assert!(trial.metrics().iter().all(|tag| tag.ends_with("epoch_loss")));
}

#[test]
fn an_equal_schedule_is_no_evidence_but_a_loss_by_the_epoch_is() {
    for (tag, joins) in [("epoch", false), ("lr-Adam", false), ("train_loss_epoch", true)] {
        let store = empty_store();
        Log::new("events", Some(0.0)).curve(tag, 0..9, loss(0)).write(&store, "tb/version_0");
        Log::new("csv", None).curve(tag, 0..9, loss(0)).write(&store, "csv/version_0/metrics.csv");
        assert_eq!(store.trials().len() == 1, joins, "{tag}");
    }
}

#[test]
fn the_event_file_wins_and_the_others_add_what_it_lacks() {
    let store = empty_store();
    let validation = |step: f64| 3.3 / (step + 1.7);
    events(0.0, 0).curve("eval/loss", [5, 15], validation).write(&store, "a");
    let rounded = |step| (loss(0)(step) * 1e5).round() / 1e5;
    (Log::new("csv", None).curve("loss", 0..20, rounded).curve("eval_loss", [5, 15], validation))
        .curve("speed", 0..20, loss(9))
        .curve("memory", 0..20, loss(8))
        .write(&store, "a/log.csv");
    (other("wandb", Some(0.0), 0).curve("perf/speed", 0..20, loss(9)))
        .with(|log| log.about.name = Some("sunny-1".into()))
        .write(&store, "wandb/run-1");
    assert_eq!(trials(&store), ["a + wandb/run-1 + a/log.csv"]);
    let trial = store.trial("sunny-1").unwrap();
    assert_eq!(
        Vec::from_iter(trial.metrics()),
        ["eval/loss", "lr", "memory", "perf/speed", "train/loss"]
    );
    assert_eq!(trial.formats(), ["events", "wandb", "csv"]);
}

#[test]
fn reruns_with_one_seed_each_keep_their_own_table() {
    let store = empty_store();
    for version in 0..3 {
        events(f64::from(version) * 100.0, 0).write(&store, &format!("tb/version_{version}"));
    }
    for version in 0..4 {
        other("csv", None, 0).write(&store, &format!("csv/version_{version}/metrics.csv"));
    }
    let pair = |version| format!("tb/version_{version} + csv/version_{version}/metrics.csv");
    assert_eq!(trials(&store), ["csv/version_3/metrics.csv".into(), pair(0), pair(1), pair(2)]);
}

#[test]
fn launches_with_other_settings_stay_apart_though_they_begin_alike() {
    let store = empty_store();
    events(0.0, 0).write(&store, "version_0");
    other("csv", None, 0).write(&store, "version_1/metrics.csv");
    assert_eq!(store.trials().len(), 1);
    for (file, text) in
        [("version_0/hparams.yaml", "epochs: 1"), ("version_1/hparams.yaml", "epochs: 2")]
    {
        publish(&store, file, "", Edit::Describe(settings::parse(&path(file), text.as_bytes())));
    }
    assert_eq!(store.trials().len(), 2);
    assert_eq!(store.trial("version_1").unwrap().settings()["epochs"], 2);
}

#[test]
fn a_table_with_the_whole_history_joins_the_events_of_a_resumed_launch() {
    let store = empty_store();
    Log::new("events", Some(0.0))
        .curve("train/loss", 50..99, loss(0))
        .write(&store, "a/runs/Dec26_19-21-37");
    Log::new("trainer-state", None)
        .curve("loss", 0..99, loss(0))
        .write(&store, "a/trainer_state.json");
    assert_eq!(store.trials().len(), 1);
    assert_eq!(Vec::from_iter(store.trials()[0].metrics()), ["train/loss"]);
}

proptest! {
    #![proptest_config(seeded(32))]

    /// Trainings run at once, and their points arrive one by one with a query after each.
    #[test]
    fn growing_logs_end_in_the_trials_of_a_fresh_start(
        order in Just(Vec::from_iter((0..6u32).flat_map(|log| [log; 12]))).prop_shuffle(),
    ) {
        let (store, mut steps) = (empty_store(), [0; 6]);
        for log in order {
            let (seed, step) = (log / 2, &mut steps[log as usize]);
            let (format, folder) = if log % 2 == 0 { ("events", "a") } else { ("mlflow", "mlruns") };
            // The trainings part only at their fifth step.
            let value = loss(if *step < 4 { 0 } else { seed });
            Log::new(format, Some(0.0)).curve("loss", [*step], value).write(&store, &format!("{folder}/{seed}"));
            *step += 1;
            store.trials();
        }
        prop_assert_eq!(trials(&store), [0, 1, 2].map(|seed| format!("a/{seed} + mlruns/{seed}")));
    }
}
