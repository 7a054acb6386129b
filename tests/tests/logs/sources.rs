//! A source that fails or hangs costs no points, and holds up no other run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use std::{fs, io, thread};

use scopeboard_reader::{Entry, Follow, Local, Options, ReadAt, Source, Stamp, Store};
use scopeboard_tests::eventually;
use scopeboard_tests::log::Log;
use tempfile::tempdir;

use crate::support::{FILE, hasty, open_with, steps, stored_steps};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Trouble {
    Fails,
    Hangs,
    /// Listing and `stat` work, but reading does not.
    FailsToRead,
}

/// The trouble with each path, and everything below it.
#[derive(Clone, Default)]
struct Troubles(Arc<Mutex<HashMap<PathBuf, Trouble>>>);

impl Troubles {
    fn set(&self, path: PathBuf, trouble: Trouble) {
        self.0.lock().unwrap().insert(path, trouble);
    }

    fn clear(&self) {
        self.0.lock().unwrap().clear();
    }

    fn meet(&self, path: &Path, reading: bool) -> io::Result<()> {
        loop {
            match path.ancestors().find_map(|path| self.0.lock().unwrap().get(path).copied()) {
                Some(Trouble::Hangs) => thread::sleep(Duration::from_millis(20)),
                Some(Trouble::FailsToRead) if !reading => return Ok(()),
                Some(_) => return Err(io::ErrorKind::StaleNetworkFileHandle.into()),
                None => return Ok(()),
            }
        }
    }

    fn afflict(&self) -> impl FnOnce(Local) -> Arc<Flaky> {
        |local| Arc::new(Flaky { local, troubles: self.clone() })
    }
}

struct Flaky {
    local: Local,
    troubles: Troubles,
}

struct FlakyFile(Box<dyn ReadAt>, PathBuf, Troubles);

impl Source for Flaky {
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        self.troubles.meet(folder, false)?;
        self.local.list(folder)
    }

    fn stat(&self, file: &Path) -> io::Result<Stamp> {
        self.troubles.meet(file, false)?;
        self.local.stat(file)
    }

    fn open(&self, file: &Path) -> io::Result<Box<dyn ReadAt>> {
        Ok(Box::new(FlakyFile(self.local.open(file)?, file.into(), self.troubles.clone())))
    }
}

impl ReadAt for FlakyFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.2.meet(&self.1, true)?;
        self.0.read_at(buffer, offset)
    }
}

fn impatient(follow: Follow) -> Options {
    Options { timeout: Duration::from_millis(500), ..hasty(follow) }
}

fn append(logdir: &Path, run: &str, step: i64) {
    Log::default().curve(step as f64, "loss", [step]).append_to(logdir.join(run).join(FILE));
}

fn is_stale(store: &Store, run: &str) -> bool {
    store.run(run).unwrap().is_stale()
}

#[test]
fn a_troubled_run_keeps_its_points_is_stale_and_catches_up() {
    for trouble in [Trouble::Fails, Trouble::Hangs, Trouble::FailsToRead] {
        let (temp, troubles) = (tempdir().unwrap(), Troubles::default());
        let logdir = temp.path();
        ["mount/bad", "good"].iter().for_each(|run| append(logdir, run, 0));
        let (store, _ingest) = open_with(logdir, impatient(Follow::Poll), troubles.afflict());
        eventually("it loads", || {
            store.progress().loaded && stored_steps(&store, "mount/bad") == [0]
        });

        troubles.set(logdir.join("mount"), trouble);
        eventually("the run is stale", || is_stale(&store, "mount/bad"));
        ["mount/bad", "good"].iter().for_each(|run| append(logdir, run, 1));
        append(logdir, "new", 0);
        eventually("the others go on", || {
            stored_steps(&store, "good") == steps(2)
                && stored_steps(&store, "new") == [0]
                && !is_stale(&store, "good")
        });
        assert_eq!(stored_steps(&store, "mount/bad"), [0], "{trouble:?}");
        assert!(store.problems().iter().any(|problem| problem.file.contains("mount")));

        troubles.clear();
        eventually("it catches up", || {
            stored_steps(&store, "mount/bad") == steps(2)
                && !is_stale(&store, "mount/bad")
                && store.problems().is_empty()
        });
    }
}

#[test]
fn many_files_that_hang_from_the_start_do_not_stop_the_load() {
    let (temp, troubles) = (tempdir().unwrap(), Troubles::default());
    append(temp.path(), "good", 0);
    // As the oldest, it is read last.
    let good = fs::File::options().write(true).open(temp.path().join("good").join(FILE));
    good.unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    for run in (0..30).map(|index| format!("bad{index}")) {
        append(temp.path(), &run, 0);
        troubles.set(temp.path().join(run).join(FILE), Trouble::Hangs);
    }
    let (store, _ingest) = open_with(temp.path(), impatient(Follow::No), troubles.afflict());
    eventually("it gives up on the bad ones", || {
        store.progress().loaded && store.problems().len() == 30
    });
    assert_eq!(stored_steps(&store, "good"), [0]);
    assert!(store.problems()[0].message.contains("timed out"));
    troubles.clear();
}

#[test]
fn a_live_run_does_not_wait_for_the_search_of_a_dataset() {
    let (temp, troubles) = (tempdir().unwrap(), Troubles::default());
    fs::create_dir_all(temp.path().join("run/dataset")).unwrap();
    troubles.set(temp.path().join("run/dataset"), Trouble::Hangs);
    let (store, _ingest) = open_with(temp.path(), hasty(Follow::Poll), troubles.afflict());
    for step in 0..3 {
        append(temp.path(), "run", step);
        eventually("the point is stored", || stored_steps(&store, "run") == steps(step + 1));
    }
    assert!(!is_stale(&store, "run"));
    troubles.clear();
}
