//! Fills in the shapes that a Keras model's JSON leaves out. Keras 2 records only the inputs', and
//! Keras 3 none for a Sequential model's last layer. An unknown layer gets none: nothing is guessed.

use petgraph::visit::EdgeRef;
use serde_json::Value;

use crate::ops::{OpGraph, Shape};

pub(super) const MAX_OUTPUTS: usize = 1024;

const KEEPS_SHAPE: &str = "Activation ReLU LeakyReLU PReLU ELU Softmax Masking Rescaling Identity \
    GaussianNoise InputLayer";
const ELEMENTWISE: &str = "Add Subtract Multiply Average Maximum Minimum";

/// False for the built-in layers that are known to have no weights.
pub(super) fn may_have_weights(class: &str) -> bool {
    const OTHERS: &str = "Flatten Reshape Permute RepeatVector Concatenate Dot Lambda TFOpLambda";
    const FAMILIES: [&str; 5] = ["Dropout", "Pooling", "ZeroPadding", "UpSampling", "Cropping"];
    let mut listed = [KEEPS_SHAPE, ELEMENTWISE, OTHERS].into_iter().flat_map(|all| all.split(' '));
    let is_listed = listed.any(|name| name == class && name != "PReLU");
    !is_listed && !FAMILIES.iter().any(|family| class.contains(family))
}

/// `[null, 8]`, which Keras 2 may wrap as a tuple.
pub(super) fn parse(value: &Value) -> Option<Shape> {
    let sizes = value.as_array().or(value["items"].as_array())?.iter();
    let sizes = sizes.map(|size| if size.is_null() { Some(-1) } else { size.as_i64() });
    sizes.collect::<Option<_>>().map(Shape::new)
}

/// `layers` has the JSON of each op, in order.
pub(super) fn infer(graph: &mut OpGraph, layers: &[&Value]) {
    for id in graph.flow_order() {
        let layer = layers[id.index()];
        let config = &layer["config"];
        let declared = [&config["batch_shape"], &config["batch_input_shape"]];
        // A layer is built for the input of just one of its calls.
        let is_shared = graph.ops[id].further_call || !layer["inbound_nodes"][1].is_null();
        let built = Some(&layer["build_config"]["input_shape"]).filter(|_| !is_shared);
        let declared = declared.into_iter().chain(built).find_map(parse);
        let sources: Vec<_> =
            graph.inputs(id).iter().map(|e| (e.source(), e.weight().port)).collect();
        if let [(source, 0)] = sources[..]
            && graph.ops[source].shape(0).is_none()
        {
            let shapes = &mut graph.ops[source].shapes;
            shapes.splice(..shapes.len().min(1), [declared.clone()]);
        }
        let inputs = sources.iter().map(|&(source, port)| graph.ops[source].shape(port).cloned());
        let inputs =
            if sources.is_empty() { declared.map(|shape| vec![shape]) } else { inputs.collect() };
        let op = &mut graph.ops[id];
        if op.shapes.is_empty() {
            op.shapes.push(
                inputs.and_then(|inputs| output(&op.op_type, config, &inputs)).map(Shape::new),
            );
        }
    }
}

fn output(class: &str, config: &Value, inputs: &[Shape]) -> Option<Vec<i64>> {
    let input = &inputs.first()?.sizes;
    let (&batch, features) = input.split_first()?;
    let with_last = |size: &Value| Some([&input[..input.len() - 1], &[size.as_i64()?]].concat());
    let among = |classes: &str| classes.split(' ').any(|name| name == class);
    let channels_last = config["data_format"] != "channels_first";
    match class {
        _ if among(KEEPS_SHAPE)
            || class.contains("Dropout")
            || class.ends_with("Normalization") =>
        {
            Some(input.clone())
        }
        _ if among(ELEMENTWISE) => {
            inputs.iter().all(|shape| shape.sizes == *input).then(|| input.clone())
        }
        "Dense" => with_last(&config["units"]),
        "Embedding" => Some([input, &[config["output_dim"].as_i64()?][..]].concat()),
        "LSTM" | "GRU" | "SimpleRNN" if config["return_sequences"] == true => {
            with_last(&config["units"])
        }
        "LSTM" | "GRU" | "SimpleRNN" => Some(vec![batch, config["units"].as_i64()?]),
        "Flatten" => Some(vec![batch, combine(features.iter().copied(), 1, i64::checked_mul)]),
        "Reshape" => Some([vec![batch], parse(&config["target_shape"])?.sizes].concat()),
        "Concatenate" => {
            let axis = config["axis"].as_i64()?.rem_euclid(input.len() as i64) as usize;
            let sizes = inputs.iter().map(|shape| shape.sizes.get(axis).copied().unwrap_or(-1));
            let mut joined = input.clone();
            joined[axis] = combine(sizes, 0, i64::checked_add);
            Some(joined)
        }
        _ if !channels_last => None,
        _ if class.starts_with("Global") && config["keepdims"] != true => {
            class.contains("Pool").then_some(vec![batch, *features.last()?])
        }
        "Conv1D" | "Conv2D" | "Conv3D" | "SeparableConv1D" | "SeparableConv2D" => {
            slide(with_last(&config["filters"])?, &config["kernel_size"], config)
        }
        _ if class.starts_with("MaxPool") || class.starts_with("AveragePool") => {
            slide(input.clone(), &config["pool_size"], config)
        }
        _ => None,
    }
}

/// Unknown if any size is.
fn combine(
    mut sizes: impl Iterator<Item = i64>,
    start: i64,
    with: fn(i64, i64) -> Option<i64>,
) -> i64 {
    sizes.try_fold(start, |total, size| with(total, size).filter(|_| size >= 0)).unwrap_or(-1)
}

/// The shape after a window has slid over the dimensions that follow the batch.
fn slide(mut shape: Vec<i64>, window: &Value, config: &Value) -> Option<Vec<i64>> {
    let setting = |key: &str, axis: usize| parse(&config[key])?.sizes.get(axis).copied();
    for (axis, window) in parse(window)?.sizes.into_iter().enumerate() {
        let size = shape.get_mut(axis + 1)?;
        let dilation = setting("dilation_rate", axis).unwrap_or(1);
        let lost = if config["padding"] == "valid" {
            window.checked_sub(1)?.checked_mul(dilation)?
        } else {
            0
        };
        if *size > 0 {
            let stride = setting("strides", axis).filter(|&stride| stride > 0)?;
            *size = (*size - 1).checked_sub(lost)?.div_euclid(stride).checked_add(1)?;
        }
    }
    Some(shape)
}
