//! Tells how the optimizer changed.

use std::collections::BTreeSet;

use super::Summariser;
use super::notes::{Anchor, Note, list};
use super::places::Place;
use crate::import::op_kinds::updates;
use crate::ops::OpId;

impl Summariser<'_> {
    /// All steps share one note, which selects the scope around the first.
    pub(super) fn optimizer_note(&mut self, side: usize, op: OpId) -> &mut Note {
        let from = self.sides[side];
        let scope = from.graph.modules.lineage(from.graph.ops[op].module).last();
        let anchor = Anchor { side, place: scope.map_or(Place::Op(op), Place::Module), op };
        let new = || Note { housekeeping: true, ..Note::new(anchor, 0) };
        self.notes.entry("the optimizer".into()).or_insert_with(new)
    }

    /// Gradients and an optimizer's state follow from the model, but its kind and settings do not.
    pub(super) fn compare_optimizers(&mut self) {
        let sides @ [_, new] = self.sides;
        let steps = sides.map(|side| {
            let statements = side.program.statements.iter().copied();
            statements.filter(|&op| updates(&side.graph.ops[op])).collect::<Vec<_>>()
        });
        let kinds = [0, 1].map(|side| {
            let types = steps[side].iter().map(|&op| sides[side].graph.ops[op].op_type.clone());
            list(Vec::from_iter(BTreeSet::from_iter(types)))
        });
        if kinds[0] != kinds[1] {
            let side = usize::from(!steps[1].is_empty());
            self.optimizer_note(side, steps[side][0]).whole =
                kinds.map(|it| Some(it).filter(|it| !it.is_empty()));
            return;
        }
        for (a, b) in steps[1].iter().filter_map(|&b| Some((new.partner(b)?, b))) {
            self.compare_ops([a, b]);
        }
    }
}
