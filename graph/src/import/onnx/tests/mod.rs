//! Tests that look into the op graph. Those of the drawing are in `tests/models/onnx.rs`.

mod constants;
mod damage;
mod limits;
mod names;
mod oracle;

use std::path::{Path, PathBuf};

use prost::encoding::{WireType, encode_key, encode_varint};

use crate::Error;
use crate::import::format::InMemory;
use crate::ops::OpGraph;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/models/onnx").join(name)
}

fn import(bytes: Vec<u8>) -> Result<OpGraph, Error> {
    super::import(&InMemory { name: "", bytes: bytes.into() })
}

/// The key and length of a string or a message.
fn header(number: u32, length: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_key(number, WireType::LengthDelimited, &mut bytes);
    encode_varint(length, &mut bytes);
    bytes
}

fn field(number: u32, content: impl AsRef<[u8]>) -> Vec<u8> {
    [&header(number, content.as_ref().len() as u64), content.as_ref()].concat()
}

fn varint(number: u32, value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_key(number, WireType::Varint, &mut bytes);
    encode_varint(value, &mut bytes);
    bytes
}

/// A `NodeProto` with one output.
fn node(name: &str, op_type: &str, inputs: &[&str], output: &str) -> Vec<u8> {
    let inputs = inputs.iter().flat_map(|input| field(1, input));
    inputs.chain([field(2, output), field(3, name), field(4, op_type)].concat()).collect()
}

/// A `ModelProto` whose graph has these nodes, and the input `x`.
fn model(nodes: &[Vec<u8>]) -> Vec<u8> {
    let nodes = nodes.iter().flat_map(|node| field(1, node));
    field(7, nodes.chain(field(11, field(1, "x"))).collect::<Vec<_>>())
}
