//! Runs independent matrix products at once, such as the two gradients of one product.
//!
//! A product of middling size does not keep many threads busy. It returns a pending array, and
//! waits until one of the waiting results is needed.

use std::sync::Arc;

use super::Devices;
use crate::array::{Pending, Storage};
use crate::kernel;
use crate::op::{Math, Op, Shapes};
use crate::{Array, DType, Result};

/// The multiply-adds of a product that waits. A smaller one is not worth a thread, and a larger
/// one needs no company.
const MULTIPLY_ADDS: std::ops::Range<usize> = 1 << 20..1 << 28;
const MAX_WAITING: usize = 4;
/// Fewer threads are faster on one product at a time, since each keeps its rows in its own cache.
const MIN_THREADS: usize = 4;

pub(super) struct Waiting {
    op: Op,
    inputs: Vec<Array>,
    shapes: Shapes,
    result: Arc<Pending>,
}

impl Devices {
    /// Whether an op on the CPU, with inputs on the host and a result of `len` elements, should wait.
    pub(super) fn should_wait(&self, op: &Op, inputs: &[Array], len: usize) -> bool {
        let &Op::Math(Math::MatMul { transpose_a, .. }) = op else { return false };
        let sizes = inputs[0].shape();
        let inner = sizes[sizes.len() - 1 - usize::from(transpose_a)];
        inputs[0].dtype() == DType::F32
            && self.workspace.threads.count() >= MIN_THREADS
            && MULTIPLY_ADDS.contains(&len.saturating_mul(inner))
    }

    pub(super) fn wait(
        &mut self,
        op: &Op,
        inputs: &mut Vec<Array>,
        shapes: Shapes,
        sizes: &[usize],
    ) -> Result<Array> {
        if self.waiting.len() == MAX_WAITING {
            self.run_waiting()?;
        }
        let result = Pending::new(DType::F32, sizes.iter().product());
        let inputs = std::mem::take(inputs);
        self.waiting.push(Waiting { op: op.clone(), inputs, shapes, result: Arc::clone(&result) });
        Ok(Array::stored(sizes, Storage::Pending(result)))
    }

    pub(super) fn run_waiting(&mut self) -> Result<()> {
        let count = self.waiting.len();
        let mut tasks = Vec::new();
        for waiting in self.waiting.drain(..) {
            let workspace = self.workspace.share(count, waiting.result.len);
            tasks.push((waiting, workspace, Ok(())));
        }
        self.workspace.threads.chunks(&mut tasks, 1, MULTIPLY_ADDS.start, &|_, tasks| {
            let (Waiting { op, inputs, shapes, result }, workspace, outcome) = &mut tasks[0];
            let outputs = kernel::compute(op, inputs, &[DType::F32], shapes, workspace);
            *outcome = outputs.map(|mut outputs| drop(result.value.set(outputs.remove(0))));
        });
        tasks.into_iter().try_for_each(|(waiting, _, outcome)| {
            waiting.inputs.into_iter().for_each(|input| self.workspace.recycle(input));
            outcome
        })
    }
}
