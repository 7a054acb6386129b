//! Runs a plan.

use smallvec::{SmallVec, smallvec};

use super::Store;
use super::plan::{Instruction, Plan, Slot, Source, Step, Value};
use crate::error::{invalid, require};
use crate::kernel::{self, Workspace};
use crate::op::{Facts, Flow, Op, State};
use crate::{Array, Error, ErrorKind, Graph, Result};

/// `None` is dead.
type Values = SmallVec<[Option<Value>; 4]>;

struct Executor<'a> {
    graph: &'a Graph,
    store: &'a mut Store,
    workspace: &'a mut Workspace,
    slots: Vec<Option<Value>>,
    /// The inputs of the current kernel.
    arrays: Vec<Array>,
}

pub(super) fn run(
    plan: &Plan,
    feeds: Vec<Array>,
    graph: &Graph,
    store: &mut Store,
    workspace: &mut Workspace,
) -> Result<Vec<Array>> {
    let mut slots = Vec::with_capacity(plan.slots);
    slots.extend(feeds.into_iter().map(|feed| Some(Value::Array(feed))));
    slots.resize_with(plan.slots, || None);
    let mut executor = Executor { graph, store, workspace, slots, arrays: Vec::new() };
    let mut position = 0;
    while let Some(instruction) = plan.program.get(position) {
        position += 1;
        match instruction {
            Instruction::Step(step) => {
                executor.step(step).map_err(|error| graph.lock()[step.node].blame(error))?
            }
            Instruction::Repeat { top, carried, .. } if executor.carry(carried) => position = *top,
            Instruction::Repeat { constants, .. } => {
                constants.iter().for_each(|&slot| executor.slots[slot] = None)
            }
        }
    }
    let fetch = |(output, source): &(crate::graph::Output, Source)| {
        let value = executor
            .read(source)
            .ok_or_else(|| invalid!("the tensor has no value, as its branch was not taken"));
        value
            .and_then(|value| executor.array(value))
            .map_err(|error| graph.lock()[output.node].blame(error))
    };
    plan.fetches.iter().map(fetch).collect()
}

