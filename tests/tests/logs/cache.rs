//! Whatever state the cache is in, the answers are those without one.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};
use std::{fmt, io};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use scopeboard_reader::{
    CacheOptions, Entry, Follow, Ingest, Kind, Local, MediaSeries, Options, ReadAt, Restarts,
    Series, Source, Stamp, Store, cache_files,
};
use scopeboard_tests::eventually;
use scopeboard_tests::log::Log;
use tempfile::{TempDir, tempdir};

use crate::support::{FILE, fast_polling, open_with};

/// Counts the bytes that are read from logs.
struct Counting(Local, Arc<AtomicU64>);

struct CountedFile(Box<dyn ReadAt>, Arc<AtomicU64>);

impl Source for Counting {
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        self.0.list(folder)
    }

    fn stat(&self, file: &Path) -> io::Result<Stamp> {
        self.0.stat(file)
    }

    fn open(&self, file: &Path) -> io::Result<Box<dyn ReadAt>> {
        Ok(Box::new(CountedFile(self.0.open(file)?, self.1.clone())))
    }
}

impl ReadAt for CountedFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let count = self.0.read_at(buffer, offset)?;
        self.1.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

/// An event file and a table that a test changes, and a cache for them.
struct World {
    folder: TempDir,
    step: i64,
    /// Counts the writes. Each gets a time of modification of its own, a few minutes ago.
    clock: u64,
}

struct Started {
    store: Arc<Store>,
    _ingest: Ingest,
    bytes_read: Arc<AtomicU64>,
}

impl World {
    fn new() -> Self {
        let mut world = Self { folder: tempdir().unwrap(), step: 0, clock: 0 };
        world.rewrite(3000);
        world
    }

    fn logs(&self) -> [PathBuf; 2] {
        [format!("logs/a/{FILE}"), "logs/b/metrics.csv".into()]
            .map(|it| self.folder.path().join(it))
    }

    fn cache(&self) -> PathBuf {
        self.folder.path().join("cache")
    }

    fn rewrite(&mut self, steps: i64) {
        self.logs().iter().for_each(|log| _ = fs::remove_file(log));
        self.step = 0;
        self.write([Log::new(0.0), Log("step,loss,acc\n".into())]);
        self.append(steps);
    }

    fn append(&mut self, steps: i64) {
        let (mut events, mut rows) = (Log::default(), String::new());
        for step in self.step..self.step + steps {
            let (time, value) = (
                (self.clock * 100_000) as f64 + step as f64,
                (step as f32 + self.clock as f32).sin(),
            );
            events =
                events.scalar(time, step, "loss", if step % 997 == 5 { f32::NAN } else { value });
            if step % 40 == 0 {
                events = events.scalar(time, step, "acc", value).text(time, step, "note", "text");
            }
            rows += &format!("{step},{},{}\n", f64::from(value) / 3.0, -value);
        }
        self.step += steps;
        self.write([events, Log(rows.into())]);
    }

    fn write(&mut self, parts: [Log; 2]) {
        self.clock += 1;
        for (log, part) in self.logs().iter().zip(parts) {
            part.append_to(log);
            let time = SystemTime::now() - Duration::from_secs(1000 - self.clock);
            File::options().write(true).open(log).unwrap().set_modified(time).unwrap();
        }
    }

    fn options(&self) -> CacheOptions {
        let report_loss = |loss: &str| panic!("{loss}");
        CacheOptions { folder: Some(self.cache()), size: u64::MAX, report_loss, ..<_>::default() }
    }

    fn start(&self, options: Options) -> Started {
        let bytes_read = Arc::<AtomicU64>::default();
        let source = |local| Arc::new(Counting(local, bytes_read.clone()));
        let (store, _ingest) = open_with(&self.folder.path().join("logs"), options, source);
        assert!(store.wait_until_loaded(Duration::from_secs(60)).loaded);
        Started { store, _ingest, bytes_read }
    }

    fn cached(&self) -> Started {
        self.start(Options { cache: self.options(), ..Options::new(Follow::No) })
    }

    fn expected(&self) -> Answers {
        self.start(Options::new(Follow::No)).answers()
    }

    fn harm(&self, harm: &Harm) {
        for entry in cache_files(&self.cache()).unwrap() {
            let mut bytes = fs::read(&entry.path).unwrap();
            match harm {
                Harm::Delete => drop(fs::remove_file(&entry.path)),
                _ if bytes.is_empty() => {}
                Harm::Cut(at) => fs::write(&entry.path, &bytes[..at.index(bytes.len())]).unwrap(),
                Harm::Flip(at) => {
                    let at = at.index(bytes.len());
                    bytes[at] ^= 0x10;
                    fs::write(&entry.path, bytes).unwrap();
                }
            }
        }
    }
}

/// A description of each run's values, and the bits of its points.
#[derive(PartialEq)]
struct Answers(Vec<String>, Vec<[u64; 4]>);

impl fmt::Debug for Answers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} points, in {:?}", self.1.len(), self.0)
    }
}

impl Started {
    fn answers(&self) -> Answers {
        let mut all = Answers(vec![format!("{:?}", self.store.problems())], Vec::new());
        for run in self.store.runs() {
            for tag in run.tags(&Kind::Scalars) {
                let series = Series::of(&run, tag, Restarts::Supersede);
                all.0.push(format!("{} {tag} {} {:?}", run.name(), series.count(), series.last()));
                all.1.extend(series.marked().map(|(point, superseded)| {
                    let [time, value] = [point.wall_time.0, point.value].map(f64::to_bits);
                    [point.step.0 as u64, time, value, superseded.into()]
                }));
            }
            let notes = MediaSeries::of(&run, &Kind::Text, "note", Restarts::Supersede);
            all.1.extend(notes.kept().map(|it| [it.item.step.0 as u64, it.item.offset, 0, 0]));
        }
        all
    }

    fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }
}

#[derive(Clone, Debug)]
enum Harm {
    Delete,
    Cut(Index),
    Flip(Index),
}

#[derive(Clone, Debug)]
enum Change {
    None,
    Append(i64),
    /// The training goes back by this many steps.
    Restart(i64),
    HalfRecord,
    Rewrite(i64),
    Cache(Harm),
}

fn harm() -> impl Strategy<Value = Harm> {
    prop_oneof![
        Just(Harm::Delete),
        any::<Index>().prop_map(Harm::Cut),
        any::<Index>().prop_map(Harm::Flip)
    ]
}

fn change() -> impl Strategy<Value = Change> {
    prop_oneof![
        Just(Change::None),
        prop_oneof![1..20_i64, 1..3000_i64].prop_map(Change::Append),
        (1..500_i64).prop_map(Change::Restart),
        Just(Change::HalfRecord),
        (1..4000_i64).prop_map(Change::Rewrite),
        harm().prop_map(Change::Cache),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20, rng_seed: RngSeed::Fixed(3), failure_persistence: None, max_shrink_iters: 40, ..<_>::default() })]

    #[test]
    fn a_cold_warm_stale_cut_or_full_cache_gives_the_same_answers(
        starts in prop::collection::vec(
            (
                change(),
                prop::sample::select(vec![0, 10_000, 500_000, u64::MAX]),
                prop::sample::select(vec![40_000, u64::MAX, u64::MAX, u64::MAX]),
                prop::sample::select(vec![20_000, 70_000, 16 << 20]),
                prop::option::weighted(0.3, harm()),
            ),
            3..6,
        ),
    ) {
        let mut world = World::new();
        for (change, memory, size, range_bytes, while_running) in starts {
            match change {
                Change::None => {}
                Change::Append(steps) => world.append(steps),
                Change::Restart(steps) => {
                    world.write([Log::new(0.0), Log::default()]);
                    world.step -= steps;
                    world.append(50);
                }
                Change::HalfRecord => world.write([Log(Log::new(0.0).0[..20].into()), Log::default()]),
                Change::Rewrite(steps) => world.rewrite(steps),
                Change::Cache(harm) => world.harm(&harm),
            }
            let cache = CacheOptions { memory, size, ..world.options() };
            let started = world.start(Options { cache, range_bytes, ..Options::new(Follow::No) });
            while_running.iter().for_each(|harm| world.harm(harm));
            prop_assert_eq!(started.answers(), world.expected());
        }
    }
}

#[test]
fn a_second_start_reads_only_what_is_new() {
    let mut world = World::new();
    world.append(20_000);
    let sizes = world.logs().map(|log| fs::metadata(log).unwrap().len());
    assert!(world.cached().bytes_read() >= sizes.iter().sum());
    let second = world.cached();
    assert_eq!((second.answers(), second.bytes_read()), (world.expected(), 0));

    // A table that has changed is read whole, so only the event file grows.
    fs::remove_file(&world.logs()[1]).unwrap();
    Log::default().curve(1e9, "loss", 30_000..30_010).append_to(&world.logs()[0]);
    File::open(&world.logs()[0]).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let third = world.cached();
    assert_eq!(third.answers(), world.expected());
    assert!((1..sizes[0] / 20).contains(&third.bytes_read()), "{}", third.bytes_read());
    assert_eq!(world.cached().bytes_read(), 0);
}

#[test]
fn a_server_that_began_from_the_cache_follows_appends_and_rewrites_and_saves_them() {
    let mut world = World::new();
    world.cached();
    let cache = CacheOptions { memory: 0, report_loss: |_| {}, ..world.options() };
    let server = world.start(Options { cache, ..fast_polling(Follow::Poll) });
    assert_eq!(server.bytes_read(), 0);
    for change in [World::append, World::append, World::rewrite, World::append] {
        change(&mut world, 2500);
        let expected = world.expected();
        eventually("the change shows", || server.answers() == expected);
    }
    fs::remove_file(&world.logs()[1]).unwrap();
    eventually("the server has saved the event file", || world.cached().bytes_read() == 0);
}

#[test]
fn two_programs_can_fill_one_cache_at_once() {
    let mut world = World::new();
    for _ in 0..4 {
        world.append(4000);
        let start = || {
            let cache = CacheOptions { memory: 0, ..world.options() };
            world.start(Options { cache, range_bytes: 70_000, ..Options::new(Follow::No) })
        };
        let all = std::thread::scope(|scope| {
            [(); 3].map(|()| scope.spawn(start)).map(|it| it.join().unwrap())
        });
        let expected = world.expected();
        all.iter().chain([&world.cached()]).for_each(|one| assert_eq!(one.answers(), expected));
    }
}

#[test]
fn points_that_neither_the_cache_nor_the_log_still_holds_are_reported() {
    static REPORTS: AtomicU64 = AtomicU64::new(0);
    let mut world = World::new();
    let report_loss = |loss: &str| {
        assert!(loss.contains("some points are missing"), "{loss}");
        REPORTS.fetch_add(1, Ordering::Relaxed);
    };
    let cache = CacheOptions { memory: 0, report_loss, ..world.options() };
    let started = world.start(Options { cache, ..Options::new(Follow::No) });
    world.harm(&Harm::Delete);
    world.rewrite(10);
    started.answers();
    assert_eq!(REPORTS.load(Ordering::Relaxed), 2);
}
