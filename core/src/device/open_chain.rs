//! A chain that ops are still joining, and the choice of which of its results to store.

use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use super::{Chain, Function, Place, Term};
use crate::array::{Pending, Storage};
use crate::kernel::View;
use crate::op::{Binary, Unary};
use crate::{Array, DType, Result};

const MAX_TERMS: usize = 56;
/// The most arrays that a chain reads and writes.
pub(crate) const MAX_ARRAYS: usize = 16;

/// Each is an array, and its view if it is not read in order.
pub(super) type Operands = SmallVec<[(Array, Option<View>); 3]>;

pub(super) struct OpenChain {
    place: Place,
    len: usize,
    terms: Vec<Term>,
    /// The term of each op's result.
    results: Vec<(usize, Weak<Pending>)>,
}

/// How to compute a result that is cheaper to compute again than to store, such as half of a stored
/// array. A backward pass needs many of these. No operand is pending.
pub(crate) struct Recipe {
    pub(super) place: Place,
    pub(super) function: Function,
    pub(super) operands: Operands,
}

impl Recipe {
    pub(super) fn of(array: &Array) -> Option<&Self> {
        if let Storage::Pending(pending) = array.storage() { pending.recipe.get() } else { None }
    }
}

impl OpenChain {
    pub(super) fn new(place: Place, len: usize) -> Self {
        Self { place, len, terms: Vec::new(), results: Vec::new() }
    }

    pub(super) fn is_for(&self, place: Place, len: usize) -> bool {
        (self.place, self.len) == (place, len)
    }

    pub(super) fn term_of(&self, array: &Array) -> Option<usize> {
        let address = array.storage().address();
        let found = self.results.iter().find(|(_, result)| result.as_ptr().cast() == address);
        found.map(|&(term, _)| term)
    }

    /// Whether one more op might not fit: it has a result, and three operands that may be recipes.
    pub(super) fn is_full(&self) -> bool {
        let reads = self.terms.iter().filter(|term| matches!(term, Term::Read(..))).count();
        let held = self.results.iter().filter(|(_, result)| result.strong_count() > 0).count();
        self.terms.len() + 10 > MAX_TERMS || reads + held + 4 > MAX_ARRAYS
    }

    pub(super) fn add(&mut self, function: Function, operands: Operands, result: &Arc<Pending>) {
        let term = self.apply(function, operands);
        self.results.push((term, Arc::downgrade(result)));
    }

    fn apply(&mut self, function: Function, operands: Operands) -> usize {
        let operands =
            operands.into_iter().map(|(array, view)| self.operand(array, view)).collect();
        self.terms.push(Term::Apply(function, operands));
        self.terms.len() - 1
    }

    /// The operand's term, which is added if it is new.
    fn operand(&mut self, mut array: Array, view: Option<View>) -> usize {
        array.settle();
        if let Some(recipe) = Recipe::of(&array) {
            return self.apply(recipe.function, recipe.operands.clone());
        }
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

    /// Has `compute` run the chain for the results that are still held.
    pub(super) fn run(
        self,
        needed: Option<&Arc<Pending>>,
        compute: impl FnOnce(Chain, Place) -> Result<Vec<Array>>,
    ) -> Result<()> {
        let (mut stored, mut cheap) = (Vec::<(usize, Arc<Pending>)>::new(), Vec::new());
        for (term, result) in &self.results {
            let Some(result) = result.upgrade() else { continue };
            let is_needed = needed.is_some_and(|needed| Arc::ptr_eq(needed, &result));
            match self.recipe(*term, &stored).filter(|_| !is_needed) {
                Some(recipe) => cheap.push((result, recipe)),
                None => stored.push((*term, result)),
            }
        }
        if !stored.is_empty() {
            let outputs = stored.iter().map(|(term, result)| (*term, result.dtype)).collect();
            let chain = Chain { len: self.len, terms: self.terms, outputs }.pruned();
            for ((_, result), value) in stored.iter().zip(compute(chain, self.place)?) {
                result.value.get_or_init(|| value);
            }
        }
        for (result, mut recipe) in cheap {
            recipe.operands.iter_mut().for_each(|(array, _)| array.settle());
            result.recipe.get_or_init(|| recipe);
        }
        Ok(())
    }

    /// A term has a recipe if it is one arithmetic op on at most one array that is stored anyway.
    fn recipe(&self, term: usize, stored: &[(usize, Arc<Pending>)]) -> Option<Recipe> {
        use Binary::{AddV2, Mul, Sub};
        let Term::Apply(function, operands) = &self.terms[term] else { return None };
        let is_cheap = matches!(
            function,
            Function::Copy | Function::Unary(Unary::Neg) | Function::Binary(AddV2 | Mul | Sub)
        );
        let arrays =
            operands.iter().filter(|&&operand| !matches!(self.terms[operand], Term::Scalar(_)));
        if !is_cheap || arrays.count() > 1 {
            return None;
        }
        let operand = |&operand: &usize| match &self.terms[operand] {
            &Term::Scalar(value) => Some((Array::from_scalar(value), None)),
            Term::Read(array, view) => {
                (array.len() < self.len).then(|| (array.clone(), view.clone()))
            }
            Term::Apply(..) => {
                let (_, result) = stored.iter().find(|(term, _)| *term == operand)?;
                Some((Array::stored(&[self.len], Storage::Pending(Arc::clone(result))), None))
            }
        };
        let operands = operands.iter().map(operand).collect::<Option<_>>()?;
        Some(Recipe { place: self.place, function: *function, operands })
    }
}
