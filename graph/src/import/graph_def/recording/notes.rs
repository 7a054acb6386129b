//! What the user is told about a recording as a whole.

use super::super::wire::Node;
use crate::ops::{ModuleId, Op, OpGraph};
use crate::text::{count, shorten, with_commas};

/// The newest version of the format that this code knows.
const VERSION: u64 = 1;
/// The most modules or parameters that a note names.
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

fn first_names(names: impl ExactSizeIterator<Item = String>) -> String {
    let more = names.len().saturating_sub(MAX_NAMED);
    let named = names.take(MAX_NAMED).map(|name| shorten(&name, 60)).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{named} and {more} more") } else { named }
}

/// Names the parameters that no op took, in the modules that were called.
pub(super) fn unused(graph: &OpGraph) -> Option<String> {
    let modules = &graph.modules;
    let is_called = |op: &&Op| !modules.lineage(op.module).any(|id| modules[id].holds_uncalled);
    let unused = graph.ops.node_indices().filter(|&id| graph.is_unused_weight(id));
    let unused: Vec<&Op> = unused
        .map(|id| &graph.ops[id])
        .filter(|op| op.parameters() > 0)
        .filter(is_called)
        .collect();
    let names = unused.iter().map(|op| op.full_names().next().unwrap_or(op.label()).to_owned());
    let counted = count(unused.len(), "weight");
    (!unused.is_empty())
        .then(|| format!("The forward pass never used {counted}: {}.", first_names(names)))
}

pub(super) fn uncalled(graph: &OpGraph) -> Option<String> {
    let modules = &graph.modules;
    let holder = modules.ids().find(|&id| modules[id].holds_uncalled)?;
    let topmost: Vec<ModuleId> =
        modules.ids().filter(|&id| modules.place(id).parent == holder).collect();
    let names = first_names(topmost.iter().map(|&id| graph.module_name(id)));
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
