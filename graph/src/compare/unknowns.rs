//! What one graph leaves unsaid, or merely does not know, is no change.

use crate::import::op_defaults::{is_default, is_derived};
use crate::import::op_kinds::repeats_shape;
use crate::ops::{Op, Role};

/// Whether only one of the ops has the attribute, and it adds nothing there.
pub(super) fn goes_without_saying(ops: [&Op; 2], name: &str) -> bool {
    let (op, attribute) = match ops.map(|op| op.attribute(name)) {
        [Some(attribute), None] => (ops[0], attribute),
        [None, Some(attribute)] => (ops[1], attribute),
        _ => return false,
    };
    is_default(op, attribute) || is_derived(op, name)
}

/// Whether the op's shapes and dtypes were worked out. Those of an input or a variable are declared,
/// and there even an unknown one is part of the model.
pub(super) fn has_inferred_outputs(op: &Op) -> bool {
    matches!(op.role, Role::Compute | Role::Weight | Role::Output)
        && op.weights.is_empty()
        && !op.attributes.iter().any(|attribute| repeats_shape(&attribute.name))
}

pub(super) fn shapes_differ(ops @ [a, b]: [&Op; 2]) -> bool {
    if a.shapes == b.shapes || !ops.into_iter().all(has_inferred_outputs) {
        return a.shapes != b.shapes;
    }
    let counts = [a.shapes.len(), b.shapes.len()];
    (counts[0] != counts[1] && !counts.contains(&0))
        || a.shapes.iter().zip(&b.shapes).any(|(a, b)| a.is_some() && b.is_some() && a != b)
}
