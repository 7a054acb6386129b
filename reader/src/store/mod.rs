//! Everything that has been read, as snapshots that queries use with no lock held.

mod snapshot;
#[cfg(test)]
mod tests;
mod trials;
mod workspace;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

use foldhash::HashSet;
use tokio::sync::watch;

use self::trials::Derived;
use crate::cache::CacheOptions;
use crate::contents::Memory;
use crate::format::{Change, EVENTS, Edit, LOG_FORMATS, TABLE_FORMATS, stand_ins};
use crate::formula::Formulas;
use crate::ingest::{Ingest, Options, Progress, Sink, Update};
use crate::run::{Context, Problem, ReadPool, Run, Selection, ValueReader};
use crate::source::{PluginFile, Source, path_text};
use crate::storage::Logdir;
use crate::trials::{CompanionFiles, Trial};
use crate::types::RunName;
use crate::workspace::{Workspace, WorkspaceStatus};

/// The runs of a logdir. The runs that the selection leaves out are hidden.
pub struct Store {
    logdir: Logdir,
    context: Arc<Context>,
    /// Its lock is taken before that of `state`.
    derived: Mutex<Option<Arc<Derived>>>,
    state: Mutex<State>,
    progressed: Condvar,
    revisions: watch::Sender<u64>,
}

#[derive(Clone, Default)]
struct State {
    /// A run is changed in place, unless a query still holds it: then it is copied first.
    runs: BTreeMap<RunName, Arc<Run>>,
    /// Each file with each run that it holds.
    runs_of_files: BTreeSet<(Arc<Path>, RunName)>,
    failures: BTreeMap<Arc<Path>, String>,
    plugin_files: BTreeMap<Arc<Path>, BTreeSet<PluginFile>>,
    companions: CompanionFiles,
    /// Files that are named like logs, each with the reason why it is none.
    rejections: BTreeMap<Arc<Path>, String>,
    /// Whether a run that is not made of event files has been seen.
    has_other_formats: bool,
    workspace: Arc<Workspace>,
    /// If set, the other runs are left out as if the selection did not match them.
    kept: Option<Arc<HashSet<RunName>>>,
    workspace_status: WorkspaceStatus,
    formulas: Option<Arc<Formulas>>,
    progress: Progress,
    revision: u64,
    /// The revision of the last change that could affect which trials there are.
    outline_revision: u64,
}

impl Store {
    /// Returns at once with an empty store, which fills up for as long as the [`Ingest`] is kept.
    pub fn open(
        source: Arc<dyn Source>,
        logdir: Logdir,
        selection: Selection,
        options: Options,
    ) -> io::Result<(Arc<Self>, Ingest)> {
        Self::open_with(source, logdir, selection, options, Workspace::default())
    }

    /// Like [`open`](Self::open). The workspace's names and joins decide which logs a selection needs.
    pub fn open_with(
        source: Arc<dyn Source>,
        logdir: Logdir,
        selection: Selection,
        options: Options,
        workspace: Workspace,
    ) -> io::Result<(Arc<Self>, Ingest)> {
        let store = Arc::new(Self::new(source.clone(), logdir.clone(), selection, &options)?);
        store.set_workspace(workspace);
        let memory = store.context.memory.clone();
        let ingest = Ingest::start(source, logdir, options, memory, store.clone())?;
        Ok((store, ingest))
    }

    /// An empty store, which takes updates as a [`Sink`].
    pub(crate) fn new(
        source: Arc<dyn Source>,
        logdir: Logdir,
        selection: Selection,
        options: &Options,
    ) -> io::Result<Self> {
        let CacheOptions { memory: limit, ref folder, report_loss, .. } = options.cache;
        let wants = Box::new(selection.tags.matcher());
        let memory = Memory::new(limit, folder.clone(), wants, report_loss).into();
        Self::with_memory(source, logdir, selection, options.timeout, memory)
    }

