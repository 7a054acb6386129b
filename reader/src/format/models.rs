//! Finds model files, and notices when they change. Their bytes are read only when a query draws
//! them, by a model format outside this crate.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::whole::{Whole, WholeCursor};
use super::{Change, Cursor, Edit, LogFormat};
use crate::contents::{CompanionFile, CompanionKind, Contents, Item, Value, ValueError, ValueKind};
use crate::source::{Source, Stamp};

const MODEL_ENDINGS: [&str; 7] =
    [".onnx", ".pt2", ".safetensors", ".safetensors.index.json", ".gguf", ".keras", ".pb"];
/// What TensorFlow writes beside a model or a profile.
const OTHER_PROTOBUFS: [&str; 5] =
    ["fingerprint.pb", "keras_metadata.pb", ".xplane.pb", "_stats.pb", "input_pipeline.pb"];
const EXTERNAL_DATA_ENDINGS: [&str; 2] = [".onnx.data", ".onnx_data"];
/// A model in a folder with such a name, or in `checkpoint-N`, belongs to the folder above.
const EXPORT_FOLDERS: [&str; 7] =
    ["checkpoints", "export", "model", "models", "onnx", "saved_model", "weights"];

#[derive(Clone, Copy)]
pub(crate) enum ModelFiles {
    /// A model beside a training's logs, which is offered as its graph.
    Companion,
    /// A model that the user asked for, which is a run by itself.
    Alone,
}

fn ends_with_any(name: &OsStr, endings: &[&str]) -> bool {
    let name = name.as_encoded_bytes();
    !name.starts_with(b".") && endings.iter().any(|ending| name.ends_with(ending.as_bytes()))
}

fn has_model_ending(name: &OsStr) -> bool {
    ends_with_any(name, &MODEL_ENDINGS) && !ends_with_any(name, &OTHER_PROTOBUFS)
}

/// Whether this is the name of a model, or of the file from which a model's other files are found.
pub(crate) fn is_model_name(name: &OsStr) -> bool {
    static SHARD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"-([0-9]+)-of-[0-9]+\.(safetensors|gguf)$").expect("it is valid")
    });
    // Shards of safetensors have an index, and those of GGUF begin with the first.
    let is_later_part = || {
        let shard = SHARD.captures(name.as_encoded_bytes());
        shard.is_some_and(|shard| shard[2] != *b"gguf" || shard[1] != *b"00001")
    };
    has_model_ending(name) && !is_later_part()
}

impl LogFormat for ModelFiles {
    fn name(&self) -> &'static str {
        "model"
    }

    /// Shards and external data are claimed too, since a bucket opens only files that it has listed.
    fn claims(&self, _: &Path, name: &OsStr) -> bool {
        has_model_ending(name) || ends_with_any(name, &EXTERNAL_DATA_ENDINGS)
    }

    fn run_of<'a>(&self, _: &'a Path) -> Option<&'a Path> {
        None
    }

    fn described_folder<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        matches!(self, Self::Companion).then(|| training_folder(file))
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        WholeCursor::boxed(match self {
            Self::Companion => note_companion,
            Self::Alone => note_run,
        })
    }

    fn read_value(
        &self,
        _: &dyn Source,
        _: &Path,
        _: &Item,
        _: &ValueKind,
    ) -> Result<Value, ValueError> {
        Err(ValueError::Form { expected: "a logged value", found: "a model".into() })
    }
}

fn training_folder(file: &Path) -> &Path {
    let folder = file.parent().unwrap_or(file);
    let is_export = |name: &str| EXPORT_FOLDERS.contains(&name) || name.starts_with("checkpoint-");
    match folder.file_name().and_then(OsStr::to_str).is_some_and(is_export) {
        true => folder.parent().unwrap_or(folder),
        false => folder,
    }
}

fn note_run(_: &dyn Source, file: &Path, stamp: Stamp) -> io::Result<Whole> {
    let contents = Contents { model: Some(stamp), ..Contents::default() };
    Ok(Change { run: file.into(), edit: Edit::Replace(contents) }.into())
}

fn note_companion(_: &dyn Source, file: &Path, stamp: Stamp) -> io::Result<Whole> {
    if !file.file_name().is_some_and(is_model_name) {
        return Ok(Whole::default());
    }
    let model = CompanionFile::new(training_folder(file), CompanionKind::Model);
    let model = CompanionFile { stamp: Some(stamp), ..model };
    Ok(Change { run: model.folder.clone(), edit: Edit::Describe(model) }.into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_model_of_several_files_is_found_once() {
        let names = [
            "model.safetensors.index.json",
            "model-00001-of-00002.safetensors",
            "q4-00001-of-00002.gguf",
            "q4-00002-of-00002.gguf",
            "net.onnx",
            "net.onnx.data",
            "._net.onnx",
            "saved_model.pb",
            "fingerprint.pb",
            "host.xplane.pb",
        ];
        let models: Vec<_> =
            names.iter().filter(|name| super::is_model_name(name.as_ref())).collect();
        assert_eq!(models, [&names[0], &names[2], &names[4], &names[7]]);
    }
}
