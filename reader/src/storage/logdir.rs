//! The paths that the user named, and the names of the runs below them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{self, Component, Path, PathBuf};
use std::{fmt, io};

use super::bucket::Address;
use super::named_models::models_of;
use crate::format::models::ModelFiles;
use crate::format::tables::{Columns, Tables};
use crate::format::{Cursor, Formats, LOG_FORMATS, LogFormat};
use crate::source::path_text;

/// One or more folders, log files and buckets.
#[derive(Clone, Debug)]
pub struct Logdir {
    typed: String,
    /// The deepest first.
    bases: Vec<Base>,
    roots: Vec<Root>,
    /// The model files that are runs by themselves.
    models: BTreeSet<PathBuf>,
    /// The files that were named, each with its format if it is a table.
    named: BTreeMap<PathBuf, Option<Tables>>,
    columns: Columns,
    /// The formats to look for.
    pub(crate) formats: Formats,
    /// The names of the formats that the user left out.
    skipped_formats: Vec<&'static str>,
}

/// A folder from which the runs below it are named.
#[derive(Clone, Debug)]
struct Base {
    path: PathBuf,
    /// The prefix of their names.
    name: Option<String>,
}

/// An absolute path, or an address in a bucket, to search.
#[derive(Clone, Debug)]
pub enum Root {
    /// It need not exist yet.
    Folder(PathBuf),
    File(PathBuf),
}

impl Root {
    fn new(typed: &Path) -> io::Result<Self> {
        let (path, is_file) = if Address::of(typed)?.is_some() {
            let is_table =
                Tables::by_extension(typed).is_some() && !path_text(typed).ends_with('/');
            (typed.components().as_path().into(), is_table || Formats::ALL.claim_path(typed))
        } else {
            // Collecting the components drops a final slash, which would hide that a path is a link.
            let path: PathBuf = path::absolute(expand_home(typed))?.components().collect();
            let is_file = path.is_file();
            (path, is_file)
        };
        Ok(if is_file { Self::File(path) } else { Self::Folder(path) })
    }

    pub fn path(&self) -> &Path {
        let (Self::Folder(path) | Self::File(path)) = self;
        path
    }

    pub(super) fn folder(&self) -> &Path {
        match self {
            Self::Folder(path) => path,
            Self::File(path) => path.parent().unwrap_or(path),
        }
    }
}

impl Logdir {
    /// Runs are named by their path below the deepest folder that holds all of `paths`, which for a
    /// single folder is that folder.
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> io::Result<Self> {
        let typed: Vec<PathBuf> = paths.into_iter().map(Into::into).collect();
        let roots = typed.iter().map(|path| Root::new(path)).collect::<io::Result<Vec<_>>>()?;
        let path = (roots.iter().take(1).flat_map(|first| first.folder().ancestors()))
            .find(|base| roots.iter().all(|root| root.folder().starts_with(base)))
            .map(Path::to_owned)
            .unwrap_or_default();
        let typed = typed.iter().map(path_text).collect::<Vec<_>>().join(", ");
        Ok(Self::from_parts(typed, vec![Base { path, name: None }], roots))
    }

    /// From TensorBoard's `--logdir_spec`: `name:path` or `path`, separated by commas.
    pub fn from_spec(spec: &str) -> io::Result<Self> {
        let (mut bases, mut roots) = (Vec::new(), Vec::new());
        for item in spec.split(',').filter(|item| !item.is_empty()) {
            let is_path = Path::new(item).is_absolute();
            let named =
                item.split_once(':').filter(|(_, path)| !is_path && !path.starts_with("//"));
            let root = Root::new(Path::new(named.map_or(item, |(_, path)| path)))?;
            bases.push(Base {
                path: root.folder().into(),
                name: named.map(|(name, _)| name.into()),
            });
            roots.push(root);
        }
        Ok(Self::from_parts(spec.into(), bases, roots))
    }

