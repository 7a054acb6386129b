//! What the user is told about a recording as a whole.

use super::super::wire::Node;
use crate::ops::{ModuleId, Op, OpGraph};
use crate::text::{count, shorten, with_commas};

/// The newest version of the format that this code knows.
const VERSION: u64 = 1;
/// The most modules that a note names.
const MAX_NAMED: usize = 3;

pub(super) const DAMAGED: &str =
    "The recording's list of modules is damaged, so their classes are missing.";

pub(super) fn version(marker: &Node) -> Option<String> {
    match marker.number("version") {
        Some(1..=VERSION) => None,
        Some(newer @ 1..) => Some(format!(
            "A newer Scopeboard recorded this graph, in version {newer} of the format. This one \
             reads version {VERSION}, so the drawing may be wrong until you upgrade it."
        )),
        _ => Some(format!("The recording has no valid version. It is read as version {VERSION}.")),
    }
}

pub(super) fn failure(graph: &OpGraph) -> Option<String> {
    let id = graph.ops.node_indices().find(|&id| graph.ops[id].error.is_some())?;
    let op = &graph.ops[id];
    let module = shorten(&graph.module_name(op.module), 100);
    let place = match graph.describe_inputs(id) {
        inputs if inputs.is_empty() => module,
        inputs => format!("{module}, at {}({inputs})", shorten(&op.op_type, 60)),
    };
    Some(format!("The forward pass failed in {place}: {}", op.error.as_deref()?))
}

pub(super) fn uncalled(graph: &OpGraph) -> Option<String> {
    let modules = &graph.modules;
    let holder = modules.ids().find(|&id| modules[id].holds_uncalled)?;
    let topmost: Vec<ModuleId> =
        modules.ids().filter(|&id| modules.place(id).parent == holder).collect();
    let names = topmost.iter().take(MAX_NAMED).map(|&id| shorten(&graph.module_name(id), 60));
    let mut names = names.collect::<Vec<_>>().join(", ");
    if topmost.len() > MAX_NAMED {
        names += &format!(" and {} more", topmost.len() - MAX_NAMED);
    }
    let is_held = |op: &&Op| modules.lineage(op.module).last() == Some(holder);
    let held = graph.ops.node_weights().filter(is_held).map(Op::parameters);
    let parameters = match held.fold(0, u64::saturating_add) {
        0 => String::new(),
        held => {
            let all = graph.ops.node_weights().map(Op::parameters).fold(0, u64::saturating_add);
            format!(", with {} of the {}", with_commas(held), count(all as usize, "parameter"))
        }
    };
    let counted = count(topmost.len(), "module");
    (!topmost.is_empty())
        .then(|| format!("The forward pass never called {counted}{parameters}: {names}."))
}
