//! A detailed outline changes, and a comparison finds something, exactly if the model changed.

use petgraph::algo::is_isomorphic_matching;
use petgraph::graph::{DiGraph, NodeIndex};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use prost::Message;
use scopeboard_graph::import::GRAPH_DEF;
use scopeboard_graph::{Graph, Model};
use scopeboard_writer::proto::{
    Attr, AttrValue, GraphDef, NodeDef, TensorProto, TensorShapeProto, data_type,
};

const MAX_OPS: usize = 14;
const SCOPES: usize = 4;
/// Each op type, with its number of operands. There are few, so that many graphs have symmetries.
const TYPES: [(&str, usize); 6] =
    [("Placeholder", 0), ("VariableV2", 0), ("Const", 0), ("Neg", 1), ("Sub", 2), ("Pow", 1)];
const LONG: usize = 500;

/// What an op is, apart from its name, its scope and its inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Content {
    kind: usize,
    attribute: i64,
    is_double: bool,
    is_frozen: bool,
    /// The one element of its constant that is not zero.
    element: usize,
}

#[derive(Clone, Debug)]
struct Op {
    content: Content,
    /// Scope 0 is the top level.
    scope: usize,
    operands: Vec<usize>,
    controls: Vec<usize>,
}

fn models() -> impl Strategy<Value = Vec<Op>> {
    let op = (0..TYPES.len(), 0..2 * SCOPES, any::<[Index; 3]>(), prop::bool::weighted(0.2));
    let half = prop::collection::vec(op, 1..=MAX_OPS / 2);
    (half.clone(), half, any::<bool>()).prop_map(|(first, second, are_twins)| {
        let mut ops: Vec<Op> = Vec::new();
        let halves = [&first, if are_twins { &first } else { &second }];
        for (half, (index, (kind, scope, picks, waits))) in
            (0..2).flat_map(|half| halves[half].iter().enumerate().map(move |op| (half, op)))
        {
            // A twin takes the first op of the model, and otherwise only ops of its own half.
            let (start, at) = (half * first.len(), ops.len());
            let pick = |pick: &Index| match are_twins {
                true if index == 0 || pick.index(index) == 0 => 0,
                true => start + pick.index(index),
                false => pick.index(at),
            };
            let kind = if index == 0 { 0 } else { *kind };
            ops.push(Op {
                content: Content { kind, ..Content::default() },
                scope: scope.saturating_sub(SCOPES),
                operands: picks[..TYPES[kind].1].iter().map(pick).collect(),
                controls: (*waits && index > 0).then(|| pick(&picks[2])).into_iter().collect(),
            });
        }
        ops
    })
}

fn permutations(length: usize) -> impl Strategy<Value = Vec<usize>> {
    Just(Vec::from_iter(0..length)).prop_shuffle()
}

/// The counters of the ops and of the scopes, and the order of the file.
#[derive(Debug)]
struct Numbering([Vec<usize>; 3]);

fn numberings() -> impl Strategy<Value = Numbering> {
    [MAX_OPS, SCOPES, MAX_OPS].map(permutations).prop_map(Numbering)
}

fn encode(ops: &[Op], Numbering([numbers, scopes, order]): &Numbering) -> Vec<u8> {
    let name = |index: usize| {
        let stem = ["x", "w", "table", "neg", "sub", "pow"][ops[index].content.kind];
        match ops[index].scope {
            0 => format!("{stem}_{}", numbers[index]),
            scope => format!("block_{}/{stem}_{}", scopes[scope], numbers[index]),
        }
    };
    let mut nodes = Vec::new();
    for (index, op) in order.iter().filter_map(|&index| Some((index, ops.get(index)?))) {
        let Content { kind, attribute, is_double, is_frozen, element } = op.content;
        let tensor = Attr::Tensor(TensorProto {
            dtype: data_type::FLOAT,
            tensor_shape: Some(TensorShapeProto::new([LONG as i64])),
            float_val: (0..LONG).map(|at| f32::from(at == element)).collect(),
            ..TensorProto::default()
        });
        let mut node = node(name(index), TYPES[kind].0);
        let dtype = if is_double { data_type::DOUBLE } else { data_type::FLOAT };
        set(&mut node, "T", Attr::Type(dtype));
        set(&mut node, "axis", Attr::I(attribute));
        node.input = op.operands.iter().map(|&operand| name(operand)).collect();
        match TYPES[kind].0 {
            "Const" => set(&mut node, "value", tensor),
            "VariableV2" => set(&mut node, "_trainable", Attr::B(!is_frozen)),
            "Pow" => {
                let mut literal = self::node(format!("{}/y", node.name), "Const");
                set(&mut literal, "value", tensor);
                node.input.push(literal.name.clone());
                nodes.push(literal);
            }
            _ => {}
        }
        node.input.extend(op.controls.iter().map(|&control| format!("^{}", name(control))));
        nodes.push(node);
    }
    GraphDef { node: nodes, ..GraphDef::default() }.encode_to_vec()
}

