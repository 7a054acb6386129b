//! Everything that has been read, as snapshots that queries use with no lock held.

mod graphs;
mod problems;
mod run;
mod selection;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Bound;
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

use tokio::sync::watch;

pub use self::graphs::LoggedGraph;
pub use self::problems::Problem;
pub use self::run::{Located, Run};
pub use self::selection::{Filter, Selection};
pub use crate::ingest::{
    Attempt, Carrier, Column, Item, Kind, Number, Point, Progress, RunName, Step, Tag, TagInfo,
    WallTime,
};
use crate::ingest::{Contents, Ingest, Options, Sink, Update};
use crate::source::{Companion, Logdir, Source, path_text};

/// The runs of a logdir. Those that the selection leaves out cannot be seen through it.
pub struct Store {
    logdir: Logdir,
    context: Arc<Context>,
    state: Mutex<State>,
    progressed: Condvar,
    revisions: watch::Sender<u64>,
}

/// What every run shares.
struct Context {
    source: Arc<dyn Source>,
    selection: Selection,
}

#[derive(Default)]
struct State {
    /// A run is changed in place, unless a query still holds it: then it is copied first.
    runs: BTreeMap<RunName, Arc<Run>>,
    failures: BTreeMap<Arc<Path>, String>,
    companions: BTreeMap<Arc<Path>, BTreeSet<Companion>>,
    progress: Progress,
    revision: u64,
}

impl Store {
    /// Returns at once with an empty store, which fills up for as long as the [`Ingest`] is kept.
    pub fn open(
        source: Arc<dyn Source>,
        logdir: Logdir,
        selection: Selection,
        options: Options,
    ) -> io::Result<(Arc<Self>, Ingest)> {
        let context = Arc::new(Context { source: source.clone(), selection });
        let wanted = {
            let context = context.clone();
            Arc::new(move |run: &str| context.selection.runs.could_match(run))
        };
        let store = Arc::new(Self {
            logdir: logdir.clone(),
            context,
            state: Mutex::default(),
            progressed: Condvar::new(),
            revisions: watch::Sender::new(0),
        });
        let ingest = Ingest::start(source, logdir, Options { wanted, ..options }, store.clone())?;
        Ok((store, ingest))
    }

    pub fn logdir(&self) -> &Logdir {
        &self.logdir
    }

    pub fn selection(&self) -> &Selection {
        &self.context.selection
    }

    /// The runs, in order of name.
    pub fn runs(&self) -> Vec<Arc<Run>> {
        let selected = |run: &&Arc<Run>| self.selection().runs.matches(run.name());
        self.lock().runs.values().filter(selected).cloned().collect()
    }

    pub fn run(&self, name: &str) -> Option<Arc<Run>> {
        self.lock().runs.get(name).filter(|_| self.selection().runs.matches(name)).cloned()
    }

    /// Paths that fail or hang, then the damage in each run.
    pub fn problems(&self) -> Vec<Problem> {
        let failure = |(path, message): (&Arc<Path>, &String)| Problem::failure(path, message);
        let mut problems: Vec<_> = self.lock().failures.iter().map(failure).collect();
        self.runs().iter().for_each(|run| problems.extend(run.damage()));
        problems
    }

    /// The files that plugins keep beside event files, each with the name of its run.
    pub fn companions(&self) -> Vec<(Companion, RunName)> {
        let mut all = Vec::new();
        for (folder, companions) in &self.lock().companions {
            // TensorFlow's profiler writes to `plugins/profile/DATE` within a run.
            let profiles = folder.parent().filter(|parent| parent.ends_with("plugins/profile"));
            let run = profiles.and_then(|path| path.ancestors().nth(2)).unwrap_or(folder);
            let run = RunName::from(self.logdir.run_name(run).as_str());
            all.extend(companions.iter().map(|&companion| (companion, run.clone())));
        }
        all.retain(|(_, run)| self.selection().runs.matches(run));
        all
    }

    pub fn progress(&self) -> Progress {
        self.lock().progress
    }

    /// The progress once everything is loaded, or after `timeout` if that is sooner.
    pub fn wait_until_loaded(&self, timeout: Duration) -> Progress {
        let waited = self
            .progressed
            .wait_timeout_while(self.lock(), timeout, |state| !state.progress.loaded);
        waited.expect("nothing panics while it holds the store's lock").0.progress
    }

