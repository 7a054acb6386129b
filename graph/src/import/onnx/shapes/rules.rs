//! Which rule gives the shapes of each operator's outputs.

use super::call::Call;
use super::size::Size;
use super::{Fact, elements, indexing, layers, layout, values, windows};

type Rule = fn(&Call<'_>) -> Option<Vec<Size>>;

pub(super) fn apply(call: &Call<'_>) -> Option<Fact> {
    let rule = match call.domain {
        "" => standard(call.op_type, call.port),
        "com.microsoft" if !call.flag("channels_last") => onnx_runtime(call.op_type, call.port),
        "ai.onnx.ml" => classical(call.op_type),
        _ => None,
    }?;
    let (element, shape) = (elements::of_output(call).unwrap_or_default(), rule(call));
    let values = shape.as_ref().and_then(|shape| values::compute(call, element, shape));
    Some(Fact { element, shape: shape.map(Into::into), values })
}

fn standard(op_type: &str, port: usize) -> Option<Rule> {
    Some(match (op_type, port) {
        ("Split", _) => layout::split,
        ("TopK", _) => indexing::top_k,
        ("MaxPool", _) => windows::pool,
        ("Dropout", _) | ("DynamicQuantizeLinear", 0) => same,
        ("DynamicQuantizeLinear", _) => scalar,
        ("LSTM" | "GRU" | "RNN", _) => layers::recurrent,
        (_, 1..) => return None,
        _ if ELEMENTWISE.binary_search(&op_type).is_ok() => same,
        _ => first_output(op_type)?,
    })
}

fn first_output(op_type: &str) -> Option<Rule> {
    Some(match op_type {
        "Add" | "Sub" | "Mul" | "Div" | "Pow" | "Mod" | "And" | "Or" | "Xor" | "Equal" | "Less"
        | "Greater" | "LessOrEqual" | "GreaterOrEqual" | "Where" | "Min" | "Max" | "Sum"
        | "Mean" | "BitShift" | "BitwiseAnd" | "BitwiseOr" | "BitwiseXor" => broadcast,
        "ReduceSum" | "ReduceMean" | "ReduceMax" | "ReduceMin" | "ReduceProd" | "ReduceL1"
        | "ReduceL2" | "ReduceLogSum" | "ReduceLogSumExp" | "ReduceSumSquare" | "ArgMax"
        | "ArgMin" => layers::reduce,
        "MatMul" | "MatMulInteger" => |call| layers::matmul(call, 1),
        "QLinearMatMul" => |call| layers::matmul(call, 3),
        "Gemm" => |call| layers::gemm(call, 1),
        "Einsum" => layers::einsum,
        "Attention" => layers::attention,
        "Conv" | "ConvInteger" => |call| windows::conv(call, 1),
        "QLinearConv" => |call| windows::conv(call, 3),
        "ConvTranspose" => windows::conv_transpose,
        "AveragePool" | "LpPool" => windows::pool,
        "GlobalAveragePool" | "GlobalMaxPool" | "GlobalLpPool" => windows::global_pool,
        "Resize" | "Upsample" => windows::resize,
        "GridSample" => windows::grid_sample,
        "RoiAlign" => windows::roi_align,
        "Pad" => windows::pad,
        "Reshape" => layout::reshape,
        "Flatten" => layout::flatten,
        "Squeeze" => layout::squeeze,
        "Unsqueeze" => layout::unsqueeze,
        "Transpose" => layout::transpose,
        "Concat" => layout::concat,
        "Tile" => layout::tile,
        "DepthToSpace" | "SpaceToDepth" => layout::move_blocks,
        "Expand" => |call| Some(call.broadcast(call.shape(0)?, &call.vector(1)?)),
        "ConstantOfShape" => |call| call.vector(0),
        "RandomNormal" | "RandomUniform" => |call| call.list("shape", 0),
        "Shape" => |call| Some(vec![(indexing::shape_part(call)?.len() as i64).into()]),
        "Size" => scalar,
        "Gather" => indexing::gather,
        "GatherElements" => |call| call.shape(1).map(<[Size]>::to_vec),
        "GatherND" => indexing::gather_nd,
        "Slice" => indexing::slice,
        "Range" => indexing::range,
        "OneHot" => indexing::one_hot,
        "NonZero" => |call| {
            Some(vec![
                (call.shape(0).filter(|s| !s.is_empty())?.len() as i64).into(),
                Size::UNKNOWN,
            ])
        },
        "NonMaxSuppression" => |_| Some(vec![Size::UNKNOWN, 3.into()]),
        _ => return None,
    })
}

/// The operators that ONNX Runtime's optimiser and quantiser write.
fn onnx_runtime(op_type: &str, port: usize) -> Option<Rule> {
    Some(match (op_type, port) {
        ("SkipLayerNormalization" | "SkipSimplifiedLayerNormalization", 0 | 3) => same,
        ("DynamicQuantizeLSTM", _) => layers::recurrent,
        (_, 1..) => return None,
        ("Gelu" | "FastGelu" | "BiasGelu" | "QuickGelu" | "RotaryEmbedding", _)
        | ("QuantizeLinear" | "DequantizeLinear", _)
        | ("QLinearSigmoid" | "QLinearLeakyRelu" | "QLinearSoftmax", _) => same,
        ("QLinearAdd" | "QLinearMul", _) => {
            |call| Some(call.broadcast(call.shape(0)?, call.shape(3)?))
        }
        ("DynamicQuantizeMatMul" | "MatMulIntegerToFloat" | "FusedMatMul", _) => {
            |call| layers::matmul(call, 1)
        }
        ("MatMulNBits", _) => |call| layers::with_last(call.shape(0)?, call.count("N")?.into()),
        ("FusedGemm", _) => |call| layers::gemm(call, 1),
        ("QGemm", _) => |call| layers::gemm(call, 3),
        ("FusedConv", _) => |call| windows::conv(call, 1),
        ("QLinearAveragePool", _) => windows::pool,
        ("QLinearGlobalAveragePool", _) => windows::global_pool,
        ("Attention" | "MultiHeadAttention" | "GroupQueryAttention", _) => layers::fused_attention,
        ("EmbedLayerNormalization", _) => {
            |call| Some([call.shape(0)?, call.shape(2)?.get(1..)?].concat())
        }
        _ => return None,
    })
}

/// The operators that scikit-learn's models are written with.
fn classical(op_type: &str) -> Option<Rule> {
    match op_type {
        "Scaler" | "Normalizer" | "Imputer" | "Binarizer" => Some(same),
        "TreeEnsembleClassifier"
        | "LinearClassifier"
        | "SVMClassifier"
        | "TreeEnsembleRegressor"
        | "LinearRegressor" => Some(layers::prediction),
        _ => None,
    }
}

fn same(call: &Call<'_>) -> Option<Vec<Size>> {
    call.shape(0).map(<[Size]>::to_vec)
}

fn scalar(_: &Call<'_>) -> Option<Vec<Size>> {
    Some(Vec::new())
}

fn broadcast(call: &Call<'_>) -> Option<Vec<Size>> {
    // Before opset 7, only the second input is broadcast, and perhaps not from the end.
    let inputs = if call.flag("broadcast") { 1 } else { call.node.inputs.len() };
    (1..inputs).try_fold(same(call)?, |shape, slot| Some(call.broadcast(&shape, call.shape(slot)?)))
}

/// Operators whose first output has the shape of their first input, in sorted order.
#[rustfmt::skip]
const ELEMENTWISE: &[&str] = &[
    "Abs", "Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "BatchNormalization", "Bernoulli",
    "BitwiseNot", "Cast", "CastLike", "Ceil", "Celu", "Clip", "Cos", "Cosh", "CumSum",
    "DequantizeLinear", "Elu", "Erf", "Exp", "EyeLike", "Floor", "Gelu", "GroupNormalization",
    "HardSigmoid", "HardSwish", "Hardmax", "Identity", "InstanceNormalization", "IsInf", "IsNaN",
    "LRN", "LayerNormalization", "LeakyRelu", "Log", "LogSoftmax", "LpNormalization",
    "MeanVarianceNormalization", "Mish", "Neg", "Not", "PRelu", "QuantizeLinear",
    "RMSNormalization", "RandomNormalLike", "RandomUniformLike", "Reciprocal", "Relu",
    "ReverseSequence", "RotaryEmbedding", "Round", "Scatter", "ScatterElements", "ScatterND",
    "Selu", "Shrink", "Sigmoid", "Sign", "SimplifiedLayerNormalization", "Sin", "Sinh", "Softmax",
    "Softplus", "Softsign", "Sqrt", "Swish", "Tan", "Tanh", "ThresholdedRelu", "Trilu",
];

#[cfg(test)]
mod tests {
    #[test]
    fn the_elementwise_operators_are_sorted() {
        assert!(super::ELEMENTWISE.is_sorted());
    }
}
