//! Fakes for the tests: a source in memory, and a store over it.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use proptest::test_runner::{Config, RngSeed};

use crate::contents::Contents;
use crate::format::{Change, Edit, fakes};
use crate::ingest::{Sink, Update};
use crate::{
    Entry, Logdir, Point, ReadAt, Restarts, Selection, Series, Source, Stamp, Step, Store, WallTime,
};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The absolute path of something in the fake logdir.
pub fn path(relative: &str) -> Arc<Path> {
    std::path::absolute(Path::new("/logs").join(relative)).unwrap().components().as_path().into()
}

pub fn logdir() -> Logdir {
    let mut logdir = Logdir::new([&*path("")]).unwrap();
    logdir.formats = fakes::FORMATS;
    logdir
}

pub fn store(source: &Arc<FakeSource>, selection: Selection, timeout: Duration) -> Arc<Store> {
    Store::new(
        source.clone(),
        logdir(),
        selection,
        &crate::Options { timeout, ..crate::Options::new(crate::Follow::No) },
    )
    .unwrap()
    .into()
}

/// A store that nothing feeds but the test.
pub fn empty_store() -> Arc<Store> {
    store(&Arc::default(), Selection::default(), Duration::from_secs(60))
}

pub fn publish(store: &Store, file: &str, run: &str, edit: Edit) {
    store.publish(Update::Changed(path(file), vec![Change { run: path(run), edit }]));
}

/// Points of `loss` whose value is their step, one a second from `start` on.
pub fn losses(start: f64, steps: impl IntoIterator<Item = i64>) -> Contents {
    let mut contents = Contents::default();
    for (step, index) in steps.into_iter().zip(0..) {
        let wall_time = WallTime(start + f64::from(index));
        contents.note_time(wall_time);
        contents.add_point("loss", Point { step: Step(step), wall_time, value: step as f64 });
    }
    contents
}

/// Every step of a tag, superseded or not. It is empty if there is no such run.
pub fn steps(store: &Store, run: &str, tag: &str) -> Vec<i64> {
    let of_run = |run: Arc<_>| {
        Series::of(&run, tag, Restarts::KeepAll).kept().map(|point| point.step.0).collect()
    };
    store.run(run).map(of_run).unwrap_or_default()
}

pub fn run_names(store: &Store) -> Vec<String> {
    store.runs().iter().map(|run| run.name().to_string()).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Fails,
    /// Calls block until the fault is cleared.
    Hangs,
}

/// Files in memory. A folder exists while it has a file below it.
#[derive(Default)]
pub struct FakeSource {
    state: Mutex<FakeState>,
    faults_cleared: Condvar,
}

#[derive(Default)]
pub struct FakeState {
    files: BTreeMap<PathBuf, (Vec<u8>, Stamp)>,
    faults: BTreeMap<PathBuf, Fault>,
    writes: u64,
    /// The time that new writes get, in Unix seconds.
    pub seconds: u64,
    /// The path of every `list` and `stat`.
    pub calls: Vec<PathBuf>,
    /// How many calls hang now.
    pub hanging: usize,
}

impl FakeSource {
    pub fn state(&self) -> MutexGuard<'_, FakeState> {
        self.state.lock().unwrap()
    }

    pub fn append(&self, file: &str, text: &str) {
        self.append_bytes(file, text.as_bytes());
    }

    pub fn append_bytes(&self, file: &str, added: &[u8]) {
        let state = &mut *self.state();
        state.writes += 1;
        let (version, modified) =
            (state.writes, SystemTime::UNIX_EPOCH + Duration::from_secs(state.seconds));
        let new = Stamp { len: 0, modified, identity: version, version, exact: true };
        let (bytes, stamp) = state.files.entry(path(file).to_path_buf()).or_insert((vec![], new));
        bytes.extend(added);
        *stamp = Stamp { len: bytes.len() as u64, modified, version, ..*stamp };
    }

    pub fn replace(&self, file: &str, text: &str) {
        self.remove(file);
        self.append(file, text);
    }

    /// Removes a file, or a folder with all below it.
    pub fn remove(&self, gone: &str) {
        self.state().files.retain(|file, _| !file.starts_with(path(gone)));
    }

    /// The fault covers everything below the path too.
    pub fn set_fault(&self, at: &str, fault: Fault) {
        self.state().faults.insert(path(at).to_path_buf(), fault);
    }

    pub fn clear_faults(&self) {
        self.state().faults.clear();
        self.faults_cleared.notify_all();
    }

    fn call(&self, path: &Path) -> io::Result<MutexGuard<'_, FakeState>> {
        let fault =
            |state: &FakeState| path.ancestors().find_map(|at| state.faults.get(at).copied());
        let mut state = self.state();
        state.calls.push(path.into());
        state.hanging += 1;
        let hangs = |state: &mut FakeState| fault(state) == Some(Fault::Hangs);
        state = self.faults_cleared.wait_while(state, hangs).unwrap();
        state.hanging -= 1;
        match fault(&state) {
            Some(_) => Err(io::ErrorKind::StaleNetworkFileHandle.into()),
            None => Ok(state),
        }
    }
}

impl Source for FakeSource {
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let state = self.call(folder)?;
        let (mut entries, mut folders, mut exists) = (Vec::new(), BTreeSet::new(), false);
        for (file, (_, stamp)) in &state.files {
            let Ok(below) = file.strip_prefix(folder) else { continue };
            exists = true;
            match Vec::from_iter(below)[..] {
                [name] if fakes::FORMATS.claim(folder, name) => {
                    entries.push(Entry::File(name.into(), Some(*stamp)));
                }
                [name, _, ..] if folders.insert(name) => entries.push(Entry::Folder(name.into())),
                _ => {}
            }
        }
        if exists { Ok(entries) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    fn stat(&self, file: &Path) -> io::Result<Stamp> {
        Ok(self.call(file)?.files.get(file).ok_or(io::ErrorKind::NotFound)?.1)
    }

    fn open(&self, file: &Path) -> io::Result<Box<dyn ReadAt>> {
        Ok(Box::new(self.state().files.get(file).ok_or(io::ErrorKind::NotFound)?.0.clone()))
    }
}
