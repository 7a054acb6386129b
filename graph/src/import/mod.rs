//! Model formats. Each turns bytes into an op graph, and is the only code that knows the habits of
//! its framework.
//!
//! To add a format, write a module that defines a [`ModelFormat`], and list that in `FORMATS`.

mod archive;
mod blocks;
mod constant_digests;
mod digest;
mod disk;
mod dotted;
mod file_names;
mod foreign;
mod format;
mod graph_def;
mod keras;
mod keras_file;
mod key_attributes;
mod names;
mod omissions;
mod onnx;
pub(crate) mod op_defaults;
mod op_effects;
pub(crate) mod op_kinds;
mod parameters;
mod proto_ranges;
mod pt2;
mod step_stats;
mod tensors;
#[cfg(test)]
mod tests;
mod torch;
mod trace;
mod usual_order;

pub use digest::GraphDigest;
pub use disk::{DiskFile, path_beside};
pub(crate) use format::InMemory;
pub use format::{ModelFile, ModelFormat};
pub use graph_def::GRAPH_DEF;
pub use keras::KERAS_JSON;
pub(crate) use key_attributes::{key_attributes, under_common_name};
pub use onnx::ONNX;
pub(crate) use op_effects::{effect_of, holds_mask_or_positions};
pub use parameters::parameter_in_tag;
pub use step_stats::step_stats;
pub use trace::TRACE;
pub(crate) use usual_order::usual_place;

use crate::{Error, Graph};

/// A file is read by the first format that recognises its bytes, or else its name.
const FORMATS: &[ModelFormat] = &[
    archive::ARCHIVE,
    tensors::GGUF,
    tensors::SAFETENSORS,
    tensors::SAFETENSORS_INDEX,
    ONNX,
    graph_def::SAVED_MODEL,
    graph_def::FROZEN_GRAPH,
    KERAS_JSON,
    TRACE,
];

/// How much of a file's beginning a format gets to recognise the file by.
const HEAD_BYTES: u64 = 4096;

impl Graph {
    /// Imports bytes whose format is known.
    pub fn from_bytes(format: &ModelFormat, bytes: Vec<u8>) -> Result<Self, Error> {
        Ok(Self::new((format.import)(&InMemory { name: "", bytes: bytes.into() })?))
    }

    /// Imports a file in any format. This blocks for as long as the file's reads do.
    pub fn from_file(file: &dyn ModelFile) -> Result<Self, Error> {
        import_any(FORMATS, file)
    }

    /// Stands in for a graph that was not logged, with the modules whose parameters `tags` name.
    /// The tags are in the order in which they were first logged.
    pub fn from_tags<'a>(tags: impl Iterator<Item = &'a str>) -> Result<Self, Error> {
        Ok(Self::new(parameters::from_tags(tags)?))
    }
}

fn head(file: &dyn ModelFile) -> Result<bytes::Bytes, Error> {
    file.read(0..file.size().min(HEAD_BYTES)).map_err(Error::Read)
}

fn import_any(formats: &[ModelFormat], file: &dyn ModelFile) -> Result<Graph, Error> {
    let head = head(file)?;
    let find = |name| formats.iter().find(|format| (format.recognises)(name, &head));
    let build = |ops| Graph::new(crate::ops::OpGraph { whole_model: true, ..ops });
    if let Some(format) = find("") {
        return Ok(build((format.import)(file)?));
    }
    if let Some(error) = foreign::by_content(&head) {
        return Err(error);
    }
    let imported = match find(file.name()) {
        Some(format) => (format.import)(file),
        None if foreign::has_checkpoint_name(file.name()) => {
            return Err(foreign::pickled("a PyTorch checkpoint, by its name"));
        }
        None => Err(foreign::unknown()),
    };
    let is_json = file_names::has_ending(file.name(), ".safetensors.index.json");
    imported.map(build).map_err(|error| match error {
        Error::Read(_) | Error::InOtherFile(..) => error,
        _ if is_json => error,
        _ => foreign::as_text(&head).unwrap_or(error),
    })
}
