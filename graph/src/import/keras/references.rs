//! The tensors that a layer is called on, as Keras 2 and 3 write them.

use serde_json::Value;

use super::shapes;
use crate::ops::Shape;

/// One output of one call of a layer.
pub(super) struct Reference<'a> {
    pub layer: &'a str,
    pub call: u64,
    pub output: usize,
    pub shape: Option<Shape>,
}

/// Every tensor within `value`, in order, whether it is passed by position, in a list or by keyword.
pub(super) fn references(value: &Value) -> Vec<Reference<'_>> {
    let mut found = Vec::new();
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        if value["class_name"] == "__keras_tensor__" {
            let shape = shapes::parse(&value["config"]["shape"]);
            found.extend(
                triple(&value["config"]["keras_history"]).map(|r| Reference { shape, ..r }),
            );
        } else if let Some(reference) = triple(value) {
            found.push(reference);
            pending.push(&value[3]);
        } else if let Some(items) = value.as_array() {
            pending.extend(items.iter().rev());
        } else if let Some(fields) = value.as_object() {
            pending.extend(fields.values().rev());
        }
    }
    found
}

/// `[layer, call, output]`. Keras 2 adds the keyword arguments as a fourth item.
fn triple(value: &Value) -> Option<Reference<'_>> {
    Some(Reference {
        layer: value[0].as_str()?,
        call: value[1].as_u64()?,
        output: value[2].as_u64()? as usize,
        shape: None,
    })
}
