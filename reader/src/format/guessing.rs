//! Which files are worth opening on a guess, by their names and those of their neighbours.

use std::ffi::OsStr;
use std::path::Path;

use super::LogFormat;
use super::events::EventFiles;
use crate::source::Entry;

/// How many files of a folder are opened on a guess, unless some of them prove to be logs.
pub(crate) const FIRST_GUESSES: usize = 16;
const MAX_BESIDE_EVENTS: usize = 3;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    None,
    /// Datasets have such names too.
    Training,
    Log,
}

/// How much a file's name sounds like that of a log.
pub(crate) fn likeness(name: &OsStr) -> Likeness {
    let name = name.to_string_lossy().to_ascii_lowercase();
    let stem = name.trim_end_matches(".log");
    let has = |word: &&str| stem.contains(word);
    if ["log", "hist", "metric", "loss", "epoch", "training"].iter().any(has) {
        Likeness::Log
    } else if has(&"train") {
        Likeness::Training
    } else {
        Likeness::None
    }
}

pub(crate) fn is_named_like_log(name: &OsStr) -> bool {
    likeness(name) == Likeness::Log
}

/// The least likeness that is worth a look, in a folder with `entries` and so many `guesses`. Many
/// tables beside an event file are predictions and the like, and take longer to open than it does to read.
pub(crate) fn least_likeness(folder: &Path, entries: &[Entry], guesses: usize) -> Likeness {
    let is_events =
        |one: &Entry| matches!(one, Entry::File(name, _) if EventFiles.claims(folder, name));
    match guesses > MAX_BESIDE_EVENTS && entries.iter().any(is_events) {
        true => Likeness::Log,
        false => Likeness::None,
    }
}
