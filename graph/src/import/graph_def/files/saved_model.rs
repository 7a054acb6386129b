//! Reads `saved_model.pb`. Of a model from TensorFlow 2, only what its serving signature runs is drawn.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use prost::Message;
use scopeboard_writer::proto::TensorShapeProto;

use super::super::{attributes, wire};
use super::flatten::{self, Functions, split};
use super::{checkpoint, constants, slim};
use crate::Error;
use crate::import::ModelFile;
use crate::import::proto_ranges::{Field, ProtoFile, Value};
use crate::ops::{OpGraph, Role, TypeDisplay};
use crate::text::{count, shorten, unnumbered};

const INVALID: &str = "the file is not a valid SavedModel";
const DEFAULT_SIGNATURE: &str = "serving_default";

#[derive(Message)]
struct NamedSignature {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, required, tag = "2")]
    signature: Signature,
}

#[derive(Message)]
struct Signature {
    #[prost(btree_map = "string, message", tag = "1")]
    inputs: BTreeMap<String, TensorInfo>,
    #[prost(btree_map = "string, message", tag = "2")]
    outputs: BTreeMap<String, TensorInfo>,
}

#[derive(PartialEq, Message)]
struct TensorInfo {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, optional, tag = "3")]
    shape: Option<TensorShapeProto>,
}

#[derive(Message)]
struct Saver {
    #[prost(string, tag = "3")]
    restore_op: String,
}

#[derive(Message)]
struct SavedVariable {
    #[prost(bool, tag = "3")]
    trainable: bool,
    #[prost(string, tag = "6")]
    name: String,
}

pub(super) fn import(file: &dyn ModelFile) -> Result<OpGraph, Error> {
    let proto = ProtoFile::new(file, INVALID);
    // The messages at the end of a path of field numbers.
    let find = |start: &Range<u64>, path: &[u32]| -> Result<Vec<Range<u64>>, Error> {
        path.iter().try_fold(vec![start.clone()], |ranges, &wanted| {
            let fields = ranges.into_iter().flat_map(|range| proto.fields(range));
            let inner = fields.filter_map(|field| match field {
                Ok(Field { number, value: Value::Range(it), .. }) if number == wanted => {
                    Some(Ok(it))
                }
                other => other.err().map(Err),
            });
            inner.collect()
        })
    };
    let missing = || Error::invalid(INVALID, "it holds no graph");
    let meta = find(&proto.whole(), &[2])?.into_iter().next().ok_or_else(missing)?;
    let bytes = slim::graph(&proto, find(&meta, &[2])?.pop().ok_or_else(missing)?)?;
    let mut message = wire::Graph::decode(bytes).map_err(|cause| Error::invalid(INVALID, cause))?;
    let signatures = find(&meta, &[5])?.into_iter().map(|range| proto.decode(range));
    let mut signatures: Vec<NamedSignature> = signatures.collect::<Result<_, _>>()?;
    signatures.retain(|it| !it.name.starts_with("__"));
    signatures.sort_by_key(|it| (it.name != DEFAULT_SIGNATURE, it.name.clone()));
    let is_from_version_2 = !find(&meta, &[7])?.is_empty();
    let served = signatures.first().filter(|_| is_from_version_2);

    let mut library = message.library.take().unwrap_or_default();
    let functions: Functions<'_> =
        library.functions.iter().map(|it| (&*it.signature.name, it)).collect();
    let saver: Saver = proto.decode(find(&meta, &[3])?.pop().unwrap_or_default())?;
    let restorer = flatten::upstream(&message.nodes, vec![&saver.restore_op]);
    let locations = checkpoint::locate(file, &flatten::flatten(restorer, &functions));
    if let Some(served) = served {
        message.nodes = serving_nodes(&message.nodes, &served.signature, &functions);
        let called = flatten::called(&message.nodes, &functions);
        library.functions.retain(|function| called.contains(&function.signature.name));
    }
    message.library = Some(library);

    let mut graph = super::super::import(message.encode_to_vec().into())?;
    constants::mark_weights(&mut graph, file);
    let variables = find(&meta, &[7, 1, 7])?.into_iter().map(|range| proto.decode(range));
    let variables: Vec<SavedVariable> = variables.collect::<Result<_, _>>()?;
    let trainable: HashMap<&str, bool> =
        variables.iter().map(|it| (&*it.name, it.trainable)).collect();
    for op in graph.ops.node_weights_mut().filter(|op| op.role == Role::Variable) {
        let dtype = super::dtype(op);
        for weight in &mut op.weights {
            (weight.dtype, weight.location) = (dtype, locations.get(&op.name).cloned());
            weight.trainable = trainable.get(&*op.name).copied().or(weight.trainable);
            // The state of a random generator, which Keras does not count.
            weight.buffer = op.name.contains("seed_generator_state");
        }
        op.dtypes = vec![dtype];
    }
    if let Some(served) = served {
        embed_variables(&mut graph);
        mark_terminals(&mut graph, &served.signature);
        // Keras exports one function under both `serve` and the default name.
        if signatures[1..].iter().any(|other| other.name != "serve") {
            let (all, name) = (count(signatures.len(), "signature"), shorten(&served.name, 60));
            graph.notes.push(format!("The model has {all}. This is \"{name}\"."));
        }
    } else if is_from_version_2 {
        graph
            .notes
            .push("The model has no signature, so only its variables and saver are drawn.".into());
    }
    Ok(graph)
}

