//! Tells the page which runs there are. With a cursor, it tells only what changed since.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::SystemTime;

use foldhash::HashSet;
use foldhash::fast::FixedState;
use serde_json::{Value, json};

use crate::graph::logged;
use crate::query::liveness::Rhythm;
use crate::query::media::{Undrawn, undrawn};
use crate::query::palette;
use crate::source::path_text;
use crate::store::{Kind, Run, RunName, Store, Tag};

/// The page lists no more problems than this.
const MAX_PROBLEMS: usize = 100;
const MAX_UNDRAWN_TAGS: usize = 20;

/// Remembers when each thing that the page knows last changed.
pub struct Digest {
    /// Versions count on from the microsecond at which the server started, so that a cursor or
    /// revision from an earlier server is never taken for one of ours.
    first_version: u64,
    version: u64,
    last_removal: u64,
    store_revision: Option<u64>,
    was_loaded: bool,
    entries: HashMap<RunName, Entry>,
}

#[derive(Default)]
struct Entry {
    run_revision: u64,
    changed: u64,
    tags_hash: u64,
    tags_changed: u64,
    color: Option<usize>,
    rhythm: Rhythm,
}

fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

fn describe_undrawn((kind, Undrawn { runs, tags }): (String, Undrawn)) -> Value {
    let some_tags: Vec<_> = tags.iter().take(MAX_UNDRAWN_TAGS).collect();
    json!({"kind": kind, "runs": runs.len(), "tags": some_tags, "tagCount": tags.len()})
}

impl Digest {
    pub fn new() -> Self {
        let version = (now() * 1e6) as u64;
        let entries = HashMap::new();
        Self {
            first_version: version,
            version,
            last_removal: version,
            store_revision: None,
            was_loaded: false,
            entries,
        }
    }

    /// Catches up with the store, and returns the runs that it saw.
    pub fn refresh(&mut self, store: &Store) -> Vec<Arc<Run>> {
        let (revision, loaded, runs) = (store.revision(), store.progress().loaded, store.runs());
        if self.store_revision.replace(revision) == Some(revision) && store.revision() == revision {
            return runs;
        }
        self.version += 1;
        let (version, now) = (self.version, now());
        for run in &runs {
            let entry = self.entries.entry(run.name().clone()).or_default();
            if entry.run_revision != run.revision() {
                (entry.run_revision, entry.changed) = (run.revision(), version);
                entry.rhythm.observe(run, now, !(loaded && self.was_loaded));
                let hash = FixedState::default().hash_one(run.tags_by_kind());
                if hash != entry.tags_hash {
                    (entry.tags_hash, entry.tags_changed) = (hash, version);
                }
            }
        }
        if self.entries.len() > runs.len() {
            let names: HashSet<_> = runs.iter().map(|run| run.name()).collect();
            self.entries.retain(|name, _| names.contains(name));
            self.last_removal = version;
        }
        self.hand_out_colors(&runs);
        self.was_loaded |= loaded;
        runs
    }

    /// Once the first load is over, a run keeps its colour, and a new one takes the first free one.
    fn hand_out_colors(&mut self, runs: &[Arc<Run>]) {
        let settled = self.entries.values().filter(|_| self.was_loaded);
        let taken: HashSet<_> = settled.filter_map(|entry| entry.color).collect();
        if taken.len() == runs.len() {
            return;
        }
        let mut free = (0..).filter(|color| !taken.contains(color));
        for run in palette::by_age(runs) {
            let entry = self.entries.get_mut(run.name()).expect("every run has an entry");
            let color = entry.color.filter(|_| self.was_loaded).or_else(|| free.next());
            if color != entry.color {
                (entry.color, entry.changed) = (color, self.version);
            }
        }
    }

    /// The `Update` of `web/client/state/overview.ts`.
    pub fn since(&mut self, store: &Store, cursor: Option<u64>) -> Value {
        let runs = self.refresh(store);
        let since = cursor.filter(|cursor| (self.last_removal..=self.version).contains(cursor));
        let is_news = |version| since.is_none_or(|since| version > since);
        let (mut tag_sets, mut indexes) = (Vec::<&[Tag]>::new(), HashMap::new());
        let mut media_sets = Vec::<BTreeMap<&str, &[Tag]>>::new();
        let mut changed = Vec::new();
        for run in &runs {
            let Some(entry) = self.entries.get(run.name()).filter(|entry| is_news(entry.changed))
            else {
                continue;
            };
            let tags = is_news(entry.tags_changed).then(|| {
                *indexes.entry(entry.tags_hash).or_insert_with(|| {
                    tag_sets.push(run.tags(&Kind::Scalars));
                    let media =
                        run.tags_by_kind().iter().filter(|(kind, _)| Kind::MEDIA.contains(kind));
                    media_sets.push(media.map(|(kind, tags)| (kind.plugin(), &**tags)).collect());
                    tag_sets.len() - 1
                })
            });
            changed.push(self.describe(run, entry, tags));
        }
        let (progress, problems) = (store.progress(), store.problems());
        json!({
            "cursor": self.version.to_string(),
            "complete": since.is_none(),
            "now": now(),
            "logdirs": store.logdir().roots().iter().map(|root| path_text(root.path())).collect::<Vec<_>>(),
            "loading": (!progress.loaded).then(|| json!({"done": progress.bytes_read, "total": progress.bytes})),
            "problems": problems[..problems.len().min(MAX_PROBLEMS)],
            "problemCount": problems.len(),
            "tagSets": tag_sets,
            "mediaSets": media_sets,
            "undrawn": undrawn(store).into_iter().map(describe_undrawn).collect::<Vec<_>>(),
            "runs": changed,
        })
    }

    fn describe(&self, run: &Run, entry: &Entry, tags: Option<usize>) -> Value {
        let latest = run.attempts().filter(|(_, attempt)| !attempt.scalars.is_empty()).last();
        let step = latest.and_then(|(_, attempt)| {
            attempt.scalars.values().map(|column| column.last().step).max()
        });
        json!({
            "name": run.name(),
            "revision": self.first_version + run.revision(),
            "color": palette::color(entry.color.unwrap_or(0)),
            "tags": tags,
            "graphs": logged::choices(run).len(),
            "step": step.map(|step| step.0.to_string()),
            "time": run.last_time(),
            "liveUntil": entry.rhythm.live_until(),
            "stale": run.is_stale(),
        })
    }
}