impl Executor<'_> {
    fn read(&mut self, source: &Source) -> Option<Value> {
        match *source {
            Source::Constant(ref value) => Some(value.clone()),
            Source::Copy(slot) => self.slots[slot].clone(),
            Source::Take(slot) => self.slots[slot].take(),
        }
    }

    /// The value itself, or that of the variable it refers to.
    fn array(&self, value: Value) -> Result<Array> {
        match value {
            Value::Array(array) => Ok(array),
            Value::Variable(position) => {
                let (node, value) = &self.store.variables[position];
                value.clone().ok_or_else(|| {
                    ErrorKind::Uninitialized(self.graph.lock()[*node].name.clone()).into()
                })
            }
            Value::Ran => unreachable!("only control edges carry this"),
        }
    }

    /// Starts the next iteration of a loop, if it has one.
    fn carry(&mut self, carried: &[(Slot, Slot)]) -> bool {
        for &(next, merged) in carried {
            self.slots[merged] = self.slots[next].take();
        }
        carried.iter().any(|&(_, merged)| self.slots[merged].is_some())
    }

    /// A dead node does nothing, which leaves its slots empty.
    fn step(&mut self, step: &Step) -> Result<()> {
        let inputs: Values = step.inputs.iter().map(|source| self.read(source)).collect();
        let closed_gates = step.gates.iter().filter(|gate| self.read(gate).is_none()).count();
        let alive = match step.op {
            Op::Flow(Flow::Merge) => inputs.iter().any(Option::is_some),
            _ => closed_gates == 0 && inputs.iter().all(Option::is_some),
        };
        if !alive {
            return Ok(());
        }
        let outputs = self.outputs(step, inputs)?;
        while let Some(input) = self.arrays.pop() {
            self.workspace.recycle(input);
        }
        for (slot, value) in step.outputs.iter().zip(outputs.into_iter().chain([Some(Value::Ran)]))
        {
            match (slot, value) {
                (Some(slot), value) => self.slots[*slot] = value,
                (None, Some(Value::Array(unread))) => self.workspace.recycle(unread),
                (None, _) => {}
            }
        }
        Ok(())
    }

    fn load(&mut self, inputs: Values) -> Result<()> {
        for input in inputs.into_iter().flatten() {
            let array = self.array(input)?;
            self.arrays.push(array);
        }
        Ok(())
    }

    fn outputs(&mut self, step: &Step, inputs: Values) -> Result<Values> {
        let live = |array| Some(Value::Array(array));
        match &step.op {
            Op::Placeholder { dtype, shape } => {
                let name = self.graph.lock()[step.node].name.clone();
                Err(ErrorKind::UnfedPlaceholder { name, dtype: *dtype, shape: shape.clone() }
                    .into())
            }
            Op::Random { .. } => {
                self.load(inputs)?;
                Ok(smallvec![live(self.store.streams[step.stored].draw(
                    &step.op,
                    &self.arrays,
                    self.workspace
                )?)])
            }
            Op::State(op) => Ok(smallvec![Some(self.state(op, step, inputs)?)]),
            Op::Flow(op) => self.flow(op, step.op.yields_reference(), inputs),
            op => {
                self.load(inputs)?;
                Ok(kernel::compute(op, &mut self.arrays, &step.dtypes, self.workspace)?
                    .into_iter()
                    .map(live)
                    .collect())
            }
        }
    }

    fn flow(&mut self, op: &Flow, by_ref: bool, mut inputs: Values) -> Result<Values> {
        for input in &mut inputs[usize::from(by_ref)..] {
            *input = input.take().map(|value| self.array(value)).transpose()?.map(Value::Array);
        }
        Ok(match (op, &mut inputs[..]) {
            (Flow::Switch { .. }, [data, Some(Value::Array(condition))]) => {
                require!(
                    condition.shape().is_empty(),
                    "the condition must be a scalar, but has shape {}",
                    condition.static_shape()
                );
                if condition.values()[0] {
                    smallvec![None, data.take()]
                } else {
                    smallvec![data.take(), None]
                }
            }
            (Flow::Merge, inputs) => {
                let live =
                    inputs.iter().position(Option::is_some).expect("a Merge runs on a live input");
                smallvec![inputs[live].take(), Some(Value::Array(Array::from_scalar(live as i32)))]
            }
            _ => inputs,
        })
    }

    fn state(&mut self, op: &State, step: &Step, mut inputs: Values) -> Result<Value> {
        let references = step.op.signature().args.iter().filter(|arg| arg.by_ref).count();
        let position = |input: &Option<Value>| match input {
            Some(Value::Variable(position)) => Ok(*position),
            _ => {
                Err(invalid!("the op needs a variable, but its input is fed or is a plain tensor"))
            }
        };
        let positions =
            inputs[..references].iter().map(position).collect::<Result<SmallVec<[usize; 3]>>>()?;
        let Some(&variable) = positions.first() else { return Ok(Value::Variable(step.stored)) };
        match (op, self.store.variables[variable].1.is_some()) {
            (State::IsInitialized, has_value) => {
                return Ok(Value::Array(Array::from_scalar(has_value)));
            }
            (State::Assign { validate_shape }, false) => {
                let value = self.array(inputs.pop().flatten().expect("the step is alive"))?;
                self.initialise(variable, value, *validate_shape)?;
            }
            _ => {
                self.load(inputs)?;
                step.op.shapes(Facts::Values(&self.arrays))?;
                self.update(op, &positions)?;
            }
        }
        Ok(Value::Variable(variable))
    }

    fn initialise(&mut self, position: usize, value: Array, validate_shape: bool) -> Result<()> {
        let (node, stored) = &mut self.store.variables[position];
        let declared = &self.graph.lock()[*node].outputs[0].shape;
        if validate_shape && !declared.admits(value.shape()) {
            return Err(Error::mismatch(
                "the variable and its new value must have one shape",
                declared,
                &value.static_shape(),
            ));
        }
        *stored = Some(value);
        Ok(())
    }

    /// The store lets go of the values meanwhile, so that they are copied only if still read elsewhere.
    fn update(&mut self, op: &State, positions: &[usize]) -> Result<()> {
        positions.iter().for_each(|&position| self.store.variables[position].1 = None);
        let outcome = kernel::update(op, &mut self.arrays, self.workspace);
        for (&position, value) in positions.iter().zip(self.arrays.drain(..positions.len())) {
            self.store.variables[position].1 = Some(value);
        }
        outcome
    }
}
