//! Builds plain data from a YAML parser's events. A tag such as `!!python/object` is never run.
//!
//! Unquoted values get the types that PyYAML and OmegaConf give them, since those write and read
//! these files.

use foldhash::HashMap;
use saphyr_parser::{Event, Parser, ScalarStyle, Tag};
use serde_json::{Map, Value, json};

use crate::contents::setting_text;
use crate::types::Number;

const MAX_DEPTH: usize = 64;
/// The memory that a document may take, with its aliases expanded.
const MAX_SIZE: usize = 32 << 20;
/// The size that counts for each value, besides its text.
const NODE_SIZE: usize = 32;

#[derive(Clone, Default)]
struct Node {
    value: Value,
    size: usize,
    depth: usize,
}

/// A list or a mapping that has begun. A mapping's children are its keys and values in turn.
struct Open {
    anchor: usize,
    is_mapping: bool,
    children: Vec<Node>,
}

/// The first document in `text`, or null if there is none.
pub(super) fn parse(text: &str) -> Result<Value, String> {
    let (mut open, mut anchors) = (Vec::<Open>::new(), HashMap::<usize, Node>::default());
    let mut total_size = 0;
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            format!("it is not YAML: {} at line {}", error.info(), error.marker().line())
        })?;
        let (node, anchor) = match event {
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                let is_mapping = matches!(event, Event::MappingStart(..));
                open.push(Open { anchor, is_mapping, children: Vec::new() });
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let ended = open.pop().ok_or("it is not YAML")?;
                let anchor = ended.anchor;
                (ended.into_node(), anchor)
            }
            Event::Scalar(text, style, anchor, tag) => {
                total_size += NODE_SIZE + text.len();
                let value = scalar(&text, style, tag.as_deref());
                (Node { value, size: NODE_SIZE + text.len(), depth: 0 }, anchor)
            }
            // A Python object may refer to its own parent. Such an alias is null.
            Event::Alias(anchor) => {
                let node = anchors.get(&anchor).cloned().unwrap_or_default();
                total_size += node.size;
                (node, 0)
            }
            _ => continue,
        };
        if anchor > 0 {
            total_size += node.size;
            anchors.insert(anchor, node.clone());
        }
        let line = span.start.line();
        if total_size > MAX_SIZE {
            return Err(format!("its aliases expand to over 32 MiB at line {line}"));
        }
        if open.len() + node.depth > MAX_DEPTH {
            return Err(format!("it is nested over {MAX_DEPTH} levels deep at line {line}"));
        }
        match open.last_mut() {
            Some(parent) => parent.children.push(node),
            None => return Ok(node.value),
        }
    }
    Ok(Value::Null)
}

impl Open {
    fn into_node(self) -> Node {
        let size = NODE_SIZE + self.children.iter().map(|child| child.size).sum::<usize>();
        let depth = 1 + self.children.iter().map(|child| child.depth).max().unwrap_or(0);
        let values = self.children.into_iter().map(|child| child.value);
        Node {
            value: if self.is_mapping { mapping(values) } else { values.collect() },
            size,
            depth,
        }
    }
}

fn mapping(mut keys_and_values: impl Iterator<Item = Value>) -> Value {
    let (mut fields, mut defaults) = (Map::new(), Vec::new());
    while let Some((key, value)) = keys_and_values.next().zip(keys_and_values.next()) {
        match (setting_text(&key), value) {
            (key, Value::Array(merged)) if key == "<<" => defaults.extend(merged),
            (key, merged @ Value::Object(_)) if key == "<<" => defaults.push(merged),
            (key, value) => drop(fields.insert(key, value)),
        }
    }
    for merged in defaults {
        let Value::Object(merged) = merged else { continue };
        merged.into_iter().for_each(|(key, value)| _ = fields.entry(key).or_insert(value));
    }
    fields.into()
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Value {
    let tag = tag.map_or("", |tag| &tag.suffix);
    // A class or a function is written as `!!python/name:torch.optim.Adam ''`.
    if let Some((_, name)) = tag.split_once(':').filter(|_| text.is_empty()) {
        return name.into();
    }
    let is_typed = ["int", "float", "bool", "null"].contains(&tag);
    if tag == "str" || (style != ScalarStyle::Plain && !is_typed) {
        return text.into();
    }
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => true.into(),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => false.into(),
        ".nan" | ".NaN" | ".NAN" => json!(Number(f64::NAN)),
        ".inf" | ".Inf" | ".INF" | "+.inf" => json!(Number(f64::INFINITY)),
        "-.inf" | "-.Inf" | "-.INF" => json!(Number(f64::NEG_INFINITY)),
        _ => number(text).unwrap_or_else(|| text.into()),
    }
}

/// A decimal number. An integer with a leading zero, or of over 64 bits, is better kept as text.
pub(super) fn number(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    unsigned.chars().next().filter(|first| first.is_ascii_digit() || *first == '.')?;
    let plain = text.replace('_', "");
    if plain.contains(['.', 'e', 'E']) {
        return plain.parse::<f64>().ok().filter(|number| number.is_finite()).map(Value::from);
    }
    if unsigned.len() > 1 && unsigned.starts_with('0') {
        return None;
    }
    plain.parse::<i64>().map(Value::from).or_else(|_| plain.parse::<u64>().map(Value::from)).ok()
}
