//! The settings files that trainers leave beside their logs, and settings that are logged as text.

#[cfg(test)]
mod tests;
pub(crate) mod text;
mod yaml;

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::Path;

use serde_json::Value as Json;

use super::{Budget, Change, Cursor, Edit, LogFormat, Position, python_json};
use crate::contents::{
    CompanionFile, CompanionKind, Item, Settings, Value, ValueError, ValueKind, flatten,
};
use crate::source::{Sequential, Source, Stamp};

const MAX_BYTES: usize = 1 << 20;
const PLAIN_NAMES: [&str; 4] = ["hparams.yaml", "args.yaml", "config.json", "params.json"];
const HYDRA_FOLDER: &str = ".hydra";
const HYDRA_OVERRIDES: &str = "overrides.yaml";
const HYDRA_NAMES: [&str; 2] = ["config.yaml", HYDRA_OVERRIDES];

pub(crate) struct SettingsFiles;

impl LogFormat for SettingsFiles {
    fn name(&self) -> &'static str {
        "settings"
    }

    fn claims(&self, folder: &Path, name: &OsStr) -> bool {
        PLAIN_NAMES.iter().any(|plain| name == *plain)
            || (HYDRA_NAMES.iter().any(|hydra| name == *hydra) && folder.ends_with(HYDRA_FOLDER))
    }

    fn run_of<'a>(&self, _: &'a Path) -> Option<&'a Path> {
        None
    }

    fn described_folder<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        Some(locate(file).0)
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        Box::<SettingsCursor>::default()
    }

    fn read_value(
        &self,
        _: &dyn Source,
        _: &Path,
        _: &Item,
        _: &ValueKind,
    ) -> Result<Value, ValueError> {
        Err(ValueError::Form { expected: "a logged value", found: "only settings".into() })
    }
}

fn locate(file: &Path) -> (&Path, CompanionKind) {
    let folder = file.parent().unwrap_or(file);
    match folder.parent().filter(|_| folder.ends_with(HYDRA_FOLDER)) {
        Some(job) => (job, CompanionKind::Hydra),
        None => (folder, CompanionKind::Plain),
    }
}

#[derive(Default)]
struct SettingsCursor(Position);

impl Cursor for SettingsCursor {
    fn read(&mut self, source: &dyn Source, file: &Path, _: Budget) -> io::Result<Vec<Change>> {
        let stamp = source.stat(file)?;
        if self.is_current(stamp) {
            return Ok(Vec::new());
        }
        let mut bytes = Vec::new();
        let length = stamp.len.min(MAX_BYTES as u64 + 1);
        Sequential { file: &*source.open(file)?, offset: 0 }
            .take(length)
            .read_to_end(&mut bytes)?;
        self.0 = Position { stamp: Some(stamp), offset: stamp.len, finished: true };
        let parsed = CompanionFile { stamp: Some(stamp), ..parse(file, &bytes) };
        Ok(vec![Change { run: parsed.folder.clone(), edit: Edit::Describe(parsed) }])
    }

    fn is_current(&self, stamp: Stamp) -> bool {
        self.0.stamp == Some(stamp)
    }

    fn position(&self) -> Position {
        self.0
    }
}

pub(crate) fn parse(path: &Path, bytes: &[u8]) -> CompanionFile {
    let (folder, kind) = locate(path);
    let mut file = CompanionFile::new(folder, kind);
    if let Err(cause) = fill(&mut file, path, bytes) {
        file.settings = Settings::new();
        file.problem = Some(format!("its settings are left out: {cause}"));
    }
    file
}

fn fill(file: &mut CompanionFile, path: &Path, bytes: &[u8]) -> Result<(), String> {
    if bytes.len() > MAX_BYTES {
        return Err("the file is over the limit of 1 MiB".into());
    }
    let (text, _, had_errors) = encoding_rs::UTF_8.decode(bytes);
    if had_errors {
        file.problem = Some("it is not UTF-8, so some characters are shown as \u{fffd}".into());
    }
    let document = match path.extension() == Some("json".as_ref()) && !text.trim().is_empty() {
        true => python_json::parse(&text).map_err(|error| format!("it is not JSON: {error}"))?,
        false => yaml::parse(&text)?,
    };
    match document {
        Json::Null => {}
        Json::Array(items) if path.ends_with(HYDRA_OVERRIDES) => {
            file.overrides = items.iter().filter_map(|item| Some(item.as_str()?.into())).collect();
        }
        Json::Object(_) => flatten("", document, &mut file.settings)?,
        _ => return Err("it holds a list or a single value, and not names with values".into()),
    }
    Ok(())
}