    fn from_parts(typed: String, mut bases: Vec<Base>, mut roots: Vec<Root>) -> Self {
        bases.sort_by(|a, b| b.path.cmp(&a.path));
        roots.sort_by(|a, b| a.path().cmp(b.path()));
        let files = roots.iter().filter(|root| matches!(root, Root::File(_))).map(Root::path);
        let named = files.map(|file| (file.into(), Tables::of_named(file))).collect();
        roots.dedup_by(|inner, outer| {
            let below = inner.path().strip_prefix(outer.path());
            below.is_ok_and(|below| below.iter().all(|part| part != ".."))
        });
        let (models, columns, skipped_formats) = Default::default();
        Self { typed, bases, roots, models, named, columns, formats: Formats::ALL, skipped_formats }
    }

    /// Looks only for the formats with these names, from [`LOG_FORMATS`].
    pub fn with_formats(self, names: &[impl AsRef<str>]) -> Self {
        let all = LOG_FORMATS.into_iter().map(|(name, _)| name);
        let skipped = all.filter(|name| names.iter().all(|chosen| chosen.as_ref() != *name));
        Self { skipped_formats: skipped.collect(), ..self }
    }

    /// Chooses the columns of steps and of times in CSV and JSON Lines files.
    pub fn with_columns(self, columns: Columns) -> Self {
        Self { columns, ..self }
    }

    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    pub fn looks_for(&self, format: &str) -> bool {
        !self.skipped_formats.contains(&format)
    }

    /// Why a file that was found below a root is not read, if it is not.
    pub(crate) fn reason_to_skip(&self, file: &Path) -> Option<&'static str> {
        let is_chosen = |format: &dyn LogFormat| self.looks_for(format.name());
        let mut formats = self.formats.claimants(file).chain(self.formats.guess_path(file));
        if !self.skipped_formats.is_empty() && !formats.any(is_chosen) {
            return Some("--formats leaves it out");
        }
        let format = self.format_of(file);
        let is_root = |folder: &Path| self.roots.iter().any(|root| root.path().starts_with(folder));
        let is_repeat = |folder: &Path| {
            folder.file_name().is_some_and(|name| format.is_repeat(name)) && !is_root(folder)
        };
        file.ancestors().skip(1).any(is_repeat).then_some("its folder only repeats another")
    }

    /// Makes a run of each model that was named, as a file or as a folder with no logs.
    pub fn with_models(mut self) -> Self {
        for root in &mut self.roots {
            if let Some(Some(_)) = self.named.get(root.path()) {
                continue;
            }
            let models = models_of(root);
            if models.iter().any(|model| model == root.path()) {
                let (file, folder) = (root.path(), root.path().parent().unwrap_or(root.path()));
                let bases = self.bases.iter_mut().filter(|base| base.path == file);
                bases.for_each(|base| base.path = folder.into());
                *root = Root::File(file.into());
            }
            self.models.extend(models);
        }
        self
    }

    /// Whether every path that was named is a model's file.
    pub fn names_only_models(&self) -> bool {
        self.roots.iter().all(|root| self.models.contains(root.path()))
    }

    pub(crate) fn format_of(&self, file: &Path) -> &'static dyn LogFormat {
        match self.named.get(file) {
            _ if self.models.contains(file) => &ModelFiles::Alone,
            Some(Some(Tables::Csv)) => &Tables::Csv,
            Some(Some(Tables::JsonLines)) => &Tables::JsonLines,
            Some(None) => self.formats.of(file),
            None => self.formats.guess_path(file).unwrap_or_else(|| self.formats.of(file)),
        }
    }

    pub(crate) fn cursor_of(&self, file: &Path) -> Box<dyn Cursor> {
        self.format_of(file).cursor_with(&self.columns, self.is_named(file))
    }

    pub(crate) fn is_named(&self, file: &Path) -> bool {
        self.named.contains_key(file)
    }

    /// Whether only its first bytes can show that a file is a log.
    pub(crate) fn is_guess(&self, file: &Path) -> bool {
        self.formats.guess_path(file).is_some() && !self.is_named(file)
    }

    /// The id that a run at this path has, or would have. The path is as a user types it.
    pub fn run_id(&self, typed: &Path) -> io::Result<String> {
        let root = Root::new(typed)?;
        let Root::File(file) = &root else { return Ok(self.run_name(root.path())) };
        let format = self.format_of(file);
        let snapshot = format.snapshot_of(file).map(|(run, _)| run);
        Ok(self.run_name(snapshot.as_deref().or(format.run_of(file)).unwrap_or(file)))
    }

    pub fn roots(&self) -> &[Root] {
        &self.roots
    }

    /// Whether runs in different folders can get the same name.
    pub(crate) fn names_can_collide(&self) -> bool {
        self.bases.len() > 1
    }

    /// The last part of the folder from which all runs are named.
    pub fn short_name(&self) -> Option<String> {
        let [only] = &self.bases[..] else { return None };
        only.name.clone().or_else(|| only.path.file_name().map(path_text))
    }

    /// The folders from which runs are named, each with the prefix of those names.
    pub fn bases(&self) -> impl Iterator<Item = (Option<&str>, &Path)> {
        self.bases.iter().map(|base| (base.name.as_deref(), &*base.path))
    }

    fn base(&self, path: &Path) -> Option<&Base> {
        self.bases.iter().find(|base| path.starts_with(&base.path))
    }

    /// The folder from which `path` is named.
    pub(crate) fn base_of(&self, path: &Path) -> &Path {
        self.base(path).map_or(Path::new(""), |base| &base.path)
    }

    pub(crate) fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(self.base_of(path)).unwrap_or(path)
    }

    /// The name of the run in `folder`: its relative path with `/` on every platform, or `.`.
    pub(crate) fn run_name(&self, folder: &Path) -> String {
        let parts = self.relative(folder).components().filter(|part| *part != Component::RootDir);
        let parts: Vec<_> = parts.map(|part| path_text(&part)).collect();
        let relative = if parts.is_empty() { ".".into() } else { parts.join("/") };
        match self.base(folder).and_then(|base| base.name.as_ref()) {
            Some(name) => format!("{name}/{relative}"),
            None => relative,
        }
    }
}

