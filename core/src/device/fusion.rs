//! Collects element-wise ops into chains while a plan runs.
//!
//! Such an op computes nothing at once: it joins the open chain for its device and its number of
//! elements, and returns a pending array. The chain runs when another kind of op needs one of its
//! results, and stores only the results that the run still holds. This happens at run time since
//! only then is it known which ops broadcast.

use std::sync::{Arc, OnceLock, Weak};
use std::{iter, slice};

use smallvec::{SmallVec, smallvec};

use super::{Chain, Devices, Function, Place, Term};
use crate::array::{Pending, Storage};
use crate::kernel::{self, Moves, Outputs, View};
use crate::op::{Binary, Compare, Layout, Logical, Math, Nn, Op};
use crate::{Array, DType, Result};

/// A smaller tensor stays in the CPU's cache between separate ops.
pub(super) const MIN_CPU_ELEMENTS: usize = 1 << 14;
const MAX_TERMS: usize = 48;
/// The most arrays that a chain reads and writes.
pub(crate) const MAX_ARRAYS: usize = 16;
const MAX_OPEN_CHAINS: usize = 16;

pub(super) struct OpenChain {
    place: Place,
    len: usize,
    terms: Vec<Term>,
    /// The term of each op's result.
    results: Vec<(usize, Weak<Pending>)>,
}

/// An array, and its view if it is not read in order.
type Operand = (Array, Option<View>);
type Operands = SmallVec<[Operand; 3]>;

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

    /// Runs the chain that `array` is a pending result of, if there is one.
    pub(super) fn resolve(&mut self, array: &mut Array) -> Result<()> {
        array.settle();
        if let Storage::Pending(_) = array.storage() {
            let owner = self.open.iter().position(|chain| chain.term_of(array).is_some());
            self.run_chain(owner.expect("a pending array's chain is open"))?;
            array.settle();
        }
        Ok(())
    }

    pub(super) fn run_all_chains(&mut self) -> Result<()> {
        (0..self.open.len()).try_for_each(|_| self.run_chain(0))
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
        let find = |open: &[OpenChain]| open.iter().position(|c| (c.place, c.len) == (place, len));
        for (array, view) in &mut operands {
            let joins = find(&self.open).is_some_and(|at| self.open[at].term_of(array).is_some());
            match place {
                _ if joins && view.is_none() => {}
                Place::Cpu => self.bring_to_host(slice::from_mut(array))?,
                Place::Gpu => self.resolve(array)?,
            }
        }
        match find(&self.open) {
            Some(at) if self.open[at].is_full() => self.run_chain(at)?,
            None if self.open.len() == MAX_OPEN_CHAINS => self.run_chain(0)?,
            _ => {}
        }
        let at = find(&self.open).unwrap_or_else(|| {
            self.open.push(OpenChain { place, len, terms: Vec::new(), results: Vec::new() });
            self.open.len() - 1
        });
        let result = Arc::new(Pending { dtype, len, value: OnceLock::new() });
        self.open[at].add(function, operands, &result);
        Ok(Array::stored(sizes, Storage::Pending(result)))
    }

    fn run_chain(&mut self, at: usize) -> Result<()> {
        let OpenChain { place, len, terms, results } = self.open.remove(at);
        let held = |(term, result): (usize, Weak<Pending>)| Some((term, result.upgrade()?));
        let results: Vec<_> = results.into_iter().filter_map(held).collect();
        if results.is_empty() {
            return Ok(());
        }
        let outputs = results.iter().map(|(term, result)| (*term, result.dtype)).collect();
        let chain = Chain { len, terms, outputs }.pruned();
        let values = match place {
            Place::Cpu => kernel::run_chain(chain, &mut self.workspace)?,
            Place::Gpu => self.opened_gpu().run_chain(&chain)?,
        };
        for ((_, result), value) in iter::zip(results, values) {
            result.value.get_or_init(|| value);
        }
        Ok(())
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

impl OpenChain {
    fn term_of(&self, array: &Array) -> Option<usize> {
        let address = array.storage().address();
        let found = self.results.iter().find(|(_, result)| result.as_ptr().cast() == address);
        found.map(|&(term, _)| term)
    }

    /// Whether one more op, with three operands and a result, might not fit.
    fn is_full(&self) -> bool {
        let reads = self.terms.iter().filter(|term| matches!(term, Term::Read(..))).count();
        let held = self.results.iter().filter(|(_, result)| result.strong_count() > 0).count();
        self.terms.len() + 4 > MAX_TERMS || reads + held + 4 > MAX_ARRAYS
    }

    fn add(&mut self, function: Function, operands: Operands, result: &Arc<Pending>) {
        let operands = operands.into_iter().map(|operand| self.operand(operand)).collect();
        self.terms.push(Term::Apply(function, operands));
        self.results.push((self.terms.len() - 1, Arc::downgrade(result)));
    }

    /// The operand's term, which is added if it is new.
    fn operand(&mut self, (mut array, view): Operand) -> usize {
        array.settle();
        let scalar = (array.is_on_host() && array.len() == 1).then(|| match array.dtype() {
            DType::Bool => f32::from(array.values::<bool>()[0]),
            _ => array.values()[0],
        });
        let is_same = |term: &Term| match term {
            Term::Read(other, other_view) => {
                other.storage().address() == array.storage().address() && *other_view == view
            }
            _ => scalar.is_some_and(|value| term.is_scalar(value)),
        };
        self.term_of(&array).or_else(|| self.terms.iter().position(is_same)).unwrap_or_else(|| {
            self.terms.push(scalar.map_or(Term::Read(array, view), Term::Scalar));
            self.terms.len() - 1
        })
    }
}