    /// A number that grows with every change. See also [`Run::revision`].
    pub fn revision(&self) -> u64 {
        self.lock().revision
    }

    /// Follows [`revision`](Self::revision). A slow receiver skips values, and holds nothing up.
    pub fn subscribe(&self) -> watch::Receiver<u64> {
        self.revisions.subscribe()
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while it holds the store's lock")
    }

    /// Of two folders with one name, the one found later has its path added.
    fn name_of_run(&self, state: &State, file: &Path) -> RunName {
        let folder = file.parent().unwrap_or(file);
        let name = self.logdir.run_name(folder);
        if self.logdir.names_can_collide() {
            let qualified = format!("{name} ({})", path_text(folder));
            let holder = state.runs.get(&*name).and_then(|run| run.files.keys().next());
            if state.runs.contains_key(&*qualified)
                || holder.is_some_and(|held| held.parent() != Some(folder))
            {
                return qualified.as_str().into();
            }
        }
        name.as_str().into()
    }

    fn change_file(
        &self,
        state: &mut State,
        file: Arc<Path>,
        change: impl FnOnce(&mut Arc<Contents>),
    ) {
        let name = self.name_of_run(state, &file);
        let run = state
            .runs
            .entry(name.clone())
            .or_insert_with(|| Run::new(name, self.context.clone()).into());
        change(Run::edit(run, state.revision).files.entry(file).or_default());
    }

    fn remove_file(&self, state: &mut State, file: &Path) {
        let name = self.name_of_run(state, file);
        if let Some(run) = state.runs.get_mut(&name) {
            let files = &mut Run::edit(run, state.revision).files;
            if files.remove(file).is_some() && files.is_empty() {
                state.runs.remove(&name);
            }
        }
    }

    /// Brings the stale marks of the runs at or below `path` up to date.
    fn mark_stale(&self, state: &mut State, path: &Path) {
        let failing =
            |file: &Arc<Path>| file.ancestors().any(|path| state.failures.contains_key(path));
        let below = |run: &&mut Arc<Run>| {
            let next = run.files.range::<Path, _>((Bound::Included(path), Bound::Unbounded)).next();
            next.is_some_and(|(file, _)| file.starts_with(path))
        };
        for run in state.runs.values_mut().filter(below) {
            let stale = run.files.keys().any(failing);
            Run::edit(run, state.revision).stale = stale;
        }
    }

    fn update_selection(&self, state: &mut State) {
        let Selection { runs, tags } = self.selection();
        runs.resolve(|name| state.runs.contains_key(name));
        let selected = || state.runs.values().filter(|run| runs.matches(run.name()));
        if tags.resolve(|tag| {
            selected().any(|run| run.files.values().any(|file| file.tags.contains_key(tag)))
        }) {
            for run in state.runs.values_mut() {
                Run::edit(run, state.revision);
            }
        }
    }
}

impl Sink for Store {
    fn publish(&self, update: Update) {
        let state = &mut *self.lock();
        state.revision += 1;
        match update {
            Update::Replaced(file, contents) => {
                self.change_file(state, file, |old| *old = contents.into())
            }
            Update::Appended(file, contents) => {
                self.change_file(state, file, |old| Arc::make_mut(old).append(contents));
            }
            Update::Removed(file) => self.remove_file(state, &file),
            Update::Failing(path, message) => {
                state.failures.insert(path.clone(), message);
                self.mark_stale(state, &path);
            }
            Update::Recovered(path) => {
                state.failures.remove(&path);
                self.mark_stale(state, &path);
            }
            Update::Companions(folder, none) if none.is_empty() => {
                state.companions.remove(&folder);
            }
            Update::Companions(folder, some) => drop(state.companions.insert(folder, some)),
            Update::Progress(progress) => {
                state.progress = progress;
                self.progressed.notify_all();
                self.update_selection(state);
            }
        }
        // While files load, the reports of progress are often enough for this pass over them all.
        if state.progress.loaded {
            self.update_selection(state);
        }
        self.revisions.send_replace(state.revision);
    }
}
