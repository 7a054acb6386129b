//! A shallow reading of `GraphDef`, whose attributes stay encoded and share the file's bytes.
//!
//! Decoding every attribute would take several kilobytes a node, and copy every frozen weight.

use std::collections::BTreeMap;

use bytes::Bytes;
use prost::Message;
use prost::encoding::{DecodeContext, decode_key, skip_field};
use scopeboard_writer::proto::{ArgAttrs, Attr, AttrValue, OpDef};

#[derive(Message)]
pub(super) struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub nodes: Vec<Node>,
    #[prost(message, optional, tag = "2")]
    pub library: Option<Library>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Message)]
pub(super) struct Node {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub op: String,
    #[prost(string, repeated, tag = "3")]
    pub inputs: Vec<String>,
    #[prost(string, tag = "4")]
    pub device: String,
    #[prost(message, repeated, tag = "5")]
    pub attrs: Vec<Entry>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Message)]
pub(super) struct Entry {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub value: Bytes,
}

#[derive(Message)]
pub(super) struct Library {
    #[prost(message, repeated, tag = "1")]
    pub functions: Vec<Function>,
}

#[derive(Message)]
pub(super) struct Function {
    #[prost(message, required, tag = "1")]
    pub signature: OpDef,
    #[prost(message, repeated, tag = "3")]
    pub nodes: Vec<Node>,
    #[prost(btree_map = "string, string", tag = "4")]
    pub ret: BTreeMap<String, String>,
    #[prost(btree_map = "uint32, message", tag = "7")]
    pub arg_attrs: BTreeMap<u32, ArgAttrs>,
}

impl Node {
    pub(super) fn attr(&self, key: &str) -> Option<Attr> {
        decode(&self.attrs.iter().find(|entry| entry.key == key)?.value)
    }
}

pub(super) fn decode(attr_value: &[u8]) -> Option<Attr> {
    AttrValue::decode(attr_value).ok()?.value
}

/// Counts a graph's nodes without building any.
pub(super) fn count_nodes(mut graph: &[u8]) -> Result<usize, prost::DecodeError> {
    let mut count = 0;
    while !graph.is_empty() {
        let (tag, wire_type) = decode_key(&mut graph)?;
        skip_field(wire_type, tag, &mut graph, DecodeContext::default())?;
        count += usize::from(tag == 1);
    }
    Ok(count)
}

/// Puts nodes, and their attributes, in an order that does not depend on the file's.
pub(super) fn sort(nodes: &mut [Node]) {
    nodes.iter_mut().for_each(|node| node.attrs.sort_unstable());
    nodes.sort_unstable();
}
