//! The element type of an output of an operator that has a rule for its shape.

use super::call::Call;
use crate::import::onnx::element::Element;
use crate::import::onnx::model::Value;

pub(super) fn of_output(call: &Call<'_>) -> Option<Element> {
    let named = |name| match call.attribute(name) {
        Some(&Value::Int(number)) if number != 0 => Some(Element::new(number)),
        _ => None,
    };
    match (call.op_type, call.port) {
        (
            "Equal" | "Less" | "Greater" | "LessOrEqual" | "GreaterOrEqual" | "IsNaN" | "IsInf",
            _,
        ) => Some(Element::BOOL),
        ("Dropout", 1) if call.opset >= 10 => Some(Element::BOOL),
        ("Shape" | "Size" | "ArgMax" | "ArgMin" | "NonZero" | "NonMaxSuppression", _)
        | ("TopK" | "MaxPool", 1) => Some(Element::INT64),
        ("MatMulInteger" | "ConvInteger", _) => Some(Element::INT32),
        ("DynamicQuantizeLinear", 1) | ("MatMulIntegerToFloat" | "Scaler" | "Normalizer", _) => {
            Some(Element::FLOAT32)
        }
        (op_type, 0) if op_type.ends_with("Classifier") => {
            Some(if call.attribute("classlabels_strings").is_some() {
                Element::STRING
            } else {
                Element::INT64
            })
        }
        (op_type, _) if op_type.ends_with("Classifier") || op_type.ends_with("Regressor") => {
            Some(Element::FLOAT32)
        }
        ("DynamicQuantizeLinear", _) => Some(Element::UINT8),
        ("QuantizeLinear", _) if call.has(2) => call.element(2),
        ("QuantizeLinear", _) => named("output_dtype").or(Some(Element::UINT8)),
        ("DequantizeLinear", _) => named("output_dtype").or_else(|| call.element(1)),
        ("QLinearConv" | "QLinearMatMul", _) => call.element(7),
        ("QGemm", _) => {
            if call.has(8) {
                call.element(8)
            } else {
                Some(Element::FLOAT32)
            }
        }
        ("Cast", _) => named("to"),
        ("RandomNormal" | "RandomUniform", _) => named("dtype").or(Some(Element::FLOAT32)),
        ("RandomNormalLike" | "RandomUniformLike" | "EyeLike" | "Bernoulli", _) => {
            named("dtype").or_else(|| call.element(0))
        }
        ("ConstantOfShape", _) => match call.attribute("value") {
            Some(Value::Tensor(tensor)) => Some(tensor.element),
            _ => Some(Element::FLOAT32),
        },
        ("Where" | "CastLike" | "RMSNormalization" | "SimplifiedLayerNormalization", _) => {
            call.element(1)
        }
        ("OneHot" | "EmbedLayerNormalization", _) => call.element(2),
        _ => call.element(0),
    }
}
