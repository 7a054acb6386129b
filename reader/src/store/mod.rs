//! Everything that has been read, as snapshots that queries use with no lock held.

mod graphs;
mod problems;
mod read_pool;
mod run;
mod selection;
#[cfg(test)]
mod tests;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Bound;
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

use tokio::sync::watch;

pub use self::graphs::LoggedGraph;
pub use self::problems::Problem;
use self::read_pool::ReadPool;
use self::run::Context;
pub use self::run::Run;
pub use self::selection::{Filter, Selection};
pub use self::values::{Located, ValueReader};
use crate::format::{Change, Edit};
use crate::ingest::{Ingest, Options, Progress, Sink, Update};
use crate::source::{PluginFile, Source, path_text};
use crate::storage::Logdir;
use crate::types::RunName;

/// The runs of a logdir. The runs that the selection leaves out are hidden.
pub struct Store {
    logdir: Logdir,
    context: Arc<Context>,
    state: Mutex<State>,
    progressed: Condvar,
    revisions: watch::Sender<u64>,
}

#[derive(Default)]
struct State {
    /// A run is changed in place, unless a query still holds it: then it is copied first.
    runs: BTreeMap<RunName, Arc<Run>>,
    failures: BTreeMap<Arc<Path>, String>,
    plugin_files: BTreeMap<Arc<Path>, BTreeSet<PluginFile>>,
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
        let store =
            Arc::new(Self::new(source.clone(), logdir.clone(), selection, options.timeout)?);
        let ingest = Ingest::start(source, logdir, options, store.clone())?;
        Ok((store, ingest))
    }

    /// An empty store, which takes updates as a [`Sink`].
    pub(crate) fn new(
        source: Arc<dyn Source>,
        logdir: Logdir,
        selection: Selection,
        timeout: Duration,
    ) -> io::Result<Self> {
        let values = ValueReader { pool: ReadPool::new(source, timeout)?, formats: logdir.formats };
        Ok(Self {
            logdir,
            context: Arc::new(Context { values, selection }),
            state: Mutex::default(),
            progressed: Condvar::new(),
            revisions: watch::Sender::new(0),
        })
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
    pub fn plugin_files(&self) -> Vec<(PluginFile, RunName)> {
        let mut all = Vec::new();
        for (folder, files) in &self.lock().plugin_files {
            // TensorFlow's profiler writes to `plugins/profile/DATE` within a run.
            let profiles = folder.parent().filter(|parent| parent.ends_with("plugins/profile"));
            let run = profiles.and_then(|path| path.ancestors().nth(2)).unwrap_or(folder);
            let run = RunName::from(self.logdir.run_name(run).as_str());
            all.extend(files.iter().map(|&file| (file, run.clone())));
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

    /// Follows [`revision`](Self::revision). A slow receiver skips values, and delays nothing.
    pub fn subscribe(&self) -> watch::Receiver<u64> {
        self.revisions.subscribe()
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while it holds the store's lock")
    }

    /// If two runs would get one name, the run found later has its path added to the name.
    fn name_of_run(&self, state: &State, path: &Path) -> RunName {
        let name = self.logdir.run_name(path);
        if self.logdir.names_can_collide() {
            let qualified = format!("{name} ({})", path_text(path));
            if state.runs.contains_key(&*qualified)
                || state.runs.get(&*name).is_some_and(|holder| *holder.path != *path)
            {
                return qualified.as_str().into();
            }
        }
        name.as_str().into()
    }

    /// A run exists for as long as some file holds contents for it.
    fn apply(&self, state: &mut State, file: &Arc<Path>, Change { run: path, edit }: Change) {
        let name = self.name_of_run(state, &path);
        let new_run = || Run::new(name.clone(), path, self.context.clone()).into();
        let run = state.runs.entry(name.clone()).or_insert_with(new_run);
        let files = &mut Run::edit(run, state.revision).files;
        match edit {
            Edit::Append(later) => {
                Arc::make_mut(files.entry(file.clone()).or_default()).append(later)
            }
            Edit::Replace(contents) => drop(files.insert(file.clone(), contents.into())),
            Edit::Remove => drop(files.remove(file)),
        }
        if files.is_empty() {
            state.runs.remove(&name);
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
    fn wants(&self, run: &str) -> bool {
        self.selection().runs.could_match(run)
    }

    fn publish(&self, update: Update) {
        let state = &mut *self.lock();
        state.revision += 1;
        match update {
            Update::Changed(file, changes) => {
                changes.into_iter().for_each(|change| self.apply(state, &file, change));
            }
            Update::Failing(path, message) => {
                state.failures.insert(path.clone(), message);
                self.mark_stale(state, &path);
            }
            Update::Recovered(path) => {
                state.failures.remove(&path);
                self.mark_stale(state, &path);
            }
            Update::PluginFiles(folder, none) if none.is_empty() => {
                state.plugin_files.remove(&folder);
            }
            Update::PluginFiles(folder, some) => drop(state.plugin_files.insert(folder, some)),
            Update::Progress(progress) => {
                state.progress = progress;
                self.progressed.notify_all();
                self.update_selection(state);
            }
        }
        // While files load, this pass over all of them is made only with each progress report.
        if state.progress.loaded {
            self.update_selection(state);
        }
        self.revisions.send_replace(state.revision);
    }
}
