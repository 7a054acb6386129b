//! Copies function bodies under the ops that call them, so that a call opens like a scope.
//!
//! The call's inputs feed the body's arguments, and the body's results feed the call's own op.

use std::collections::{BTreeSet, VecDeque};

use super::builder::{Builder, Names};
use super::library::{Call, Callee, Library};
use super::{attributes, wire};
use crate::import::names::parts;
use crate::import::omissions::Omissions;
use crate::ops::{Edge, Op, Role};

/// Calls multiply: twenty functions that each call the next twice make a million bodies.
const MAX_INLINED: usize = 200_000;
/// A call whose name has more parts than this stays closed.
const MAX_CALL_DEPTH: usize = 100;

/// Inlines `calls`, then the calls that those make, and so on. Returns notes on what was not inlined.
pub(super) fn inline<'a>(
    library: &'a Library,
    calls: Vec<Call<'a>>,
    builder: &mut Builder,
) -> [Option<String>; 3] {
    let (mut recursive, mut too_much) = (Omissions::default(), Omissions::default());
    let mut unused: BTreeSet<&str> = library.names().collect();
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
                || parts(&builder.graph.ops[call.op].name).count() > MAX_CALL_DEPTH
            {
                too_much.add(name);
            } else {
                budget -= cost;
                inlined = true;
                let inner = inline_one(library, &call, callee, builder).into_iter();
                pending.extend(inner.map(|inner| (inner, [&callers[..], &[name]].concat())));
            }
        }
        let taken = call.callees.iter().map(|callee| callee.function.signature.input_arg.len());
        let taken = if inlined { taken.max().unwrap_or(0) } else { 0 };
        for &input in call.arguments.iter().skip(taken).flatten() {
            builder.connect(input, call.op);
        }
    }
    let mut uncalled = Omissions::default();
    unused.iter().for_each(|name| uncalled.add(name));
    [
        recursive.note("Left closed", "call", "from a function to itself"),
        too_much.note("Left closed", "call", "past the limit on function bodies"),
        uncalled.note("Left out", "function", "that nothing drawn calls"),
    ]
}

fn inline_one<'a>(
    library: &'a Library,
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
        let declared = declared.and_then(|attrs| attrs.attr.get("_output_shapes")?.value.clone());
        let mut shapes = attributes::shapes(declared);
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
    let (names, calls) = builder.add_body(&function.nodes, names, library, full_name);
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

/// The length of the scope that all of a body's names begin with, which repeats the caller's.
fn shared_scope(sorted: &[wire::Node]) -> usize {
    let (Some(first), Some(last)) = (sorted.first(), sorted.last()) else { return 0 };
    let shared = first.name.bytes().zip(last.name.bytes()).take_while(|(a, b)| a == b).count();
    first.name.as_bytes()[..shared].iter().rposition(|&byte| byte == b'/').map_or(0, |at| at + 1)
}
