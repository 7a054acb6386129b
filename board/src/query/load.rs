//! Starts to read logs, wherever they are stored.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use globset::GlobSet;
use scopeboard_reader::{
    CacheOptions, Follow, Ingest, Logdir, Mounts, Options, Root, Selection, Source, Store,
    Workspace, path_text,
};

use super::mistyped::similar_path;
use crate::workspace::WorkspaceFile;

/// Threads that read a bucket mostly wait for the network, so more threads than cores are useful.
const BUCKET_THREADS: NonZero<usize> = NonZero::new(16).expect("16 is not zero");
/// Longer than a request's own retries take, since those fail with a more useful message.
const BUCKET_TIMEOUT: Duration = Duration::from_secs(120);

/// What to read, and how.
pub struct Loader {
    pub logdir: Logdir,
    pub selection: Selection,
    pub exclude: GlobSet,
    /// `None` for a number that suits the storage.
    pub threads: Option<NonZero<usize>>,
    pub cache: CacheOptions,
    /// The workspace file that the user named.
    pub workspace: Option<PathBuf>,
    /// What flags declare. It wins over the workspace file, and is never saved.
    pub overrides: Workspace,
}

impl Loader {
    /// Reads everything in `logdir`, with no cache.
    pub fn new(logdir: Logdir) -> Self {
        Self {
            logdir,
            selection: Selection::default(),
            exclude: GlobSet::empty(),
            threads: None,
            cache: CacheOptions::default(),
            workspace: None,
            overrides: Workspace::default(),
        }
    }

    /// Starts to read the logs once. Fails if a path that was named, or the workspace, cannot be read.
    pub fn once(self) -> Result<(Arc<Store>, Ingest)> {
        let source = Mounts::new(&self.logdir, None)?;
        for root in self.logdir.roots() {
            match root {
                Root::Folder(path) => source.list(path).map(drop),
                Root::File(path) => source.stat(path).and_then(|_| source.open(path)).map(drop),
            }
            .map_err(|error| match similar_path(root.path()) {
                Some(path) => anyhow!("{error}. Did you mean {}?", path_text(&path)),
                None => error.into(),
            })
            .with_context(|| format!("cannot read {}", path_text(root.path())))?;
        }
        let file = self.workspace_file();
        let path = file.path().map(path_text).unwrap_or_default();
        let (workspace, mut status) =
            file.read().with_context(|| format!("cannot use the workspace {path}"))?;
        if self.workspace.is_some() && file.path().is_some_and(|path| !path.exists()) {
            status.problem =
                Some("there is no such workspace file, so an empty workspace is used".into());
        }
        let (store, ingest) = self.open(source, Follow::No, workspace)?;
        store.set_workspace_status(status);
        Ok((store, ingest))
    }

    /// Starts to read and follow the logs and the workspace. The logdir need not exist yet, and a
    /// broken workspace is one of the store's problems. `min_list_interval` is the minimum time
    /// between two listings of a bucket.
    pub fn follow(
        self,
        follow: Follow,
        min_list_interval: Option<Duration>,
    ) -> Result<(Arc<Store>, Ingest, Arc<WorkspaceFile>)> {
        let source = Mounts::new(&self.logdir, min_list_interval)?;
        let file = Arc::new(self.workspace_file());
        let (workspace, status) = file
            .read()
            .unwrap_or_else(|error| (self.overrides.clone(), file.status(Some(error.to_string()))));
        let (store, ingest) = self.open(source, follow, workspace)?;
        store.set_workspace_status(status);
        file.clone().follow(&store).context("cannot start the thread that reads the workspace")?;
        Ok((store, ingest, file))
    }

    fn workspace_file(&self) -> WorkspaceFile {
        WorkspaceFile::new(&self.logdir, self.workspace.as_deref(), self.overrides.clone())
    }

    fn open(
        self,
        source: Mounts,
        follow: Follow,
        workspace: Workspace,
    ) -> Result<(Arc<Store>, Ingest)> {
        let mut defaults = Options::new(follow);
        if source.has_buckets() {
            (defaults.threads, defaults.timeout) = (BUCKET_THREADS, BUCKET_TIMEOUT);
        }
        let threads = self.threads.unwrap_or(defaults.threads);
        let options = Options { exclude: self.exclude, threads, cache: self.cache, ..defaults };
        Store::open_with(Arc::new(source), self.logdir, self.selection, options, workspace)
            .context("cannot start the threads that read the logs")
    }
}

/// A pattern of the store's selection that cannot select anything: whether it is for a `run` or a
/// `tag`, and what is wrong, written to follow the argument's name.
pub fn invalid_pattern(store: &Store) -> Option<(&'static str, String)> {
    let Selection { runs, tags, .. } = store.selection();
    [("run", runs), ("tag", tags)].into_iter().find_map(|(noun, filter)| {
        let error = filter.error(|name| noun == "run" && store.trial(name).is_some())?;
        Some((noun, format!("is neither a {noun}'s name nor a regular expression: {error}")))
    })
}
