//! What the guard reports, and when. The logs are real files, and the clock is simulated.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use scopeboard::guard::{Event, Guard, Options};
use scopeboard::query::load::Loader;
use scopeboard_reader::{Follow, Ingest, Logdir, Restarts, Store, TrialEntry, Workspace};
use scopeboard_tests::eventually;
use scopeboard_tests::log::Log;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::{failed, falling, healthy, nan, write};

/// When watching begins.
const START: f64 = 1.7e9;
const DAY: f64 = 86_400.0;
const NOTHING: [&str; 0] = [];

struct Night {
    logdir: TempDir,
    store: Arc<Store>,
    _ingest: Ingest,
    guard: Guard,
    now: f64,
    /// Each event so far, with its time after `START`.
    events: Vec<(f64, Value)>,
    taken: usize,
}

impl Night {
    fn begin<const N: usize>(runs: [(&str, Log); N], max_silence: Option<f64>) -> Self {
        let logdir = tempdir().unwrap();
        runs.into_iter().for_each(|(run, log)| write(logdir.path(), run, log));
        let loader = Loader::new(Logdir::new([logdir.path()]).unwrap());
        let (store, _ingest, _) = loader.follow(Follow::PollAndNotify, None).unwrap();
        assert!(store.wait_until_loaded(Duration::from_secs(60)).loaded);
        let guard =
            Guard::new(Options { restarts: Restarts::Supersede, max_silence, started: START });
        let mut night =
            Self { logdir, store, _ingest, guard, now: START, events: Vec::new(), taken: 0 };
        night.observe();
        night
    }

    fn observe(&mut self) {
        let mut events = self.guard.observe(&self.store, &self.store.trials(), self.now);
        events.extend(self.guard.tick(&self.store, self.now));
        self.record(events);
    }

    fn record(&mut self, events: Vec<Event>) {
        self.events.extend(events.iter().map(|event| (self.now - START, json!(event))));
    }

    fn sleep_until(&mut self, time: f64) {
        while let Some(due) = self.guard.due(self.now).filter(|&due| due <= time) {
            self.now = self.now.max(due);
            let events = self.guard.tick(&self.store, self.now);
            self.record(events);
        }
        self.now = time;
    }

    /// Flushes a log whose last wall time is `time`, at that time.
    fn flush(&mut self, run: &str, time: f64, log: Log) {
        self.sleep_until(time);
        write(self.logdir.path(), run, log);
        self.read(run, time);
    }

    fn read(&mut self, run: &str, last_time: f64) {
        let time = || Some(self.store.run(run)?.last_time()?.0);
        eventually("it is read", || time() == Some(last_time));
        self.observe();
    }

    /// The events since the last call, without notes and progress.
    fn news(&mut self) -> Vec<String> {
        let new = &self.events[std::mem::replace(&mut self.taken, self.events.len())..];
        let describe = |(_, event): &(f64, Value)| {
            let name = event.get("kind").unwrap_or(&event["event"]).as_str()?;
            let expected = if event["expected"] == true { "expected " } else { "" };
            let text = format!("{expected}{name} {}", event["trial_id"].as_str().unwrap_or(""));
            let is_news = !matches!(name, "watching" | "progress") && event["severity"] != "note";
            is_news.then(|| text.trim().to_owned())
        };
        new.iter().filter_map(describe).collect()
    }

    /// Lets a day pass, and says when the first `silent` came.
    fn silent_at(&mut self) -> f64 {
        self.sleep_until(self.now + DAY);
        self.events.iter().find(|(_, event)| event["kind"] == "silent").unwrap().0
    }

    fn decide(&mut self, id: &str, entry: TrialEntry) {
        self.store
            .set_workspace(Workspace { trials: [(id.into(), entry)].into(), ..<_>::default() });
        self.observe();
    }
}

/// Trains with a point at each of `times`, and flushes every `flush` seconds. Returns how long after
/// the last flush it is called silent, which must not have happened before.
fn time_to_silent(
    times: impl IntoIterator<Item = f64>,
    flush: f64,
    max_silence: Option<f64>,
) -> f64 {
    let mut night = Night::begin([], max_silence);
    let points: Vec<(i64, f64)> = (0..).zip(times.into_iter().map(|time| START + time)).collect();
    for batch in points.chunk_by(|a, b| (a.1 / flush).floor() == (b.1 / flush).floor()) {
        night.flush("a", batch.last().unwrap().1, falling(batch.iter().copied()));
    }
    assert_eq!(night.news(), ["started a"]);
    let stopped = night.now - START;
    night.silent_at() - stopped
}

fn every(seconds: f64, count: u32) -> impl Iterator<Item = f64> {
    (1..=count).map(move |index| seconds * f64::from(index))
}

