//! Guesses the order of a model's parts from their names, for files that list them alphabetically.

/// The names of parts, in the order in which a model usually applies them. A name with a `*` may be
/// any part of a longer name.
const STAGES: [&str; 18] = [
    "weight",
    "*embed *embd wte shared cls_token stem",
    "wpe",
    "conv bn",
    "input_layernorm layernorm_before attn_norm attention_norm ln_1 norm1 pre_layrnorm",
    "q wq q_proj query attn_q q_lin",
    "k wk k_proj key attn_k k_lin",
    "v wv v_proj value attn_v v_lin",
    "self attn self_attn attention c_attn qkv attn_qkv",
    "self_attn_layer_norm attn_output sa_layer_norm",
    "*cross_att *crossatt *encoder_attn",
    "post_attention_layernorm layernorm_after ffn_norm ln_2 norm2",
    "gate gate_proj ffn_gate router",
    "up_proj ffn_up c_fc wi",
    OTHERS,
    "decoder down_proj ffn_down c_proj proj o wo o_proj out_proj out_lin",
    "*norm ln_f ln_post",
    "*head *pooler *classifier cls fc output proj_out",
];
const OTHERS: &str = "";

/// A key that sorts the parts of one module. Parts with equal keys keep their order.
pub(crate) fn usual_place(name: &str) -> (usize, u32, usize) {
    let name = name.to_ascii_lowercase();
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let find = |matches: &dyn Fn(&str) -> bool| {
        let mut stages = STAGES.iter().enumerate();
        stages.find_map(|(stage, names)| Some((stage, names.split(' ').position(matches)?)))
    };
    // `conv1`, `bn1`, `conv2` and `bn2` alternate.
    let numbered = find(&|known| matches!(known, "conv" | "bn") && known == stem);
    if let Some((stage, within)) = numbered {
        return (stage, name[stem.len()..].parse().unwrap_or(0), within);
    }
    let found = find(&|known| known == name)
        .or_else(|| find(&|known| known.strip_prefix('*').is_some_and(|part| name.contains(part))))
        .or_else(|| find(&|known| known == OTHERS));
    (found.map_or(0, |(stage, _)| stage), 0, 0)
}

#[cfg(test)]
mod tests {
    use super::usual_place;

    #[test]
    fn the_parts_of_well_known_models_come_in_the_order_of_their_code() {
        for expected in [
            "wte wpe h.0 h.1 ln_f lm_head",
            "ln_1 attn ln_2 mlp",
            "input_layernorm self_attn post_attention_layernorm mlp",
            "q_proj k_proj v_proj o_proj",
            "attn_norm attn_q attn_k attn_v attn_output ffn_norm ffn_gate ffn_up ffn_down",
            "token_embd blk.0 output_norm output",
            "embeddings encoder pooler",
            "attention intermediate output",
            "shared encoder decoder lm_head",
            "conv1 bn1 conv2 bn2 layer1.0 fc",
            "weight bias",
        ] {
            let mut names: Vec<&str> = expected.split(' ').collect();
            names.sort_unstable();
            names.sort_by_key(|name| usual_place(name));
            assert_eq!(names.join(" "), expected);
        }
    }
}
