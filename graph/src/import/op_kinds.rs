//! What kinds of op do, in all frameworks, as far as snapshots and comparisons need to know.

use crate::ops::Op;

/// What one dimension of a weight counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Axis {
    Inputs,
    Outputs,
    Kernel,
    /// The rows of an embedding.
    Entries,
    Features,
    Unknown,
}

/// An op's type without its framework's spelling: `aten::add_`, `aten.add.Tensor` and `AddV2` are `add`.
fn kind(op: &Op) -> String {
    let name = op.op_type.rsplit_once("::").map_or(&*op.op_type, |(_, name)| name);
    let name = name.split_once("aten.").map_or(name, |(_, name)| name);
    let name = name.split('.').next().unwrap_or(name).trim_end_matches("V2");
    name.replace('_', "").to_lowercase()
}

fn is_set(op: &Op, flags: &[&str]) -> bool {
    let mut values = flags.iter().filter_map(|flag| op.attribute(flag));
    values.any(|value| matches!(&*value.describe(), "1" | "true"))
}

pub(crate) fn saves_or_restores(op: &Op) -> bool {
    matches!(&*op.op_type, "Save" | "SaveV2" | "Restore" | "RestoreV2")
}

/// Whether the op is an optimizer's step for one variable.
pub(crate) fn updates(op: &Op) -> bool {
    op.op_type.trim_start_matches("Resource").trim_start_matches("Sparse").starts_with("Apply")
}

/// Whether the op gives its first input, a variable, the value of its second.
pub(crate) fn assigns(op: &Op) -> bool {
    matches!(&*op.op_type, "Assign" | "AssignVariableOp")
}

/// Whether the op hands a weight on to the op that uses it.
pub(crate) fn passes_weight(op: &Op) -> bool {
    const KINDS: &str = "identity readvariableop enter cast to dequantizelinear quantizelinear";
    KINDS.split(' ').any(|one| one == kind(op)) || transposes(op)
}

pub(crate) fn transposes(op: &Op) -> bool {
    matches!(&*kind(op), "transpose" | "t")
}

/// Whether the op's integer literals are sizes, which must change with the sizes of tensors.
pub(crate) fn takes_sizes(op: &Op) -> bool {
    const KINDS: &str = "reshape view unsafeview unflatten expand broadcastto split splitv \
        splitwithsizes slice stridedslice narrow layernorm nativelayernorm rmsnorm pack concat \
        arange range fill full zeros ones empty newones newzeros constantofshape tile \
        asserttensormetadata randomuniform randomstandardnormal truncatednormal";
    KINDS.split_whitespace().any(|one| one == kind(op))
}

/// What each dimension counts of a weight that is the op's operand number `position`.
pub(crate) fn weight_axes(op: &Op, position: usize, rank: usize) -> Option<Vec<Axis>> {
    use Axis::*;
    let kernel = vec![Kernel; rank.checked_sub(2)?];
    let is_channels_last = op.attribute("data_format").is_some();
    Some(match (&*kind(op), rank) {
        ("linear", 2) => vec![Outputs, Inputs],
        ("matmul" | "mm" | "addmm" | "gemm" | "matmulinteger" | "qlinearmatmul", 2) => {
            let flags =
                if position == 0 { ["transA", "transpose_a"] } else { ["transB", "transpose_b"] };
            let outputs_first = (position == 0) != is_set(op, &flags);
            if outputs_first { vec![Outputs, Inputs] } else { vec![Inputs, Outputs] }
        }
        ("embedding" | "gather" | "resourcegather", 2) => vec![Entries, Features],
        ("conv2d" | "conv3d", _) if is_channels_last => [kernel, vec![Inputs, Outputs]].concat(),
        (kind, _) if kind.contains("conv") && is_channels_last => {
            [kernel, vec![Unknown; 2]].concat()
        }
        (kind, _) if kind.starts_with("convtranspose") => [vec![Inputs, Outputs], kernel].concat(),
        (kind, _) if kind.contains("conv") => [vec![Outputs, Inputs], kernel].concat(),
        _ => return None,
    })
}

/// For a layer whose weights decide the size of one dimension of its output: that dimension among
/// `rank`, and what it counts.
pub(crate) fn output_axis(op: &Op, rank: usize) -> Option<(usize, Axis)> {
    let last = rank.checked_sub(1)?;
    match &*kind(op) {
        "linear" | "dense" | "addmm" => Some((last, Axis::Outputs)),
        "embedding" => Some((last, Axis::Features)),
        kind if kind.starts_with("conv") && is_torch_convolution(op) && rank > 2 => {
            Some((1, Axis::Outputs))
        }
        _ => None,
    }
}

/// `aten::conv2d` in a trace or an export, and `conv2d` in a recording.
pub(super) fn is_torch_convolution(op: &Op) -> bool {
    op.op_type.starts_with("conv")
        || (op.op_type.starts_with("aten") && op.op_type.contains("conv"))
}

/// Whether a value names an element type, or a list of them.
pub(crate) fn is_dtype(value: &str) -> bool {
    let is_one = |name: &str| {
        let name = name.trim().trim_start_matches("torch.").trim_start_matches("mixed_");
        let name = name.trim_end_matches("_ref");
        let family = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_sized = ["float", "bfloat", "int", "uint", "complex"].contains(&family);
        name == "bool" || (is_sized && family != name)
    };
    value.trim_matches(['[', ']']).split(',').all(is_one)
}

/// Whether an attribute only repeats the shape of the op's input or output.
pub(crate) fn repeats_shape(attribute: &str) -> bool {
    matches!(attribute, "shape" | "output_shapes" | "batch_shape" | "batch_input_shape")
}

/// Whether an attribute holds the numbers of dimensions, and not their sizes.
pub(crate) fn names_axis(attribute: &str) -> bool {
    attribute.starts_with("ax") || attribute.contains("dim")
}

/// Whether an attribute says if the op's weights train.
pub(crate) fn says_trainable(attribute: &str) -> bool {
    attribute == "trainable"
}
