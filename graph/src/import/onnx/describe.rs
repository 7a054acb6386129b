//! Writes the values of attributes and constants as text.

use super::element::Element;
use super::model::{Numbers, Tensor, Value};
use crate::ops::Shape;

/// Attributes that hold the number of an element type.
const TYPE_ATTRIBUTES: [&str; 4] = ["to", "dtype", "output_dtype", "stash_type"];

pub(super) fn attribute(name: &str, value: &Value) -> String {
    match value {
        Value::Int(number) => match Element::new(*number).name() {
            dtype if !dtype.is_empty() && TYPE_ATTRIBUTES.contains(&name) => dtype.into(),
            _ => number.to_string(),
        },
        Value::Float(number) => float(*number),
        Value::Ints(numbers) => list(numbers.iter().map(i64::to_string)),
        Value::Floats(numbers) => list(numbers.iter().copied().map(float)),
        Value::Text(text) | Value::Other(text) => text.clone(),
        Value::Tensor(stored) => tensor(stored),
        Value::Body(_) => "a graph".into(),
        Value::Reference(_) => String::new(),
    }
}

/// A small tensor's values, or else its type and shape.
pub(super) fn tensor(tensor: &Tensor) -> String {
    let mut values: Vec<String> = match &tensor.numbers {
        Some(Numbers::Ints(all)) if tensor.element == Element::BOOL => {
            all.iter().map(|&number| (number != 0).to_string()).collect()
        }
        Some(Numbers::Ints(all)) => all.iter().map(i64::to_string).collect(),
        Some(Numbers::Floats(all)) => all.iter().copied().map(float).collect(),
        None => return format!("{} {}", tensor.element.name(), Shape::new(tensor.sizes.clone())),
    };
    if tensor.sizes.is_empty() { values.remove(0) } else { list(values) }
}

/// With as few digits as identify the number, in single precision if that holds it.
pub(super) fn float(number: f64) -> String {
    let single = number as f32;
    if f64::from(single) == number { format!("{single:?}") } else { format!("{number:?}") }
}

pub(super) fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(", "))
}
