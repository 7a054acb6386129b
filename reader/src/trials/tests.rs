//! Trials of logs that are built in memory. `tests/tests/trials` has those of real trainers.

use std::sync::Arc;

use proptest::prelude::*;
use serde_json::json;

use crate::contents::Contents;
use crate::format::{Edit, settings};
use crate::testing::{empty_store, losses, path, publish, seeded};
use crate::{Point, Restarts, Step, Store, WallTime};

fn log(store: &Store, run: &str, contents: Contents) {
    publish(store, &format!("{run}/log"), run, Edit::Append(contents));
}

fn write(store: &Store, file: &str, text: &str) {
    publish(store, file, "", Edit::Describe(settings::parse(&path(file), text.as_bytes())));
}

fn with_lr(mut contents: Contents, lr: f64) -> Contents {
    contents.settings.insert("lr".into(), json!(lr));
    contents
}

fn names(store: &Store) -> Vec<String> {
    store.trials().iter().map(|trial| trial.name().into()).collect()
}

fn names_of(runs: &[&str]) -> Vec<String> {
    let store = empty_store();
    runs.iter().for_each(|run| log(&store, run, losses(0.0, 0..3)));
    runs.iter().map(|run| store.trial(run).unwrap().name().into()).collect()
}

/// The versions in each trial, after launches that follow each other in time.
fn joined(launches: impl IntoIterator<Item = (Vec<i64>, f64)>) -> Vec<String> {
    let store = empty_store();
    for ((steps, lr), number) in launches.into_iter().zip(0..) {
        log(
            &store,
            &format!("version_{number}"),
            with_lr(losses(f64::from(number) * 1e5, steps), lr),
        );
    }
    let versions = |trial: &crate::Trial| trial.runs().map(|run| &run.name()[8..]).collect();
    store.trials().iter().map(versions).collect()
}

fn every(interval: usize, from: i64, to: i64) -> Vec<i64> {
    (from..=to).step_by(interval).collect()
}

#[test]
fn a_launch_joins_only_if_it_begins_within_or_just_past_the_one_before() {
    let episodes = |first: i64| {
        [0, 13, 45, 61, 118, 140]
            .map(|step| first + step)
            .into_iter()
            .chain(every(30, first + 200, first + 2000))
            .collect()
    };
    for (earlier, later, joins, what) in [
        (every(1, 0, 99), every(1, 60, 149), true, "in the middle"),
        (every(1, 0, 99), every(1, 100, 149), true, "at the next step"),
        (every(500, 500, 500), every(500, 1000, 2000), true, "after the only point"),
        (every(50, 49, 999), every(50, 1049, 1999), true, "at the next interval"),
        (episodes(20), episodes(1500), true, "at irregular steps"),
        (every(1, 0, 99), every(1, 0, 49), false, "from the beginning"),
        (every(1, 0, 99), every(1, 1, 49), false, "from the beginning, counting from 1"),
        (every(5, 5, 500), every(100, 100, 500), false, "from the beginning, logging less often"),
        (every(10, 1000, 5000), every(10, 1000, 5000), false, "after the same warm-up"),
        (episodes(20), episodes(87), false, "with a longer first episode"),
        (every(1, 0, 99), every(1, 5000, 5100), false, "far past the end"),
        (every(1, 0, 99), vec![99], false, "with only an evaluation"),
    ] {
        let expected: &[_] = if joins { &["01"] } else { &["0", "1"] };
        assert_eq!(joined([(earlier, 0.1), (later, 0.1)]), expected, "{what}");
    }
}

#[test]
fn settings_decide_which_launch_was_resumed() {
    let (start, rest) = (|lr| (every(1, 0, 99), lr), |lr| (every(1, 60, 149), lr));
    assert_eq!(joined([start(0.1), start(0.2), rest(0.1), rest(0.2)]), ["02", "13"]);
    assert_eq!(joined([start(0.1), start(0.1), rest(0.1)]), ["0", "12"]);
    assert_eq!(joined([start(0.1), rest(0.01)]), ["01"], "it went on at a lower rate");
    assert_eq!(joined([start(0.1), rest(0.1), rest(0.1)]), ["012"], "it was tried twice");
    assert_eq!(joined([start(0.1), rest(0.01), rest(0.02)]), ["01", "2"], "it was forked");
}

