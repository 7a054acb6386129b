//! Turns a schedule into a flat program over numbered slots.
//!
//! Constants are folded, identities vanish, and each slot's last reader takes its value, so that a
//! kernel can write over it. An empty slot is a dead tensor: that of a branch not taken.

use std::collections::{HashMap, HashSet};

use smallvec::SmallVec;

use super::Store;
use super::schedule::{Entry, schedule};
use crate::graph::{GraphData, Node, NodeId, Output};
use crate::kernel::{self, Workspace};
use crate::op::{Facts, Flow, Op, State};
use crate::{Array, DType, Result};

/// A folded value stays in memory as long as the plan, so it has at most this many elements.
const LARGEST_FOLDED: usize = 1 << 16;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Request {
    pub(super) feeds: Vec<Output>,
    pub(super) fetches: Vec<Output>,
    pub(super) targets: Vec<NodeId>,
}

pub(super) type Slot = usize;

#[derive(Clone)]
pub(super) enum Value {
    Array(Array),
    /// A reference to the variable at this position in the store.
    Variable(usize),
    /// What a control edge carries.
    Ran,
}

#[derive(Clone)]
pub(super) enum Source {
    Constant(Value),
    Copy(Slot),
    /// The slot's last reader.
    Take(Slot),
}

pub(super) struct Step {
    pub node: NodeId,
    pub op: Op,
    pub inputs: Vec<Source>,
    /// The control inputs that may be dead.
    pub gates: Vec<Source>,
    /// One for each output, then one for control edges. A value that nothing reads has none.
    pub outputs: SmallVec<[Option<Slot>; 2]>,
    pub dtypes: SmallVec<[DType; 2]>,
    /// The position of its variable or random stream in the store.
    pub stored: usize,
}

pub(super) enum Instruction {
    Step(Step),
    /// Moves each NextIteration's value to the slot that its Merge reads, and goes back to `top`.
    /// If none has a value, the loop is over, and its `constants` are dropped.
    Repeat {
        top: usize,
        carried: Vec<(Slot, Slot)>,
        constants: Vec<Slot>,
    },
}

/// The first slots hold the feeds.
pub(super) struct Plan {
    pub program: Vec<Instruction>,
    pub slots: usize,
    pub fetches: Vec<(Output, Source)>,
    /// Whether its last run was large enough to share among threads.
    pub uses_threads: bool,
}

impl Plan {
    pub(super) fn new(graph: &GraphData, request: &Request, store: &mut Store) -> Result<Self> {
        let schedule = schedule(graph, request)?;
        let nodes = schedule
            .iter()
            .filter_map(|entry| if let Entry::Node(id) = entry { Some(&graph[*id]) } else { None });
        let mut planner = Planner {
            graph,
            awaited: nodes.flat_map(|node| node.controls.iter().copied()).collect(),
            sources: request
                .feeds
                .iter()
                .enumerate()
                .map(|(slot, &feed)| (feed, Source::Copy(slot)))
                .collect(),
            mortal: HashMap::new(),
            program: Vec::new(),
            slots: request.feeds.len(),
            loops: Vec::new(),
            entering: HashMap::new(),
        };
        for entry in schedule {
            match entry {
                Entry::Node(id) => planner.add(id, store),
                Entry::Loop(_) => planner
                    .loops
                    .push(OpenLoop { top: planner.program.len(), ..OpenLoop::default() }),
                Entry::EndOfLoop => planner.close_loop(),
            }
        }
        let fetches: Vec<_> =
            request.fetches.iter().map(|&fetch| (fetch, planner.sources[&fetch].clone())).collect();
        let mut plan =
            Self { program: planner.program, slots: planner.slots, fetches, uses_threads: false };
        plan.mark_last_reads(&request.targets.iter().copied().collect());
        Ok(plan)
    }

    /// It also blanks each pure step that nothing reads. An optimizer waits for all of an op's
    /// gradients, by control edges, and so for that of the model's input, which is of no use.
    fn mark_last_reads(&mut self, targets: &HashSet<NodeId>) {
        let mut read_later = vec![false; self.slots];
        let mark = |source: &mut Source, read_later: &mut [bool]| {
            if let Source::Copy(slot) = *source
                && !std::mem::replace(&mut read_later[slot], true)
            {
                *source = Source::Take(slot);
            }
        };
        self.fetches.iter_mut().rev().for_each(|(_, source)| mark(source, &mut read_later));
        for instruction in self.program.iter_mut().rev() {
            match instruction {
                Instruction::Repeat { carried, constants, .. } => {
                    carried
                        .iter()
                        .map(|(next, _)| next)
                        .chain(&*constants)
                        .for_each(|&slot| read_later[slot] = true);
                }
                Instruction::Step(step) => {
                    step.outputs
                        .iter_mut()
                        .for_each(|slot| *slot = slot.filter(|&slot| read_later[slot]));
                    let is_unread = step.outputs.iter().all(Option::is_none);
                    if is_unread && step.op.is_pure() && !targets.contains(&step.node) {
                        (step.op, step.inputs, step.gates) = (Op::Flow(Flow::NoOp), vec![], vec![]);
                    }
                    step.inputs
                        .iter_mut()
                        .chain(&mut step.gates)
                        .rev()
                        .for_each(|source| mark(source, &mut read_later));
                }
            }
        }
    }
}

