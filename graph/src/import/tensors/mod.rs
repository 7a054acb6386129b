//! Formats that hold named tensors and no ops. Their graph is the tree of modules that the names
//! spell, and has no edges.

mod gguf;
mod safetensors;

use std::io::ErrorKind;
use std::sync::Arc;

pub(super) use gguf::GGUF;
pub(super) use safetensors::{SAFETENSORS, SAFETENSORS_INDEX};

use super::omissions::Omissions;
use super::{ModelFile, dotted, foreign};
use crate::ops::{Granularity, Module, Op, OpGraph, Role, TypeDisplay, Weight};
use crate::text::{count, natural_order, shorten};
use crate::{Error, MAX_NODES};

/// The tensors of one file. Each has its full name.
type ReadTensors = fn(&dyn ModelFile) -> Result<Vec<Weight>, Error>;

const MAX_SHARDS: usize = 10_000;

/// Draws the files at `paths` as one model. A missing file gets a note, unless all are missing.
fn import_shards(
    file: &dyn ModelFile,
    paths: &[String],
    read: ReadTensors,
) -> Result<OpGraph, Error> {
    if paths.len() > MAX_SHARDS {
        let limit = count(MAX_SHARDS, "shard");
        return Err(Error::Unsupported(format!("the model has more than {limit}")));
    }
    let (mut tensors, mut missing, mut found) = (Vec::new(), Omissions::default(), 0);
    for path in paths {
        let in_shard = |cause| Error::InOtherFile(shorten(path, 100), Box::new(cause));
        let shard = match file.open_relative(path) {
            _ if path == file.name() => None,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                missing.add(path);
                continue;
            }
            shard => Some(shard.map_err(Error::Read).map_err(in_shard)?),
        };
        let shard = shard.as_deref().unwrap_or(file);
        let explained = |error| foreign::explain(shard).unwrap_or(error);
        let mut own = read(shard).map_err(explained).map_err(in_shard)?;
        let path: Arc<str> = path.as_str().into();
        let locations = own.iter_mut().filter_map(|tensor| tensor.location.as_mut());
        locations.for_each(|location| location.file = Some(path.clone()));
        tensors.append(&mut own);
        if tensors.len() > MAX_NODES {
            return Err(Error::TooManyNodes(tensors.len()));
        }
        found += 1;
    }
    if let (0, [first, ..]) = (found, paths) {
        let first = shorten(first, 100);
        let problem = format!("the shards that the file lists are missing, such as {first:?}");
        return Err(Error::Unsupported(problem));
    }
    let mut graph = tree(tensors)?;
    graph.notes.extend(missing.note("Left out the tensors of", "missing shard", "of the model"));
    Ok(graph)
}

/// Each tensor has its full name.
pub(super) fn tree(mut tensors: Vec<Weight>) -> Result<OpGraph, Error> {
    if tensors.len() > MAX_NODES {
        return Err(Error::TooManyNodes(tensors.len()));
    }
    tensors.sort_by(|a, b| natural_order(&a.name, &b.name));
    let mut graph = OpGraph {
        format: "a file of weights",
        granularity: Granularity::Tensor,
        tag_rules: dotted::tag_rules(),
        ..OpGraph::default()
    };
    for mut tensor in tensors {
        let full_name = std::mem::take(&mut tensor.name);
        let names = dotted::scopes(&full_name);
        let (short_name, scopes) = names.split_last().unwrap_or((&"", &[]));
        let module = graph.modules.add_path(scopes.iter().copied(), |_| Module::default())?;
        graph.ops.add_node(Op {
            name: names.join("/"),
            op_type: "tensor".into(),
            type_display: TypeDisplay::Hidden,
            role: Role::Weight,
            module,
            value: (*short_name).into(),
            shapes: vec![tensor.shape.clone()],
            dtypes: vec![tensor.dtype],
            weights: vec![tensor],
            ..Op::default()
        });
    }
    Ok(graph)
}
