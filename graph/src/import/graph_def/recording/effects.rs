//! What PyTorch's functions do, under the names that Python has for them.

use crate::import::effect_of;
use crate::ops::Effect;

/// Every operand of a recorded op is known, so any op on masks and positions alone gives more of
/// them, unless it draws random numbers.
pub(super) fn effect(function: &str) -> Effect {
    const RANDOM: [&str; 6] = ["rand", "bernoulli", "normal", "uniform", "multinomial", "dropout"];
    match function {
        "multi_head_attention_forward" | "flex_attention" => Effect::Attention,
        // Zeros and ones are as often a first state as a mask, so their use decides.
        "zeros" | "ones" | "full" | "empty" => Effect::Elementary,
        "tril" | "triu" => Effect::Fills,
        _ if function.starts_with("new_") => Effect::Elementary,
        _ if RANDOM.iter().any(|start| function.starts_with(start)) => Effect::Other,
        _ => match effect_of(function) {
            Effect::Other => Effect::Elementary,
            known => known,
        },
    }
}
