//! Element-wise ops that run as one kernel.

use smallvec::SmallVec;

use crate::kernel::View;
use crate::op::{Binary, Compare, Unary};
use crate::{Array, DType};

/// Each term has `len` elements, and uses only earlier terms.
pub(crate) struct Chain {
    pub len: usize,
    pub terms: Vec<Term>,
    /// The terms that are stored. Each applies a function.
    pub outputs: Vec<(usize, DType)>,
}

pub(crate) enum Term {
    Scalar(f32),
    /// The elements of an array: those of a simplified view, or else all of them in order.
    Read(Array, Option<View>),
    Apply(Function, SmallVec<[usize; 3]>),
}

/// A boolean is the number 0 or 1 here.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "gpu"), expect(dead_code))]
pub(crate) enum Function {
    Copy,
    Unary(Unary),
    Binary(Binary),
    Compare(Compare),
    /// Of a condition and two choices.
    Select,
    /// Of a value, a feature and a factor: the value, times the factor unless the feature is positive.
    Leaky,
}

impl Term {
    pub(crate) fn operands(&self) -> &[usize] {
        if let Self::Apply(_, operands) = self { operands } else { &[] }
    }

    pub(crate) fn is_scalar(&self, value: f32) -> bool {
        matches!(*self, Self::Scalar(own) if own.to_bits() == value.to_bits())
    }
}

impl Chain {
    /// Removes the terms that no output needs.
    pub(super) fn pruned(self) -> Self {
        let mut needed = vec![false; self.terms.len()];
        self.outputs.iter().for_each(|&(term, _)| needed[term] = true);
        for (index, term) in self.terms.iter().enumerate().rev() {
            if needed[index] {
                term.operands().iter().for_each(|&operand| needed[operand] = true);
            }
        }
        let (mut terms, mut numbers) = (Vec::new(), Vec::new());
        for (mut term, needed) in self.terms.into_iter().zip(needed) {
            if let Term::Apply(_, operands) = &mut term {
                operands.iter_mut().for_each(|operand| *operand = numbers[*operand]);
            }
            numbers.push(terms.len());
            terms.extend(needed.then_some(term));
        }
        let outputs = self.outputs.iter().map(|&(term, dtype)| (numbers[term], dtype)).collect();
        Self { len: self.len, terms, outputs }
    }
}
