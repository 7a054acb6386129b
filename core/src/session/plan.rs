//! Turns a schedule into a flat program over numbered slots.
//!
//! Constants are folded and identity ops are removed. The last reader of each slot takes the value,
//! so that a kernel can overwrite it. An empty slot is a dead tensor, from a branch that was not
//! taken.

use std::collections::{HashMap, HashSet};

use smallvec::SmallVec;

use super::Store;
use super::reads::{Reads, Rewired};
use super::schedule::{Entry, schedule};
use crate::device::{Place, reads_no_elements};
use crate::graph::{GraphData, NodeId, Output};
use crate::kernel::{self, Workspace};
use crate::op::{Facts, Flow, Op, State};
use crate::{Array, DType, Result};

/// A folded value stays in memory as long as the plan, so it has at most this many elements.
const MAX_FOLDED_ELEMENTS: usize = 1 << 16;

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
    /// The value of a control edge.
    Ran,
}

#[derive(Clone)]
pub(super) enum Source {
    Constant(Value),
    Copy(Slot),
    /// Moves the value out of the slot, for the slot's last reader.
    Take(Slot),
}

pub(super) struct Step {
    pub node: NodeId,
    pub op: Op,
    pub place: Place,
    pub inputs: Vec<Source>,
    /// The control inputs that may be dead.
    pub control_inputs: Vec<Source>,
    /// A slot for each output, then a slot for control edges. `None` for a value that nothing
    /// reads.
    pub outputs: SmallVec<[Option<Slot>; 2]>,
    pub dtypes: SmallVec<[DType; 2]>,
    /// The index of the step's variable or random stream in the store, or of its tape in the run.
    pub store_index: usize,
}

pub(super) enum Instruction {
    Step(Step),
    /// Moves each NextIteration's value to the slot that its Merge reads, and jumps to `top`. If no
    /// NextIteration has a value, the loop is finished, and its `constants` are dropped.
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
    pub tapes: usize,
    pub fetches: Vec<(Output, Source)>,
    /// Whether the plan's last run was large enough to use several threads.
    pub uses_threads: bool,
}

impl Plan {
    pub(super) fn new(
        graph: &GraphData,
        request: &Request,
        places: &[Place],
        store: &mut Store,
    ) -> Result<Self> {
        let schedule = schedule(graph, request)?;
        let nodes = schedule
            .iter()
            .filter_map(|entry| if let Entry::Node(id) = entry { Some(&graph[*id]) } else { None });
        let mut planner = Planner {
            graph,
            reads: Reads::new(graph, &request.feeds),
            control_sources: nodes.flat_map(|node| node.controls.iter().copied()).collect(),
            sources: request
                .feeds
                .iter()
                .enumerate()
                .map(|(slot, &feed)| (feed, Source::Copy(slot)))
                .collect(),
            maybe_dead: HashMap::new(),
            program: Vec::new(),
            slots: request.feeds.len(),
            loops: Vec::new(),
            tapes: HashMap::new(),
            entering: HashMap::new(),
        };
        for entry in schedule {
            match entry {
                Entry::Node(id) => planner.add(id, places[id.0], store),
                Entry::Loop(_) => planner
                    .loops
                    .push(OpenLoop { top: planner.program.len(), ..OpenLoop::default() }),
                Entry::EndOfLoop => planner.close_loop(),
            }
        }
        let fetches: Vec<_> =
            request.fetches.iter().map(|&fetch| (fetch, planner.sources[&fetch].clone())).collect();
        let mut plan = Self {
            program: planner.program,
            slots: planner.slots,
            tapes: planner.tapes.len(),
            fetches,
            uses_threads: false,
        };
        plan.mark_last_reads(&request.targets.iter().copied().collect());
        Ok(plan)
    }

    /// Turns the last read of each slot into a `Take`, and replaces each unread pure step with a
    /// no-op. An optimizer has control edges from all of an op's gradients, including the unused
    /// gradient of the model's input.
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
                    let only_yields =
                        step.op.is_pure() || matches!(step.op, Op::Flow(Flow::Identity));
                    if is_unread && only_yields && !targets.contains(&step.node) {
                        (step.op, step.inputs, step.control_inputs) =
                            (Op::Flow(Flow::NoOp), vec![], vec![]);
                    }
                    step.inputs
                        .iter_mut()
                        .chain(&mut step.control_inputs)
                        .rev()
                        .for_each(|source| mark(source, &mut read_later));
                }
            }
        }
    }
}

