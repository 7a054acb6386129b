//! Names for ops and modules that stay the same when a framework numbers them anew.

use crate::ops::{ModuleId, Op, OpGraph, Role};
use crate::text::{printable, unnumbered};

/// For each op, the module that has its name, or else its own module.
pub(super) fn homes(graph: &OpGraph) -> Vec<ModuleId> {
    let home = |op: &Op| match op.role {
        _ if op.terminal => ModuleId::ROOT,
        Role::Weight => op.module,
        _ if op.anonymous && op.role != Role::Call => op.module,
        _ => graph.modules.child(op.module, op.short_name()).unwrap_or(op.module),
    };
    graph.ops.node_weights().map(home).collect()
}

fn stem(graph: &OpGraph, name: &str) -> String {
    graph.stem.map_or_else(|| unnumbered(name).into(), |stem| stem(name))
}

pub(super) fn of_op(graph: &OpGraph, op: &Op) -> String {
    let name = match op.role {
        Role::Weight if op.value.is_empty() => stem(graph, op.short_name()),
        Role::Weight if op.anonymous => unnumbered(&op.value).into(),
        Role::Weight => op.value.clone(),
        _ if op.terminal && graph.recorded => op.label().into(),
        _ if op.terminal => op
            .short_name()
            .trim_end_matches(|c: char| c == '.' || c.is_ascii_digit())
            .trim_end_matches('_')
            .into(),
        _ if op.is_identified_by_type() => op.label.as_deref().unwrap_or(&op.op_type).into(),
        _ => stem(graph, op.short_name()),
    };
    let is_number = name.bytes().all(|byte| byte.is_ascii_digit());
    match op.role {
        Role::Input if is_number => "input".into(),
        Role::Output if is_number => "output".into(),
        Role::Weight => printable(&name),
        _ => printable(if is_number { &op.op_type } else { &name }),
    }
}

/// The numbers in dotted paths are indices that the user's code has, so they stay.
pub(super) fn of_modules(graph: &OpGraph, op_names: &[String], homes: &[ModuleId]) -> Vec<String> {
    let name = |module: ModuleId| {
        let name = &graph.modules.place(module).name;
        if graph.tag_rules.dotted {
            return printable(graph.modules[module].name_in_tags.as_deref().unwrap_or(name));
        }
        printable(&stem(graph, name))
    };
    let mut names: Vec<String> = graph.modules.ids().map(name).collect();
    for ((op, name), &home) in graph.ops.node_weights().zip(op_names).zip(homes) {
        if op.role == Role::Call && home != op.module {
            names[home.index()].clone_from(name);
        }
    }
    names
}
