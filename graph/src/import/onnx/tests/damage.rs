//! Cut and mutated files give a graph or an error, and never a panic.

use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::super::model::{Model, Numbers, Value};
use super::super::{convert, read};
use super::{fixture, import};
use crate::import::format::InMemory;
use crate::{Error, Graph};

const FILES: &[&str] =
    &["operators", "old_operators", "bodies", "oddities", "residual_dynamo", "qoperator"];
const EXTREMES: &[i64] = &[0, 1, 2, -1, -2, 64, 1 << 31, 1 << 62, i64::MAX, i64::MIN];

fn bytes(name: &str) -> Vec<u8> {
    fs::read(fixture(&format!("{name}.onnx"))).unwrap()
}

#[test]
fn a_file_that_ends_within_its_graph_says_that_it_is_cut() {
    let whole = bytes("residual");
    for length in (30..whole.len() - 10).step_by(7) {
        assert!(matches!(import(whole[..length].to_vec()), Err(Error::Cut { .. })), "{length}");
    }
    let empty = import(Vec::new()).err().unwrap();
    assert_eq!(empty.to_string(), "it is not a valid ONNX model: it has no graph");
}

/// Damage that still parses, and so reaches the later steps.
fn edit(model: &mut Model, (kind, [a, b, c], number): (u8, [Index; 3], i64)) {
    let body = b.get_mut(&mut model.bodies[..]);
    let other = c.get(&body.nodes);
    let (operator, outputs, inputs) = (other.operator, other.outputs.clone(), other.inputs.clone());
    let node = a.get_mut(&mut body.nodes);
    let set = |numbers: &mut Vec<i64>| match numbers.len() {
        0 => numbers.push(number),
        length => numbers[c.index(length)] = number,
    };
    match (kind, node.attributes.len(), node.inputs.len()) {
        (0, ..) => node.operator = operator,
        (1, ..) => node.inputs = inputs,
        (2, _, length @ 1..) => node.inputs[b.index(length)] = outputs[0],
        (3, length @ 1.., _) => match &mut node.attributes[b.index(length)].value {
            Value::Ints(numbers) => set(numbers),
            value => *value = Value::Int(number),
        },
        _ if body.initializers.is_empty() => {}
        _ => match &mut a.get_mut(&mut body.initializers).numbers {
            Some(Numbers::Ints(numbers)) => set(numbers),
            Some(Numbers::Floats(numbers)) => numbers.fill(number as f64),
            None => {}
        },
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn changed_bytes_never_panic(name in select(FILES), edits in vec(any::<(Index, u8)>(), 1..4)) {
        let mut bytes = bytes(name);
        for (at, byte) in edits {
            *at.get_mut(&mut bytes) = byte;
        }
        drop(import(bytes).map(Graph::new));
    }

    #[test]
    fn a_nonsensical_model_keeps_its_count_of_nodes(
        name in select(FILES),
        edits in vec((0..5u8, any::<[Index; 3]>(), select(EXTREMES)), 1..40),
    ) {
        let mut model = read::read(&InMemory { name, bytes: bytes(name).into() }).unwrap();
        edits.into_iter().for_each(|one| edit(&mut model, one));
        let tree = Graph::new(convert(&model, &InMemory { name: "", bytes: Default::default() }).unwrap()).tree;
        prop_assert_eq!(tree[crate::tree::NodeId::ROOT].totals.ops, model.bodies[0].nodes.len());
    }
}