#[test]
fn silence_is_judged_by_the_runs_own_rhythm() {
    let fast = time_to_silent(every(0.1, 200), 2.0, None);
    assert!((30.0..=90.0).contains(&fast), "{fast}");
    let buffered = time_to_silent(every(1.0, 1000), 120.0, None);
    assert!((240.0..=600.0).contains(&buffered), "{buffered}");
    let single = time_to_silent([1.0], 1.0, None);
    assert!(single >= 1800.0, "one point shows no rhythm: {single}");
    let slow = time_to_silent(every(1500.0, 6), 1.0, None);
    assert!((3000.0..=6000.0).contains(&slow), "{slow}");
}

#[test]
fn evaluations_and_checkpoints_are_no_silence() {
    // An epoch takes 40 minutes. The first evaluation takes 8, and later ones up to 20.
    let pauses = [0.0, 480.0, 1200.0, 1200.0].into_iter().scan(0.0, |start, pause| {
        *start += pause + 2400.0;
        Some(*start - 2400.0)
    });
    let times = pauses.flat_map(|start| every(10.0, 240).map(move |time| start + time));
    let after = time_to_silent(times, 120.0, None);
    assert!((1200.0..=4500.0).contains(&after), "{after}");
}

#[test]
fn a_writer_that_flushes_rarely_raises_one_false_alarm_at_most() {
    let mut night = Night::begin([], None);
    for flush in 0..8 {
        let points = (30 * flush..30 * (flush + 1)).map(|step| (step, START + 10.0 * step as f64));
        night.flush("a", START + 300.0 * flush as f64 + 290.0, falling(points));
    }
    assert_eq!(night.news(), ["started a", "silent a", "done", "resumed a"]);
}

#[test]
fn one_long_stall_does_not_excuse_the_next() {
    let times =
        (0..100).map(|step| (step, START - f64::from(step < 50) * DAY + (step - 99) as f64));
    assert!(Night::begin([("a", falling(times))], None).silent_at() < 2.0 * 3600.0);
}

#[test]
fn max_silence_replaces_the_rhythm() {
    assert_eq!(time_to_silent(every(1.0, 3), 1.0, Some(2.0)), 2.0);
    assert_eq!(time_to_silent(every(1.0, 3), 1.0, Some(7200.0)), 7200.0);
}

#[test]
fn a_silent_run_can_resume_and_fall_silent_again() {
    let mut night = Night::begin([("a", healthy(START))], Some(60.0));
    night.flush("a", START + DAY, falling([(50, START + DAY)]));
    assert_eq!(night.news(), ["silent a", "done", "resumed a"]);
    night.sleep_until(START + 2.0 * DAY);
    assert_eq!(night.news(), ["silent a", "done"]);
}

#[test]
fn a_run_that_reaches_its_declared_end_is_finished_and_not_silent() {
    let declaring = |settings: Value, log: Log| {
        log.text(START - 490.0, 0, "config/text_summary", &settings.to_string())
    };
    let by_tens = falling((0..50).map(|step| (10 * step, START - 49.0 + step as f64)));
    let mut night = Night::begin([], None);
    for (run, log) in [
        ("all", declaring(json!({"max_steps": 50}), healthy(START))),
        ("by tens", declaring(json!({"max_steps": 500}), by_tens)),
        ("epochs", declaring(json!({"epochs": 50}), healthy(START))),
        ("half", declaring(json!({"max_steps": 100}), healthy(START))),
        ("past", declaring(json!({"max_steps": 10}), healthy(START))),
        ("trainer", healthy(START).scalar(START, 49, "train/total_flos", 1e9)),
    ] {
        night.flush(run, START, log);
        assert_eq!(night.news(), [format!("started {run}")]);
    }
    night.sleep_until(START + 10.0);
    assert_eq!(night.news(), ["ended all", "ended trainer"]);
    night.sleep_until(START + DAY);
    assert_eq!(
        night.news(),
        ["ended by tens", "ended epochs", "silent half", "silent past", "done"]
    );
}

#[test]
fn a_run_that_cannot_be_judged_is_named_once() {
    let mut night = Night::begin([], None);
    for step in 1..20 {
        let time = START + step as f64;
        night.flush("a", time, Log::default().scalar(time, step, "wobble", 1.0));
    }
    assert_eq!(night.news(), ["started a", "unjudged a"]);
    assert!(night.events.last().unwrap().1["reason"].as_str().unwrap().contains("wobble"));
}

