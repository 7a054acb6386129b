//! Drives element-wise loops: broadcasting, threads, and reuse of an input's buffer.

use super::view::{BLOCK, View};
use super::{Call, vectorised, widely_vectorised};
use crate::array::Stored;
use crate::{Array, Result};

/// Sets each `x` to `f(x)`.
#[inline(always)]
pub(super) fn map_in_place<T: Copy>(xs: &mut [T], f: impl Fn(T) -> T) {
    vectorised(
        #[inline(always)]
        || {
            for x in xs {
                *x = f(*x);
            }
        },
    );
}

/// Like [`map_in_place`], for a function that takes longer than reading and writing `x`.
#[inline(always)]
pub(super) fn map_widely<T: Copy>(xs: &mut [T], f: impl Fn(T) -> T) {
    widely_vectorised(
        #[inline(always)]
        || {
            for x in xs {
                *x = f(*x);
            }
        },
    );
}

/// Sets each `x` to `f(x, y)`.
#[inline(always)]
pub(super) fn zip_in_place<T: Copy>(xs: &mut [T], ys: &[T], f: impl Fn(T, T) -> T) {
    vectorised(
        #[inline(always)]
        || {
            for (x, &y) in xs.iter_mut().zip(ys) {
                *x = f(*x, y);
            }
        },
    );
}

/// Two lists of operands, and the place for their results.
pub(super) trait Pairs<T> {
    fn apply(self, f: impl Fn(T, T) -> T);
}

/// The results replace the left operands.
impl<T: Copy> Pairs<T> for (&mut [T], &[T]) {
    #[inline(always)]
    fn apply(self, f: impl Fn(T, T) -> T) {
        zip_in_place(self.0, self.1, f);
    }
}

/// The results come first.
impl<T: Copy> Pairs<T> for (&mut [T], &[T], &[T]) {
    #[inline(always)]
    fn apply(self, f: impl Fn(T, T) -> T) {
        widely_vectorised(
            #[inline(always)]
            || {
                for (result, (&x, &y)) in self.0.iter_mut().zip(self.1.iter().zip(self.2)) {
                    *result = f(x, y);
                }
            },
        );
    }
}

/// An input, broadcast to the shape of the output.
pub(super) struct BroadcastInput<'a, T> {
    values: &'a [T],
    view: Option<View>,
    /// For a scalar or a short row, enough copies that every block is a part of them.
    repeated: Vec<T>,
}

impl<'a, T: Stored> BroadcastInput<'a, T> {
    pub(super) fn new(input: &'a Array, sizes: &[usize]) -> Self {
        let len: usize = sizes.iter().product();
        let view = (input.len() != len).then(|| View::broadcast(input.shape(), sizes));
        let own = input.shape().iter().skip_while(|&&size| size == 1);
        let is_row = input.len() <= BLOCK && own.clone().eq(&sizes[sizes.len() - own.count()..]);
        let mut repeated = Vec::new();
        if let Some(view) = view.as_ref().filter(|_| is_row && len > 2 * BLOCK) {
            repeated.resize(BLOCK + input.len(), T::default());
            view.read(input.values(), 0, &mut repeated);
        }
        Self { values: input.values(), view, repeated }
    }

    pub(super) fn copy_to(&self, start: usize, block: &mut [T]) {
        match &self.view {
            Some(view) => view.read(self.values, start, block),
            None => block.clone_from_slice(&self.values[start..][..block.len()]),
        }
    }

    pub(super) fn block(&self, start: usize, len: usize) -> std::borrow::Cow<'_, [T]> {
        if self.view.is_none() {
            return self.values[start..][..len].into();
        }
        if !self.repeated.is_empty() {
            return self.repeated[start % self.values.len()..][..len].into();
        }
        let mut block = vec![T::default(); len];
        self.copy_to(start, &mut block);
        block.into()
    }
}

impl Call<'_> {
    /// Removes the first input whose buffer can be reused for the output, and returns it with its
    /// index.
    fn reusable(&mut self, sizes: &[usize]) -> Option<(usize, Array)> {
        let len: usize = sizes.iter().product();
        let position =
            self.inputs.iter().position(|input| !input.is_shared() && input.len() == len)?;
        Some((position, self.inputs.remove(position).into_shape(sizes)))
    }
}

/// Applies `update` to each chunk of the only input, or of a copy. `cost` is for one element.
pub(super) fn map<T: Stored>(
    call: &mut Call,
    chunk: usize,
    cost: usize,
    update: &(dyn Fn(&mut [T]) + Sync),
) -> Result<Array> {
    let mut output = match call.reusable(&call.sizes()?) {
        Some((_, input)) => input,
        None => call.output()?,
    };
    let input = call.inputs.first().map(Array::values::<T>);
    call.workspace.threads.chunks(output.values_mut(), chunk, cost, &|start, block: &mut [T]| {
        if let Some(input) = input {
            block.clone_from_slice(&input[start..][..block.len()]);
        }
        update(block);
    });
    Ok(output)
}

/// Combines the inputs from left to right, with `update(left, right)` on each block.
pub(super) fn fold<T: Stored>(
    call: &mut Call,
    update: &(dyn Fn(&mut [T], &[T]) + Sync),
) -> Result<Array> {
    let sizes = call.sizes()?;
    let (reused, mut output) = match call.reusable(&sizes) {
        Some((position, input)) => (Some(position), input),
        None => (None, call.output()?),
    };
    let mut inputs: smallvec::SmallVec<[_; 2]> =
        call.inputs.iter().map(|input| Some(BroadcastInput::new(input, &sizes))).collect();
    if let Some(position) = reused {
        inputs.insert(position, None);
    }
    call.workspace.threads.chunks(
        output.values_mut(),
        BLOCK,
        inputs.len(),
        &|start, block: &mut [T]| {
            let overwritten = if reused > Some(0) { block.to_vec() } else { Vec::new() };
            if let Some(first) = &inputs[0] {
                first.copy_to(start, block);
            }
            for input in &inputs[1..] {
                match input {
                    Some(input) => update(block, &input.block(start, block.len())),
                    None => update(block, &overwritten),
                }
            }
        },
    );
    Ok(output)
}
