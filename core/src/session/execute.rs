//! Runs a plan.

use std::slice;

use smallvec::{SmallVec, smallvec};

use super::Store;
use super::plan::{Instruction, Plan, Slot, Source, Step, Value};
use super::watch::Watch;
use crate::device::Place;
use crate::error::{invalid, malformed, require};
use crate::op::{Facts, Flow, Op, State};
use crate::{Array, Error, ErrorKind, Graph, Result};

/// `None` is a dead tensor, from a branch that was not taken.
type Values = SmallVec<[Option<Value>; 4]>;

struct Executor<'a> {
    graph: &'a Graph,
    store: &'a mut Store,
    slots: Vec<Option<Value>>,
    /// The values that loops keep for their gradients. `None` is a dead tensor.
    tapes: Vec<Vec<Option<Array>>>,
    /// The inputs of the current kernel.
    arrays: Vec<Array>,
}

pub(super) fn run(
    plan: &Plan,
    feeds: Vec<Array>,
    graph: &Graph,
    store: &mut Store,
    should_stop: &mut dyn FnMut() -> bool,
) -> Result<Vec<Array>> {
    let mut slots = Vec::with_capacity(plan.slots);
    slots.extend(feeds.into_iter().map(|feed| Some(Value::Array(feed))));
    slots.resize_with(plan.slots, || None);
    let tapes = vec![Vec::new(); plan.tapes];
    let mut executor = Executor { graph, store, slots, tapes, arrays: Vec::new() };
    let mut position = 0;
    while let Some(instruction) = plan.program.get(position) {
        position += 1;
        if should_stop() {
            return Err(ErrorKind::Interrupted.into());
        }
        match instruction {
            Instruction::Step(step) => executor
                .step(step)
                .map_err(|error| graph.lock()[step.node].annotate_error(error))?,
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
            .map_err(|error| graph.lock()[output.node].annotate_error(error))
    };
    let mut results = plan.fetches.iter().map(fetch).collect::<Result<Vec<_>>>()?;
    executor.store.devices.bring_to_host(&mut results)?;
    Ok(results)
}

impl Executor<'_> {
    #[inline(always)]
    fn read(&mut self, source: &Source) -> Option<Value> {
        match *source {
            Source::Constant(ref value) => Some(value.clone()),
            Source::Copy(slot) => self.slots[slot].clone(),
            Source::Take(slot) => self.slots[slot].take(),
        }
    }

    fn peek<'a>(&'a self, source: &'a Source) -> Option<&'a Value> {
        match *source {
            Source::Constant(ref value) => Some(value),
            Source::Copy(slot) | Source::Take(slot) => self.slots[slot].as_ref(),
        }
    }

    /// The array itself, or the current value of the variable that `value` refers to.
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

    /// Moves the loop values to the next iteration. Returns false if the loop has finished.
    fn carry(&mut self, carried: &[(Slot, Slot)]) -> bool {
        for &(next, merged) in carried {
            self.slots[merged] = self.slots[next].take();
        }
        carried.iter().any(|&(_, merged)| self.slots[merged].is_some())
    }

    /// Runs one step. A dead step only clears the slots that it is the last to read.
    fn step(&mut self, step: &Step) -> Result<()> {
        let is_live = |source: &Source| self.peek(source).is_some();
        let alive = match step.op {
            Op::Flow(Flow::Merge) => step.inputs.iter().any(is_live),
            Op::Flow(Flow::TapePush { .. }) => is_live(&step.inputs[0]),
            _ => step.inputs.iter().chain(&step.control_inputs).all(is_live),
        };
        let unused = step.control_inputs.iter().chain(if alive { &[] } else { &step.inputs[..] });
        unused.for_each(|source| drop(self.read(source)));
        if alive {
            match self.store.watch {
                Watch::Looking => self.compute_watched(step)?,
                _ => self.compute(step)?,
            }
            while let Some(input) = self.arrays.pop() {
                self.store.devices.workspace.recycle(input);
            }
            self.write(step, step.dtypes.len(), Value::Ran);
        }
        Ok(())
    }

    #[inline(always)]
    fn write(&mut self, step: &Step, output: usize, value: Value) {
        match (step.outputs[output], value) {
            (Some(slot), value) => self.slots[slot] = Some(value),
            (None, Value::Array(unread)) => self.store.devices.workspace.recycle(unread),
            (None, _) => {}
        }
    }

    fn read_all(&mut self, step: &Step) -> Values {
        step.inputs.iter().map(|source| self.read(source)).collect()
    }

    /// Loads the inputs of a live step as the inputs of the current kernel.
    fn load(&mut self, step: &Step) -> Result<()> {
        for source in &step.inputs {
            let array = match self.read(source).expect("the step is alive") {
                Value::Array(array) => array,
                reference => self.array(reference)?,
            };
            self.arrays.push(array);
        }
        Ok(())
    }

    /// Like `compute`, and also checks the step's outputs, and the variables that it may have
    /// changed, for non-finite values.
    #[cold]
    fn compute_watched(&mut self, step: &Step) -> Result<()> {
        let inputs: Vec<Value> = step.inputs.iter().filter_map(|x| self.peek(x).cloned()).collect();
        let variables: Vec<Value> =
            inputs.iter().filter(|x| matches!(x, Value::Variable(_))).cloned().collect();
        let finite = self.on_host(inputs)?.iter().all(Array::is_finite);
        self.compute(step)?;
        let outputs = step.outputs[..step.dtypes.len()].iter().flatten();
        let outputs = outputs.filter_map(|&slot| self.slots[slot].clone());
        for value in self.on_host(outputs.chain(variables).collect())? {
            self.store.watch.inspect(step.node, &value, finite);
        }
        Ok(())
    }

    /// Leaves out variables that have no value.
    fn on_host(&mut self, values: Vec<Value>) -> Result<Vec<Array>> {
        let mut arrays: Vec<_> = values.into_iter().filter_map(|x| self.array(x).ok()).collect();
        self.store.devices.bring_to_host(&mut arrays)?;
        Ok(arrays)
    }

    fn compute(&mut self, step: &Step) -> Result<()> {
        match &step.op {
            Op::Placeholder { dtype, shape } => {
                let name = self.graph.lock()[step.node].name.clone();
                return Err(ErrorKind::UnfedPlaceholder {
                    name,
                    dtype: *dtype,
                    shape: shape.clone(),
                }
                .into());
            }
            Op::Random { .. } => {
                self.load(step)?;
                let stream = &mut self.store.streams[step.store_index];
                let values =
                    self.store.devices.draw(&step.op, stream, &mut self.arrays, step.place)?;
                self.write(step, 0, Value::Array(values));
            }
            Op::State(op) => {
                let value = self.state(op, step)?;
                self.write(step, 0, value);
            }
            Op::Flow(Flow::TapePush { .. }) => {
                let value = self.read_all(step).pop().flatten();
                let value = value.map(|value| self.array(value)).transpose()?;
                self.tapes[step.store_index].push(value);
            }
            Op::Flow(Flow::TapePop { dtype, .. }) => {
                self.read_all(step);
                let fits =
                    |value: &Option<Array>| value.iter().all(|value| value.dtype() == *dtype);
                let value = self.tapes[step.store_index].pop().filter(fits);
                if let Some(value) = value.ok_or_else(|| malformed!("no such value was pushed"))? {
                    self.write(step, 0, Value::Array(value));
                }
            }
            Op::Flow(Flow::Assert) => {
                self.load(step)?;
                step.op.shapes(Facts::Values(&self.arrays))?;
                self.store.devices.bring_to_host(&mut self.arrays)?;
                let shown =
                    |array: &Array| array.text().map_or_else(|_| array.to_string(), Into::into);
                let data = self.arrays[1..].iter().map(shown);
                require!(self.arrays[0].values()[0], "{}", data.collect::<Vec<_>>().join(" "));
            }
            Op::Flow(op) => {
                let inputs = self.read_all(step);
                for (output, value) in
                    self.flow(op, step.op.yields_reference(), inputs)?.into_iter().enumerate()
                {
                    value.into_iter().for_each(|value| self.write(step, output, value));
                }
            }
            op => {
                self.load(step)?;
                let mut results =
                    self.store.devices.compute(op, &mut self.arrays, &step.dtypes, step.place)?;
                while let Some(result) = results.pop() {
                    self.write(step, results.len(), Value::Array(result));
                }
            }
        }
        Ok(())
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
                self.store.devices.bring_to_host(slice::from_mut(condition))?;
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

    fn state(&mut self, op: &State, step: &Step) -> Result<Value> {
        let mut positions = SmallVec::<[usize; 3]>::new();
        for (source, _) in
            step.inputs.iter().zip(step.op.signature().args).filter(|(_, arg)| arg.by_ref)
        {
            let Some(&Value::Variable(position)) = self.peek(source) else {
                return Err(invalid!(
                    "the op needs a variable, but its input is fed or is a plain tensor"
                ));
            };
            positions.push(position);
        }
        let Some(&variable) = positions.first() else {
            return Ok(Value::Variable(step.store_index));
        };
        match (op, self.store.variables[variable].1.is_some()) {
            (State::IsInitialized, has_value) => {
                self.read_all(step);
                return Ok(Value::Array(Array::from_scalar(has_value)));
            }
            (State::Assign { validate_shape }, false) => {
                let value = self.read_all(step).pop().flatten().expect("the step is alive");
                let value = self.store.devices.stored(self.array(value)?, step.place)?;
                self.initialise(variable, value, *validate_shape)?;
            }
            _ => {
                self.load(step)?;
                step.op.shapes(Facts::Values(&self.arrays))?;
                self.update(op, &positions, step.place)?;
            }
        }
        Ok(Value::Variable(variable))
    }

    fn initialise(&mut self, position: usize, value: Array, validate_shape: bool) -> Result<()> {
        let (node, stored) = &mut self.store.variables[position];
        let declared = &self.graph.lock()[*node].outputs[0].shape;
        if validate_shape && !declared.admits(value.shape()) {
            return Err(Error::mismatch(
                "the variable and its new value must have the same shape",
                declared,
                &value.static_shape(),
            ));
        }
        *stored = Some(value);
        Ok(())
    }

    /// The store releases the values during the update, so that they are copied only if they are
    /// still in use elsewhere.
    fn update(&mut self, op: &State, positions: &[usize], place: Place) -> Result<()> {
        positions.iter().for_each(|&position| self.store.variables[position].1 = None);
        let outcome = self.store.devices.update(op, &mut self.arrays, place);
        for (&position, value) in positions.iter().zip(self.arrays.drain(..positions.len())) {
            self.store.variables[position].1 = Some(value);
        }
        outcome
    }
}