#[test]
fn progress_gives_the_recent_speed_and_the_time_left() {
    let slow_start = falling((0..100).map(|step| (step, START - 10.0 * (99 - step) as f64)));
    let log = slow_start.text(START - 990.0, 0, "args/text_summary", r#"{"max_steps": 1000}"#);
    let mut night = Night::begin([("a", log)], None);
    let faster = falling((100..=399).map(|step| (step, START + (step - 99) as f64 / 4.0)));
    night.flush("a", START + 75.0, faster);
    let expected = json!({
        "event": "progress", "trial": "a", "trial_id": "a", "step": 399,
        "total_steps": 1000, "steps_per_second": 4.0, "seconds_left": 150.25,
    });
    assert_eq!(night.events.last().unwrap().1, expected);
}

#[test]
fn runs_that_were_over_at_the_start_raise_no_alarm() {
    let runs = [
        ("empty", Log::new(START - DAY)),
        ("just ended", healthy(START - 100.0)),
        ("just failed", failed(START - 100.0)),
        ("just finished", failed(START - 1.0).scalar(START - 1.0, 50, "train/total_flos", 1e9)),
        ("old", failed(START - DAY)),
        ("postdated", failed(START + DAY)),
    ];
    let mut night = Night::begin(runs, Some(600.0));
    write(night.logdir.path(), "copied in", failed(START - 2.0 * DAY));
    night.read("copied in", START - 2.0 * DAY);
    night.sleep_until(START + 3.0 * DAY);
    assert_eq!(night.news(), ["done"]);
    let statuses = night.guard.statuses();
    let old = statuses.iter().find(|status| &*status.id == "old").unwrap();
    assert_eq!(old.findings[0].kind, "non_finite", "the screen still shows it");
}

#[test]
fn a_run_that_only_seemed_over_raises_its_alarm_when_it_logs_again() {
    let mut night = Night::begin([("buffered", failed(START - 100.0))], None);
    night.flush("buffered", START + 20.0, nan(START + 20.0, 51));
    assert_eq!(night.news(), ["non_finite buffered"]);
}

#[test]
fn the_writers_clock_may_be_wrong() {
    let mut night = Night::begin([("a", healthy(START - DAY))], Some(60.0));
    write(night.logdir.path(), "a", nan(START - DAY + 10.0, 50));
    night.read("a", START - DAY + 10.0);
    assert_eq!(night.news(), ["done", "resumed a", "non_finite a"]);
    assert_eq!(night.silent_at(), 60.0);
}

#[test]
fn a_failure_after_a_restart_is_a_new_one() {
    for (end, at_first) in [(START, "non_finite a"), (START - DAY, "done")] {
        let mut night = Night::begin([("a", failed(end))], Some(600.0));
        assert_eq!(night.news(), [at_first]);
        let resumed = Log::new(START + 1.0).start(START + 1.0, 40).0;
        let resumed = Log([resumed, falling([(40, START + 2.0), (41, START + 3.0)]).0].concat());
        night.flush("a", START + 3.0, resumed);
        assert!(!night.news().contains(&"non_finite a".into()));
        night.flush("a", START + 4.0, nan(START + 4.0, 42));
        assert_eq!(night.news(), ["non_finite a"]);
    }
}

#[test]
fn a_finding_is_reported_once_though_it_is_reworded_and_its_run_renamed_and_moved() {
    let mut night = Night::begin([("a", failed(START))], None);
    assert_eq!(night.news(), ["non_finite a"]);
    night.flush(
        "a",
        START + 1.0,
        nan(START + 1.0, 51).scalar(START + 1.0, 51, "val_loss", f32::NAN),
    );
    night.decide("a", TrialEntry { name: Some("baseline".into()), ..<_>::default() });
    fs::rename(night.logdir.path().join("a"), night.logdir.path().join("b")).unwrap();
    night.read("b", START + 1.0);
    night.flush("b", START + 9.0, nan(START + 9.0, 52));
    assert_eq!(night.news(), NOTHING);
    // An identical copy is another training.
    night.flush("c", START + 10.0, failed(START).scalar(START + 10.0, 51, "loss", f32::NAN));
    assert_eq!(night.news(), ["started c", "non_finite c"]);
}

#[test]
fn a_new_training_in_the_same_folder_has_its_own_alarms() {
    let mut night = Night::begin([("a", failed(START))], None);
    night.sleep_until(START + 5.0);
    fs::remove_dir_all(night.logdir.path().join("a")).unwrap();
    night.flush("a", START + 5.0, failed(START + 5.0));
    assert_eq!(night.news(), ["non_finite a", "started a", "non_finite a"]);
}

#[test]
fn expected_findings_are_reported_as_such() {
    let mut night = Night::begin([("a", healthy(START))], None);
    let expected = vec!["non_finite".into(), "silent".into()];
    night.decide("a", TrialEntry { expected, ..<_>::default() });
    night.flush("a", START + 1.0, nan(START + 1.0, 50));
    night.sleep_until(START + DAY);
    assert_eq!(night.news(), ["expected non_finite a", "expected silent a", "done"]);
}

#[test]
fn a_job_that_never_logs_is_silent_only_under_max_silence() {
    let mut limited = Night::begin([], Some(60.0));
    assert_eq!(limited.silent_at(), 60.0);
    assert_eq!(limited.news(), ["silent", "done"]);
    let mut patient = Night::begin([], None);
    patient.sleep_until(START + DAY);
    assert_eq!(patient.news(), NOTHING);
}

#[test]
fn an_empty_log_is_silent_only_if_nothing_else_runs() {
    let mut alone = Night::begin([("a", Log::new(START))], Some(60.0));
    assert_eq!(alone.silent_at(), 60.0);
    let mut beside = Night::begin([("a", healthy(START)), ("rank1", Log::new(START))], Some(60.0));
    beside.sleep_until(START + DAY);
    assert_eq!(beside.news(), ["silent a", "done"]);
}
