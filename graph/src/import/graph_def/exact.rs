//! Writes encoded `AttrValue`s for snapshots, where no change of a value may be lost.

use scopeboard_writer::proto::{Attr, TensorProto, data_type};

use super::attributes::{describe, fingerprint, texts};
use super::wire;
use crate::import::names::without_numbers;
use crate::ops::{AttributeValue, Decoder, OpGraph, OpId, Role, abridge};

const VALUES: Decoder = Decoder { describe, fingerprint, exact: value };
/// For strings that TensorFlow makes from the names of ops, and that so change with their counters.
const NAMES: Decoder = Decoder { describe, fingerprint, exact: names };

pub(super) fn decoder(key: &str) -> &'static Decoder {
    if matches!(key, "shared_name" | "frame_name" | "debug_name") { &NAMES } else { &VALUES }
}

/// Marks the constants that hold the tags of summaries and the messages of assertions.
pub(super) fn mark_names(graph: &mut OpGraph) {
    for id in graph.ops.node_indices() {
        let takes_names =
            |op: OpId| graph.ops[op].role == Role::Summary || graph.ops[op].op_type == "Assert";
        if graph.ops[id].role == Role::Argument && graph.consumers(id).all(takes_names) {
            for attribute in &mut graph.ops[id].attributes {
                if let AttributeValue::Encoded(_, decoder) = &mut attribute.value {
                    *decoder = &NAMES;
                }
            }
        }
    }
}

/// Leaves out counters and scopes, so that like blocks read the same.
fn names(bytes: &[u8]) -> String {
    let Some(texts) = texts(bytes) else { return value(bytes) };
    let quoted = |text: &Vec<u8>| {
        let text = String::from_utf8_lossy(text);
        format!("\"{}\"", without_numbers(text.rsplit('/').next().unwrap_or_default()))
    };
    let text = texts.iter().map(quoted).collect::<Vec<_>>().join(", ");
    abridge(&text, text.as_bytes(), true)
}

fn value(bytes: &[u8]) -> String {
    let is_text = |bytes: &Vec<u8>| str::from_utf8(bytes).is_ok();
    let is_shown = match wire::decode(bytes) {
        Some(Attr::Func(_)) => return names(bytes),
        Some(Attr::List(list)) if !list.func.is_empty() => return names(bytes),
        Some(Attr::List(list)) => list.tensor.is_empty() && list.s.iter().all(is_text),
        Some(Attr::S(text)) => match str::from_utf8(&text).ok().and_then(printed_value) {
            Some(printed) => return abridge(&printed, printed.as_bytes(), true),
            None => is_text(&text),
        },
        Some(Attr::Tensor(tensor)) => {
            shows_elements(&tensor) && tensor.string_val.iter().all(is_text)
        }
        Some(_) => true,
        None => false,
    };
    let text = describe(bytes);
    abridge(&text, bytes, is_shown && !text.contains('…'))
}

/// PyTorch prints a constant as `{ value : 1}`, and a weight as `{ name : bias }`.
fn printed_value(text: &str) -> Option<String> {
    let rest = text.strip_prefix("{ value : ").or_else(|| text.strip_prefix("{ name : "))?;
    let value = rest.strip_suffix('}')?.trim();
    let tensor = value.strip_prefix("tensor(").and_then(|rest| rest.strip_suffix(')'));
    Some(match tensor.and_then(|tensor| tensor.split_once(", dtype=torch.")) {
        Some((elements, dtype)) => format!("{dtype} {elements}"),
        None => value.into(),
    })
}

fn shows_elements(tensor: &TensorProto) -> bool {
    use data_type::*;
    [FLOAT, DOUBLE, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, BOOL, STRING]
        .contains(&tensor.dtype)
}