    fn with_memory(
        source: Arc<dyn Source>,
        logdir: Logdir,
        selection: Selection,
        timeout: Duration,
        memory: Arc<Memory>,
    ) -> io::Result<Self> {
        let values = ValueReader { pool: ReadPool::new(source, timeout)?, formats: logdir.formats };
        Ok(Self {
            logdir,
            context: Arc::new(Context { values, selection, memory }),
            derived: Mutex::default(),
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

    /// Leaves out every run that is in none of these trials.
    pub fn keep_only(&self, trials: &[Trial]) {
        let kept = trials.iter().flat_map(Trial::run_ids).collect();
        let state = &mut *self.lock();
        state.revision += 1;
        state.outline_revision = state.revision;
        state.kept = Some(Arc::new(kept));
    }

    /// The runs, in order of name. A table that repeats the event files of its trial is left out,
    /// unless the selection names it.
    pub fn runs(&self) -> Vec<Arc<Run>> {
        let mut runs = self.selected_runs();
        if runs.iter().any(|run| run.is_table()) {
            let derived = self.derived();
            runs.retain(|run| !derived.is_repeat(run.name(), self.selection()));
        }
        runs
    }

    /// The id of every run, selected or not, in order. One that shares its file comes with that file.
    pub fn run_files(&self) -> Vec<(RunName, Option<PathBuf>)> {
        let state = self.lock();
        let is_shared = |file: &&Arc<Path>| {
            let mut from_file = state.runs_of_files.range(((*file).clone(), RunName::from(""))..);
            from_file.nth(1).is_some_and(|(other, _)| other == *file)
        };
        let shared = |run: &Run| run.files.keys().find(is_shared).map(|file| file.to_path_buf());
        state.runs.values().map(|run| (run.name().clone(), shared(run))).collect()
    }

    /// The files that look like logs and are not read as such, each with the reason. This blocks.
    pub fn near_misses(&self) -> Vec<(PathBuf, String)> {
        let rejections = self.lock().rejections.clone();
        let mut unopened = self.logdir.near_misses();
        unopened.retain(|(file, _)| !rejections.contains_key(&**file));
        reported_nowhere_else(rejections).chain(unopened).collect()
    }

    /// The tables among [`near_misses`](Self::near_misses) that are named like logs. This searches no folder.
    pub fn refused_tables(&self) -> Vec<(PathBuf, String)> {
        let rejections = self.lock().rejections.clone();
        let is_table = |file: &Path| TABLE_FORMATS.contains(&self.logdir.format_of(file).name());
        reported_nowhere_else(rejections).filter(|(file, _)| is_table(file)).collect()
    }

    fn selected_runs(&self) -> Vec<Arc<Run>> {
        let selects = self.selects();
        self.lock().runs.values().filter(|run| selects(run.name())).cloned().collect()
    }

    pub fn run(&self, name: &str) -> Option<Arc<Run>> {
        self.selects()(name).then(|| self.lock().runs.get(name).cloned())?
    }

    /// Tells whether the selection keeps the run with an id.
    fn selects(&self) -> impl Fn(&str) -> bool + use<> {
        let is_narrowed = !self.selection().runs.is_empty() || self.lock().kept.is_some();
        let derived = is_narrowed.then(|| self.derived());
        move |id| derived.as_ref().is_none_or(|derived| derived.selects(id))
    }

    /// Paths that fail or hang, then the damage in each run, then faulty settings and workspace files.
    pub fn problems(&self) -> Vec<Problem> {
        let failure = |(path, message): (&Arc<Path>, &String)| Problem::failure(path, message);
        let mut problems: Vec<_> = self.lock().failures.iter().map(failure).collect();
        let is_stand_in = |(_, reason): &(_, &String)| stand_ins::is_advice(reason);
        problems.extend(self.lock().rejections.iter().filter(is_stand_in).map(failure));
        let hidden = self.hidden_runs();
        let shown = self.selected_runs().into_iter().filter(|run| !hidden.contains(run.name()));
        shown.for_each(|run| problems.extend(run.damage()));
        if self.lock().companions.values().any(|file| file.problem.is_some()) {
            let derived = self.derived();
            let outlines = derived.index.outlines.iter();
            let selected =
                outlines.filter(|one| one.members.iter().any(|(id, _)| derived.selects(id)));
            let files = selected.flat_map(|outline| &outline.files);
            let faulty: BTreeMap<_, _> =
                files.filter_map(|(path, file)| Some((path, file.problem.as_ref()?))).collect();
            problems.extend(faulty.into_iter().map(failure));
        }
        let WorkspaceStatus { path, problem, warning, .. } = self.workspace_status();
        let in_workspace =
            problem.or(warning).map(|message| Problem::failure(Path::new(&path), &message));
        problems.extend(in_workspace.map(|problem| Problem { is_in_settings: true, ..problem }));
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
        let selects = self.selects();
        all.retain(|(_, run)| self.selection().runs.matches(run) || selects(run));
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
        if let Edit::Describe(settings) = edit {
            state.companions.insert(file.clone(), settings.into());
            state.outline_revision = state.revision;
            return;
        }
        match &edit {
            Edit::Reject(reason) => drop(state.rejections.insert(file.clone(), reason.clone())),
            _ => drop(state.rejections.remove(file)),
        }
        let name = self.name_of_run(state, &path);
        let earlier = state.runs.get(&name).and_then(|run| run.files.get(file));
        if !matches!((earlier, &edit), (Some(earlier), Edit::Append(later)) if !trials::changes_outline(earlier, later, state.has_other_formats))
        {
            state.outline_revision = state.revision;
        }
        if state.companions.remove(file).is_some() {
            return;
        }
        let run = match state.runs.entry(name.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let (Edit::Append(contents) | Edit::Replace(contents)) = &edit else { return };
                let named =
                    LOG_FORMATS.iter().find(|(name, _)| contents.format.as_deref() == Some(name));
                let format =
                    named.map_or_else(|| self.logdir.format_of(file).name(), |(name, _)| name);
                if !self.logdir.looks_for(format) {
                    return;
                }
                state.has_other_formats |= format != EVENTS;
                let mut run = Run::new(name.clone(), path, format, self.context.clone());
                run.formulas = state.formulas.clone();
                place.insert(run.into())
            }
        };
        let run = Run::edit(run, state.revision);
        let has_snapshots = matches!(&edit, Edit::Replace(contents) if contents.snapshot.is_some())
            || !run.outdated.is_empty();
        run.outdated.remove(file);
        let (files, key) = (&mut run.files, (file.clone(), name.clone()));
        match &edit {
            Edit::Append(_) | Edit::Replace(_) if files.contains_key(file) => {}
            Edit::Append(_) | Edit::Replace(_) => _ = state.runs_of_files.insert(key),
            _ => _ = state.runs_of_files.remove(&key),
        }
        match edit {
            Edit::Append(later) => {
                let contents = Arc::make_mut(files.entry(file.clone()).or_default());
                contents.append(later);
                self.context.memory.admit(contents);
            }
            Edit::Replace(contents) => drop(files.insert(file.clone(), contents.into())),
            Edit::Remove | Edit::Reject(_) | Edit::Describe(_) => drop(files.remove(file)),
        }
        if has_snapshots {
            run.choose_snapshot();
        }
        if run.files.is_empty() {
            state.runs.remove(&name);
        }
    }

    /// Brings the stale marks of the runs at or below `path` up to date.
    fn mark_stale(&self, state: &mut State, path: &Path) {
        let failing =
            |file: &Arc<Path>| file.ancestors().any(|path| state.failures.contains_key(path));
        let from_path = state.runs_of_files.range((Arc::from(path), RunName::from(""))..);
        for (_, name) in from_path.take_while(|(file, _)| file.starts_with(path)) {
            let Some(run) = state.runs.get_mut(name) else { continue };
            let stale = run.files.keys().any(failing);
            if run.stale != stale {
                Run::edit(run, state.revision).stale = stale;
            }
        }
    }

    fn update_selection(&self, state: &mut State) {
        let Selection { runs, tags, .. } = self.selection();
        if runs.resolve(|name| state.runs.contains_key(name)) {
            state.outline_revision = state.revision;
        }
        let matching = || state.runs.values().filter(|run| runs.matches(run.name()));
        let has = |run: &Run, tag: &str| run.files.values().any(|file| file.tags.contains_key(tag));
        let exists = |name: &str| {
            // A metric such as `Loss/val` is the tag `Loss` in a run whose id ends with `val`.
            let is_metric = |run: &Run| {
                name.rsplit_once('/')
                    .is_some_and(|(tag, key)| run.name().ends_with(key) && has(run, tag))
            };
            let is_in = |run: &Arc<Run>| has(run, name) || is_metric(run);
            // A trial's name may match no id. Then only its runs, and few others, have been read.
            matching().any(is_in)
                || state.workspace.derived.contains_key(name)
                || (matching().next().is_none() && state.runs.values().any(is_in))
        };
        if tags.resolve(exists) {
            for run in state.runs.values_mut() {
                Run::edit(run, state.revision);
            }
        }
    }
}

/// A file that only stands in for a log is one of the store's problems.
fn reported_nowhere_else(
    rejections: BTreeMap<Arc<Path>, String>,
) -> impl Iterator<Item = (PathBuf, String)> {
    let others = rejections.into_iter().filter(|(_, reason)| !stand_ins::is_advice(reason));
    others.map(|(file, reason)| (file.to_path_buf(), reason))
}

impl Sink for Store {
    fn wants(&self, run: &str) -> bool {
        self.selection().runs.could_match(run)
    }

    fn wanted_later(&self) -> HashSet<Arc<Path>> {
        // The loading that ends here has not been reported yet.
        self.update_selection(&mut self.lock());
        self.paths_to_read()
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