#[test]
fn another_seed_or_model_is_another_training() {
    for (name, values, trials) in [
        ("args.seed", [json!(0), json!(1)], 2),
        ("model", [json!("a"), json!("b")], 2),
        ("dataset.name", [json!("a"), json!("b")], 2),
        ("model_name", [json!("org/a"), json!("out/checkpoint-40")], 1),
        ("max_epochs", [json!(5), json!(9)], 1),
    ] {
        let store = empty_store();
        let launches = [("version_0", losses(0.0, 0..100)), ("version_1", losses(1e3, 60..150))];
        for ((run, mut contents), value) in launches.into_iter().zip(values) {
            contents.settings.insert(name.into(), value);
            log(&store, run, contents);
        }
        assert_eq!(store.trials().len(), trials, "{name}");
    }

    let store = empty_store();
    log(&store, "version_0", losses(0.0, 0..100));
    log(&store, "version_1", losses(1e3, 60..150));
    write(&store, "version_0/hparams.yaml", "model: a");
    assert_eq!(store.trials().len(), 1);
    write(&store, "version_1/hparams.yaml", "model: b");
    assert_eq!(store.trials().len(), 2);
}

#[test]
fn launches_that_overlap_in_time_or_lie_in_other_folders_stay_apart() {
    let store = empty_store();
    log(&store, "a/version_0", losses(0.0, 0..100));
    log(&store, "a/version_1", losses(1000.0, 60..150));
    log(&store, "b/version_2", losses(2000.0, 120..200));
    log(&store, "c/first", losses(0.0, 0..100));
    log(&store, "c/second", losses(1000.0, 60..150));
    assert_eq!(names(&store), ["a", "b", "c/first", "c/second"]);
    let trial = store.trial("a").unwrap();
    assert_eq!(trial.series("loss", Restarts::Supersede).unwrap().superseded_count(), 40);
    log(&store, "a/version_0", losses(1001.0, [100]));
    assert_eq!(names(&store)[..2], ["a/version_0", "a/version_1"]);
}

#[test]
fn a_new_point_does_not_derive_the_trials_again() {
    let store = empty_store();
    for run in ["a/version_0", "a/version_1", "b"] {
        log(&store, run, losses(0.0, 0..100));
    }
    let outline = |store: &Store| std::ptr::from_ref(store.trial("b").unwrap().id());
    let (held, before) = (store.trial("b"), outline(&store));
    for run in ["a/version_0", "a/version_1", "b"] {
        log(&store, run, losses(100.0, [100]));
    }
    assert_eq!(outline(&store), before);
    assert_eq!(store.trial("b").unwrap().current_step(), Some(Step(100)));
    log(&store, "c", losses(0.0, [0]));
    assert_ne!(outline(&store), before);
    drop(held);
}

#[test]
fn a_name_leaves_out_what_tools_add_and_what_all_share() {
    let hf = [
        "out/a/runs/Dec26_19-21-37_vm",
        "out/b/runs/Dec26_19-21-37_vm",
        "out/b/runs/Dec27_08-00-00_vm",
    ];
    assert_eq!(names_of(&hf), ["a", "b/Dec26_19-21-37_vm", "b/Dec27_08-00-00_vm"]);
    assert_eq!(
        names_of(&["x/a/lightning_logs/version_0", "x/b/lightning_logs/version_3"]),
        ["a", "b"]
    );
    assert_eq!(
        names_of(&["lightning_logs/version_0", "lightning_logs/version_1"]),
        ["version_0", "version_1"]
    );
    assert_eq!(names_of(&["x/a/curves", "x/b/c/curves"]), ["a", "b/c"]);
    assert_eq!(names_of(&["a/tensorboard", "b"]), ["a", "b"]);
    assert_eq!(names_of(&["a", "a/logs"]), ["a", "a/logs"]);
    assert_eq!(names_of(&["x/a", "x/x/a"]), ["a", "x/x/a"], "x/a is the id of the first");
    assert_eq!(names_of(&["out/a/runs/Dec26_19-21-37_vm"]), ["a"]);
}

#[test]
fn hydras_overrides_name_a_job_and_its_config_reaches_every_run_below() {
    let store = empty_store();
    for (job, overrides) in [
        ("1/0", "[data=mnist, +lr=0.1]"),
        ("2/0", "[data=mnist, +lr=0.1]"),
        ("2/1", "[data=mnist, \"ckpt='/a/b/last.ckpt'\"]"),
        ("3", "[]"),
    ] {
        write(&store, &format!("{job}/.hydra/overrides.yaml"), overrides);
        write(
            &store,
            &format!("{job}/.hydra/config.yaml"),
            "seed: 7\nlr: ${rate}\noptim: {beta: 1}",
        );
        let mut contents = with_lr(losses(0.0, 0..3), 0.1);
        contents.settings.insert("optim/beta".into(), json!(1.0));
        log(&store, &format!("{job}/tb/version_0"), contents);
    }
    assert_eq!(names(&store), ["lr=0.1 (1)", "lr=0.1 (2)", "ckpt=last.ckpt", "3"]);
    assert_eq!(
        json!(store.trial("3").unwrap().settings()),
        json!({"seed": 7, "lr": 0.1, "optim.beta": 1})
    );
}

