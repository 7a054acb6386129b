//! Changes variables in place. Each optimizer's step is one kernel.

use std::collections::HashMap;
use std::iter;

use crate::gpu::Gpu;
use crate::gpu::shader::{Kernel, wgsl};
use crate::kernel::positions;
use crate::op::{Op, State};
use crate::{Array, Result};

impl Gpu {
    /// Updates the leading inputs, which hold the variables' values and have passed the shape rule.
    pub(crate) fn update(&mut self, op: &State, inputs: &mut [Array]) -> Result<()> {
        let args = Op::State(op.clone()).signature().args;
        for (_, variable) in iter::zip(args, &mut *inputs).filter(|(arg, _)| arg.by_ref) {
            if variable.is_on_host() || variable.is_shared() {
                *variable = self.copy(variable)?;
            }
        }
        let (source, is_variant) = match *op {
            State::ScatterAdd => return self.scatter(inputs, 1.0),
            State::ScatterSub => return self.scatter(inputs, -1.0),
            State::AssignAdd | State::AssignSub => {
                (wgsl!("assign"), matches!(op, State::AssignSub))
            }
            State::GradientDescent => (wgsl!("gradient_descent"), false),
            State::Momentum { nesterov } | State::SparseMomentum { nesterov } => {
                (wgsl!("momentum"), nesterov)
            }
            State::Adam { nesterov } => (wgsl!("adam"), nesterov),
            State::RmsProp => (wgsl!("rms_prop"), false),
            State::Variable { .. } | State::IsInitialized | State::Assign { .. } => {
                unreachable!("the op computes nothing")
            }
        };
        // The WGSL has TensorFlow's names for the arguments, but calls the variable `weights`.
        let kernel = || {
            let mut kernel = Kernel::new(source);
            kernel
                .code(format_args!("const IS_VARIANT = {is_variant};"))
                .output("weights", &inputs[0]);
            for (arg, input) in iter::zip(args, &*inputs).skip(1) {
                match arg.name {
                    _ if arg.by_ref => kernel.output(arg.name, input),
                    "grad" | "delta" | "value" => kernel.input(arg.name, input),
                    "indices" => &mut kernel,
                    name => kernel.scalar(name, input),
                };
            }
            kernel
        };
        if let State::SparseMomentum { .. } = op {
            return self.update_rows(kernel, &inputs[0], &inputs[4]);
        }
        self.launch_each(kernel().code("fn element(i: u32) { update(i, i); }"), inputs[0].len())
    }

    /// A row that is listed again is updated by a later launch.
    fn update_rows(
        &mut self,
        kernel: impl Fn() -> Kernel,
        variable: &Array,
        indices: &Array,
    ) -> Result<()> {
        let (mut launches, mut counts) = (Vec::<Vec<usize>>::new(), HashMap::new());
        for (index, row) in positions(indices, variable.shape()[0])?.into_iter().enumerate() {
            let count = *counts.entry(row).and_modify(|count| *count += 1).or_insert(0);
            launches.resize(launches.len().max(count + 1), Vec::new());
            launches[count].extend([row, index]);
        }
        let width: usize = variable.shape()[1..].iter().product();
        launches.into_iter().try_for_each(|pairs| {
            let (pairs, mut kernel) = (self.upload_indices(pairs)?, kernel());
            kernel.include(wgsl!("update_rows"), "").input("pairs", &pairs).size("width", width);
            self.launch_each(&mut kernel, pairs.len() / 2 * width)
        })
    }

    fn scatter(&mut self, inputs: &[Array], sign: f32) -> Result<()> {
        let [variable, indices, updates] = inputs else {
            unreachable!("a scatter has three inputs")
        };
        let rows = positions(indices, variable.shape()[0])?;
        if updates.shape().is_empty() {
            let row = self.broadcast(updates, &variable.shape()[1..])?;
            return self.add_rows(
                variable,
                &row,
                rows.into_iter().map(|row| (row, 0)).collect(),
                sign,
            );
        }
        self.add_rows(variable, updates, rows.into_iter().zip(0..).collect(), sign)
    }
}
