//! Attributes that one producer writes and another leaves out, for the same op.

use super::op_kinds::is_torch_convolution;
use crate::ops::{Attribute, AttributeValue, Op};

/// Types of op, and their defaults. A list has the value in each item. Defaults that depend on the
/// version of an operator, such as the axis of `Softmax`, are not here.
const DEFAULTS: &[(&str, &str)] = &[
    (
        "Conv ConvTranspose ConvInteger QLinearConv MaxPool AveragePool LpPool",
        "auto_pad=NOTSET dilations=1 group=1 pads=0 strides=1 output_padding=0 ceil_mode=0 \
         storage_order=0 count_include_pad=0",
    ),
    ("Gemm", "alpha=1.0 beta=1.0 transA=0 transB=0"),
    ("BatchNormalization", "epsilon=1e-5 momentum=0.9 training_mode=0"),
    ("LayerNormalization RMSNormalization", "axis=-1 epsilon=1e-5 stash_type=float32"),
    ("InstanceNormalization GroupNormalization", "epsilon=1e-5 stash_type=float32"),
    ("Reshape", "allowzero=0"),
    ("Flatten", "axis=1"),
    ("Shape", "start=0"),
    ("Gather GatherElements ScatterElements ScatterND Split", "axis=0 reduction=none"),
    ("GatherND", "batch_dims=0"),
    (
        "ReduceMean ReduceSum ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ArgMax ArgMin",
        "keepdims=1 noop_with_empty_axes=0 axis=0 select_last_index=0",
    ),
    ("TopK", "axis=-1 largest=1 sorted=1"),
    ("CumSum", "exclusive=0 reverse=0"),
    ("Cast CastLike", "saturate=1"),
    ("QuantizeLinear DequantizeLinear", "axis=1 block_size=0 saturate=1"),
    ("Gelu", "approximate=none"),
    ("LeakyRelu", "alpha=0.01"),
    ("Elu Celu", "alpha=1.0"),
    ("HardSigmoid", "alpha=0.2 beta=0.5"),
    ("Mod", "fmod=0"),
    ("Pad", "mode=constant"),
    ("Trilu", "upper=1"),
    ("LSTM GRU RNN", "direction=forward layout=0 input_forget=0 linear_before_reset=0"),
    (
        "Resize",
        "mode=nearest antialias=0 coordinate_transformation_mode=half_pixel cubic_coeff_a=-0.75 \
         exclude_outside=0 extrapolation_value=0.0 keep_aspect_ratio_policy=stretch \
         nearest_mode=round_prefer_floor",
    ),
    (
        "aten::conv1d aten::conv2d aten::conv3d conv1d conv2d conv3d",
        "stride=1 padding=0 dilation=1 groups=1",
    ),
];

/// Whether the op would do the same without the attribute.
pub(crate) fn is_default(op: &Op, attribute: &Attribute) -> bool {
    let AttributeValue::Text(text) = &attribute.value else { return false };
    if text == "None" && op.op_type.starts_with("aten::") {
        return true;
    }
    let lists = |types: &str| types.split(' ').any(|one| one == op.op_type);
    let Some((_, defaults)) = DEFAULTS.iter().find(|(types, _)| lists(types)) else { return false };
    defaults.split(' ').filter_map(|pair| pair.split_once('=')).any(|(name, value)| {
        *name == *attribute.name && text.trim_matches(['[', ']']).split(", ").all(|it| it == value)
    })
}

/// Whether the attribute repeats a size of an operand, so that it may be absent or unknown.
pub(crate) fn is_derived(op: &Op, attribute: &str) -> bool {
    match attribute {
        "kernel_shape" => op.op_type.contains("Conv"),
        "kernel_size" => is_torch_convolution(op),
        "num_heads" => op.op_type == "aten::scaled_dot_product_attention",
        _ => false,
    }
}
