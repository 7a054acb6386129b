//! Copies function bodies under the ops that call them, so that a call opens like a scope.
//!
//! The call's inputs feed the body's arguments, and the body's results feed the call's own op.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use scopeboard_writer::proto::Attr;

use super::graph_def::{Builder, Names};
use super::{Oddities, values, wire};
use crate::ops::{Edge, Op, OpId, Role};

/// Calls multiply: twenty functions that each call the next twice make a million bodies.
const MAX_INLINED: usize = 200_000;
/// A call whose name has more parts than this stays closed.
const MAX_CALL_DEPTH: usize = 100;
/// The first byte of an `AttrValue` that holds a function.
const FUNC_KEY: u8 = 10 << 3 | 2;

pub(super) struct Library(BTreeMap<String, wire::Function>);

pub(super) struct Callee<'a> {
    function: &'a wire::Function,
    /// The scope for its body within the call's, if the op has more functions than one.
    part: Option<String>,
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

    /// Inlines `calls`, then the calls that those make, and so on. Returns notes on the rest.
    pub(super) fn inline<'a>(
        &'a self,
        calls: Vec<Call<'a>>,
        builder: &mut Builder,
    ) -> [Option<String>; 3] {
        let (mut recursive, mut too_much) = (Oddities::default(), Oddities::default());
        let mut unused: BTreeSet<&str> = self.0.keys().map(String::as_str).collect();
        let mut budget = MAX_INLINED;
        // Each call comes with the functions that it is inside.
        let mut pending: VecDeque<(Call<'_>, Vec<&str>)> =
            calls.into_iter().map(|call| (call, Vec::new())).collect();
        while let Some((call, callers)) = pending.pop_front() {
            let mut inlined = false;
            for callee in &call.callees {
                let function = callee.function;
                let name = &*function.signature.name;
                unused.remove(name);
                let inputs: usize = function.nodes.iter().map(|node| node.inputs.len() / 4).sum();
                let cost = 1 + function.nodes.len() + function.signature.input_arg.len() + inputs;
                if callers.contains(&name) {
                    recursive.add(name);
                } else if cost > budget
                    || builder.graph.ops[call.op].segments().count() > MAX_CALL_DEPTH
                {
                    too_much.add(name);
                } else {
                    budget -= cost;
                    inlined = true;
                    let inner = self.inline_one(&call, callee, builder).into_iter();
                    pending.extend(inner.map(|inner| (inner, [&callers[..], &[name]].concat())));
                }
            }
            let taken = call.callees.iter().map(|callee| callee.function.signature.input_arg.len());
            let taken = if inlined { taken.max().unwrap_or(0) } else { 0 };
            for &input in call.arguments.iter().skip(taken).flatten() {
                builder.connect(input, call.op);
            }
        }
        let mut uncalled = Oddities::default();
        unused.iter().for_each(|name| uncalled.add(name));
        [
            recursive.note("Left closed", "call", "from a function to itself"),
            too_much.note("Left closed", "call", "past the limit on function bodies"),
            uncalled.note("Left out", "function", "that nothing drawn calls"),
        ]
    }

    fn inline_one<'a>(
        &'a self,
        call: &Call<'a>,
        callee: &Callee<'a>,
        builder: &mut Builder,
    ) -> Vec<Call<'a>> {
        let function = callee.function;
        builder.graph.ops[call.op].role = Role::Call;
        let caller = &builder.graph.ops[call.op].name;
        let scope = callee.part.as_ref().map_or(caller.clone(), |part| format!("{caller}/{part}"));

        let mut names = Names::default();
        let mut arguments = Vec::new();
        for (index, argument) in function.signature.input_arg.iter().enumerate() {
            let source = call.arguments.get(index).copied().flatten();
            let declared = function.arg_attrs.get(&(index as u32));
            let declared =
                declared.and_then(|attrs| attrs.attr.get("_output_shapes")?.value.clone());
            let mut shapes = values::shapes(declared);
            if let (true, Some((op, edge))) = (shapes.is_empty(), source) {
                shapes.push(builder.graph.ops[op].shape(edge.port).cloned());
            }
            let op = builder.graph.ops.add_node(Op {
                name: format!("{scope}/{}", argument.name),
                op_type: "argument".into(),
                role: Role::Input,
                shapes,
                inlined: true,
                ..Op::default()
            });
            source.into_iter().for_each(|source| builder.connect(source, op));
            names.insert(&argument.name, op);
            arguments.push(op);
        }

        let shared = shared_scope(&function.nodes);
        let full_name = |name: &str| format!("{scope}/{}", &name[shared..]);
        let (names, calls) = builder.add_body(&function.nodes, names, self, full_name);
        let is_loop_body = callee.first_argument == 0 && callee.part.as_deref() == Some("body");
        for (index, output) in function.signature.output_arg.iter().enumerate() {
            let tensor = function.ret.get(&output.name);
            let Some((source, edge)) = tensor.and_then(|t| builder.resolve(t, &names)) else {
                continue;
            };
            builder.connect((source, edge), call.op);
            if let (true, Some(&argument)) = (is_loop_body, arguments.get(index)) {
                builder.connect((source, Edge { loops: true, ..edge }), argument);
            }
        }
        calls
    }
}

/// The length of the scope that all of a body's names begin with, which repeats the caller's.
fn shared_scope(sorted: &[wire::Node]) -> usize {
    let (Some(first), Some(last)) = (sorted.first(), sorted.last()) else { return 0 };
    let shared = first.name.bytes().zip(last.name.bytes()).take_while(|(a, b)| a == b).count();
    first.name.as_bytes()[..shared].iter().rposition(|&byte| byte == b'/').map_or(0, |at| at + 1)
}
