//! Values other than scalars. Each value is read from its file on demand.

pub mod histogram;
pub mod layout;
pub mod mesh;
pub mod pr_curve;
pub mod ridges;
pub mod samples;
pub mod tables;
pub mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::quality::FixedState;
use scopeboard_reader::{
    Item, Kind, Located, MediaSeries, Restarts, Run, RunName, Store, Tag, Trial,
};
use serde::Serialize;

/// One logged value, with the run that can read it.
#[derive(Clone)]
pub struct Logged {
    pub run: Arc<Run>,
    /// Its tag in that run.
    pub tag: Tag,
    pub located: Located,
}

impl Logged {
    /// The value of a trial that has this [`key`].
    pub fn find(trial: &Trial, kind: &Kind, tag: &str, key: &str) -> Option<Self> {
        trial.members().iter().find_map(|(run, part)| {
            part.tag(tag).into_iter().chain([tag]).find_map(|tag| {
                let located = find(run, kind, tag, key)?;
                Some(Self { run: run.clone(), tag: tag.into(), located })
            })
        })
    }

    /// Changes if the value does.
    pub fn version(&self) -> u64 {
        FixedState::default().hash_one(key(&self.located))
    }
}

/// Numbers for a typed array in the page, as Base64.
pub fn packed(numbers: impl Iterator<Item = [u8; 4]>) -> String {
    BASE64_STANDARD.encode(Vec::from_iter(numbers.flatten()))
}

/// A value's id. The id changes if the value does, so a response for an id can be cached forever.
/// It begins with the value's offset, by which it is found without a search.
pub fn key(located: &Located) -> String {
    let Item { step, wall_time, offset, length, index, .. } = located.item;
    let identity = (&located.file, step, wall_time.0.to_bits(), offset, length, index);
    format!("{offset:x}-{:x}", FixedState::default().hash_one(identity))
}

fn find(run: &Run, kind: &Kind, tag: &str, wanted: &str) -> Option<Located> {
    let offset = u64::from_str_radix(wanted.split_once('-')?.0, 16).ok()?;
    let is_wanted = |located: &Located| located.item.offset == offset && key(located) == wanted;
    // A database's values need not be in the order of their rows.
    let by_search = || MediaSeries::of(run, kind, tag, Restarts::KeepAll).kept().rfind(is_wanted);
    run.values_at(kind, tag, offset).find(is_wanted).or_else(by_search)
}

/// Picks at most `limit` of the `count` items in `all`, evenly spaced, always including the last.
pub fn sample_evenly<T>(
    all: impl Iterator<Item = T>,
    count: usize,
    limit: usize,
) -> impl Iterator<Item = T> {
    let (last, gaps) = (count.saturating_sub(1) as u128, limit.saturating_sub(1) as u128);
    // The number of picks that are due by each index. An item is picked where this number
    // increases.
    let due = move |index: u128| index * gaps / last.max(1);
    all.zip(0..).filter_map(move |(item, index)| {
        let picked = if index == 0 { gaps > 0 } else { due(index) > due(index - 1) };
        (picked || index == last).then_some(item)
    })
}

/// The runs and tags that hold a kind of data that Scopeboard does not display.
#[derive(Debug, Default, Serialize)]
pub struct UnsupportedData {
    pub runs: BTreeSet<RunName>,
    pub tags: BTreeSet<Tag>,
}

/// The unsupported data, by plugin name. Tensors without a plugin name are listed under `unknown`.
pub fn unsupported_data(store: &Store) -> BTreeMap<String, UnsupportedData> {
    let mut all = BTreeMap::<String, UnsupportedData>::new();
    for run in store.runs() {
        for (kind, tags) in run.tags_by_kind() {
            let name = match kind {
                Kind::Other(name) if name.starts_with("graph_") => continue,
                Kind::Other(name) if name.is_empty() => "unknown",
                Kind::Other(name) if **name == *Kind::Scalars.plugin() => "malformed scalars",
                Kind::Other(name) => name,
                _ => continue,
            };
            let found = all.entry(name.into()).or_default();
            found.runs.insert(run.name().clone());
            found.tags.extend(tags.iter().cloned());
        }
    }
    for (file, run) in store.plugin_files() {
        all.entry(file.plugin().into()).or_default().runs.insert(run);
    }
    all
}

#[cfg(test)]
mod tests {
    use super::sample_evenly;

    #[test]
    fn sampling_keeps_the_ends_and_fills_the_limit() {
        for (count, limit) in (0..40).flat_map(|count| (1..45).map(move |limit| (count, limit))) {
            let picked: Vec<usize> = sample_evenly(0..count, count, limit).collect();
            assert_eq!(picked.len(), count.min(limit), "{limit} of {count}");
            assert_eq!(picked.last().copied(), count.checked_sub(1));
            assert!(picked.len() < 2 || picked[0] == 0);
        }
    }
}
