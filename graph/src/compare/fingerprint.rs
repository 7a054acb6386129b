//! What an op is, apart from the numbers that a framework hands out as it goes.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use petgraph::visit::EdgeRef;

use crate::import::values;
use crate::ops::{Attribute, Dialect, Op, OpGraph, OpId};

/// Hashes of one op. Each is equal for ops that agree in what it covers.
#[derive(Clone, Copy, Default)]
pub(super) struct Print {
    /// Its name as logged, less the number of a PyTorch value.
    pub name: u64,
    /// Its name, and that of its scope, with no numbers that could have shifted.
    pub stem: u64,
    pub scope: u64,
    pub op_type: u64,
    /// Its shapes and attributes.
    pub content: u64,
    /// The stems of its inputs, with their ports.
    pub inputs: u64,
    /// The stems and wiring of all that leads to it, and of all that it leads to.
    pub upstream: u64,
    pub downstream: u64,
}

pub(super) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// By op.
pub(super) fn prints(graph: &OpGraph) -> Vec<Print> {
    let mut all: Vec<Print> = graph.ops.node_indices().map(|op| own_print(graph, op)).collect();
    let flow = graph.flow_order();
    for &op in &flow {
        let of_inputs = |all: &[Print], part: fn(&Print) -> u64| {
            let (mut control, data): (Vec<_>, Vec<_>) = (graph.inputs(op).iter())
                .map(|edge| {
                    (edge.weight().control, edge.weight().port, part(&all[edge.source().index()]))
                })
                .partition(|input| input.0);
            control.sort_unstable();
            hash((data, control))
        };
        let inputs = of_inputs(&all, |source| source.stem);
        let upstream = hash((all[op.index()].stem, of_inputs(&all, |source| source.upstream)));
        (all[op.index()].inputs, all[op.index()].upstream) = (inputs, upstream);
    }
    for &op in flow.iter().rev() {
        let consumers = graph.consumers(op).map(|consumer| all[consumer.index()].downstream);
        all[op.index()].downstream =
            hash((all[op.index()].stem, consumers.fold(0, u64::wrapping_add)));
    }
    all
}

fn own_print(graph: &OpGraph, id: OpId) -> Print {
    let op = &graph.ops[id];
    let is_torch = graph.dialect == Dialect::PyTorch;
    let (scope, leaf) = op.name.rsplit_once('/').unwrap_or(("", &op.name));
    let leaf = if is_torch && !graph.is_terminal(id) { &op.op_type } else { leaf };
    let stem = |name: &str| if is_torch { without_indexes(name) } else { without_numbers(name) };
    let attributes: Vec<_> =
        attributes(op).map(|(key, value)| (key, attribute_print(value))).collect();
    Print {
        name: hash((scope, leaf)),
        stem: hash((stem(scope), stem(leaf))),
        scope: hash(stem(scope)),
        op_type: hash(&op.op_type),
        content: hash((&op.shapes, attributes)),
        ..Print::default()
    }
}

/// Those that are the user's doing. TensorFlow derives `seed2` from how many ops came before.
pub(super) fn attributes(op: &Op) -> impl Iterator<Item = &(String, Attribute)> {
    op.attributes.iter().filter(|(key, _)| !key.starts_with('_') && key != "seed2")
}

/// Text may hold names, and so numbers that have shifted.
pub(super) fn attribute_print(attribute: &Attribute) -> u64 {
    match attribute {
        Attribute::Text(text) => hash(text),
        Attribute::Encoded(_) if let Some(texts) = values::texts(attribute) => {
            let texts = texts.iter().map(|text| without_numbers(&String::from_utf8_lossy(text)));
            let mut texts: Vec<String> = texts.collect();
            // A saver lists its variables by name.
            texts.sort_unstable();
            hash(texts)
        }
        Attribute::Encoded(bytes) => hash(bytes),
    }
}

/// `gradients/add_1_grad/Sum_2` is `gradients/add_grad/Sum`.
fn without_numbers(name: &str) -> String {
    let mut pieces = name.split('_');
    let mut stem = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_number = rest.len() < piece.len() && !rest.starts_with(char::is_alphanumeric);
        stem.extend(if is_number { ["", rest] } else { ["_", piece] });
    }
    stem
}

/// `Sequential[net]/Linear[2]` is `net/Linear`, and `x.1` is `x`. A module that has a name is the
/// same one whatever its class.
fn without_indexes(name: &str) -> String {
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let stems = name.split('/').map(|segment| {
        match segment.strip_suffix(']').and_then(|s| s.split_once('[')) {
            Some((class, index)) if is_number(index) => class,
            Some((_, attribute)) => attribute,
            None => segment.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit()),
        }
    });
    stems.collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_numbers_that_a_framework_hands_out_go() {
        assert_eq!(
            without_numbers("gradients/add_1_grad/conv2d_3x3_12:0"),
            "gradients/add_grad/conv2d_3x3:0"
        );
        assert_eq!(without_numbers("dense_1_2/fc1"), "dense/fc1");
        assert_eq!(without_indexes("Net/Sequential[layer1]/Linear[12]/x.1"), "Net/layer1/Linear/x");
    }
}
