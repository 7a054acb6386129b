//! The order of jobs, how often paths are polled, and jobs that hang.

use std::sync::atomic::Ordering;
use std::time::Duration;

use globset::{Glob, GlobSet};

use super::{Driver, START, TICK, source};
use crate::testing::{FakeSource, Fault, path};
use crate::{Filter, Follow, Options, Selection};

fn calls(source: &FakeSource, at: &str) -> usize {
    source.state().calls.iter().filter(|called| **called == *path(at)).count()
}

#[test]
fn the_newest_file_is_read_first() {
    let source = source();
    for (run, age) in [("a", 20), ("b", 10), ("c", 30)] {
        source.state().seconds = START - age;
        source.append(&format!("{run}/metrics/x"), "loss 0\n");
    }
    Driver::new(&source).loaded();
    let mut files = source.state().calls.clone();
    files.retain(|called| called.ends_with("x"));
    assert_eq!(files, ["b", "a", "c"].map(|run| path(run).join("metrics/x")));
}

#[test]
fn an_append_to_a_loaded_file_goes_before_the_rest_of_a_large_one() {
    let source = source();
    source.append("live/metrics/x", "loss 0\n");
    let options = Options { range_bytes: 70, ..Options::new(Follow::Poll) };
    let mut driver = Driver::with(&source, options, Selection::default()).loaded();
    source.append("large/metrics/x", &"loss 0\n".repeat(1000));
    driver.tick(Duration::from_secs(1));
    while driver.steps("large", "loss").is_empty() {
        let job = driver.next_job().unwrap();
        driver.finish(driver.run(job));
    }

    source.append("live/metrics/x", "loss 1\n");
    driver.scheduler.tree.notify(&path("live/metrics/x"));
    let job = driver.next_job().unwrap();
    driver.finish(driver.run(job));
    assert_eq!(
        (driver.steps("live", "loss"), driver.steps("large", "loss").len()),
        (vec![0, 1], 10)
    );
}

#[test]
fn an_old_file_is_not_polled_but_its_folder_shows_a_change() {
    let source = source();
    source.append("new/metrics/x", "loss 0\n");
    source.state().seconds = START - 7200;
    source.append("old/metrics/x", "loss 0\n");
    let mut driver = Driver::new(&source).loaded();
    driver.run_for(10);
    assert_eq!((calls(&source, "new/metrics/x"), calls(&source, "old/metrics/x")), (11, 1));

    // The file server's clock is still two hours behind, but the change was seen on ours.
    source.append("old/metrics/x", "loss 1\n");
    driver.run_for(1);
    assert_eq!(driver.steps("old", "loss"), [0, 1]);
    driver.run_for(10);
    assert_eq!(calls(&source, "old/metrics/x"), 12);
}

#[test]
fn a_costly_dataset_is_polled_seldom_and_does_not_slow_the_runs() {
    let source = source();
    source.append("run/metrics/x", "loss 0\n");
    (0..100).for_each(|class| source.append(&format!("data/{class}/image.png"), ""));
    let mut driver =
        Driver { job_cost: Duration::from_micros(500), ..Driver::new(&source) }.loaded();
    driver.run_for(100);
    // The 101 folders take 50 ms to list, which is 0.2% of 25 s.
    assert!((4..=7).contains(&calls(&source, "data/0")), "{}", calls(&source, "data/0"));
    assert_eq!((calls(&source, "run"), calls(&source, "run/metrics/x")), (101, 101));
}

#[test]
fn nothing_is_polled_if_changes_are_not_followed() {
    let source = source();
    source.append("a/metrics/x", "loss 0\n");
    let mut driver = Driver::with(&source, Options::new(Follow::No), Selection::default()).loaded();
    let before = source.state().calls.len();
    driver.run_for(100);
    assert_eq!(source.state().calls.len(), before);
}

#[test]
fn a_silent_job_stalls_then_times_out_and_a_slow_one_does_neither() {
    let source = source();
    source.append("a/metrics/x", "loss 0\n");
    let mut driver = Driver::new(&source);
    let job = loop {
        match driver.next_job().unwrap() {
            job if job.cursor.is_some() => break job,
            job => driver.finish(driver.run(job)),
        }
    };
    for _ in 0..100 {
        job.heartbeat.store(true, Ordering::Relaxed);
        assert_eq!(driver.tick(TICK), 0);
    }
    assert_eq!(driver.tick(Duration::from_secs(5)), 1);
    assert!(driver.store.problems().is_empty() && !driver.store.progress().loaded);

    driver.tick(TICK);
    assert_eq!(driver.store.problems()[0].message, "cannot be read: timed out");
    assert!(driver.store.progress().loaded && driver.store.run("a").unwrap().is_stale());

    driver.finish(driver.run(job));
    assert!(driver.store.problems().is_empty() && !driver.store.run("a").unwrap().is_stale());
    assert_eq!(driver.steps("a", "loss"), [0]);
}

#[test]
fn a_failing_folder_keeps_its_runs_and_is_reported_once() {
    let source = source();
    source.append("mount/a/metrics/x", "loss 0\n");
    let mut driver = Driver::new(&source).loaded();
    source.set_fault("mount", Fault::Fails);
    driver.run_for(2);
    let revision = driver.store.revision();
    driver.run_for(10);
    assert_eq!(driver.store.revision(), revision);
    assert!(driver.store.run("mount/a").unwrap().is_stale());
    assert_eq!(driver.steps("mount/a", "loss"), [0]);
}

#[test]
fn what_the_flags_leave_out_is_never_opened() {
    let source = source();
    for run in ["wanted", "unwanted", "wanted/checkpoints"] {
        source.append(&format!("{run}/metrics/x"), "loss 0\n");
    }
    let exclude = GlobSet::new([Glob::new("check*").unwrap()]).unwrap();
    let selection = Selection { runs: Filter::new(["^wanted".into()]), ..Selection::default() };
    let options = Options { exclude, ..Options::new(Follow::Poll) };
    let mut driver = Driver::with(&source, options, selection).loaded();
    driver.run_for(3);
    assert_eq!(driver.runs(), ["wanted"]);
    assert_eq!(calls(&source, "unwanted/metrics/x") + calls(&source, "wanted/checkpoints"), 0);
}
