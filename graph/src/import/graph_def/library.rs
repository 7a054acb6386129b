//! A `GraphDef`'s library of functions, and which of them each op calls.

use std::collections::BTreeMap;

use scopeboard_writer::proto::Attr;

use super::wire;
use crate::ops::{Edge, OpId};

/// The first byte of an `AttrValue` that holds a function.
const FUNC_KEY: u8 = 10 << 3 | 2;

pub(super) struct Library(BTreeMap<String, wire::Function>);

pub(super) struct Callee<'a> {
    pub function: &'a wire::Function,
    /// The scope for its body within the call's, if the op can call several functions.
    pub part: Option<String>,
    /// The first of the op's inputs that is an argument.
    pub first_argument: usize,
}

pub(super) struct Call<'a> {
    pub op: OpId,
    pub callees: Vec<Callee<'a>>,
    pub arguments: Vec<Option<(OpId, Edge)>>,
}

impl Library {
    pub(super) fn new(mut functions: Vec<wire::Function>) -> Self {
        functions.iter_mut().for_each(|function| wire::sort(&mut function.nodes));
        Self(functions.into_iter().map(|f| (f.signature.name.clone(), f)).collect())
    }

    pub(super) fn callees(&self, node: &wire::Node) -> Vec<Callee<'_>> {
        if self.0.is_empty() {
            return Vec::new();
        }
        if let Some(function) = self.0.get(&node.op) {
            return vec![Callee { function, part: None, first_argument: 0 }];
        }
        let (first_argument, has_parts) = match node.op.trim_start_matches("Stateless") {
            "PartitionedCall" | "StatefulPartitionedCall" => (0, false),
            "While" => (0, true),
            "If" | "Case" => (1, true),
            _ => (usize::MAX, true),
        };
        let mut named = Vec::new();
        for entry in &node.attrs {
            if entry.value.first() != Some(&FUNC_KEY) && entry.key != "branches" {
                continue;
            }
            match wire::decode(&entry.value) {
                Some(Attr::Func(func)) => {
                    named.push((entry.key.trim_end_matches("_branch").to_owned(), func.name));
                }
                Some(Attr::List(list)) => named.extend(
                    list.func
                        .into_iter()
                        .zip(0..)
                        .map(|(func, i)| (format!("case_{i}"), func.name)),
                ),
                _ => {}
            }
        }
        let callee = |(part, name): (String, String)| {
            Some(Callee {
                function: self.0.get(&name)?,
                part: has_parts.then_some(part),
                first_argument,
            })
        };
        named.into_iter().filter_map(callee).collect()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}
