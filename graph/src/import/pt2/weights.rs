//! Adds the parameters, buffers and constants of an export. A tied parameter is added once.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;

use super::builder::{Source, Values};
use super::schema::{self, GraphModule, Lifted, Tensor};
use super::scopes::frames;
use super::sizes::Size;
use crate::Error;
use crate::import::archive::Archive;
use crate::import::omissions::Omissions;
use crate::import::torch;
use crate::ops::{Encoding, Location, Op, OpGraph, OpId, Weight};
use crate::weights::stored_bytes;

#[derive(Deserialize)]
struct Payloads {
    config: HashMap<String, Payload>,
}

#[derive(Deserialize)]
struct Payload {
    path_name: String,
    use_pickle: bool,
    tensor_meta: Option<Layout>,
}

#[derive(Deserialize)]
struct Layout {
    dtype: u64,
    sizes: Vec<Size>,
    strides: Vec<Size>,
    storage_offset: Size,
}

/// The bytes of each tensor, or why they are not one array, by its full name.
pub(super) type Stored = HashMap<String, Result<Range<u64>, &'static str>>;

const PICKLED: &str = "Its values are in a pickle, which is not read.";
const STRIDED: &str = "It is a non-contiguous view of another tensor, so its values are not read.";
const ABSENT: &str = "The file does not hold its values.";

/// `program` is the archive's folder and the program's name. Archives from before PyTorch 2.9 have
/// no list of tensors: their weights are in a pickle.
pub(super) fn locate(
    archive: &mut Archive<'_>,
    program: Option<(&str, &str)>,
) -> Result<Stored, Error> {
    let mut stored = Stored::default();
    let Some((root, name)) = program else { return Ok(stored) };
    for kind in ["weights", "constants"] {
        let list = format!("{root}data/{kind}/{name}_{kind}_config.json");
        if !archive.has(&list) {
            continue;
        }
        let Payloads { config } = super::parse(&archive.read(&list)?)?;
        let mut config = Vec::from_iter(config);
        config.sort_unstable_by(|a, b| a.1.path_name.cmp(&b.1.path_name));
        for (name, payload) in config.into_iter().filter(|(_, payload)| !payload.use_pickle) {
            let storage = archive.locate(&format!("{root}data/{kind}/{}", payload.path_name));
            let bytes = match payload.tensor_meta.zip(storage) {
                Some((layout, _)) if layout.elements().is_none() => Err(STRIDED),
                found => found.and_then(|(layout, storage)| layout.bytes(storage)).ok_or(ABSENT),
            };
            stored.insert(name, bytes);
        }
    }
    Ok(stored)
}

fn number(size: &Size) -> Option<u64> {
    u64::try_from(size.known()?).ok()
}

impl Layout {
    /// The number of its elements, if they fill a part of its storage in any order.
    fn elements(&self) -> Option<u64> {
        let axes = self.strides.iter().zip(&self.sizes).map(|(a, b)| number(a).zip(number(b)));
        let mut axes: Vec<(u64, u64)> = axes.collect::<Option<_>>()?;
        axes.retain(|&(_, size)| size != 1);
        axes.sort_unstable();
        axes.iter().try_fold(1_u64, |filled, &(stride, size)| {
            filled.checked_mul(size).filter(|_| stride == filled)
        })
    }

    fn bytes(&self, storage: Range<u64>) -> Option<Range<u64>> {
        let length = |elements| stored_bytes(schema::dtype(self.dtype), elements);
        let start = storage.start.checked_add(length(number(&self.storage_offset)?)?)?;
        let end = start.checked_add(length(self.elements()?)?)?;
        (start < end && end <= storage.end).then_some(start..end)
    }
}

