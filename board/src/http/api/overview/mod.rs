//! Tells the page which trials there are. With a cursor, it tells only what changed since.
//!
//! The page calls a trial a run, as its user does.

mod run;

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash, Hasher};
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use foldhash::HashSet;
use foldhash::fast::FixedState;
use scopeboard_reader::{Kind, Problem, RunName, Store, Tag, Trial, path_text};
use serde::Serialize;
use ts_rs::TS;

use self::run::{RunOverview, describe};
use super::first_screen::FirstScreenTracker;
use super::workspace::WorkspaceOverview;
use crate::http::App;
use crate::query::first_screen::FirstScreen;
use crate::query::liveness::{Liveness, now};
use crate::query::media::{UnsupportedData, unsupported_data};
use crate::query::palette;
use crate::query::tags::card_tags;

/// The page lists no more problems than this.
const MAX_PROBLEMS: usize = 100;
const MAX_UNDRAWN_TAGS: usize = 20;

const LIVENESS_INTERVAL: Duration = Duration::from_secs(2);

/// Every run, or the runs that changed since a cursor.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct Overview {
    cursor: String,
    /// Whether `runs` lists every run, so that the others are gone.
    complete: bool,
    /// The server's clock, in Unix seconds.
    now: f64,
    logdirs: Vec<String>,
    /// Null once everything found so far has been read.
    loading: Option<Loading>,
    /// The first few of `problemCount`.
    problems: Vec<Problem>,
    problem_count: usize,
    /// Lists of scalar tags. Runs with the same tags share one list.
    tag_sets: Vec<Vec<Tag>>,
    /// For each of `tagSets`, the tags of the other kinds.
    media_sets: Vec<BTreeMap<String, Vec<Tag>>>,
    undrawn: Vec<UndrawnKind>,
    /// Absent if it has not changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    first_screen: Option<FirstScreen>,
    runs: Vec<RunOverview>,
    /// Null if it has not changed.
    workspace: Option<WorkspaceOverview>,
}

/// In bytes.
#[derive(Serialize, TS)]
struct Loading {
    done: u64,
    total: u64,
}

/// A kind of data that the page cannot show.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct UndrawnKind {
    kind: String,
    runs: usize,
    /// The first few of `tagCount`.
    tags: Vec<Tag>,
    tag_count: usize,
}

/// Starts tracking when a page first asks, so that a server with no page does none of this work.
#[derive(Default)]
pub(in crate::http) struct SharedOverview(OnceLock<Arc<Mutex<ChangeTracker>>>);

impl SharedOverview {
    pub(super) fn since(&self, app: &App, cursor: Option<u64>) -> Overview {
        let store = &app.store;
        let tracker = self.0.get_or_init(|| {
            let tracker = Arc::new(Mutex::new(ChangeTracker::new()));
            tokio::spawn(track_liveness(tracker.clone(), store.clone()));
            tracker
        });
        let mut overview = lock(tracker).since(store, cursor);
        overview.workspace.iter_mut().for_each(|workspace| workspace.read_only = app.read_only);
        overview
    }
}

fn lock(tracker: &Mutex<ChangeTracker>) -> MutexGuard<'_, ChangeTracker> {
    tracker.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps learning how often each run writes, even while every page is hidden or closed.
async fn track_liveness(tracker: Arc<Mutex<ChangeTracker>>, store: Arc<Store>) {
    let mut revisions = store.subscribe();
    while revisions.changed().await.is_ok() {
        let (tracker, store) = (tracker.clone(), store.clone());
        tokio::task::spawn_blocking(move || drop(lock(&tracker).refresh(&store)));
        tokio::time::sleep(LIVENESS_INTERVAL).await;
    }
}

/// Records the version at which each run, and each run's list of tags, last changed.
#[derive(Default)]
struct ChangeTracker {
    /// Versions count on from the microsecond at which the server started, so that a cursor or
    /// revision from an earlier server is never taken for one of ours.
    version: u64,
    last_removal: u64,
    store_revision: Option<u64>,
    was_loaded: bool,
    entries: HashMap<RunName, Entry>,
    first_screen: FirstScreenTracker,
    workspace: WorkspaceOverview,
    workspace_changed: u64,
}

#[derive(Default)]
struct Entry {
    /// Of the revisions and roles of its runs, the stamps of the files beside them, and its entry in
    /// the workspace.
    runs_hash: u64,
    names: [String; 2],
    changed: u64,
    runs_changed: u64,
    tags_hash: u64,
    tags_changed: u64,
    color: Option<usize>,
    liveness: Liveness,
}

fn describe_undrawn(
    (kind, UnsupportedData { runs, tags }): (String, UnsupportedData),
) -> UndrawnKind {
    let first_tags = tags.iter().take(MAX_UNDRAWN_TAGS).cloned().collect();
    UndrawnKind { kind, runs: runs.len(), tags: first_tags, tag_count: tags.len() }
}

impl ChangeTracker {
    fn new() -> Self {
        let version = (now() * 1e6) as u64;
        Self { version, last_removal: version, ..Self::default() }
    }

