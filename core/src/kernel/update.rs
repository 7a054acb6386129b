//! Changes variables in place.

use std::iter::zip;

use super::elementwise::zip_in_place;
use super::lookup::positions;
use super::math::combine;
use super::view::{BLOCK, broadcast};
use super::{Workspace, vectorised};
use crate::array::{Number, Real, with_float, with_number};
use crate::op::{Binary, State};
use crate::{Array, Result};

/// Updates the leading inputs, which hold the variables' values and have passed the shape rule.
/// After an error they are unchanged.
pub(crate) fn update(op: &State, inputs: &mut [Array], workspace: &mut Workspace) -> Result<()> {
    let dtype = inputs[0].dtype();
    match *op {
        State::Variable { .. } | State::IsInitialized | State::Assign { .. } => {
            unreachable!("the op computes nothing")
        }
        State::AssignAdd => with_number!(dtype, T => assign::<T>(Binary::AddV2, inputs, workspace)),
        State::AssignSub => with_number!(dtype, T => assign::<T>(Binary::Sub, inputs, workspace)),
        State::ScatterAdd => {
            with_number!(dtype, T => scatter::<T>(Binary::AddV2, inputs, workspace)?)
        }
        State::ScatterSub => {
            with_number!(dtype, T => scatter::<T>(Binary::Sub, inputs, workspace)?)
        }
        State::GradientDescent => with_float!(dtype, T => descend::<T>(inputs, workspace)),
        State::Momentum { nesterov } => {
            with_float!(dtype, T => momentum::<T>(inputs, nesterov, workspace))
        }
        State::SparseMomentum { nesterov } => {
            with_float!(dtype, T => sparse_momentum::<T>(inputs, nesterov)?)
        }
        State::RmsProp => with_float!(dtype, T => rms_prop::<T>(inputs, workspace)),
        State::Adam { nesterov } => with_float!(dtype, T => adam::<T>(inputs, nesterov, workspace)),
    }
    Ok(())
}

fn arguments<const N: usize>(inputs: &mut [Array]) -> &mut [Array; N] {
    inputs.try_into().expect("a node has as many inputs as its op takes")
}

type BlockUpdate<'a, T, const N: usize> = dyn Fn([&mut [T]; N], &[T]) + Sync + 'a;

/// Calls `work` on matching blocks of the variables and of `given`.
fn blocks<T: Number, const N: usize>(
    variables: [&mut Array; N],
    given: &Array,
    workspace: &Workspace,
    work: &BlockUpdate<T, N>,
) {
    let (variables, given) = (variables.map(Array::values_mut::<T>), given.values::<T>());
    if given.len() <= BLOCK {
        return work(variables, given);
    }
    let mut chunks = variables.map(|values| values.chunks_mut(BLOCK));
    let next = |given| (chunks.each_mut().map(|chunks| chunks.next().unwrap_or_default()), given);
    let mut tasks: Vec<_> = given.chunks(BLOCK).map(next).collect();
    workspace.threads.chunks(&mut tasks, 1, N * BLOCK, &|_, tasks| {
        let (variables, given) = &mut tasks[0];
        work(variables.each_mut().map(|block| &mut **block), given);
    });
}

fn assign<T: Number>(op: Binary, inputs: &mut [Array], workspace: &Workspace) {
    let [variable, value] = arguments(inputs);
    blocks::<T, 1>([variable], value, workspace, &|[variable], value| combine(op, variable, value));
}

/// The rows of `variable` that `indices` names, as ranges of elements.
fn rows(variable: &Array, indices: &Array) -> Result<Vec<std::ops::Range<usize>>> {
    let len: usize = variable.shape()[1..].iter().product();
    Ok(positions(indices, variable.shape()[0])?
        .into_iter()
        .map(|row| row * len..(row + 1) * len)
        .collect())
}

fn scatter<T: Number>(op: Binary, inputs: &mut [Array], workspace: &mut Workspace) -> Result<()> {
    let [variable, indices, updates] = arguments(inputs);
    let rows = rows(variable, indices)?;
    let updates =
        broadcast(updates, &[indices.shape(), &variable.shape()[1..]].concat(), workspace)?;
    let values = variable.values_mut::<T>();
    for (index, row) in rows.into_iter().enumerate() {
        let update = &updates.values()[index * row.len()..];
        combine(op, &mut values[row], update);
    }
    Ok(())
}