struct Planner<'a> {
    graph: &'a GraphData,
    reads: Reads<'a>,
    /// The nodes that have outgoing control edges.
    control_sources: HashSet<NodeId>,
    sources: HashMap<Output, Source>,
    /// The nodes that may be dead, with the slot that says whether they ran.
    maybe_dead: HashMap<NodeId, Slot>,
    program: Vec<Instruction>,
    slots: usize,
    loops: Vec<OpenLoop>,
    tapes: HashMap<&'a str, usize>,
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
            Some(open) if self.graph.is_back_edge(input.node) => {
                self.slots += 1;
                Source::Copy(*open.back_edges.entry(input).or_insert(fresh))
            }
            _ => self.sources[&input].clone(),
        }
    }

    fn add(&mut self, id: NodeId, place: Place, store: &mut Store) {
        let node = &self.graph[id];
        if let Some(open) = self.loops.last_mut() {
            open.constants.extend(
                node.sources().filter_map(|source| self.entering.remove(&source)).flatten(),
            );
        }
        let rewired = self.reads.rewire(id);
        let inputs: Vec<Source> = rewired.inputs.iter().map(|&input| self.input(input)).collect();
        let control_inputs: Vec<_> = node
            .controls
            .iter()
            .filter_map(|control| self.maybe_dead.get(control))
            .map(|&slot| Source::Copy(slot))
            .collect();
        let maybe_dead = matches!(node.op, Op::Flow(Flow::Switch { .. } | Flow::Enter { .. }))
            || node.sources().any(|source| self.maybe_dead.contains_key(&source));
        let store_index = match node.op {
            Op::State(State::Variable { .. }) => store.variable_position(id),
            Op::Random { seed, seed2, .. } => store.stream_position(id, (seed, seed2)),
            Op::Flow(Flow::TapePush { ref tape } | Flow::TapePop { ref tape, .. }) => {
                let count = self.tapes.len();
                *self.tapes.entry(tape).or_insert(count)
            }
            _ => 0,
        };
        let dtypes: SmallVec<_> = node.outputs.iter().map(|output| output.dtype).collect();
        let ran = maybe_dead.then(|| self.new_slot());
        self.maybe_dead.extend(ran.map(|slot| (id, slot)));

        let must_run =
            !control_inputs.is_empty() || (maybe_dead && self.control_sources.contains(&id));
        let known = if must_run {
            None
        } else {
            self.resolve_statically(&rewired, &inputs, &dtypes, place, store_index)
        };
        let sources = known.unwrap_or_else(|| {
            let slots: Vec<Slot> = dtypes.iter().map(|_| self.new_slot()).collect();
            let outputs: SmallVec<_> = slots.iter().copied().map(Some).chain([ran]).collect();
            if node.is_loop_constant() {
                self.entering.insert(id, outputs.iter().copied().flatten().collect());
            }
            self.program.push(Instruction::Step(Step {
                node: id,
                op: rewired.op,
                place,
                inputs,
                control_inputs,
                outputs,
                dtypes,
                store_index,
            }));
            slots.into_iter().map(Source::Copy).collect()
        });
        for (index, source) in sources.into_iter().enumerate() {
            // A fed output keeps its feed.
            self.sources.entry(id.output(index)).or_insert(source);
        }
    }

    /// The outputs of a node that can be resolved without running it.
    fn resolve_statically(
        &self,
        node: &Rewired,
        inputs: &[Source],
        dtypes: &[DType],
        place: Place,
        store_index: usize,
    ) -> Option<Vec<Source>> {
        match &node.op {
            Op::State(State::Variable { .. }) => {
                Some(vec![Source::Constant(Value::Variable(store_index))])
            }
            Op::Flow(Flow::NoOp) => Some(Vec::new()),
            Op::Flow(Flow::Identity | Flow::StopGradient | Flow::PlaceholderWithDefault { .. }) => {
                (!self.reads.is_reference(node.inputs[0])).then(|| inputs.to_vec())
            }
            // What was placed on the GPU is computed there.
            op if place == Place::Gpu && !reads_no_elements(op) => None,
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

/// Constant folding. If the op fails or its result is not finite, the op is left for the run to
/// report.
fn fold(op: &Op, inputs: &[Source], dtypes: &[DType]) -> Option<Vec<Source>> {
    let constant = |input: &Source| {
        if let Source::Constant(Value::Array(array)) = input { Some(array.clone()) } else { None }
    };
    let mut inputs = inputs.iter().map(constant).collect::<Option<Vec<Array>>>()?;
    let (shapes, computed) = (op.shapes(Facts::Values(&inputs)).ok()?, !inputs.is_empty());
    if computed && shapes.iter().any(|shape| shape.elements() > Some(MAX_FOLDED_ELEMENTS)) {
        return None;
    }
    let outputs =
        kernel::compute(op, &mut inputs, dtypes, &shapes, &mut Workspace::default()).ok()?;
    if computed && !outputs.iter().all(Array::is_finite) {
        return None;
    }
    Some(outputs.into_iter().map(|array| Source::Constant(Value::Array(array))).collect())
}
