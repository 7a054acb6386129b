//! The parts of an export's JSON that are drawn. PyTorch defines it in `torch/_export/serde/schema.py`.

use foldhash::HashMap;
use serde::Deserialize;

use super::argument::Argument;
use super::sizes::Size;
use crate::import::torch;
use crate::ops::{DType, Shape};

#[derive(Deserialize)]
pub(super) struct Program {
    pub graph_module: GraphModule,
}

#[derive(Deserialize)]
pub(super) struct GraphModule {
    pub graph: Graph,
    pub signature: Signature,
    #[serde(default)]
    pub module_call_graph: Vec<ModuleCall>,
}

#[derive(Deserialize)]
pub(super) struct Graph {
    pub inputs: Vec<Argument>,
    pub outputs: Vec<Argument>,
    pub nodes: Vec<Node>,
    pub tensor_values: HashMap<String, Tensor>,
    #[serde(default)]
    pub sym_int_values: HashMap<String, Size>,
}

#[derive(Deserialize)]
pub(super) struct Node {
    /// Such as `torch.ops.aten.add.Tensor` or `_operator.mul`.
    pub target: String,
    pub inputs: Vec<NamedArgument>,
    pub outputs: Vec<Argument>,
    #[serde(default)]
    pub metadata: Metadata,
    pub name: Option<String>,
}

#[derive(Default, Deserialize)]
pub(super) struct Metadata {
    pub nn_module_stack: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct NamedArgument {
    pub name: String,
    pub arg: Argument,
}

#[derive(Deserialize)]
pub(super) struct Tensor {
    pub dtype: u64,
    pub sizes: Vec<Size>,
    #[serde(default)]
    pub requires_grad: bool,
}

#[derive(Deserialize)]
pub(super) struct Signature {
    pub input_specs: Vec<InputSpec>,
    pub output_specs: Vec<OutputSpec>,
}

/// At most one field is set.
#[derive(Deserialize)]
pub(super) struct InputSpec {
    pub user_input: Option<UserValue>,
    pub parameter: Option<Lifted>,
    pub buffer: Option<Lifted>,
    pub tensor_constant: Option<Lifted>,
}

#[derive(Deserialize)]
pub(super) struct OutputSpec {
    pub user_output: Option<UserValue>,
}

#[derive(Deserialize)]
pub(super) struct UserValue {
    pub arg: Argument,
}

/// A tensor of the module's, which the export has made an input of the graph.
#[derive(Deserialize)]
pub(super) struct Lifted {
    pub arg: Named,
    #[serde(alias = "parameter_name", alias = "buffer_name", alias = "tensor_constant_name")]
    pub full_name: String,
}

#[derive(Deserialize)]
pub(super) struct Named {
    pub name: String,
}

#[derive(Deserialize)]
pub(super) struct ModuleCall {
    pub signature: Option<CallSignature>,
}

#[derive(Deserialize)]
pub(super) struct CallSignature {
    pub out_spec: String,
}

impl Node {
    /// The namespace and the name, without the overload: `aten` and `add`.
    pub(super) fn operator(&self) -> (&str, &str) {
        let mut parts = self.target.trim_start_matches("torch.ops.").split('.');
        let first = parts.next().unwrap_or_default();
        parts.next().map_or(("", first), |name| (first, name))
    }

    /// The names of the values that it takes.
    pub(super) fn operands(&self) -> impl Iterator<Item = &str> {
        self.inputs.iter().flat_map(|input| input.arg.values())
    }
}

impl Tensor {
    pub(super) fn shape(&self) -> Shape {
        let mut shape =
            Shape::new(self.sizes.iter().map(|size| size.known().unwrap_or(-1)).collect());
        if self.sizes.iter().any(|size| size.known().is_none()) {
            shape.symbols = self.sizes.iter().map(Size::symbol).collect();
        }
        shape
    }
}

pub(super) fn dtype(number: u64) -> DType {
    torch::dtypes().find(|&(own, _)| own == number).map_or("", |(_, name)| name)
}
