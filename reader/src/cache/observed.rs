//! Records what a cursor asks of its source. While the source gives the same answers, a new cursor
//! would find the same, whatever files the format reads.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use foldhash::quality::FixedState;
use serde::{Deserialize, Serialize};

use crate::format::is_recent;
use crate::source::{Entry, ReadAt, Source, Stamp, is_absence};
use crate::sync::lock;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Call {
    List,
    Stat,
    Resolve,
    IsBelowLogdir,
    LeadsBelowLogdir,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Observed {
    /// The hash of each answer, or `None` for a path that is absent.
    answers: BTreeMap<(Call, PathBuf), Option<u64>>,
    /// The first call of `stat`, which is for the log itself.
    #[serde(skip)]
    pub first_stamp: Option<Stamp>,
    /// Set if a call failed, or a file has changed or may change without a new stamp.
    is_unreliable: bool,
    has_opened: bool,
}

impl Observed {
    /// Whether the result of the reads is worth keeping, and can be checked later.
    pub fn can_be_kept(&self) -> bool {
        self.has_opened && !self.is_unreliable
    }

    /// Asks everything again.
    pub fn still_holds(&self, source: &dyn Source) -> io::Result<bool> {
        for ((call, path), earlier) in &self.answers {
            let answer = match call {
                Call::List => source.list(path).map(|entries| hash_of_listing(&entries)),
                Call::Stat => source.stat(path).map(hash),
                Call::Resolve => source.resolve(path).map(hash),
                Call::IsBelowLogdir => Ok(hash(source.is_below_logdir(path))),
                Call::LeadsBelowLogdir => source.leads_below_logdir(path).map(hash),
            };
            match answer {
                Err(error) if !is_absence(&error) => return Err(error),
                answer if answer.as_ref().ok() != earlier.as_ref() => return Ok(false),
                _ => {}
            }
        }
        Ok(true)
    }
}

fn hash(answer: impl Hash) -> u64 {
    FixedState::default().hash_one(answer)
}

/// The order of the entries does not count.
fn hash_of_listing(entries: &[Entry]) -> u64 {
    entries.iter().map(hash).fold(0, u64::wrapping_add)
}

pub(super) struct Recorder<'a> {
    pub source: &'a dyn Source,
    pub observed: Mutex<&'a mut Observed>,
}

impl Recorder<'_> {
    fn record<T>(
        &self,
        key: (Call, &Path),
        result: io::Result<T>,
        hash: impl FnOnce(&T) -> u64,
    ) -> io::Result<T> {
        let (mut observed, answer) = (lock(&self.observed), result.as_ref().ok().map(hash));
        let earlier = observed.answers.insert((key.0, key.1.into()), answer);
        observed.is_unreliable |= earlier.is_some_and(|earlier| earlier != answer)
            || result.as_ref().is_err_and(|error| !is_absence(error));
        result
    }
}

impl Source for Recorder<'_> {
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let listed = self.source.list(folder);
        let may_change =
            |entry: &Entry| matches!(entry, Entry::File(_, stamp) if stamp.is_none_or(is_recent));
        lock(&self.observed).is_unreliable |= listed.iter().flatten().any(may_change);
        self.record((Call::List, folder), listed, |entries| hash_of_listing(entries))
    }

    fn stat(&self, file: &Path) -> io::Result<Stamp> {
        let stamp = self.source.stat(file);
        if let Ok(stamp) = stamp {
            let mut observed = lock(&self.observed);
            observed.is_unreliable |= is_recent(stamp);
            observed.first_stamp.get_or_insert(stamp);
        }
        self.record((Call::Stat, file), stamp, |stamp| hash(stamp))
    }

    fn open(&self, file: &Path) -> io::Result<Box<dyn ReadAt>> {
        let (opened, mut observed) = (self.source.open(file), lock(&self.observed));
        observed.has_opened = true;
        observed.is_unreliable |= opened.is_err();
        opened
    }

    fn open_unlisted(&self, file: &Path) -> io::Result<(Box<dyn ReadAt>, u64)> {
        lock(&self.observed).is_unreliable = true;
        self.source.open_unlisted(file)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        self.record((Call::Resolve, path), self.source.resolve(path), |path| hash(path))
    }

    fn is_below_logdir(&self, path: &Path) -> bool {
        let is_below = self.source.is_below_logdir(path);
        let _ = self.record((Call::IsBelowLogdir, path), Ok(is_below), |is| hash(is));
        is_below
    }

    fn leads_below_logdir(&self, path: &Path) -> io::Result<bool> {
        let leads_below = self.source.leads_below_logdir(path);
        self.record((Call::LeadsBelowLogdir, path), leads_below, |leads| hash(leads))
    }
}