/// Shells leave the `~` or `~user` in `--logdir=~/runs` alone.
pub fn expand_home(path: &Path) -> PathBuf {
    let mut parts = path.iter();
    let home = match parts.next().and_then(|first| first.to_str()?.strip_prefix('~')) {
        Some("") => std::env::home_dir(),
        Some(user) => homedir::home(user).ok().flatten(),
        None => None,
    };
    home.map_or_else(|| path.to_owned(), |home| home.join(parts.as_path()))
}

/// The paths as the user gave them.
impl fmt::Display for Logdir {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.typed)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_spec_names_runs_as_tensorboard_does() {
        let logdir =
            Logdir::from_spec("a:/x,b:/x/sub,/y:z,s3://bucket/logs/,c:gs://other").unwrap();
        for (folder, name) in [
            ("/x", "a/."),
            ("/x/train", "a/train"),
            ("/x/sub/train", "b/train"),
            ("/y:z/train", "train"),
            ("s3://bucket/logs/exp/1", "exp/1"),
            ("gs://other/exp", "c/exp"),
        ] {
            assert_eq!(logdir.run_name(Path::new(folder)), name);
        }
        assert_eq!(logdir.roots().len(), 4);
    }

    #[test]
    fn a_tilde_is_a_home_only_if_there_is_such_a_user() {
        let home = homedir::home("root").unwrap().unwrap();
        assert_eq!(expand_home(Path::new("~root/runs")), home.join("runs"));
        assert_eq!(expand_home(Path::new("~no such user/runs")), Path::new("~no such user/runs"));
    }
}
