//! Generates one kernel for a chain of element-wise ops.

use std::fmt::Write;

use smallvec::smallvec;

use crate::device::{Chain, Function, Term};
use crate::gpu::Gpu;
use crate::gpu::shader::{Kernel, wgsl};
use crate::kernel::View;
use crate::{Array, DType, Result};

impl Gpu {
    pub(crate) fn run_chain(&mut self, chain: &Chain) -> Result<Vec<Array>> {
        let (mut kernel, mut body) = (Kernel::new(wgsl!("functions")), String::new());
        kernel.include(wgsl!("elementary"), "");
        for (k, term) in chain.terms.iter().enumerate() {
            let written = match term {
                &Term::Scalar(value) => {
                    kernel.number(format_args!("x{k}"), value);
                    write!(body, "let t{k} = p.x{k};")
                }
                Term::Read(array, None) => {
                    kernel.input(format_args!("x{k}"), array);
                    write!(body, "let t{k} = x{k}[i];")
                }
                Term::Read(array, Some(view)) => {
                    kernel.input(format_args!("x{k}"), array).view(format_args!("at{k}"), view);
                    write!(body, "let t{k} = x{k}[at{k}(i)];")
                }
                // A compiler would take x - x for 0, even if x is NaN.
                Term::Apply(function, operands) if matches!(operands[..], [x, y] if x == y) => {
                    let (name, x) = (name(*function), operands[0]);
                    write!(body, "let t{k} = rounded({name}(t{x}, rounded(t{x})));")
                }
                Term::Apply(function, operands) => {
                    write!(body, "let t{k} = rounded({}(", name(*function))
                        .and(operands.iter().try_for_each(|operand| write!(body, "t{operand},")))
                        .and(write!(body, "));"))
                }
            };
            written.expect("a string takes any text");
        }
        let mut outputs = Vec::new();
        for &(k, dtype) in &chain.outputs {
            let output = self.array(dtype, &[chain.len])?;
            kernel.output(format_args!("y{k}"), &output);
            write!(body, "y{k}[i] = t{k};").expect("a string takes any text");
            outputs.push(output);
        }
        self.launch_each(kernel.code(format_args!("fn element(i: u32) {{ {body} }}")), chain.len)?;
        Ok(outputs)
    }

    pub(super) fn zeros(&mut self, dtype: DType, sizes: &[usize]) -> Result<Array> {
        self.store(Term::Scalar(0.0), dtype, sizes)
    }

    /// A copy that no other array shares.
    pub(super) fn copy(&mut self, array: &Array) -> Result<Array> {
        self.store(Term::Read(array.clone(), None), array.dtype(), array.shape())
    }

    pub(super) fn broadcast(&mut self, array: &Array, sizes: &[usize]) -> Result<Array> {
        let view = View::broadcast(array.shape(), sizes);
        self.store(Term::Read(array.clone(), Some(view)), array.dtype(), sizes)
    }

    fn store(&mut self, term: Term, dtype: DType, sizes: &[usize]) -> Result<Array> {
        let terms = vec![term, Term::Apply(Function::Copy, smallvec![0])];
        let chain = Chain { len: sizes.iter().product(), terms, outputs: vec![(1, dtype)] };
        Ok(self.run_chain(&chain)?.remove(0).into_shape(sizes))
    }
}

/// The function's name in WGSL.
fn name(function: Function) -> &'static str {
    match function {
        Function::Copy => "Copy",
        Function::Unary(op) => op.name(),
        Function::Binary(op) => op.name(),
        Function::Compare(op) => op.name(),
        Function::Select => "Select",
        Function::Leaky => "Leaky",
    }
}
