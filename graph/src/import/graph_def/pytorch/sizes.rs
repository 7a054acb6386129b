//! A trace logs no sizes of weights. This works out those that an op's input and output leave no
//! doubt about. They become the shapes of the weights' ops, and are not counted as parameters.

use petgraph::visit::EdgeRef;

use super::arguments::attribute;
use crate::ops::{Op, OpGraph, OpId, Shape};

/// The ops must have their named attributes already.
pub(super) fn infer(graph: &mut OpGraph) {
    for id in graph.ops.node_indices() {
        let inputs: Vec<(OpId, u32)> =
            graph.inputs(id).iter().map(|edge| (edge.source(), edge.weight().port)).collect();
        let op = &graph.ops[id];
        let data = inputs.get(usize::from(op.op_type == "aten::addmm"));
        let input = data.and_then(|&(source, port)| graph.ops[source].shape(port));
        let Some((input, output)) = input.zip(op.shape(0)) else { continue };
        let kernel = kernel_size(op, &input.sizes, &output.sizes);
        let weights = weight_sizes(op, &input.sizes, &output.sizes, kernel.as_deref());
        let heads = match (&*op.op_type, &input.sizes[..]) {
            ("aten::scaled_dot_product_attention", [_, heads, _, _]) => Some(heads.to_string()),
            _ => None,
        };
        let kernel = kernel.map(|sizes| attribute("kernel_size", format!("{sizes:?}")));
        graph.ops[id].attributes.splice(..0, kernel.or(heads.map(|n| attribute("num_heads", n))));
        for (position, sizes) in weights.into_iter().flatten() {
            let Some(&(weight, _)) = inputs.get(position) else { continue };
            let weight = &mut graph.ops[weight];
            if weight.op_type == super::GET_ATTR && weight.shapes.is_empty() {
                weight.shapes.push(Some(Shape::new(sizes)));
            }
        }
    }
}

fn numbers(op: &Op, name: &str) -> Option<Vec<i64>> {
    let text = op.attribute(name)?.describe();
    text.trim_matches(['[', ']']).split(", ").map(|item| item.parse().ok()).collect()
}

fn is_transposed(op: &Op) -> bool {
    op.attribute("transposed").is_some_and(|flag| flag.bytes() == b"true")
}

/// With a stride, several sizes of kernel may give the same output. Then the size is unknown.
fn kernel_size(op: &Op, input: &[i64], output: &[i64]) -> Option<Vec<i64>> {
    let extra = numbers(op, "output_padding").filter(|_| op.attribute("transposed").is_some())?;
    let [stride, padding, dilation] = ["stride", "padding", "dilation"].map(|key| numbers(op, key));
    let (stride, padding, dilation) = (stride?, padding?, dilation?);
    let size = |axis: usize| {
        let at = |sizes: &[i64], axis| sizes.get(axis).map(|&size| i128::from(size));
        let (input, output) = (at(input, axis + 2)?, at(output, axis + 2)?);
        let (stride, padding) = (at(&stride, axis)?, at(&padding, axis)?);
        let dilation = at(&dilation, axis).filter(|&dilation| dilation > 0)?;
        // The least and the greatest distance between the kernel's first and last element.
        let [least, most] = match is_transposed(op) {
            true => [output - (input - 1) * stride + 2 * padding - at(&extra, axis)? - 1; 2],
            false => [
                input + 2 * padding - output * stride,
                input + 2 * padding - 1 - (output - 1) * stride,
            ],
        };
        let steps = (least.max(0) + dilation - 1) / dilation;
        i64::try_from(steps + 1).ok().filter(|_| most >= 0 && steps == most / dilation)
    };
    (0..stride.len()).map(size).collect::<Option<_>>().filter(|_| input.len() == stride.len() + 2)
}

/// The sizes of the inputs that may be weights, each with its position.
fn weight_sizes(
    op: &Op,
    input: &[i64],
    output: &[i64],
    kernel: Option<&[i64]>,
) -> Option<Vec<(usize, Vec<i64>)>> {
    let (&inputs, &outputs) = (input.last()?, output.last()?);
    let each = |positions: std::ops::Range<usize>, sizes: Vec<i64>| {
        Some(positions.map(|position| (position, sizes.clone())).collect())
    };
    match op.op_type.strip_prefix("aten::")? {
        // A weight with one dimension gives an output with one dimension fewer.
        "linear" if input.len() == output.len() => {
            Some(vec![(1, vec![outputs, inputs]), (2, vec![outputs])])
        }
        "addmm" => Some(vec![(2, vec![inputs, outputs])]),
        "layer_norm" => each(2..4, numbers(op, "normalized_shape")?),
        "rms_norm" => each(2..3, numbers(op, "normalized_shape")?),
        "group_norm" => each(2..4, vec![*input.get(1)?]),
        "batch_norm" | "instance_norm" => each(1..5, vec![*input.get(1)?]),
        "_convolution" | "convolution" => {
            let (&from, &to) = (input.get(1)?, output.get(1)?);
            let (first, grouped) = if is_transposed(op) { (from, to) } else { (to, from) };
            let channels = [first, grouped.checked_div(*numbers(op, "groups")?.first()?)?];
            let weight = kernel.map(|kernel| (1, [&channels, kernel].concat()));
            Some(weight.into_iter().chain([(2, vec![to])]).collect())
        }
        _ => None,
    }
}
