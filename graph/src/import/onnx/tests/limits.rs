//! Files that are huge, or that claim to be.

use std::cell::Cell;
use std::io;
use std::ops::Range;

use bytes::Bytes;

use super::{field, header, import, model, node, varint};
use crate::import::ModelFile;
use crate::{Error, Graph, MAX_NODES};

/// `head` and then zeros. It counts the bytes that are read.
struct Padded {
    head: Vec<u8>,
    size: u64,
    read: Cell<u64>,
}

impl ModelFile for Padded {
    fn name(&self) -> &str {
        "padded.onnx"
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, range: Range<u64>) -> io::Result<Bytes> {
        self.read.update(|sum| sum + range.end - range.start);
        assert!(self.read.get() < 100_000, "the weights are being read");
        Ok(range.map(|at| self.head.get(at as usize).copied().unwrap_or(0)).collect())
    }
}

#[test]
fn weights_are_not_read() {
    const BYTES: u64 = 2_000_000_000;
    let tensor = [varint(1, BYTES / 4), varint(2, 1)].concat();
    let initializer: &[(u32, &[u8])] = &[(5, &tensor)];
    let constant: &[(u32, &[u8])] = &[(5, &tensor), (5, &[]), (1, &field(4, "Constant"))];
    for (payload, messages) in [(9, initializer), (4, initializer), (9, constant)] {
        let mut head = header(payload, BYTES);
        for &(number, fields) in messages.iter().chain(&[(7, &[][..])]) {
            let length = (fields.len() + head.len()) as u64 + BYTES;
            head = [&header(number, length), fields, &head].concat();
        }
        let values = head.len() as u64..head.len() as u64 + BYTES;
        let graph =
            Graph::from_file(&Padded { head, size: values.end, read: Cell::new(0) }).unwrap();
        let weight = &graph.ops.ops.node_weights().next().unwrap().weights[0];
        assert_eq!(weight.location.as_ref().unwrap().bytes, values);
    }
}

#[test]
fn too_many_nodes_are_refused() {
    let error = import(field(7, field(1, "").repeat(MAX_NODES + 1))).err().unwrap();
    assert!(matches!(error, Error::TooManyNodes(count) if count == MAX_NODES + 1), "{error}");
}

/// A function that calls each of `callees` in turn.
fn function(name: &str, callees: &[&str]) -> Vec<u8> {
    let calls = callees.iter().flat_map(|callee| field(7, node("", callee, &["x"], "y")));
    field(25, [field(1, name), field(4, "x"), field(5, "y"), calls.collect()].concat())
}

#[test]
fn a_recursive_call_stays_closed() {
    let functions = [function("F", &["G"]), function("G", &["F"]), function("Spare", &[])];
    let graph =
        import([model(&[node("", "F", &["x"], "y")]), functions.concat()].concat()).unwrap();
    let expected = [
        r#"Left closed 1 call from a function to itself: "F"."#,
        r#"Left out 1 function that nothing drawn calls: "Spare"."#,
    ];
    assert_eq!(graph.notes, expected);
}

#[test]
fn calls_that_multiply_stop_at_the_limit() {
    let name = |level: usize| format!("F{level}");
    let functions = (0..30).flat_map(|level| function(&name(level), &[&*name(level + 1); 2]));
    let graph =
        import(model(&[node("", "F0", &["x"], "y")]).into_iter().chain(functions).collect());
    let graph = graph.unwrap();
    assert!(graph.ops.node_count() <= 200_000);
    assert!(graph.notes[0].contains("past the limits on bodies"), "{:?}", graph.notes);
}

#[test]
fn deep_bodies_stay_closed_and_deep_names_are_refused() {
    let nest = |inner: Vec<u8>, _| {
        let branch = field(5, [field(1, "then_branch"), field(6, inner)].concat());
        field(1, [node("", "If", &[], ""), branch].concat())
    };
    let graph = import(field(7, (0..5000).fold(Vec::new(), nest))).unwrap();
    assert_eq!(graph.notes, [r#"Left closed 1 call past the limits on bodies: "If"."#]);
    let deep = node(&"a/".repeat(301), "Relu", &["x"], "y");
    assert!(matches!(import(model(&[deep])), Err(Error::TooDeep(300))));
}
