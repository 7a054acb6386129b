//! Reads the values of a node's attributes. One of the wrong type counts as missing.

use scopeboard_writer::proto::Attr;

use super::super::wire::{self, Entry, Node};
use crate::ops::{Attribute, AttributeValue};

impl Node {
    pub(super) fn text(&self, key: &str) -> Option<String> {
        let Attr::S(bytes) = self.attr(key)? else { return None };
        Some(lossy(&bytes))
    }

    pub(super) fn texts(&self, key: &str) -> Vec<String> {
        let Some(Attr::List(list)) = self.attr(key) else { return Vec::new() };
        list.s.iter().map(|bytes| lossy(bytes)).collect()
    }

    /// A count that is too large for an integer is written as a float.
    pub(super) fn number(&self, key: &str) -> Option<u64> {
        match self.attr(key)? {
            Attr::I(number) => number.try_into().ok(),
            Attr::F(number) => Some(number as u64),
            _ => None,
        }
    }

    pub(super) fn flag(&self, key: &str) -> Option<bool> {
        let Attr::B(flag) = self.attr(key)? else { return None };
        Some(flag)
    }
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

pub(super) fn attribute(name: &str, text: String) -> Attribute {
    Attribute { name: name.into(), value: AttributeValue::Text(text), internal: false }
}

pub(super) fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}

/// An argument of the op, written as in Python, but with no quotes.
pub(super) fn argument(entry: &Entry) -> Option<Attribute> {
    let real = |number: &f32| format!("{number:?}");
    let text = match wire::decode(&entry.value)? {
        Attr::S(bytes) => lossy(&bytes),
        Attr::I(number) => number.to_string(),
        Attr::F(number) => real(&number),
        Attr::B(flag) => if flag { "True" } else { "False" }.into(),
        Attr::List(items) => list(
            (items.s.iter().map(|bytes| lossy(bytes)))
                .chain(items.i.iter().map(i64::to_string))
                .chain(items.f.iter().map(real)),
        ),
        _ => return None,
    };
    Some(attribute(&entry.key, text))
}
