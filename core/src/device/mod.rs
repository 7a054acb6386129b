//! Runs each op where it was placed, and brings the op's inputs there.

mod chain;
mod fusion;
mod open_chain;
mod support;

use smallvec::smallvec;

pub(crate) use chain::{Chain, Function, Term};
#[cfg(feature = "gpu")]
pub(crate) use open_chain::MAX_ARRAYS;
pub(crate) use open_chain::Recipe;
pub(crate) use support::Support;

use crate::gpu::Gpu;
use crate::kernel::{self, Outputs, Stream, Workspace};
use crate::op::{Facts, Layout, Math, Op, Shapes, State};
use crate::{Array, DType, Result};

/// A device that ops run on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Place {
    #[default]
    Cpu,
    Gpu,
}

impl Place {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Cpu => "/job:localhost/replica:0/task:0/device:CPU:0",
            Self::Gpu => "/job:localhost/replica:0/task:0/device:GPU:0",
        }
    }

    /// The name without its job and task, such as `/device:CPU:0`.
    pub(crate) fn short_name(self) -> &'static str {
        self.name().trim_start_matches("/job:localhost/replica:0/task:0")
    }
}

/// The devices of one session.
#[derive(Default)]
pub(crate) struct Devices {
    pub workspace: Workspace,
    /// It is opened when a node first asks for it.
    pub gpu: Option<Box<Gpu>>,
    /// For each [`Place`], the number of ops that it has computed.
    pub ops_run: [u64; 2],
    /// The chains that have not run yet, oldest first.
    open: Vec<open_chain::OpenChain>,
}

impl Devices {
    /// Computes a pure op. The results may be pending, or on the GPU.
    #[inline]
    pub(crate) fn compute(
        &mut self,
        op: &Op,
        inputs: &mut Vec<Array>,
        dtypes: &[DType],
        place: Place,
    ) -> Result<Outputs> {
        let shapes = op.shapes(Facts::Values(inputs))?;
        let len = shapes.first().and_then(|shape| shape.elements());
        let is_small = len < Some(fusion::MIN_CPU_ELEMENTS);
        let is_plain = place == Place::Cpu && is_small && inputs.iter().all(Array::is_on_host);
        let is_empty = || shapes.iter().all(|shape| shape.elements() == Some(0));
        if is_plain || reads_no_elements(op) || is_empty() {
            self.ops_run[Place::Cpu as usize] += u64::from(place == Place::Cpu);
            return kernel::compute(op, inputs, dtypes, &shapes, &mut self.workspace);
        }
        self.compute_large(op, inputs, dtypes, shapes, place)
    }

    #[inline(never)]
    fn compute_large(
        &mut self,
        op: &Op,
        inputs: &mut Vec<Array>,
        dtypes: &[DType],
        shapes: Shapes,
        place: Place,
    ) -> Result<Outputs> {
        let (sizes, len) = (shapes[0].sizes(), shapes[0].elements());
        if let Some(sizes) = &sizes {
            // A gradient has a sum over no axes after each op that might have broadcast.
            if matches!(op, Op::Math(Math::Reduce { .. })) && len == Some(inputs[0].len()) {
                return Ok(smallvec![inputs[0].reshaped(sizes)]);
            }
            if let Some(outputs) = self.fuse(op, inputs, dtypes[0], sizes, place)? {
                self.ops_run[place as usize] += 1;
                return Ok(outputs);
            }
        }
        if let Some(gpu) = self.prepare(inputs, place)? {
            return gpu.compute(op, inputs, dtypes[0], &sizes.expect("a kernel's size is known"));
        }
        kernel::compute(op, inputs, dtypes, &shapes, &mut self.workspace)
    }

    /// The next values of a random op.
    pub(crate) fn draw(
        &mut self,
        op: &Op,
        stream: &mut Stream,
        inputs: &mut [Array],
        place: Place,
    ) -> Result<Array> {
        match (self.prepare(inputs, place)?, op) {
            (Some(gpu), &Op::Random { distribution, .. }) => {
                let sizes = op.shapes(Facts::Values(inputs))?[0].sizes();
                gpu.draw(distribution, stream, &sizes.expect("the shape is given"))
            }
            _ => stream.draw(op, inputs, &mut self.workspace),
        }
    }

    /// Updates the leading inputs, which are variables' values. After an error they are unchanged.
    pub(crate) fn update(&mut self, op: &State, inputs: &mut [Array], place: Place) -> Result<()> {
        // A chain that still had to read a variable would force a copy of it.
        if !self.open.is_empty() {
            self.run_all_chains()?;
        }
        if let State::Assign { .. } = op {
            inputs[1] = self.stored(inputs[1].clone(), place)?;
            inputs.swap(0, 1);
            return Ok(());
        }
        match self.prepare(inputs, place)? {
            Some(gpu) => gpu.update(op, inputs),
            None => kernel::update(op, inputs, &mut self.workspace),
        }
    }

    /// `value` as a variable on this device holds it.
    pub(crate) fn stored(&mut self, mut value: Array, place: Place) -> Result<Array> {
        match self.prepare(std::slice::from_mut(&mut value), place)? {
            Some(gpu) => gpu.upload(&value),
            None => Ok(value),
        }
    }

    pub(crate) fn bring_to_host(&mut self, arrays: &mut [Array]) -> Result<()> {
        if arrays.iter().all(Array::is_on_host) {
            return Ok(());
        }
        arrays.iter_mut().try_for_each(|array| self.resolve(array))?;
        self.gpu.as_mut().map_or(Ok(()), |gpu| gpu.download(arrays))
    }

    /// Starts the work that the GPU has been given, and frees what the run did not use.
    pub(crate) fn end_run(&mut self) -> Result<()> {
        self.open.clear();
        self.workspace.end_run();
        self.gpu.as_mut().map_or(Ok(()), |gpu| gpu.end_run())
    }

    /// Counts an op and makes its inputs ready. Returns the GPU if the op runs there.
    fn prepare(&mut self, inputs: &mut [Array], place: Place) -> Result<Option<&mut Gpu>> {
        self.ops_run[place as usize] += 1;
        match place {
            Place::Cpu => self.bring_to_host(inputs).map(|()| None),
            Place::Gpu => {
                inputs.iter_mut().try_for_each(|input| self.resolve(input))?;
                Ok(Some(self.opened_gpu()))
            }
        }
    }

    fn opened_gpu(&mut self) -> &mut Gpu {
        self.gpu.as_mut().expect("the GPU is opened before a node is placed on it")
    }
}

/// Whether the op needs at most the shape of its data.
pub(crate) fn reads_no_elements(op: &Op) -> bool {
    use Layout::*;
    op.queries_shape()
        || matches!(op, Op::Const { .. } | Op::Layout(Reshape | ExpandDims | Squeeze { .. }))
}