fn descend<T: Real>(inputs: &mut [Array], workspace: &Workspace) {
    let [variable, rate, gradient] = arguments(inputs);
    let rate = rate.values::<T>()[0];
    blocks::<T, 1>([variable], gradient, workspace, &|[weights], gradient| {
        zip_in_place(weights, gradient, |weight, gradient| weight - gradient * rate);
    });
}

/// Flushes subnormal numbers to zero. A decaying average reaches them, and many processors compute
/// with them very slowly.
#[inline(always)]
fn flushed<T: Real>(value: T) -> T {
    if value.abs() < T::min_positive_value() { T::ZERO } else { value }
}

fn momentum_step<T: Real>(
    [weights, velocity]: [&mut [T]; 2],
    gradient: &[T],
    [rate, decay]: [T; 2],
    nesterov: bool,
) {
    vectorised(
        #[inline(always)]
        || {
            for ((weight, velocity), &gradient) in zip(weights, velocity).zip(gradient) {
                *velocity = flushed(*velocity * decay + gradient);
                let step = if nesterov {
                    gradient * rate + *velocity * decay * rate
                } else {
                    *velocity * rate
                };
                *weight = *weight - step;
            }
        },
    );
}

fn momentum<T: Real>(inputs: &mut [Array], nesterov: bool, workspace: &Workspace) {
    let [variable, velocity, rate, gradient, decay] = arguments(inputs);
    let settings = [rate.values::<T>()[0], decay.values()[0]];
    blocks([variable, velocity], gradient, workspace, &|blocks, gradient| {
        momentum_step(blocks, gradient, settings, nesterov)
    });
}

fn sparse_momentum<T: Real>(inputs: &mut [Array], nesterov: bool) -> Result<()> {
    let [variable, velocity, rate, gradient, indices, decay] = arguments(inputs);
    let (settings, rows) = ([rate.values::<T>()[0], decay.values()[0]], rows(variable, indices)?);
    let (weights, velocity) = (variable.values_mut::<T>(), velocity.values_mut::<T>());
    for (index, row) in rows.into_iter().enumerate() {
        let gradient = &gradient.values()[index * row.len()..];
        momentum_step(
            [&mut weights[row.clone()], &mut velocity[row]],
            gradient,
            settings,
            nesterov,
        );
    }
    Ok(())
}

fn adam<T: Real>(inputs: &mut [Array], nesterov: bool, workspace: &Workspace) {
    let [variable, mean, square, settings @ .., gradient] = arguments::<10>(inputs);
    let [power1, power2, rate, beta1, beta2, epsilon] =
        settings.each_ref().map(|scalar| scalar.values::<T>()[0]);
    let rate = rate * (T::ONE - power2).sqrt() / (T::ONE - power1);
    let (gain1, gain2) = (T::ONE - beta1, T::ONE - beta2);
    blocks::<T, 3>(
        [variable, mean, square],
        gradient,
        workspace,
        &|[weights, means, squares], gradient| {
            vectorised(
                #[inline(always)]
                move || {
                    for ((weight, &gradient), (mean, square)) in
                        zip(weights, gradient).zip(zip(means, squares))
                    {
                        *mean = flushed(*mean + (gradient - *mean) * gain1);
                        *square = flushed(*square + (gradient * gradient - *square) * gain2);
                        let direction =
                            if nesterov { gradient * gain1 + beta1 * *mean } else { *mean };
                        *weight = *weight - direction * rate / (square.sqrt() + epsilon);
                    }
                },
            );
        },
    );
}

fn rms_prop<T: Real>(inputs: &mut [Array], workspace: &Workspace) {
    let [variable, square, velocity, settings @ .., gradient] = arguments::<8>(inputs);
    let [rate, decay, momentum, epsilon] =
        settings.each_ref().map(|scalar| scalar.values::<T>()[0]);
    let update = |[weights, squares, velocities]: [&mut [T]; 3], gradient: &[T]| {
        vectorised(
            #[inline(always)]
            move || {
                for ((weight, &gradient), (square, velocity)) in
                    zip(weights, gradient).zip(zip(squares, velocities))
                {
                    *square = flushed(*square + (gradient * gradient - *square) * (T::ONE - decay));
                    *velocity = flushed(
                        *velocity * momentum + gradient * rate / (*square + epsilon).sqrt(),
                    );
                    *weight = *weight - *velocity;
                }
            },
        );
    };
    blocks([variable, square, velocity], gradient, workspace, &update);
}
