//! Softmax and the losses built on it, row by row.

use std::iter;

use smallvec::smallvec;

use super::elementwise::map;
use super::view::broadcast;
use super::{Call, Outputs, widely_vectorised};
use crate::array::Real;
use crate::error::require;
use crate::{Array, Result};

/// The cost of an exponential, in the units of [`Threads::chunks`](super::Threads::chunks).
const COST: usize = 10;

/// Folds in independent lanes, which vectorises.
#[inline(always)]
fn fold_lanes<T: Copy, U: Copy>(
    row: &[T],
    neutral: U,
    add: impl Fn(U, T) -> U,
    join: impl Fn(U, U) -> U,
) -> U {
    let (whole, rest) = row.as_chunks::<16>();
    let mut lanes = [neutral; 16];
    for chunk in whole {
        for lane in 0..16 {
            lanes[lane] = add(lanes[lane], chunk[lane]);
        }
    }
    for width in [8, 4, 2, 1] {
        for lane in 0..width {
            lanes[lane] = join(lanes[lane], lanes[lane + width]);
        }
    }
    rest.iter().copied().fold(lanes[0], add)
}

/// Turns logits into probabilities, and returns the function from a logit to its log-probability.
fn normalise<T: Real>(row: &mut [T]) -> impl Fn(T) -> T + use<T> {
    let (mut shift, mut total) = (T::ZERO, T::ZERO);
    widely_vectorised(
        #[inline(always)]
        || {
            // This may miss a NaN, which then spoils the total.
            let larger = |a: T, b: T| if a > b { a } else { b };
            let largest = fold_lanes(row, T::LOWEST, larger, larger);
            for x in row.iter_mut() {
                *x = (*x - largest).exponential();
            }
            let sum = T::from_f64(fold_lanes(row, 0.0, |sum, x| sum + x.as_f64(), |a, b| a + b));
            for x in row.iter_mut() {
                *x = *x / sum;
            }
            (shift, total) = (largest, sum);
        },
    );
    let log_total = total.ln();
    move |logit| logit - shift - log_total
}

pub(super) fn softmax<T: Real>(call: &mut Call, log: bool) -> Result<Array> {
    let classes = *call.sizes()?.last().expect("logits have an axis");
    map(call, classes, COST, &|row: &mut [T]| {
        if log {
            let log_probability = normalise(&mut row.to_vec());
            row.iter_mut().for_each(|x| *x = log_probability(*x));
        } else {
            let _ = normalise(row);
        }
    })
}

/// Computes a row's loss from the row's index, its log-probability function and its probabilities.
/// Also subtracts the labels from the probabilities, which gives the gradient.
type RowLoss<'a, T> = dyn Fn(usize, &dyn Fn(T) -> T, &mut [T]) -> T + Sync + 'a;

/// Gives each row's loss, and the gradient of its logits.
fn losses<T: Real>(call: &mut Call, logits: &Array, finish: &RowLoss<T>) -> Result<Outputs> {
    let (mut losses, mut gradient) =
        (call.output()?, call.workspace.array(T::DTYPE, logits.shape())?);
    let classes = logits.shape()[1];
    let mut rows: Vec<_> =
        iter::zip(losses.values_mut::<T>(), gradient.values_mut::<T>().chunks_mut(classes))
            .collect();
    call.workspace.threads.chunks(&mut rows, 1, classes * COST, &|index, rows| {
        let (loss, row) = &mut rows[0];
        row.copy_from_slice(&logits.values()[index * classes..][..classes]);
        **loss = finish(index, &normalise(row), row);
    });
    Ok(smallvec![losses, gradient])
}

pub(super) fn cross_entropy<T: Real>(call: &mut Call) -> Result<Outputs> {
    let sizes = call.shapes[1].sizes().expect("the gradient has the shape of the inputs");
    let logits = broadcast(&call.inputs[0], &sizes, call.workspace)?;
    let labels = broadcast(&call.inputs[1], &sizes, call.workspace)?;
    losses::<T>(call, &logits, &|index, log_probability, row| {
        let given = iter::zip(logits.values::<T>(), labels.values::<T>());
        let mut loss = T::ZERO;
        for (probability, (&logit, &label)) in iter::zip(row, given.skip(index * sizes[1])) {
            *probability = *probability - label;
            loss = loss - label * log_probability(logit);
        }
        loss
    })
}

pub(super) fn sparse_cross_entropy<T: Real>(call: &mut Call) -> Result<Outputs> {
    let (logits, labels) = (call.inputs[0].clone(), call.inputs[1].ints().into_owned());
    let classes = logits.shape()[1];
    check_labels(&labels, classes)?;
    losses::<T>(call, &logits, &|index, log_probability, row| {
        let label = labels[index] as usize;
        row[label] = row[label] - T::ONE;
        T::ZERO - log_probability(logits.values()[index * classes + label])
    })
}

pub(crate) fn check_labels(labels: &[i64], classes: usize) -> Result<()> {
    for label in labels {
        require!((0..classes as i64).contains(label), "the label {label} is not in [0, {classes})");
    }
    Ok(())
}