fn output_name(key: &str) -> String {
    format!("output {}", key.replace(['/', ':'], "_"))
}

fn serving_nodes(
    nodes: &[wire::Node],
    signature: &Signature,
    functions: &Functions<'_>,
) -> Vec<wire::Node> {
    let roots = signature.outputs.values().map(|output| &*output.name).collect();
    let mut nodes = flatten::upstream(nodes, roots);
    let outputs = signature.outputs.iter().filter(|(_, output)| !output.name.is_empty());
    nodes.extend(outputs.map(|(key, output)| wire::Node {
        name: output_name(key),
        op: "Identity".into(),
        inputs: vec![output.name.clone()],
        ..wire::Node::default()
    }));
    flatten::flatten(nodes, functions)
}

/// Moves each variable into the scope of its first user, and draws it beside its users.
fn embed_variables(graph: &mut OpGraph) {
    for id in graph.ops.node_indices() {
        let is_variable = graph.ops[id].role == Role::Variable;
        let Some(user) = graph.consumers(id).filter(|_| is_variable).min() else { continue };
        let (op, user) = graph.ops.index_twice_mut(id, user);
        let scope = &user.name[..user.name.rfind('/').map_or(0, |slash| slash + 1)];
        op.value = unnumbered(op.short_name()).into();
        (op.name, op.module) = (format!("{scope}{}", op.short_name()), user.module);
        (op.role, op.uncounted) = (Role::Weight, true);
        op.shapes = op.weights.iter().map(|weight| weight.shape.clone()).collect();
    }
}

fn mark_terminals(graph: &mut OpGraph, signature: &Signature) {
    let inputs =
        signature.inputs.iter().map(|(key, it)| (split(&it.name).0.into(), (key, it, Role::Input)));
    let outputs =
        signature.outputs.iter().map(|(key, it)| (output_name(key), (key, it, Role::Output)));
    let terminals: HashMap<String, _> = inputs.chain(outputs).collect();
    for op in graph.ops.node_weights_mut() {
        if let Some(&(key, info, role)) = terminals.get(&op.name) {
            (op.role, op.terminal, op.label) = (role, true, Some(key.as_str().into()));
            op.type_display = TypeDisplay::Hidden;
            op.shapes = vec![info.shape.as_ref().and_then(attributes::shape)];
        }
    }
}
