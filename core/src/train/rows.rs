//! The gradient of an embedding, which is a sum of the few rows that a batch used.

use super::update::converted;
use crate::op::{Lookup, Math, Op};
use crate::{DType, Result, Tensor, Variable, add_n, concat, s};

/// If a gradient comes only from embedding lookups, the inputs of each lookup's `segment_sum`.
fn lookups(gradient: &Tensor) -> Result<Option<Vec<Vec<Tensor>>>> {
    let op = |tensor: &Tensor| tensor.operation().read(|_, node| node.op.clone());
    let terms = if let Op::Math(Math::AddN) = op(gradient)? {
        gradient.operation().inputs()?
    } else {
        vec![gradient.clone()]
    };
    for term in &terms {
        if !matches!(op(term)?, Op::Lookup(Lookup::SegmentSum)) {
            return Ok(None);
        }
    }
    terms.iter().map(|term| term.operation().inputs()).collect::<Result<_>>().map(Some)
}

/// If a gradient comes only from embedding lookups, returns the indices and a gradient row for each
/// index.
pub(super) fn used_rows(
    gradient: &Tensor,
    variable: &Variable,
) -> Result<Option<(Tensor, Tensor)>> {
    let Some(lookups) = lookups(gradient)? else { return Ok(None) };
    let (mut all_indices, mut all_rows) = (Vec::new(), Vec::new());
    let are_narrow = lookups.iter().all(|inputs| matches!(inputs[1].dtype(), Ok(DType::I32)));
    for inputs in lookups {
        let dtype = if are_narrow { DType::I32 } else { DType::I64 };
        let indices = converted(&inputs[1], dtype)?.reshape([-1]);
        let shape = concat([indices.dynamic_shape(), variable.dynamic_shape().at(s![1..])], 0);
        all_rows.push(inputs[0].reshape(shape));
        all_indices.push(indices);
    }
    Ok(Some((concat(all_indices, 0), concat(all_rows, 0))))
}

/// `gradient * factor`. If the factor has one element, [`used_rows`] still finds the result's rows.
pub(crate) fn scaled_gradient(gradient: &Tensor, factor: &Tensor) -> Result<Tensor> {
    let is_single = factor.shape()?.elements() == Some(1);
    let Some(lookups) = lookups(gradient)?.filter(|_| is_single) else {
        return (gradient * factor).check();
    };
    let factor = factor.reshape([0; 0]);
    let mut terms: Vec<Tensor> = (lookups.iter())
        .map(|inputs| (&inputs[0] * &factor).segment_sum(&inputs[1], &inputs[2]))
        .collect();
    let sum = if terms.len() == 1 { terms.remove(0) } else { add_n(terms) };
    sum.with_shape(gradient.shape()?).check()
}
