//! MLflow's two stores: a folder for each run, and a SQLite database.

mod artifacts;
mod database;
mod files;
mod folder;
mod layout;
mod metric_file;
mod python_text;
mod record;
#[cfg(test)]
mod tests;

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use self::folder::FolderCursor;
use super::sqlite::{self, DatabaseCursor};
use super::whole::{Whole, WholeCursor};
use super::{Cursor, LogFormat, settings};
use crate::contents::{Item, Value, ValueError, ValueKind, setting_text};
use crate::source::{Source, read_range};

pub(super) use self::database::recognize;

const NAME: &str = "mlflow";
/// A run's `meta.yaml` is smaller than this.
const META_BYTES: u64 = 4 << 10;

/// The log of a run is its `meta.yaml`, whose cursor reads the rest of the run's folder too.
pub(crate) struct MlflowFolders;

impl LogFormat for MlflowFolders {
    fn name(&self) -> &'static str {
        NAME
    }

    fn claims(&self, folder: &Path, name: &OsStr) -> bool {
        name == layout::META && layout::is_run_folder(folder)
    }

    fn log_behind(&self, folder: &Path, name: &OsStr) -> Option<PathBuf> {
        layout::log_behind(folder, name)
    }

    fn run_of<'a>(&self, _: &'a Path) -> Option<&'a Path> {
        None
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        Box::<FolderCursor>::default()
    }

    fn read_value(
        &self,
        source: &dyn Source,
        file: &Path,
        item: &Item,
        kind: &ValueKind,
    ) -> Result<Value, ValueError> {
        let run = file.parent().ok_or(io::Error::from(io::ErrorKind::NotFound))?;
        artifacts::read(source, &layout::artifact_folders(run, true), item, kind)
    }
}

/// A run's folder that was copied out of its store, and renamed. Listings leave its metrics out,
/// since their paths show nothing of MLflow, so the user is told how to have it read.
pub(crate) struct StrayFolders;

impl LogFormat for StrayFolders {
    fn name(&self) -> &'static str {
        NAME
    }

    fn claims(&self, folder: &Path, name: &OsStr) -> bool {
        name == layout::META && layout::is_outside_stores(folder) && !layout::is_run_folder(folder)
    }

    fn run_of<'a>(&self, _: &'a Path) -> Option<&'a Path> {
        None
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        WholeCursor::boxed(|source, file, stamp| {
            let head = read_range(&*source.open(file)?, 0..stamp.len.min(META_BYTES))?;
            let meta = settings::parse(file, &head).settings;
            let id = ["run_id", "run_uuid"].iter().find_map(|key| meta.get(*key));
            let Some(id) = id.filter(|_| meta.contains_key("artifact_uri")).map(setting_text)
            else {
                return Ok(Whole::default());
            };
            let advice = format!(
                "its folder is an MLflow run that was renamed; name it {id} again, or move it to mlruns/0/"
            );
            Err(io::Error::new(io::ErrorKind::InvalidData, advice))
        })
    }
}

pub(crate) struct MlflowDatabase;

impl LogFormat for MlflowDatabase {
    fn name(&self) -> &'static str {
        NAME
    }

    fn claims(&self, _: &Path, name: &OsStr) -> bool {
        sqlite::is_database(name)
    }

    fn log_behind(&self, folder: &Path, name: &OsStr) -> Option<PathBuf> {
        Some(folder.join(sqlite::database_of(name)?))
    }

    fn run_of<'a>(&self, _: &'a Path) -> Option<&'a Path> {
        None
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        Box::<DatabaseCursor>::default()
    }

    fn read_value(
        &self,
        source: &dyn Source,
        file: &Path,
        item: &Item,
        kind: &ValueKind,
    ) -> Result<Value, ValueError> {
        artifacts::read(source, &database::artifact_folders_of(source, file, item)?, item, kind)
    }
}