    /// Catches up with the store, and returns the runs that it saw.
    fn refresh(&mut self, store: &Store) -> Vec<Trial> {
        let (revision, loaded) = (store.revision(), store.progress().loaded);
        let (runs, hidden) = store.trials_and_hidden();
        if self.store_revision.replace(revision) == Some(revision) && store.revision() == revision {
            return runs;
        }
        self.version += 1;
        let (version, now) = (self.version, now());
        let workspace = WorkspaceOverview::new(store, &hidden);
        if workspace != self.workspace {
            (self.workspace, self.workspace_changed) = (workspace, version);
        }
        for run in &runs {
            let entry = self.entries.entry(run.id().clone()).or_default();
            if entry.names != run.names() {
                (entry.names, entry.changed) = (run.names().map(Into::into), version);
            }
            let mut hasher = FixedState::default().build_hasher();
            run.members().iter().for_each(|(run, kind)| (run.revision(), kind).hash(&mut hasher));
            run.companion_stamps().for_each(|stamp| stamp.hash(&mut hasher));
            (run.entry(), run.entry_ids()).hash(&mut hasher);
            if mem::replace(&mut entry.runs_hash, hasher.finish()) != hasher.finish() {
                (entry.runs_changed, entry.changed) = (version, version);
                entry.liveness.observe(run, now, !(loaded && self.was_loaded));
                let hash = FixedState::default().hash_one(card_tags(run));
                if hash != entry.tags_hash {
                    (entry.tags_hash, entry.tags_changed) = (hash, version);
                }
            }
        }
        if self.entries.len() > runs.len() {
            let names: HashSet<_> = runs.iter().map(|run| run.id()).collect();
            self.entries.retain(|name, _| names.contains(name));
            self.last_removal = version;
        }
        self.assign_colors(&runs, store);
        self.was_loaded |= loaded;
        runs
    }

    /// Once the first load is over, a run keeps its colour, and a new one takes a free one. Hidden
    /// runs take theirs too, so that a command or a later server gives the others the same colours.
    fn assign_colors(&mut self, runs: &[Trial], store: &Store) {
        let settled = self.entries.values().filter(|_| self.was_loaded);
        if settled.filter(|entry| entry.color.is_some()).count() == runs.len() {
            return;
        }
        let all = [runs, &store.trials_and_hidden().1].concat();
        let runs = palette::by_start_time(&all);
        let kept = |run: &Trial| self.entries.get(run.id())?.color.filter(|_| self.was_loaded);
        let named: Vec<(&str, _)> =
            runs.iter().map(|run| (run.automatic_name(), kept(run))).collect();
        for (run, color) in runs.iter().zip(palette::assign(&named).into_iter().map(Some)) {
            let Some(entry) = self.entries.get_mut(run.id()) else { continue };
            if color != entry.color {
                (entry.color, entry.changed) = (color, self.version);
            }
        }
    }

    fn since(&mut self, store: &Store, cursor: Option<u64>) -> Overview {
        let runs = self.refresh(store);
        let tags_changed = self.entries.values().map(|entry| entry.tags_changed);
        let tags_changed = tags_changed.fold(self.last_removal, u64::max);
        self.first_screen.refresh(store, tags_changed, &mut self.version);
        let since = cursor.filter(|cursor| (self.last_removal..=self.version).contains(cursor));
        let is_new = |version| since.is_none_or(|since| version > since);
        let (mut tag_sets, mut indexes) = (Vec::new(), HashMap::new());
        let mut media_sets = Vec::new();
        let mut changed = Vec::new();
        for run in &runs {
            let Some(entry) = self.entries.get(run.id()).filter(|entry| is_new(entry.changed))
            else {
                continue;
            };
            let tags = is_new(entry.tags_changed).then(|| {
                *indexes.entry(entry.tags_hash).or_insert_with(|| {
                    let mut all = card_tags(run);
                    tag_sets.push(all.remove(&Kind::Scalars).unwrap_or_default());
                    let media = all.into_iter().filter(|(kind, _)| Kind::MEDIA.contains(kind));
                    media_sets
                        .push(media.map(|(kind, tags)| (kind.plugin().into(), tags)).collect());
                    tag_sets.len() - 1
                })
            });
            changed.push(describe(run, entry, tags));
        }
        let (progress, mut problems) = (store.progress(), store.problems());
        let problem_count = problems.len();
        problems.truncate(MAX_PROBLEMS);
        let loading = Loading { done: progress.bytes_read, total: progress.bytes };
        Overview {
            cursor: self.version.to_string(),
            complete: since.is_none(),
            now: now(),
            logdirs: store.logdir().roots().iter().map(|root| path_text(root.path())).collect(),
            loading: (!progress.loaded).then_some(loading),
            problems,
            problem_count,
            tag_sets,
            media_sets,
            undrawn: unsupported_data(store).into_iter().map(describe_undrawn).collect(),
            first_screen: self.first_screen.changed_since(since),
            runs: changed,
            workspace: is_new(self.workspace_changed).then(|| self.workspace.clone()),
        }
    }
}
