//! MLflow's two stores: a folder for each run, and a SQLite database.

mod database;
mod files;
mod folder;
mod images;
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
use super::{Cursor, LogFormat};
use crate::contents::{Item, Value, ValueError, ValueKind};
use crate::source::Source;

pub(super) use self::database::recognize;

const NAME: &str = "mlflow";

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
        _: &ValueKind,
    ) -> Result<Value, ValueError> {
        let run = file.parent().ok_or(io::Error::from(io::ErrorKind::NotFound))?;
        images::read(source, &layout::artifact_folders(run, true), item)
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
        _: &ValueKind,
    ) -> Result<Value, ValueError> {
        images::read(source, &database::artifact_folders_of(source, file, item)?, item)
    }
}
