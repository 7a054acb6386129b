//! Tells what only recordings know: which modules are called, which weights are tied, and where
//! the forward pass fails.

use foldhash::{HashMap, HashSet};

use super::Summariser;
use super::notes::{Anchor, Topic};
use super::places::Place;
use crate::ops::{ModuleId, OpGraph, OpId};
use crate::text::shorten;

fn is_uncalled(graph: &OpGraph, module: ModuleId) -> bool {
    graph.modules.lineage(module).any(|around| graph.modules[around].holds_uncalled)
}

fn uncalled_paths(graph: &OpGraph) -> HashSet<&str> {
    let modules = graph.modules.ids().filter(|&module| is_uncalled(graph, module));
    modules.filter_map(|module| graph.modules[module].path.as_deref()).collect()
}

impl Summariser<'_> {
    pub(super) fn compare_recordings(&mut self) {
        if self.sides.iter().all(|side| side.graph.recorded) {
            for side in 0..2 {
                self.compare_calls(side);
                self.compare_ties(side);
                self.compare_failures(side);
            }
        }
    }

    /// Tells of the modules that the recording `side` calls, and that the other has but does not call.
    fn compare_calls(&mut self, side: usize) {
        let (own, other) = (self.sides[side], self.sides[1 - side]);
        let (modules, uncalled) = (&own.graph.modules, uncalled_paths(other.graph));
        let mut told = HashSet::default();
        for op in own.model().filter(|&op| !is_uncalled(own.graph, own.graph.ops[op].module)) {
            let paths = modules.lineage(own.graph.ops[op].module);
            let paths = paths.filter_map(|module| Some((module, modules[module].path.as_deref()?)));
            let Some((module, path)) = paths.filter(|it| uncalled.contains(it.1)).last() else {
                continue;
            };
            told.insert(path);
            self.explained[side].extend((own.graph.ops[op].parameters() == 0).then_some(op));
            let note = self.note_at(Anchor { side, place: Place::Module(module), op });
            note.add(Topic::Wiring, ["no longer called", "now called"][side].into());
        }
        // An uncalled module without weights has an op that only holds its place.
        let is_told = |module: ModuleId| {
            other.graph.modules[module].path.as_deref().is_some_and(|path| told.contains(path))
        };
        self.explained[1 - side].extend(other.model().filter(|&op| {
            let op = &other.graph.ops[op];
            op.weights.is_empty() && other.graph.modules.lineage(op.module).any(is_told)
        }));
    }

    /// Tells of the weights that `side` has by themselves, and that the other ties to another.
    fn compare_ties(&mut self, side: usize) {
        let (own, other) = (self.sides[side], self.sides[1 - side]);
        let mut tied_to = HashMap::default();
        for op in other.graph.ops.node_weights() {
            let mut names = op.full_names();
            let first = names.next().unwrap_or_default();
            tied_to.extend(names.map(|alias| (alias, first)));
        }
        for id in own.model().filter(|&op| own.partner(op).is_none()) {
            let op = &own.graph.ops[id];
            if let Some(first) = op.full_names().next().and_then(|name| tied_to.get(name)) {
                self.explained[side].insert(id);
                let fact =
                    format!("{} {} {first}", op.value, ["tied to", "no longer tied to"][side]);
                self.note(side, id).add(Topic::Storage, fact);
            }
        }
    }

    fn compare_failures(&mut self, side: usize) {
        let own = self.sides[side];
        let other_error = |op: OpId| self.sides[1 - side].graph.ops[op].error.as_ref();
        let failure = own.model().find_map(|op| Some((op, own.graph.ops[op].error.as_ref()?)));
        let Some((op, error)) = failure else { return };
        let fact = match (side, own.partner(op).and_then(other_error)) {
            (0, None) => "no longer fails".into(),
            (1, old) if old != Some(error) => format!("fails with {}", shorten(error, 160)),
            _ => return,
        };
        self.note(side, op).add(Topic::Wiring, fact);
    }
}