#[test]
fn a_settings_file_above_several_trials_describes_none_of_them() {
    let store = empty_store();
    write(&store, "config.json", r#"{"editor": "vim"}"#);
    write(&store, "a/params.json", r#"{"lr": 1}"#);
    write(&store, "b/args.yaml", "lr: [");
    write(&store, "unrelated/args.yaml", "lr: [");
    log(&store, "a/tb", losses(0.0, 0..3));
    log(&store, "b", losses(0.0, 0..3));
    let settings: Vec<_> = store.trials().iter().map(|trial| json!(trial.settings())).collect();
    assert_eq!(settings, [json!({"lr": 1}), json!({})]);
    assert_eq!(store.problems().len(), 1);
    publish(&store, "a/params.json", "a", Edit::Remove);
    assert!(store.trial("a").unwrap().settings().is_empty());
    assert_eq!(store.runs().len(), 2);
}

#[test]
fn a_point_that_declares_a_metric_is_no_result() {
    // Each item is a point of `val` as `STEP=VALUE`, a point of `loss`, or a record that names `val`.
    for (script, expected) in [
        ("0=0 record loss 9=0.5", &[0.5][..]),
        ("0=0 record", &[]),
        ("0=100 record loss", &[]),
        ("0=0 record 0=2.5 loss 9=0.5", &[2.5, 0.5]),
        ("loss 9=0.5 0=0.25 record", &[0.5]),
        ("loss 0=0.75 record", &[0.75]),
        ("0=0.75 record", &[0.75]),
        ("record 0=0", &[0.0]),
        ("record 0=0 9=0.5", &[0.0, 0.5]),
        ("loss 9=0 record", &[0.0]),
    ] {
        let store = empty_store();
        for (item, time) in script.split(' ').zip(0..) {
            let (mut piece, wall_time) = (Contents::default(), WallTime(f64::from(time)));
            piece.note_time(wall_time);
            match item.split_once('=') {
                Some((step, value)) => {
                    let (step, value) = (Step(step.parse().unwrap()), value.parse().unwrap());
                    piece.add_point("val", Point { step, wall_time, value });
                }
                None if item == "loss" => piece = losses(wall_time.0, [5]),
                None => piece.attempt().declared.push(("val".into(), 0)),
            }
            log(&store, "a", piece);
        }
        let trial = store.trial("a").unwrap();
        let series = trial.series("val", Restarts::Supersede);
        let values: Vec<_> =
            series.iter().flat_map(|all| all.kept()).map(|point| point.value).collect();
        assert_eq!(values, expected, "{script}");
        assert_eq!(trial.metrics().contains("val"), !expected.is_empty(), "{script}");
        assert_eq!(crate::testing::steps(&store, "a", "val").len(), script.matches('=').count());
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn each_run_is_in_one_trial_and_each_name_finds_its_own(
        runs in prop::collection::btree_map(
            "((a|b|logs|runs|train|validation|loss_x|version_[01]|1700000000)/){0,4}",
            (0..3i64, prop::option::of(0..2u8), prop::option::of("\\[(a|b|x=1)?\\]")),
            1..10,
        ),
    ) {
        let store: Arc<Store> = empty_store();
        for ((run, (start, lr, overrides)), number) in runs.iter().zip(0..) {
            let contents = losses(f64::from(number) * 1e3, start * 20..start * 20 + 30);
            log(&store, run.trim_end_matches('/'), lr.iter().fold(contents, |all, &lr| with_lr(all, lr.into())));
            overrides.iter().for_each(|text| write(&store, &format!("{run}.hydra/overrides.yaml"), text));
        }
        let trials = store.trials();
        let mut members: Vec<_> = trials.iter().flat_map(|trial| trial.run_ids()).collect();
        members.sort();
        prop_assert!(members.iter().eq(store.runs().iter().map(|run| run.name())));
        for trial in &trials {
            prop_assert!(!trial.name().is_empty());
            for key in trial.runs().map(|run| &**run.name()).chain([trial.name(), trial.id()]) {
                prop_assert_eq!(store.trial(key).unwrap().run_ids(), trial.run_ids(), "{}", key);
            }
        }
    }
}