fn node(name: String, op: &str) -> NodeDef {
    NodeDef { name, op: op.into(), ..NodeDef::default() }
}

fn set(node: &mut NodeDef, name: &str, value: Attr) {
    node.attr.insert(name.into(), AttrValue { value: Some(value) });
}

/// Whether the outlines differ, and whether a comparison finds a difference.
fn differ(graphs: [Vec<u8>; 2]) -> [bool; 2] {
    let [a, b] = graphs.each_ref().map(|it| Model::from_graph_def(it).unwrap().detailed_outline());
    let [old, new] = graphs.map(|bytes| Graph::from_bytes(&GRAPH_DEF, bytes).unwrap());
    let merged = Graph::compare(&old, &new);
    assert_eq!(merged.changes().is_empty(), merged.comparison().modules.is_empty());
    [a != b, !merged.comparison().modules.is_empty()]
}

/// The model for petgraph's test of isomorphism. An edge has a bit for each use of its source.
fn structure(ops: &[Op]) -> DiGraph<Result<Content, bool>, u8> {
    let mut graph = DiGraph::new();
    ops.iter().for_each(|op| _ = graph.add_node(Ok(op.content)));
    let scopes: Vec<_> = (0..SCOPES).map(|scope| graph.add_node(Err(scope == 0))).collect();
    for (index, op) in ops.iter().enumerate() {
        let uses = op.operands.iter().zip([1, 2]).chain(op.controls.iter().zip([4]));
        for (&source, bit) in uses {
            let [from, to] = [source, index].map(NodeIndex::new);
            let bits = graph.find_edge(from, to).map_or(0, |edge| graph[edge]);
            graph.update_edge(from, to, bits | bit);
        }
        graph.add_edge(scopes[op.scope], NodeIndex::new(index), 0);
    }
    graph
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(14), cases: 250, ..<_>::default() })]

    #[test]
    fn new_counters_and_a_new_order_change_nothing(
        ops in models(), first in numberings(), second in numberings(),
    ) {
        prop_assert_eq!(differ([encode(&ops, &first), encode(&ops, &second)]), [false; 2]);
    }

    #[test]
    fn an_attribute_a_dtype_a_constant_or_a_frozen_weight_is_a_change(
        ops in models(), first in numberings(), second in numberings(),
        target: Index, edit in 0..3, element in 1..LONG,
    ) {
        let mut edited = ops.clone();
        let content = &mut target.get_mut(&mut edited).content;
        match (edit, TYPES[content.kind].0) {
            (0, _) => content.is_double = true,
            (1.., "VariableV2") => content.is_frozen = true,
            (1.., "Const" | "Pow") => content.element = element,
            _ => content.attribute = 1,
        }
        prop_assert_eq!(differ([encode(&ops, &first), encode(&edited, &second)]), [true; 2]);
    }

    #[test]
    fn other_operands_are_a_change_unless_the_graphs_are_isomorphic(
        ops in models(), first in numberings(), second in numberings(),
        target: Index, source: Index, swaps: bool,
    ) {
        let takers: Vec<_> = (0..ops.len()).filter(|&op| !ops[op].operands.is_empty()).collect();
        prop_assume!(!takers.is_empty());
        let (mut edited, target) = (ops.clone(), *target.get(&takers));
        match &mut edited[target].operands[..] {
            [left, right] if swaps => std::mem::swap(left, right),
            operands => operands[0] = source.index(target),
        }
        let [a, b] = [&ops, &edited].map(|ops| structure(ops));
        let is_changed = !is_isomorphic_matching(&a, &b, PartialEq::eq, PartialEq::eq);
        prop_assert_eq!(differ([encode(&ops, &first), encode(&edited, &second)]), [is_changed; 2]);
    }
}
