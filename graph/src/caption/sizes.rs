//! The text that says how large a node is, and what a recording knows of its weights.

use super::joined;
use crate::text::{multiply_adds, parameter_count, parameters};
use crate::tree::Node;

/// Such as `9.4k params frozen · 118M MACs`. Only a layer says that it shares some of its weights.
pub(super) fn sizes(node: &Node, is_layer: bool) -> String {
    let totals = node.totals;
    let weights = match (totals.parameters, totals.frozen) {
        (0, _) => String::new(),
        (all, 0) => parameters(all),
        (all, frozen) if frozen >= all => format!("{} frozen", parameters(all)),
        (all, frozen) if frozen < all / 2 => {
            format!("{}, {} frozen", parameters(all), parameter_count(frozen))
        }
        (all, frozen) => {
            format!("{} of {} trainable", parameter_count(all - frozen), parameters(all))
        }
    };
    let shares = node.shares_weights && (is_layer || totals.parameters == 0);
    joined([&*weights, if shares { "shared weights" } else { "" }, &cost(node)])
}

pub(super) fn cost(node: &Node) -> String {
    Some(node.totals.multiply_adds).filter(|&all| all > 0).map(multiply_adds).unwrap_or_default()
}
