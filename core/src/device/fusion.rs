//! Collects element-wise ops into chains while a plan runs.
//!
//! Such an op computes nothing at once: it joins the open chain for its device and its number of
//! elements, and returns a pending array. The chain runs when another kind of op needs one of its
//! results, and stores only the results that the run still holds. This happens at run time since
//! only then is it known which ops broadcast.

use std::sync::Arc;
use std::{mem, slice};

use smallvec::smallvec;

use super::open_chain::{OpenChain, Operands, Recipe};
use super::{Devices, Function, Place};
use crate::array::{Pending, Storage};
use crate::kernel::{self, Moves, Outputs, View};
use crate::op::{Binary, Compare, Layout, Logical, Math, Nn, Op};
use crate::{Array, DType, Result};

/// A smaller tensor stays in the CPU's cache between separate ops.
pub(super) const MIN_CPU_ELEMENTS: usize = 1 << 14;
const MAX_OPEN_CHAINS: usize = 16;

impl Devices {
    /// Adds an op to a chain, if it is of a kind that its device fuses. That takes the op's inputs.
    pub(super) fn fuse(
        &mut self,
        op: &Op,
        inputs: &mut Vec<Array>,
        dtype: DType,
        sizes: &[usize],
        place: Place,
    ) -> Result<Option<Outputs>> {
        let len: usize = sizes.iter().product();
        if place == Place::Cpu && (dtype != DType::F32 || len < MIN_CPU_ELEMENTS) {
            return Ok(None);
        }
        let operand = |array: Array| {
            let view = (array.len() != len).then(|| View::broadcast(array.shape(), sizes));
            (array, view)
        };
        let mut defer = |function, operands| self.defer(function, operands, dtype, sizes, place);
        Ok(Some(match op {
            Op::Layout(Layout::ZerosLike) => {
                smallvec![defer(Function::Copy, smallvec![operand(Array::from_scalar(0.0_f32))])?]
            }
            Op::Layout(op) => {
                let Some(Moves::Read { input, views }) = Moves::of(op, inputs, sizes)? else {
                    return Ok(None);
                };
                let read = |view: View| match (&inputs[input], view.simplified()) {
                    (input, view) if view.is_whole(input.len()) => Ok(input.reshaped(sizes)),
                    (input, view) => defer(Function::Copy, smallvec![(input.clone(), Some(view))]),
                };
                views.into_iter().map(read).collect::<Result<_>>()?
            }
            Op::Math(Math::AddN) => {
                let mut terms = inputs.drain(..);
                let first = terms.next().expect("a sum has a term");
                let add = |sum, term| {
                    defer(Function::Binary(Binary::AddV2), smallvec![(sum, None), (term, None)])
                };
                smallvec![terms.try_fold(first, add)?]
            }
            _ => {
                let Some(function) = formula(op, inputs, sizes, place) else { return Ok(None) };
                smallvec![defer(function, inputs.drain(..).map(operand).collect())?]
            }
        }))
    }

    /// Computes `array` if it is pending.
    pub(super) fn resolve(&mut self, array: &mut Array) -> Result<()> {
        array.settle();
        let Storage::Pending(pending) = array.storage() else { return Ok(()) };
        if let Some(owner) = self.open.iter().position(|chain| chain.term_of(array).is_some()) {
            let chain = self.open.remove(owner);
            self.run_chain(chain, Some(pending))?;
        } else {
            let recipe =
                pending.recipe.get().expect("a result of a chain that ran has a value or a recipe");
            let mut chain = OpenChain::new(recipe.place, pending.len);
            chain.add(recipe.function, recipe.operands.clone(), pending);
            self.run_chain(chain, Some(pending))?;
        }
        array.settle();
        Ok(())
    }

    pub(super) fn run_all_chains(&mut self) -> Result<()> {
        mem::take(&mut self.open).into_iter().try_for_each(|chain| self.run_chain(chain, None))
    }

    fn defer(
        &mut self,
        function: Function,
        mut operands: Operands,
        dtype: DType,
        sizes: &[usize],
        place: Place,
    ) -> Result<Array> {
        let len = sizes.iter().product();
        let find = |open: &[OpenChain]| open.iter().position(|chain| chain.is_for(place, len));
        for (array, view) in &mut operands {
            let joins = find(&self.open).is_some_and(|at| self.open[at].term_of(array).is_some())
                || Recipe::of(array).is_some_and(|recipe| recipe.place == place);
            match place {
                _ if joins && view.is_none() => {}
                Place::Cpu => self.bring_to_host(slice::from_mut(array))?,
                Place::Gpu => self.resolve(array)?,
            }
        }
        let crowded = match find(&self.open) {
            Some(at) => self.open[at].is_full().then_some(at),
            None => (self.open.len() == MAX_OPEN_CHAINS).then_some(0),
        };
        if let Some(chain) = crowded.map(|at| self.open.remove(at)) {
            self.run_chain(chain, None)?;
        }
        let at = find(&self.open).unwrap_or_else(|| {
            self.open.push(OpenChain::new(place, len));
            self.open.len() - 1
        });
        let result = Pending::new(dtype, len);
        self.open[at].add(function, operands, &result);
        Ok(Array::stored(sizes, Storage::Pending(result)))
    }

    /// Gives a value to `needed`, and a value or a recipe to each other result.
    fn run_chain(&mut self, chain: OpenChain, needed: Option<&Arc<Pending>>) -> Result<()> {
        chain.run(needed, |chain, place| match place {
            Place::Cpu => kernel::run_chain(chain, &mut self.workspace),
            Place::Gpu => self.opened_gpu().run_chain(&chain),
        })
    }
}

/// The op as a function of `inputs`, which are changed to be its operands.
fn formula(op: &Op, inputs: &mut Vec<Array>, sizes: &[usize], place: Place) -> Option<Function> {
    let mut with = |function, constant: f32| {
        inputs.push(Array::from_scalar(constant));
        function
    };
    Some(match *op {
        Op::Math(Math::Unary(op)) => Function::Unary(op),
        Op::Math(Math::Binary(op)) => Function::Binary(op),
        Op::Nn(Nn::BiasAdd) => Function::Binary(Binary::AddV2),
        _ if place == Place::Cpu => return None,
        Op::Math(Math::Compare(op)) => Function::Compare(op),
        Op::Math(Math::Logical(Logical::LogicalAnd)) => Function::Binary(Binary::Mul),
        Op::Math(Math::Logical(Logical::LogicalOr)) => Function::Binary(Binary::Maximum),
        Op::Math(Math::Not) => with(Function::Compare(Compare::Equal), 0.0),
        Op::Math(Math::Cast { to: DType::Bool }) => with(Function::Compare(Compare::NotEqual), 0.0),
        Op::Math(Math::Cast { .. }) => Function::Copy,
        Op::Math(Math::Select { broadcast }) => {
            if !broadcast {
                let mut rows = inputs[0].shape().to_vec();
                rows.resize(sizes.len(), 1);
                inputs[0] = inputs[0].reshaped(&rows);
            }
            Function::Select
        }
        Op::Nn(Nn::LeakyReluGrad { alpha }) => with(Function::Leaky, alpha),
        Op::Nn(Nn::LeakyRelu { alpha }) => {
            inputs.extend([inputs[0].clone(), Array::from_scalar(alpha)]);
            Function::Leaky
        }
        _ => return None,
    })
}
