//! A source that fails or hangs loses no points, and delays no other run.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use scopeboard_reader::{Follow, Options, Store};
use scopeboard_tests::eventually;
use scopeboard_tests::log::Log;
use tempfile::tempdir;

use crate::faulty::{Fault, Faults};
use crate::support::{FILE, fast_polling, open_with, steps, stored_steps};

fn short_timeout(follow: Follow) -> Options {
    Options { timeout: Duration::from_millis(500), ..fast_polling(follow) }
}

fn append(logdir: &Path, run: &str, step: i64) {
    Log::default().curve(step as f64, "loss", [step]).append_to(logdir.join(run).join(FILE));
}

fn is_stale(store: &Store, run: &str) -> bool {
    store.run(run).unwrap().is_stale()
}

#[test]
fn a_faulty_run_keeps_its_points_is_stale_and_catches_up() {
    for fault in [Fault::Fails, Fault::Hangs, Fault::FailsToRead] {
        let (temp, faults) = (tempdir().unwrap(), Faults::default());
        let logdir = temp.path();
        ["mount/bad", "good"].iter().for_each(|run| append(logdir, run, 0));
        let (store, _ingest) = open_with(logdir, short_timeout(Follow::Poll), faults.source());
        eventually("it loads", || {
            store.progress().loaded && stored_steps(&store, "mount/bad") == [0]
        });

        faults.set(logdir.join("mount"), fault);
        eventually("the run is stale", || is_stale(&store, "mount/bad"));
        ["mount/bad", "good"].iter().for_each(|run| append(logdir, run, 1));
        append(logdir, "new", 0);
        eventually("the others go on", || {
            stored_steps(&store, "good") == steps(2)
                && stored_steps(&store, "new") == [0]
                && !is_stale(&store, "good")
        });
        assert_eq!(stored_steps(&store, "mount/bad"), [0], "{fault:?}");
        assert!(store.problems().iter().any(|problem| problem.file.contains("mount")));

        faults.clear();
        eventually("it catches up", || {
            stored_steps(&store, "mount/bad") == steps(2)
                && !is_stale(&store, "mount/bad")
                && store.problems().is_empty()
        });
    }
}

#[test]
fn many_files_that_hang_from_the_start_do_not_stop_the_load() {
    let (temp, faults) = (tempdir().unwrap(), Faults::default());
    append(temp.path(), "good", 0);
    // Make the good file the oldest, so that it is read last.
    let good = fs::File::options().write(true).open(temp.path().join("good").join(FILE));
    good.unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    for run in (0..30).map(|index| format!("bad{index}")) {
        append(temp.path(), &run, 0);
        faults.set(temp.path().join(run).join(FILE), Fault::Hangs);
    }
    let (store, _ingest) = open_with(temp.path(), short_timeout(Follow::No), faults.source());
    eventually("the hanging files time out", || {
        store.progress().loaded && store.problems().len() == 30
    });
    assert_eq!(stored_steps(&store, "good"), [0]);
    assert!(store.problems()[0].message.contains("timed out"));
    faults.clear();
}

#[test]
fn a_slow_folder_listing_does_not_delay_a_live_run() {
    let (temp, faults) = (tempdir().unwrap(), Faults::default());
    fs::create_dir_all(temp.path().join("run/dataset")).unwrap();
    faults.set(temp.path().join("run/dataset"), Fault::Hangs);
    let (store, _ingest) = open_with(temp.path(), fast_polling(Follow::Poll), faults.source());
    for step in 0..3 {
        append(temp.path(), "run", step);
        eventually("the point is stored", || stored_steps(&store, "run") == steps(step + 1));
    }
    assert!(!is_stale(&store, "run"));
    faults.clear();
}
