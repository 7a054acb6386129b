//! Tells statements apart by all that surrounds them. This is colour refinement: each round mixes
//! into a statement's colour those of its inputs, its consumers and its module.

use foldhash::HashSet;

use super::Program;
use crate::hash::digest;
use crate::ops::OpId;

/// The statements that all rounds together may visit, besides those of the first two rounds.
const MAX_WORK: usize = 2_000_000;

fn mix(a: u64, b: u64) -> u64 {
    digest(&(u128::from(a) << 64 | u128::from(b)).to_le_bytes())
}

pub(super) struct Colours<'a> {
    program: &'a Program<'a>,
    flow: &'a [OpId],
    /// Indexed by op.
    colours: Vec<u64>,
    rounds_left: usize,
}

impl<'a> Colours<'a> {
    /// `fixed` are the statements whose order is already decided.
    pub(super) fn new(program: &'a Program<'a>, flow: &'a [OpId], fixed: &[OpId]) -> Self {
        let texts = program.names.iter().zip(&program.expressions);
        let mut colours: Vec<u64> = texts
            .map(|(name, written)| mix(digest(name.as_bytes()), digest(written.text.as_bytes())))
            .collect();
        for (op, position) in fixed.iter().zip(0..) {
            colours[op.index()] = mix(colours[op.index()], position);
        }
        let rounds_left = 2 + MAX_WORK / colours.len().max(1000);
        let mut this = Self { program, flow, colours, rounds_left };
        this.refine();
        this
    }

    pub(super) fn of(&self, op: OpId) -> u64 {
        self.colours[op.index()]
    }

    /// Breaks a symmetry, so that what belongs with `op` differs from what belongs with its twins.
    /// Returns `false` if the work allowed is spent.
    pub(super) fn single_out(&mut self, op: OpId) -> bool {
        self.colours[op.index()] = mix(self.of(op), 1);
        self.refine();
        self.rounds_left > 0
    }

    fn refine(&mut self) {
        let mut classes = 0;
        while self.rounds_left > 0 {
            self.rounds_left -= 1;
            self.spread_through_modules();
            self.spread_along_edges();
            let distinct: HashSet<u64> = self.flow.iter().map(|&op| self.of(op)).collect();
            if std::mem::replace(&mut classes, distinct.len()) == distinct.len() {
                break;
            }
        }
    }

    fn spread_through_modules(&mut self) {
        let Program { graph, homes, module_names, .. } = self.program;
        let mut sums: Vec<u64> = module_names.iter().map(|name| digest(name.as_bytes())).collect();
        for &op in self.flow {
            let sum = &mut sums[homes[op.index()].index()];
            *sum = sum.wrapping_add(self.of(op));
        }
        // A module that holds only folded ops is not written, so it must not count.
        let mut is_used = vec![false; sums.len()];
        self.flow.iter().for_each(|op| is_used[homes[op.index()].index()] = true);
        let parents: Vec<usize> = graph.modules.places().map(|at| at.parent.index()).collect();
        for (module, &parent) in parents.iter().enumerate().skip(1).rev() {
            if is_used[module] {
                sums[parent] = sums[parent].wrapping_add(mix(sums[module], 0));
                is_used[parent] = true;
            }
        }
        for (module, &parent) in parents.iter().enumerate().skip(1) {
            sums[module] = mix(sums[module], sums[parent]);
        }
        for &op in self.flow {
            self.colours[op.index()] = mix(self.of(op), sums[homes[op.index()].index()]);
        }
    }

    /// Sums make the order of consumers and of control inputs not matter.
    fn spread_along_edges(&mut self) {
        let program = self.program;
        let slots = |op: OpId| {
            program.inputs(op).iter().zip(1..).map(|(input, position)| {
                let position = if input.edge.control { 0 } else { position };
                (input, position << 32 | u64::from(input.edge.port))
            })
        };
        let before = self.colours.clone();
        for &op in self.flow {
            let inputs = slots(op).map(|(input, slot)| {
                let colours = if input.edge.loops { &before } else { &self.colours };
                mix(colours[input.source.index()], slot)
            });
            self.colours[op.index()] = mix(self.of(op), inputs.fold(0, u64::wrapping_add));
        }
        let mut consumers = vec![0u64; self.colours.len()];
        for &op in self.flow.iter().rev() {
            self.colours[op.index()] = mix(self.of(op), consumers[op.index()]);
            for (input, slot) in slots(op).filter(|(input, _)| !input.edge.loops) {
                let sum = &mut consumers[input.source.index()];
                *sum = sum.wrapping_add(mix(self.of(op), slot));
            }
        }
    }
}
