//! After any change to the files, a live store converges to the result of a fresh load.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use scopeboard::query::{export, inspect};
use scopeboard_reader::{Follow, Options, Restarts, Store};
use scopeboard_tests::log::Log;
use scopeboard_tests::{Server, eventually, stdout_of};
use scopeboard_writer::proto::What;
use tempfile::tempdir;

use crate::support::{FILE, fast_polling, load, steps, stored_steps};

const FILES: [&str; 4] = ["a/tfevents.1", "a/tfevents.2", "a/nested/tfevents.1", "tfevents.1"];

#[derive(Clone, Debug)]
enum Change {
    /// Adds the log to the writer's unwritten bytes, and appends a prefix of those to the file.
    Append(Index, Log),
    ReplaceByRename(Log),
    /// Renames a longer copy over the file, as rsync does.
    ExtendByRename(Log),
    Truncate(Index),
    Rewrite(Log),
    Overwrite(Index, Vec<u8>),
    /// Extends the file with zeros that later appends overwrite, as on network file systems.
    Pad(usize),
    Delete,
    DeleteFolder,
}

fn log() -> impl Strategy<Value = Log> {
    let event = (0..12u8, 0..40u8, 0..10i64, prop::sample::select(vec!["loss", "accuracy"]));
    prop::collection::vec(event, 0..12).prop_map(|events| {
        events.into_iter().fold(Log::default(), |log, (kind, time, step, tag)| match kind {
            0 => log.version(time.into()),
            1 => log.start(time.into(), step),
            // While this record is incomplete, only the records nested in it are valid.
            2 => log.event(
                time.into(),
                0,
                What::GraphDef(Log::default().scalar(1.0, 1, "inner", 1.0).0.repeat(2)),
            ),
            _ => log.scalar(time.into(), step, tag, time.into()),
        })
    })
}

fn change() -> impl Strategy<Value = Change> {
    prop_oneof![
        8 => (any::<Index>(), log()).prop_map(|(cut, log)| Change::Append(cut, log)),
        1 => log().prop_map(Change::ReplaceByRename),
        1 => log().prop_map(Change::ExtendByRename),
        1 => any::<Index>().prop_map(Change::Truncate),
        1 => log().prop_map(Change::Rewrite),
        1 => (any::<Index>(), prop::collection::vec(any::<u8>(), 1..20)).prop_map(|(at, bytes)| Change::Overwrite(at, bytes)),
        1 => (1..200usize).prop_map(Change::Pad),
        1 => Just(Change::Delete),
        1 => Just(Change::DeleteFolder),
    ]
}

/// Simulates the program that writes one file.
#[derive(Default)]
struct Writer {
    unwritten: Vec<u8>,
    padding: usize,
}

impl Writer {
    fn apply(&mut self, change: Change, path: &Path) {
        let folder = path.parent().unwrap();
        fs::create_dir_all(folder).unwrap();
        let old = fs::read(path).unwrap_or_default();
        let rename_over = |bytes: &[u8]| {
            fs::write(folder.join(".tfevents.temporary"), bytes).unwrap();
            fs::rename(folder.join(".tfevents.temporary"), path).unwrap();
        };
        match change {
            Change::Append(cut, Log(more)) => {
                self.unwritten.extend(more);
                let bytes: Vec<_> =
                    self.unwritten.drain(..cut.index(self.unwritten.len() + 1)).collect();
                write_at(path, old.len().saturating_sub(self.padding), &bytes);
                self.padding = self.padding.saturating_sub(bytes.len());
            }
            Change::ReplaceByRename(Log(bytes)) => rename_over(&bytes),
            Change::ExtendByRename(Log(more)) => rename_over(&[old, more].concat()),
            Change::Truncate(cut) => open(path).set_len(cut.index(old.len() + 1) as u64).unwrap(),
            Change::Rewrite(Log(bytes)) => fs::write(path, bytes).unwrap(),
            Change::Overwrite(at, bytes) => write_at(path, at.index(old.len() + 1), &bytes),
            Change::Pad(count) => {
                write_at(path, old.len(), &vec![0; count]);
                self.padding += count;
            }
            Change::Delete if path.exists() => fs::remove_file(path).unwrap(),
            Change::Delete => {}
            Change::DeleteFolder => fs::remove_dir_all(folder).unwrap(),
        }
    }
}

fn open(path: &Path) -> File {
    File::options().write(true).create(true).truncate(false).open(path).unwrap()
}

fn write_at(path: &Path, offset: usize, bytes: &[u8]) {
    let mut file = open(path);
    file.seek(SeekFrom::Start(offset as u64)).unwrap();
    file.write_all(bytes).unwrap();
}

fn dump_store(store: &Store) -> String {
    let mut text = serde_json::to_vec(&inspect::inspect(store, Restarts::Supersede)).unwrap();
    export::write_csv(&mut text, export::Exported::new(store).series(Restarts::Supersede)).unwrap();
    String::from_utf8(text).unwrap()
}

