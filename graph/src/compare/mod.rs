//! Compares two graphs. The result is a merged graph, with its changes by op and by module.

mod fingerprint;
mod op_changes;
mod pairing;
mod summary;
mod unknowns;
mod weights_only;

use petgraph::visit::EdgeRef;

use self::op_changes::{definition, differences};
use self::pairing::Pairing;
use self::summary::{Heads, Summary, heads_by_module};
use crate::Graph;
use crate::change::{Change, ChangeKind, Comparison, Difference, ModuleChange, OpChange};
use crate::ops::{Op, OpGraph, OpId};
use crate::program::{Fold, Program, parameters, with_own_weights};
use crate::text::{printable, shorten};

impl Graph {
    /// Merges two graphs: `b`, plus the ops that only `a` has, with each op's change marked. Graphs
    /// of different formats are reduced to their weights first.
    pub fn compare(a: &Self, b: &Self) -> Self {
        let heads = [a, b].map(heads_by_module);
        let own = [a, b].map(|graph| with_own_weights(&graph.ops));
        let [a, b] = own.each_ref().map(|graph| &**graph);
        let parameters = [a, b].map(parameters);
        let reduced = (a.format != b.format).then(|| weights_only::reduce([a, b]));
        let limit = reduced.as_ref().map(|reduced| match reduced {
            Some(_) => {
                "only their weights are compared, by module. An exporter may merge or drop weights"
            }
            None => "their ops may differ even if the model is the same",
        });
        let note =
            limit.map(|limit| format!("These are {} and {}, so {limit}.", a.format, b.format));
        let (mut merged, mut modules) = match &reduced.flatten() {
            Some([a, b]) => Self::merge([a, b], &Default::default()),
            None => Self::merge([a, b], &heads),
        };
        if modules.is_empty() {
            modules = merged.changes().into_iter().map(module_change).collect();
        }
        merged.comparison = Comparison { modules, parameters, note };
        merged
    }

    /// For a graph that [`compare`](Self::compare) made, what changed by module.
    pub fn comparison(&self) -> &Comparison {
        &self.comparison
    }

    fn merge(graphs @ [a, b]: [&OpGraph; 2], heads: &[Heads; 2]) -> (Self, Vec<ModuleChange>) {
        let programs = graphs.map(|graph| Program::new(graph, Fold::Arguments));
        let pairing = Pairing::new(&programs);
        let summary = Summary::new(&programs, &pairing, heads);

        let change = |kind, differences| Some(OpChange { kind, differences });
        let change_of = |op: OpId| match pairing.partners[1][op.index()] {
            None => change(ChangeKind::Added, Vec::new()),
            // A saver lists the variables by name, so new counters alone rearrange it.
            Some(_) if summary.is_empty() && programs[1].savers[op.index()] => None,
            Some(partner) => Some(differences(&pairing, [(a, partner), (b, op)]))
                .filter(|differences| !differences.is_empty())
                .and_then(|differences| change(ChangeKind::Changed, differences)),
        };
        let mut op_changes: Vec<_> = b.ops.node_indices().map(change_of).collect();
        for &(op, positions) in &summary.moved {
            let [a, b] = positions.map(|position| Some(position.to_string()));
            let kind = ChangeKind::Changed;
            let change =
                op_changes[op.index()].get_or_insert(OpChange { kind, differences: Vec::new() });
            change.differences.push(Difference { what: "position".into(), a, b });
        }
        // Fingerprints overlook some changes, such as one between two inputs with like names.
        for op in &summary.changed {
            let is_told = |op: OpId| op_changes[op.index()].is_some();
            let mut literals = b.sources(*op).filter(|source| programs[1].folded[source.index()]);
            if !is_told(*op) && !literals.any(is_told) {
                let old = pairing.partners[1][op.index()].map(|old| definition(&programs[0], old));
                let new = Some(definition(&programs[1], *op));
                let difference = Difference { what: "definition".into(), a: old, b: new };
                op_changes[op.index()] = change(ChangeKind::Changed, vec![difference]);
            }
        }
        drop(programs);

        let mut both = OpGraph { notes: Vec::new(), ..b.clone() };
        let modules = both.modules.merge(&a.modules);
        let place = |op: OpId| {
            pairing.partners[0][op.index()].unwrap_or_else(|| {
                op_changes.push(change(ChangeKind::Removed, Vec::new()));
                both.ops
                    .add_node(Op { module: modules[a.ops[op].module.index()], ..a.ops[op].clone() })
            })
        };
        let places: Vec<OpId> = a.ops.node_indices().map(place).collect();
        for edge in a.ops.edge_references() {
            let [from, to] = [edge.source(), edge.target()].map(|op| places[op.index()]);
            if from.max(to).index() >= b.ops.node_count() {
                both.ops.add_edge(from, to, *edge.weight());
            }
        }
        let merged = Self { op_changes, ..Self::new(both) };
        let changes = summary.changes(&merged.tree, &places, &modules);
        (merged, changes)
    }
}

/// Tells a change that belongs to no module of the model, such as one in the gradients.
fn module_change(change: Change) -> ModuleChange {
    let Change { change, name, class, differences, housekeeping, node, ancestors, .. } = change;
    let differences: Vec<_> = differences.iter().map(Difference::to_string).collect();
    let summary = match change {
        ChangeKind::Changed => differences.join(", "),
        _ if class.is_empty() => change.word().into(),
        _ => format!("{} ({class})", change.word()),
    };
    let (names, name, summary) = (vec![name.clone()], printable(&name), shorten(&summary, 400));
    ModuleChange { change, name, names, summary, parameters: 0, housekeeping, node, ancestors }
}
