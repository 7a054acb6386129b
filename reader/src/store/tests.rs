//! What queries see as updates are published.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::testing::{self, empty_store, losses, path, publish, run_names, seeded, steps};
use crate::{Filter, Kind, Restarts, Series};

#[test]
fn a_run_that_a_query_holds_never_changes() {
    let store = empty_store();
    publish(&store, "a/log", "a", Edit::Append(losses(0.0, 0..2)));
    let held = store.run("a").unwrap();
    publish(&store, "a/log", "a", Edit::Append(losses(2.0, 2..4)));
    assert_eq!(steps(&store, "a", "loss"), [0, 1, 2, 3]);
    publish(&store, "a/log", "a", Edit::Remove);
    assert!(store.run("a").is_none());
    assert_eq!(Series::of(&held, "loss", Restarts::KeepAll).count(), 2);
}

#[test]
fn the_files_of_a_run_are_ordered_by_time_and_not_by_name_or_arrival() {
    let store = empty_store();
    publish(&store, "a/1", "a", Edit::Append(losses(100.0, [2])));
    publish(&store, "a/2", "a", Edit::Append(losses(50.0, [1])));
    assert_eq!(steps(&store, "a", "loss"), [1, 2]);
}

#[test]
fn a_failing_path_makes_only_the_runs_below_it_stale() {
    let store = empty_store();
    for run in ["mount/a", "mount/b", "mount2/c"] {
        publish(&store, &format!("{run}/log"), run, Edit::Append(losses(0.0, [0])));
    }
    let stale = || Vec::from_iter(store.runs().iter().map(|run| run.is_stale()));
    store.publish(Update::Failing(path("mount"), "fails".into()));
    store.publish(Update::Failing(path("mount/b/log"), "fails".into()));
    assert_eq!((stale(), store.problems().len()), (vec![true, true, false], 2));
    store.publish(Update::Recovered(path("mount")));
    assert_eq!((stale(), store.problems().len()), (vec![false, true, false], 1));
}

#[test]
fn an_exact_name_narrows_the_selection_only_while_that_run_exists() {
    let selection = Selection {
        runs: Filter::new(["a".into()]),
        tags: Filter::new(["acc".into()]),
        ..Selection::default()
    };
    let store = testing::store(&Arc::default(), selection, Duration::MAX);
    store.publish(Update::Progress(Progress { loaded: true, ..Progress::default() }));
    for run in ["a2", "b"] {
        publish(&store, &format!("{run}/log"), run, Edit::Append(losses(0.0, [0])));
    }
    assert_eq!(run_names(&store), ["a2"]);
    publish(&store, "a/log", "a", Edit::Append(losses(0.0, [0])));
    assert_eq!(run_names(&store), ["a"]);
    publish(&store, "a/log", "a", Edit::Remove);
    assert_eq!(run_names(&store), ["a2"]);

    let run = store.run("a2").unwrap();
    assert!(run.tags(&Kind::Scalars).is_empty() && steps(&store, "a2", "loss").is_empty());
    assert_eq!(Series::ignoring_selection(&run, "loss", Restarts::KeepAll).count(), 1);
}

#[cfg(unix)]
#[test]
fn two_runs_with_one_name_stay_apart() {
    let logdir = Logdir::from_spec("/logs/x,/logs/y").unwrap();
    let source = Arc::<testing::FakeSource>::default();
    let store =
        Store::new(source, logdir, Selection::default(), &Options::new(crate::Follow::No)).unwrap();
    for (run, step) in [("x/a", 0), ("y/a", 1), ("x/a", 2), ("y/a", 3)] {
        publish(&store, &format!("{run}/log"), run, Edit::Append(losses(0.0, [step])));
    }
    assert_eq!(steps(&store, "a", "loss"), [0, 2]);
    assert_eq!(steps(&store, "a (/logs/y/a)", "loss"), [1, 3]);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn each_run_holds_what_its_files_were_given_and_only_its_own_changes_raise_its_revision(
        updates in prop::collection::vec(
            (select(&["a", "b", "c"]), select(&["1", "2", "3"]), 0..4, 0..50i64),
            0..40,
        ),
    ) {
        let (store, mut expected) = (empty_store(), BTreeMap::<(&str, &str), Vec<i64>>::new());
        let receiver = store.subscribe();
        for (run, file, operation, count) in updates {
            // A file's name gives its wall times, and so its place in the run.
            let contents = losses(file.parse::<f64>().unwrap() * 1e3, 0..count + 1);
            let edit = match operation {
                0 => Edit::Remove,
                1 => Edit::Replace(contents),
                _ => Edit::Append(contents),
            };
            if operation < 2 {
                expected.remove(&(run, file));
            }
            if operation > 0 {
                expected.entry((run, file)).or_default().extend(0..=count);
            }
            let (revision, before) = (store.revision(), store.runs());
            publish(&store, file, run, edit);

            prop_assert!(store.revision() > revision && *receiver.borrow() == store.revision());
            for other in before.iter().filter(|other| **other.name() != *run) {
                prop_assert!(Arc::ptr_eq(other, &store.run(other.name()).unwrap()));
            }
            let files = expected.iter().filter(|((name, _), _)| *name == run);
            let all: Vec<i64> = files.flat_map(|(_, steps)| steps).copied().collect();
            let revision = store.run(run).map(|run| run.revision());
            prop_assert_eq!(revision, (!all.is_empty()).then(|| store.revision()));
            prop_assert_eq!(steps(&store, run, "loss"), all);
        }
    }
}