#[track_caller]
fn assert_converges(live: &Store, logdir: &Path) {
    let fresh = dump_store(&load(logdir, Options::new(Follow::No)).0);
    let start = Instant::now();
    while dump_store(live) != fresh && start.elapsed() < Duration::from_secs(30) {
        thread::sleep(Duration::from_millis(2));
    }
    assert_eq!(dump_store(live), fresh);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_live_store_converges_to_a_fresh_load(
        changes in prop::collection::vec((0..FILES.len(), change(), any::<bool>()), 1..40),
        follow in prop::sample::select(vec![Follow::Poll, Follow::PollAndNotify]),
        range_bytes in 50..2000u64,
    ) {
        let temp = tempdir().unwrap();
        let logdir = temp.path().join("log");
        let (live, _ingest) = load(&logdir, Options { range_bytes, ..fast_polling(follow) });
        let mut writers = FILES.map(|_| Writer::default());
        for (file, change, pause) in changes {
            writers[file].apply(change, &logdir.join(FILES[file]));
            if pause {
                assert_converges(&live, &logdir);
            }
        }
        assert_converges(&live, &logdir);
    }
}

#[test]
fn an_idle_file_that_grows_is_reread_if_its_start_or_end_changed() {
    let temp = tempdir().unwrap();
    let path = temp.path().join(FILE);
    let long_ago = || open(&path).set_modified(SystemTime::UNIX_EPOCH).unwrap();
    Log::new(0.0).curve(0.0, "loss", 0..10_000).append_to(&path);
    long_ago();
    let (live, _ingest) = load(temp.path(), fast_polling(Follow::Poll));
    for at_end in [false, true] {
        let mut bytes = fs::read(&path).unwrap();
        let at = if at_end { bytes.len() - 100 } else { 100 };
        bytes[at] ^= 1;
        // One write, so that the file is never seen changed but not yet grown.
        write_at(&path, 0, &Log(bytes).curve(0.0, "loss", 0..100).0);
        long_ago();
        assert_converges(&live, temp.path());
    }
    assert_eq!(live.problems().len(), 2);
}

#[test]
fn a_zeroed_tail_is_read_once_it_is_overwritten() {
    let temp = tempdir().unwrap();
    let path = temp.path().join(FILE);
    let (head, whole) =
        (Log::new(0.0).curve(0.0, "loss", 0..5), Log::new(0.0).curve(0.0, "loss", 0..9));
    head.append_to(&path);
    open(&path).set_len(whole.0.len() as u64 + 100).unwrap();
    let (live, _ingest) = load(temp.path(), fast_polling(Follow::Poll));
    assert_eq!(stored_steps(&live, "."), steps(5));
    write_at(&path, head.0.len(), &whole.0[head.0.len()..]);
    eventually("the tail is read", || stored_steps(&live, ".") == steps(9));
    assert_eq!(live.problems(), []);
}

#[test]
fn notifications_detect_new_runs_and_points_without_polling() {
    let temp = tempdir().unwrap();
    let never = Duration::from_secs(3600);
    let (live, _ingest) =
        load(temp.path(), Options { poll_period: never, ..Options::new(Follow::PollAndNotify) });
    for _ in 0..2 {
        for step in 0..3 {
            Log::default().curve(0.0, "loss", [step]).append_to(temp.path().join("a/b").join(FILE));
            eventually("the point is stored", || stored_steps(&live, "a/b") == steps(step + 1));
        }
        fs::remove_dir_all(temp.path().join("a")).unwrap();
        eventually("the run is dropped", || live.runs().is_empty());
    }
}

#[test]
fn copies_made_by_rsync_show_each_point_once() {
    let temp = tempdir().unwrap();
    let (cluster, laptop) = (temp.path().join("cluster/"), temp.path().join("laptop"));
    let server = Server::start(&laptop);
    let modes = [
        "--whole-file",
        "--no-whole-file",
        "--inplace",
        "--append",
        "--delay-updates",
        "--bwlimit=200",
    ];
    for (mode, round) in modes.into_iter().zip(0..) {
        let end = 500 * (round + 1);
        Log::default()
            .curve(end as f64, "loss", end - 500..end)
            .append_to(cluster.join("run").join(FILE));
        let mut rsync = Command::new("rsync");
        rsync.args(["--archive", mode]).arg(&cluster).arg(&laptop);
        thread::scope(|scope| {
            let copy = scope.spawn(|| stdout_of(&mut rsync));
            eventually("the copy is served", || {
                let served = server.steps("run");
                assert_eq!(served, steps(served.len() as i64), "with {mode}");
                copy.is_finished() && served == steps(end)
            });
        });
    }
    assert_eq!(server.json("data/runs", &[]), serde_json::json!(["run"]));
    assert!(!server.stderr().contains("warning"), "{}", server.stderr());
}