struct Planner<'a> {
    graph: &'a GraphData,
    /// The nodes that control edges leave from.
    awaited: HashSet<NodeId>,
    sources: HashMap<Output, Source>,
    /// The nodes that may be dead, with the slot that says whether they ran.
    mortal: HashMap<NodeId, Slot>,
    program: Vec<Instruction>,
    slots: usize,
    loops: Vec<OpenLoop>,
    /// The slots of constant Enter nodes, until a node in their loop first reads them.
    entering: HashMap<NodeId, Vec<Slot>>,
}

#[derive(Default)]
struct OpenLoop {
    top: usize,
    /// For each NextIteration, the slot that its Merge reads.
    back_edges: HashMap<Output, Slot>,
    constants: Vec<Slot>,
}

impl Planner<'_> {
    fn new_slot(&mut self) -> Slot {
        self.slots += 1;
        self.slots - 1
    }

    fn input(&mut self, input: Output) -> Source {
        let fresh = self.slots;
        match self.loops.last_mut() {
            Some(open) if matches!(self.graph[input.node].op, Op::Flow(Flow::NextIteration)) => {
                self.slots += 1;
                Source::Copy(*open.back_edges.entry(input).or_insert(fresh))
            }
            _ => self.sources[&input].clone(),
        }
    }

    fn add(&mut self, id: NodeId, store: &mut Store) {
        let node = &self.graph[id];
        if let Some(open) = self.loops.last_mut() {
            open.constants.extend(
                node.sources().filter_map(|source| self.entering.remove(&source)).flatten(),
            );
        }
        let inputs: Vec<Source> = node.inputs.iter().map(|&input| self.input(input)).collect();
        let gates: Vec<_> = node
            .controls
            .iter()
            .filter_map(|control| self.mortal.get(control))
            .map(|&slot| Source::Copy(slot))
            .collect();
        let mortal = matches!(node.op, Op::Flow(Flow::Switch { .. } | Flow::Enter { .. }))
            || node.sources().any(|source| self.mortal.contains_key(&source));
        let stored = match node.op {
            Op::State(State::Variable { .. }) => store.variable_position(id),
            Op::Random { seed, seed2, .. } => store.stream_position(id, (seed, seed2)),
            _ => 0,
        };
        let dtypes: SmallVec<_> = node.outputs.iter().map(|output| output.dtype).collect();
        let ran = mortal.then(|| self.new_slot());
        self.mortal.extend(ran.map(|slot| (id, slot)));

        let must_run = !gates.is_empty() || (mortal && self.awaited.contains(&id));
        let known =
            if must_run { None } else { self.without_running(node, &inputs, &dtypes, stored) };
        let sources = known.unwrap_or_else(|| {
            let slots: Vec<Slot> = dtypes.iter().map(|_| self.new_slot()).collect();
            let outputs: SmallVec<_> = slots.iter().copied().map(Some).chain([ran]).collect();
            if node.is_loop_constant() {
                self.entering.insert(id, outputs.iter().copied().flatten().collect());
            }
            self.program.push(Instruction::Step(Step {
                node: id,
                op: node.op.clone(),
                inputs,
                gates,
                outputs,
                dtypes,
                stored,
            }));
            slots.into_iter().map(Source::Copy).collect()
        });
        for (index, source) in sources.into_iter().enumerate() {
            // A fed output keeps its feed.
            self.sources.entry(id.output(index)).or_insert(source);
        }
    }

    /// The outputs of a node that needs no step.
    fn without_running(
        &self,
        node: &Node,
        inputs: &[Source],
        dtypes: &[DType],
        stored: usize,
    ) -> Option<Vec<Source>> {
        match &node.op {
            Op::State(State::Variable { .. }) => {
                Some(vec![Source::Constant(Value::Variable(stored))])
            }
            Op::Flow(Flow::NoOp) => Some(Vec::new()),
            Op::Flow(Flow::Identity | Flow::StopGradient | Flow::PlaceholderWithDefault { .. }) => {
                (!self.graph[node.inputs[0].node].op.yields_reference()).then(|| inputs.to_vec())
            }
            op if op.is_pure() => fold(op, inputs, dtypes),
            _ => None,
        }
    }

    fn close_loop(&mut self) {
        let OpenLoop { top, back_edges, constants } =
            self.loops.pop().expect("a loop ends after it starts");
        let carry = |(next, merged)| match self.sources[&next] {
            Source::Copy(slot) => (slot, merged),
            _ => unreachable!("a NextIteration always has a step"),
        };
        self.program.push(Instruction::Repeat {
            top,
            carried: back_edges.into_iter().map(carry).collect(),
            constants,
        });
    }
}

/// Computes an op on constants. If that fails or is not finite, it is left for a run to report.
fn fold(op: &Op, inputs: &[Source], dtypes: &[DType]) -> Option<Vec<Source>> {
    let constant = |input: &Source| {
        if let Source::Constant(Value::Array(array)) = input { Some(array.clone()) } else { None }
    };
    let mut inputs = inputs.iter().map(constant).collect::<Option<Vec<Array>>>()?;
    let (shapes, computed) = (op.shapes(Facts::Values(&inputs)).ok()?, !inputs.is_empty());
    if computed && shapes.iter().any(|shape| shape.elements() > Some(LARGEST_FOLDED)) {
        return None;
    }
    let outputs = kernel::compute(op, &mut inputs, dtypes, &mut Workspace::default()).ok()?;
    if computed && !outputs.iter().all(Array::is_finite) {
        return None;
    }
    Some(outputs.into_iter().map(|array| Source::Constant(Value::Array(array))).collect())
}
