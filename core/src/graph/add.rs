//! Adds a node: names it, turns literals into constants, and checks it.

use std::iter;

use smallvec::smallvec;

use super::{GraphData, Node, NodeId, Output, Scope, names};
use crate::array::Literal;
use crate::op::{Arg, Flow, Op, Spec, Specs, Type};
use crate::{DType, ErrorKind, Result};

#[derive(Clone)]
pub(crate) enum Input {
    /// A variable is read through its `read` node, unless the op takes a reference.
    Tensor(Output),
    /// A variable, read when this node runs.
    Reference(Output),
    Literal(Literal),
}

impl GraphData {
    /// Adds a node with control dependencies on `after`. If the inputs are invalid, nothing is
    /// added.
    pub(crate) fn add(
        &mut self,
        scope: &Scope,
        name: &str,
        op: Op,
        inputs: Vec<Input>,
        after: &[NodeId],
    ) -> Result<NodeId> {
        if self.finalized {
            return Err(ErrorKind::Finalized.into());
        }
        let name = self.names.claim(&names::join(&scope.prefix, name)?);
        let op_name = op.name();
        self.add_as(scope, &name, op, inputs, after).map_err(|error| {
            self.names.release(&name);
            error.at(&name, op_name)
        })
    }

    fn add_as(
        &mut self,
        scope: &Scope,
        name: &str,
        op: Op,
        mut inputs: Vec<Input>,
        after: &[NodeId],
    ) -> Result<NodeId> {
        let args = op.bind(inputs.len())?;
        self.convert_literals(&args, &mut inputs)?;
        let spec = |input: &Input| match input {
            Input::Tensor(output) | Input::Reference(output) => self.spec(*output).clone(),
            Input::Literal(literal) => Spec::of(&literal.array),
        };
        let outputs = op.infer(&inputs.iter().map(spec).collect::<Vec<_>>())?;

        let mut edges = Vec::with_capacity(inputs.len());
        for (arg, input) in iter::zip(args, inputs) {
            edges.push(match input {
                Input::Tensor(output) if matches!(op, Op::Flow(Flow::Exit)) => output,
                Input::Tensor(output) if !arg.by_ref => {
                    match self.variables.get(&output.node).and_then(|parts| parts.read) {
                        Some(read) => self.read_for(name, &op, read.output(0), scope)?,
                        None => self.capture(output, scope, false)?,
                    }
                }
                Input::Tensor(output) | Input::Reference(output) => {
                    self.capture(output, scope, true)?
                }
                Input::Literal(Literal { array: value, .. }) => {
                    let name = self.names.claim(&format!("{name}/{}", arg.name));
                    let specs = smallvec![Spec::of(&value)];
                    self.push(name, Op::Const { value }, Vec::new(), Vec::new(), specs, scope)
                        .output(0)
                }
            });
        }
        let controls = self.controls(scope, after)?;
        Ok(self.push(name.to_owned(), op, edges, controls, outputs, scope))
    }

    fn controls(&mut self, scope: &Scope, after: &[NodeId]) -> Result<Vec<NodeId>> {
        scope.controls.iter().chain(after).map(|&node| self.capture_control(node, scope)).collect()
    }

    /// The input through which the node `name` reads a variable.
    ///
    /// Under a control dependency, or in a branch or loop, a node may read the variable when it runs
    /// (see `session::reads`). Its gradient runs at another time and needs the same value, so a node
    /// that has a gradient reads through an Identity of its own.
    fn read_for(&mut self, name: &str, op: &Op, read: Output, scope: &Scope) -> Result<Output> {
        let (read, spec) = (self.capture(read, scope, false)?, self.spec(read).clone());
        let is_delayed = !scope.controls.is_empty() || scope.region.is_some();
        let has_gradient = spec.dtype.is_float() && op.is_pure();
        if !(is_delayed && has_gradient) {
            return Ok(read);
        }
        let (name, controls) =
            (self.names.claim(&format!("{name}/read")), self.controls(scope, &[])?);
        Ok(self
            .push(name, Flow::Identity.into(), vec![read], controls, smallvec![spec], scope)
            .output(0))
    }

    fn convert_literals(&self, args: &[Arg], inputs: &mut [Input]) -> Result<()> {
        let mut chosen: Vec<(Type, DType)> = Vec::new();
        for (position, arg) in args.iter().enumerate() {
            let Input::Literal(literal) = &inputs[position] else { continue };
            let dtype = match (arg.dtype, chosen.iter().find(|(other, _)| *other == arg.dtype)) {
                (Type::Fixed(dtype), _) | (_, Some(&(_, dtype))) => dtype,
                (Type::Mixed, _) => literal.default_dtype(),
                (Type::Attr(_, class), None) => {
                    let peers =
                        iter::zip(args, &*inputs).filter(|(peer, _)| peer.dtype == arg.dtype);
                    let dtype =
                        self.common_dtype(peers.map(|(_, input)| input)).unwrap_or(DType::F32);
                    let dtype =
                        if dtype.is_integer() && !class.admits(dtype) { DType::F32 } else { dtype };
                    chosen.push((arg.dtype, dtype));
                    dtype
                }
            };
            inputs[position] =
                Input::Literal(Literal { array: literal.array.converted(dtype)?, typed: true });
        }
        Ok(())
    }

    /// The dtype of the first tensor, or else the widest among the literals.
    fn common_dtype<'a>(&self, inputs: impl Iterator<Item = &'a Input>) -> Option<DType> {
        let width = |dtype| {
            [DType::I32, DType::I64, DType::F32, DType::F64].iter().position(|&d| d == dtype)
        };
        let mut widest = None;
        for input in inputs {
            match input {
                Input::Tensor(output) | Input::Reference(output) => {
                    return Some(self.spec(*output).dtype);
                }
                Input::Literal(literal) => {
                    widest = widest
                        .into_iter()
                        .chain([literal.default_dtype()])
                        .max_by_key(|&dtype| width(dtype));
                }
            }
        }
        widest
    }

    /// Appends a validated node. Its name must be claimed, and its inputs must be in the scope's
    /// region.
    pub(super) fn push(
        &mut self,
        name: String,
        op: Op,
        inputs: Vec<Output>,
        mut controls: Vec<NodeId>,
        outputs: Specs,
        scope: &Scope,
    ) -> NodeId {
        if inputs.iter().all(|input| self[input.node].is_loop_constant()) {
            controls.extend(self.pivot(scope.region));
        }
        controls.sort_unstable();
        controls.dedup();
        let id = NodeId(self.nodes.len());
        self.names.bind(&name, id);
        let (device, region, caller) = (scope.device.clone(), scope.region, scope.caller);
        let frame = self.output_frame(&op, &inputs, &controls);
        self.nodes.push(Node {
            name,
            op,
            inputs,
            controls,
            outputs,
            device,
            region,
            frame,
            caller,
        });
        id
    }
}
