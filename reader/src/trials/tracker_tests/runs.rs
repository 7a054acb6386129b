//! The names, restarts, axes and endings of trackers' runs.

use super::{Log, kept_steps, loss, trials};
use crate::testing::{empty_store, steps};
use crate::{DeclaredAxis, Status, Step, Store};

fn tracked(id: &str, name: Option<&str>, start: f64) -> Log {
    Log::new("wandb", Some(start)).with(|log| {
        (log.about.id, log.about.name) = (Some(id.into()), name.map(Into::into));
        log.about.reports_status = true;
    })
}

#[test]
fn a_trial_has_its_trackers_name_and_a_shared_name_gets_the_id() {
    let store = empty_store();
    for (id, name) in [
        ("a1", Some("base")),
        ("0123456789abcdef0123", Some("trial")),
        ("c3", Some("trial")),
        ("d4", None),
    ] {
        tracked(id, name, 0.0).write(&store, &format!("wandb/run-{id}"));
    }
    for run in ["runs/x/first", "runs/x/second"] {
        Log::new("events", None).write(&store, run);
    }
    for table in ["runs/x/third/csv/version_0/metrics.csv", "runs/x/other.csv"] {
        Log::new("csv", None).write(&store, table);
    }
    let mut names = store.trial_names();
    names.sort();
    assert_eq!(
        names,
        ["base", "d4", "first", "other.csv", "second", "third", "trial (01234567)", "trial (c3)"]
    );
}

#[test]
fn a_step_that_goes_back_is_a_restart_with_or_without_wall_times() {
    // In the second case the clock goes back with the step, so the attempts seem to overlap.
    for start in [None, Some(0.0)] {
        let store = empty_store();
        (Log::new("csv", start).curve("loss", 0..9, loss(0)).curve("val", [3, 7], loss(1)))
            .restart()
            .curve("loss", 5..7, loss(0))
            .write(&store, "log.csv");
        let trial = &store.trials()[0];
        assert_eq!(kept_steps(trial, "loss"), [0, 1, 2, 3, 4, 5, 6]);
        assert_eq!(kept_steps(trial, "val"), [3]);
        assert_eq!(trial.current_step(), Some(Step(6)));
    }
}

#[test]
fn versions_with_no_wall_time_resume_in_the_order_of_their_numbers() {
    let store = empty_store();
    for (version, steps) in [(9, 0..8), (10, 5..10), (11, 0..4)] {
        Log::new("csv", None)
            .curve("loss", steps, loss(0))
            .write(&store, &format!("version_{version}/metrics.csv"));
    }
    assert_eq!(
        trials(&store),
        ["version_11/metrics.csv", "version_9/metrics.csv + version_10/metrics.csv"]
    );
    assert_eq!(kept_steps(&store.trial("version_9").unwrap(), "loss"), Vec::from_iter(0..10));
}

#[test]
fn folders_with_one_id_are_one_line_on_the_declared_axis() {
    let store = empty_store();
    for (folder, calls, first) in [("b", 0..4, 10.0), ("a", 4..7, 30.0)] {
        let offset = calls.start as f64;
        (tracked("id", None, 0.0).curve("loss", calls.clone(), loss(0)))
            .curve("global_step", calls.clone(), |call| first + 10.0 * (call - offset))
            .curve("epoch", calls.clone(), |call| call / 4.0)
            .curve("val", calls.clone(), loss(1))
            .curve("gpu", calls, loss(2))
            .with(|log| {
                log.about.x_axes.insert("loss".into(), "global_step".into());
                log.about.x_axes.insert("val".into(), "epoch".into());
                log.about.sampled.insert("gpu".into());
            })
            .write(&store, folder);
    }
    assert_eq!(trials(&store), ["b + a"]);
    let trial = &store.trials()[0];
    assert_eq!(kept_steps(trial, "loss"), [10, 20, 30, 40, 50]);
    assert_eq!(trial.current_step(), Some(Step(50)));
    assert_eq!(steps(&store, "a", "loss"), [4, 5, 6], "a run keeps its own steps");
    let axes = ["loss", "val", "gpu", "epoch"].map(|tag| trial.parts()[0].run.declared_axis(tag));
    let (step, epoch) = ("global_step".into(), "epoch".into());
    assert_eq!(
        axes,
        [
            Some(DeclaredAxis::Steps(&step)),
            Some(DeclaredAxis::Values(&epoch)),
            Some(DeclaredAxis::Time),
            None
        ]
    );
}

#[test]
fn a_run_with_no_ending_runs_and_then_has_died() {
    let statuses =
        |store: &Store, id| [200.0, 9000.0].map(|now| store.trial(id).unwrap().status(now));
    let store = empty_store();
    let launch = |start| tracked("id", None, start).curve("loss", 0..9, loss(0));
    launch(0.0).with(|log| log.status = Some(Status::Failed)).write(&store, "first");
    assert_eq!(statuses(&store, "first"), [Some(Status::Failed); 2]);
    launch(100.0).write(&store, "second");
    assert_eq!(statuses(&store, "first"), [Some(Status::Running), Some(Status::Died)]);

    tracked("child", None, 0.0)
        .with(|log| log.about.parent = Some("id".into()))
        .write(&store, "child");
    assert_eq!(store.trial("child").unwrap().parent(), Some("id"));
    assert_eq!(statuses(&store, "first"), [None; 2], "a parent may be silent");

    Log::new("events", Some(0.0)).curve("other", 0..9, loss(5)).write(&store, "events");
    assert_eq!(statuses(&store, "events"), [None; 2]);
}