/// Adds an op for each, and returns each op's full names, to be put in their modules.
/// A buffer that nothing uses is left out.
pub(super) fn add<'a>(
    module: &'a GraphModule,
    stored: &Stored,
    graph: &mut OpGraph,
    values: &mut Values<'a>,
) -> BTreeMap<OpId, Vec<&'a str>> {
    let operands = module.graph.nodes.iter().flat_map(|node| node.operands());
    let used: HashSet<&str> =
        operands.chain(module.graph.outputs.iter().flat_map(|it| it.values())).collect();
    let borrowed = borrowed_parameters(module, &used);
    // The graph uses one name of a tied parameter. Two that it uses differ, even if they share memory.
    let tensor = |lifted: &Lifted| module.graph.tensor_values.get(&lifted.arg.name);
    let memory = |it: &Lifted| {
        Some((stored.get(&it.full_name)?.as_ref().ok()?, tensor(it).map(Tensor::shape)))
    };
    let mut parameters: Vec<&Lifted> =
        module.signature.input_specs.iter().filter_map(|it| it.parameter.as_ref()).collect();
    parameters.sort_by_key(|it| used.contains(&*it.arg.name));
    let by_memory: HashMap<_, &str> =
        parameters.into_iter().filter_map(|it| Some((memory(it)?, &*it.arg.name))).collect();
    let (mut owned, mut added) = (BTreeMap::<_, Vec<_>>::new(), HashMap::default());
    let (mut unused, mut used_shapes) = (Vec::new(), HashSet::default());
    for spec in &module.signature.input_specs {
        let lifted = [&spec.parameter, &spec.buffer, &spec.tensor_constant].into_iter().flatten();
        for lifted @ Lifted { arg, full_name } in lifted {
            let (buffer, is_used) = (spec.parameter.is_none(), used.contains(&*arg.name));
            if buffer && !is_used {
                continue;
            }
            let tensor = tensor(lifted);
            let (bytes, shape) =
                (stored.get(full_name).cloned().unwrap_or(Err(PICKLED)), tensor.map(Tensor::shape));
            let lender = match memory(lifted) {
                _ if is_used => None,
                Some(memory) => by_memory.get(&memory).copied(),
                None => borrowed.get(&**full_name).copied(),
            };
            let op = *added
                .entry((lender.unwrap_or(&arg.name), shape.clone()))
                .or_insert_with(|| graph.ops.add_node(weight_op(tensor, bytes, buffer)));
            owned.entry(op).or_default().push(&**full_name);
            values.insert(&arg.name, Source { op, port: 0 });
            if is_used {
                used_shapes.insert(shape);
            } else if lender.is_none() {
                unused.push((full_name, shape));
            }
        }
    }
    let mut doubtful = Omissions::default();
    unused.iter().filter(|it| used_shapes.contains(&it.1)).for_each(|it| doubtful.add(it.0));
    graph.notes.extend(doubtful.note("Counted", "unused parameter", "that may be tied to another"));
    owned
}

fn weight_op(tensor: Option<&Tensor>, bytes: Result<Range<u64>, &'static str>, buffer: bool) -> Op {
    let (shape, dtype) =
        (tensor.map(Tensor::shape), tensor.map_or("", |it| schema::dtype(it.dtype)));
    let locate = |bytes| Location { file: None, bytes, encoding: Encoding::LittleEndian };
    torch::weight_op(Weight {
        shape,
        dtype,
        trainable: tensor.map(|tensor| tensor.requires_grad).filter(|_| !buffer),
        buffer,
        unreadable: bytes.as_ref().err().copied(),
        location: bytes.ok().map(locate),
        ..Weight::default()
    })
}

/// Finds ties without the weights' bytes. The graph uses only one name of a tied parameter, so a
/// module whose own `weight` is unused, and which uses another's `weight`, has borrowed that one.
/// Gives the value that stands for each such parameter, by the parameter's full name.
fn borrowed_parameters<'a>(
    module: &'a GraphModule,
    used: &HashSet<&str>,
) -> HashMap<&'a str, &'a str> {
    let parameters = || module.signature.input_specs.iter().filter_map(|it| it.parameter.as_ref());
    let split =
        |lifted: &'a Lifted| lifted.full_name.rsplit_once('.').unwrap_or(("", &lifted.full_name));
    let by_value: HashMap<&str, &Lifted> = parameters().map(|it| (&*it.arg.name, it)).collect();
    let unused = parameters().filter(|it| !used.contains(&*it.arg.name));
    let unused: HashMap<_, &Lifted> = unused.map(|it| (split(it), it)).collect();
    let mut borrowed = HashMap::default();
    for node in module.graph.nodes.iter().filter(|_| !unused.is_empty()) {
        let frames = frames(node.metadata.nn_module_stack.as_deref()).unwrap_or_default();
        let Some(frame) = frames.last() else { continue };
        for &lender in node.operands().filter_map(|value| by_value.get(value)) {
            if let Some(own) = unused.get(&(frame.path, split(lender).1)) {
                borrowed.insert(&*own.full_name, &*lender.arg.name);
            }
        }
    }
    borrowed
}
