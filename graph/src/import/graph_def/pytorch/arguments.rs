//! Gives common ops their constant arguments as attributes. A trace logs arguments by position only.

use petgraph::visit::EdgeRef;

use super::sole_attribute;
use crate::ops::{Attribute, AttributeValue, OpGraph, OpId, Role};

/// The most items of a list that becomes an attribute.
const MAX_ITEMS: usize = 32;

/// The names of an op's arguments, for each form that it has. `_` is a tensor, and `-` a setting of
/// the backend or of the tracing. A name that ends in `?` is a Boolean, which the trace logs as 0 or 1.
fn signatures(op_type: &str) -> &'static [&'static str] {
    let Some(name) = op_type.strip_prefix("aten::") else { return &[] };
    let name = name.trim_end_matches('_').trim_end_matches("_with_indices");
    match name.trim_end_matches("1d").trim_end_matches("2d").trim_end_matches("3d") {
        "_convolution" | "convolution" => &[
            "_ _ _ stride padding dilation transposed? output_padding groups - - - -",
            "_ _ _ stride padding dilation transposed? output_padding groups - - -",
            "_ _ _ stride padding dilation transposed? output_padding groups",
        ],
        "_convolution_mode" | "conv" => &["_ _ _ stride padding dilation groups"],
        "conv_transpose" => &["_ _ _ stride padding output_padding groups dilation"],
        "max_pool" => &["_ kernel_size stride padding dilation ceil_mode?"],
        "avg_pool" => &[
            "_ kernel_size stride padding ceil_mode? count_include_pad? divisor_override",
            "_ kernel_size stride padding ceil_mode? count_include_pad?",
        ],
        "adaptive_avg_pool" | "adaptive_max_pool" => &["_ output_size"],
        "upsample_nearest" => &["_ size scale_factor"],
        "upsample_linear" | "upsample_bilinear" | "upsample_bicubic" | "upsample_trilinear" => {
            &["_ size align_corners? scale_factor"]
        }
        "pixel_shuffle" => &["_ upscale_factor"],
        "pad" => &["_ pad mode value"],
        "dropout" | "feature_dropout" | "alpha_dropout" => &["_ p -"],
        "softmax" | "log_softmax" => &["_ dim dtype"],
        "cat" | "stack" | "concat" | "unbind" | "squeeze" | "unsqueeze" | "glu" => &["_ dim"],
        "split" | "split_with_sizes" => &["_ split_size dim"],
        "chunk" => &["_ chunks dim"],
        "transpose" => &["_ dim0 dim1"],
        "permute" => &["_ dims"],
        "flatten" => &["_ start_dim end_dim"],
        "mean" | "sum" => &["_ dim keepdim? dtype"],
        "max" | "min" | "median" | "argmax" | "argmin" | "amax" | "amin" => &["_ dim keepdim?"],
        "topk" => &["_ k dim largest? sorted?"],
        "gelu" => &["_ approximate"],
        "leaky_relu" => &["_ negative_slope"],
        "hardtanh" => &["_ min_val max_val"],
        "embedding" => &["_ _ padding_idx scale_grad_by_freq? sparse?"],
        "layer_norm" => &["_ normalized_shape _ _ eps -"],
        "rms_norm" => &["_ normalized_shape _ eps"],
        "group_norm" => &["_ num_groups _ _ eps -"],
        "batch_norm" | "instance_norm" => &["_ _ _ _ _ - momentum eps -"],
        "lstm" | "gru" | "rnn_tanh" | "rnn_relu" => &[
            "_ _ _ bias? num_layers dropout - bidirectional? batch_first?",
            "_ _ _ _ bias? num_layers dropout - bidirectional?",
        ],
        "scaled_dot_product_attention" => &[
            "_ _ _ _ dropout_p is_causal? scale enable_gqa?",
            "_ _ _ _ dropout_p is_causal? scale",
            "_ _ _ _ dropout_p is_causal?",
        ],
        "_native_multi_head_attention" => {
            &["_ _ _ embed_dim num_heads _ _ _ _ _ need_weights? average_attn_weights? -"]
        }
        "_transformer_encoder_layer_fwd" => {
            &["_ embed_dim num_heads _ _ _ _ use_gelu? norm_first? eps _ _ _ _ _ _ _ _ _ -"]
        }
        _ => &[],
    }
}

/// `order` is a topological order.
pub(super) fn name_arguments(graph: &mut OpGraph, order: &[OpId]) {
    // For each op, the number of its uses that an attribute stands for.
    let mut named_uses = vec![0; order.len()];
    for &id in order.iter().rev() {
        let sources: Vec<OpId> = graph.inputs(id).iter().map(|edge| edge.source()).collect();
        let uses = named_uses[id.index()];
        if uses > 0 && uses == graph.consumers(id).count() {
            graph.ops[id].in_attribute = true;
            sources.iter().for_each(|item| named_uses[item.index()] += 1);
        }
        let fits = |names: &&&str| {
            names.split(' ').count() == sources.len()
                && names.split(' ').zip(&sources).all(|(name, &source)| {
                    !name.ends_with('?') || graph.ops[source].role == Role::Argument
                })
        };
        let Some(names) = signatures(&graph.ops[id].op_type).iter().find(fits) else { continue };
        for (name, &source) in names.split(' ').zip(&sources).filter(|(name, _)| *name != "_") {
            let Some(value) = literal(graph, source) else { continue };
            named_uses[source.index()] += 1;
            let (name, value) = match name.strip_suffix('?') {
                _ if name == "-" || value == "None" || value == "[]" => continue,
                Some(name) => (name, matches!(&*value, "1" | "True").to_string()),
                None => (name, value),
            };
            graph.ops[id].attributes.push(attribute(name, value));
        }
    }
}

pub(super) fn attribute(name: &str, value: String) -> Attribute {
    Attribute { name: name.into(), value: AttributeValue::Text(value), internal: false }
}

/// The value of a constant, or of a list of constants.
fn literal(graph: &OpGraph, id: OpId) -> Option<String> {
    let constant = |id: OpId| {
        let op = Some(&graph.ops[id]).filter(|op| op.op_type == "prim::Constant")?;
        Some(sole_attribute(op).unwrap_or_else(|| "None".into()))
    };
    if graph.ops[id].op_type != "prim::ListConstruct" || graph.sources(id).nth(MAX_ITEMS).is_some()
    {
        return constant(id);
    }
    let items = graph.inputs(id).into_iter().map(|edge| constant(edge.source()));
    Some(format!("[{}]", items.collect::<Option<Vec<_>>>()?.join(", ")))
}
