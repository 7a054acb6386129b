//! What a rule may ask about the node whose output it infers. `None` always means "not known".

use std::cell::RefMut;

use super::size::{Size, Symbols};
use super::{Fact, Shapes, Values};
use crate::import::onnx::MAX_RANK;
use crate::import::onnx::element::Element;
use crate::import::onnx::model::{Node, Value};

pub(super) struct Call<'a> {
    shapes: &'a Shapes<'a>,
    item: usize,
    pub node: &'a Node,
    pub domain: &'a str,
    pub op_type: &'a str,
    pub opset: u64,
    /// The output that is being inferred.
    pub port: usize,
}

impl<'a> Call<'a> {
    pub(super) fn new(shapes: &'a Shapes<'a>, item: usize, node: &'a Node, port: usize) -> Self {
        let model = shapes.flat.model;
        let (domain, op_type) =
            (&model.names[node.operator.domain], shapes.flat.items[item].op_type);
        Self { shapes, item, node, domain, op_type, opset: model.opset, port }
    }

    pub(super) fn symbols(&self) -> RefMut<'a, Symbols> {
        self.shapes.symbols.borrow_mut()
    }

    /// Whether an optional input is given.
    pub(super) fn has(&self, slot: usize) -> bool {
        let flat = self.shapes.flat;
        let in_function = flat.frames[flat.items[self.item].frame].function.is_some();
        self.input(slot).is_some()
            || !in_function && self.node.inputs.get(slot).is_some_and(|name| !name.is_empty())
    }

    pub(super) fn input(&self, slot: usize) -> Option<&'a Fact> {
        Some(self.shapes.fact((*self.shapes.flat.items[self.item].inputs.get(slot)?)?))
    }

    pub(super) fn element(&self, slot: usize) -> Option<Element> {
        Some(self.input(slot)?.element)
    }

    pub(super) fn shape(&self, slot: usize) -> Option<&'a [Size]> {
        self.input(slot)?.shape.as_deref()
    }

    pub(super) fn values(&self, slot: usize) -> Option<&'a [Size]> {
        if let Values::Ints(all) = self.input(slot)?.values.as_ref()? { Some(all) } else { None }
    }

    pub(super) fn floats(&self, slot: usize) -> Option<&'a [f64]> {
        if let Values::Floats(all) = self.input(slot)?.values.as_ref()? { Some(all) } else { None }
    }

    pub(super) fn scalar(&self, slot: usize) -> Size {
        if let Some(&[only]) = self.values(slot) { only } else { Size::UNKNOWN }
    }

    /// The values of an input with one dimension. Its length is enough to know how many they are.
    pub(super) fn vector(&self, slot: usize) -> Option<Vec<Size>> {
        self.values(slot).map(<[Size]>::to_vec).or_else(|| {
            let &[length] = self.shape(slot)? else { return None };
            Some(vec![
                Size::UNKNOWN;
                length.number().filter(|&n| n <= 2 * MAX_RANK as i64)? as usize
            ])
        })
    }

    /// A list that is an attribute in early opsets and an input in later ones. It is empty if it
    /// is not given.
    pub(super) fn list(&self, name: &str, slot: usize) -> Option<Vec<Size>> {
        if self.has(slot) {
            self.vector(slot)
        } else {
            Some(self.ints(name)?.iter().map(|&n| n.into()).collect())
        }
    }

    /// Such a list of axes, each counted from the front.
    pub(super) fn axes(&self, slot: usize, rank: usize) -> Option<Vec<usize>> {
        self.list("axes", slot)?.iter().map(|axis| from_front(axis.number()?, rank)).collect()
    }

    pub(super) fn attribute(&self, name: &str) -> Option<&'a Value> {
        self.shapes.flat.attribute(self.item, name)
    }

    pub(super) fn int(&self, name: &str, default: i64) -> Option<i64> {
        match self.attribute(name) {
            None => Some(default),
            Some(&Value::Int(number)) => Some(number),
            _ => None,
        }
    }

    /// An attribute that must be given, and be positive.
    pub(super) fn count(&self, name: &str) -> Option<i64> {
        self.int(name, 0).filter(|&count| count > 0)
    }

    pub(super) fn flag(&self, name: &str) -> bool {
        self.int(name, 0) != Some(0)
    }

    /// Empty if the attribute is not given.
    pub(super) fn ints(&self, name: &str) -> Option<&'a [i64]> {
        match self.attribute(name) {
            None => Some(&[]),
            Some(Value::Ints(all)) => Some(all),
            _ => None,
        }
    }

    /// Empty if the attribute is not given.
    pub(super) fn text(&self, name: &str) -> &'a str {
        if let Some(Value::Text(text)) = self.attribute(name) { text } else { "" }
    }

    pub(super) fn axis(&self, default: i64, rank: usize) -> Option<usize> {
        from_front(self.int("axis", default)?, rank)
    }

    pub(super) fn broadcast(&self, a: &[Size], b: &[Size]) -> Vec<Size> {
        let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
        let (mut sizes, symbols) = (long.to_vec(), self.symbols());
        for (size, &other) in sizes.iter_mut().rev().zip(short.iter().rev()) {
            *size = symbols.broadcast(*size, other);
        }
        sizes
    }
}

/// Turns an index that may count from the end into one that does not.
pub(super) fn from_front(index: i64, length: usize) -> Option<usize> {
    let index = if index < 0 { index + length as i64 } else { index };
    usize::try_from(index).ok().filter(|&index| index < length)
}
