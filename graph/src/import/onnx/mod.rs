//! Reads an ONNX model, in these steps:
//!
//! | Step | Result |
//! | --- | --- |
//! | `read` | The file's nodes, types and small tensors |
//! | `flatten` | Connected items, with bodies and functions copied under their calls |
//! | `shapes` | The type and shape of each value, as declared or inferred |
//! | `roles` | Which items are weights and arguments |
//! | `scopes` | The module of each item |
//! | `emit` | The op graph |

mod describe;
mod digests;
mod element;
mod emit;
mod flat;
mod flatten;
mod model;
mod read;
mod roles;
mod scopes;
mod shapes;
#[cfg(test)]
mod tests;

use self::emit::Emitter;
use self::flat::Flat;
use self::model::Model;
use self::roles::Roles;
use self::shapes::Shapes;
use super::dotted;
use super::format::{ModelFile, ModelFormat};
use crate::Error;
use crate::ops::{OpGraph, Role};
use crate::text::with_commas;

pub const ONNX: ModelFormat = ModelFormat { recognises, import };

const INVALID: &str = "it is not a valid ONNX model";
/// A tensor or a list with more elements than this is not read.
const MAX_NUMBERS: usize = 64;
const MAX_RANK: usize = 32;

/// A model begins with a small `ir_version`, and mostly goes on with its producer's name.
fn recognises(name: &str, head: &[u8]) -> bool {
    name.to_ascii_lowercase().ends_with(".onnx")
        || matches!(head, [0x08, 3..=32, 0x12, 0..=64, b'A'..=b'z' | 0x1a, ..])
}

fn import(file: &dyn ModelFile) -> Result<OpGraph, Error> {
    let mut model = read::read(file)?;
    let notes = read::check_external_data(&mut model, file);
    let mut graph = convert(&model, file)?;
    graph.notes.splice(0..0, notes.into_iter().flatten());
    Ok(graph)
}

fn convert(model: &Model, file: &dyn ModelFile) -> Result<OpGraph, Error> {
    let (flat, body_notes) = flatten::flatten(model)?;
    let flow = flat.flow_order();
    let shapes = Shapes::infer(&flat, &flow);
    let roles = Roles::new(&flat, &flow);
    let names = emit::names(&flat);

    let mut graph =
        OpGraph { tag_rules: dotted::tag_rules(), stem: Some(dotted::stem), ..OpGraph::default() };
    graph.format = "an ONNX model";
    let modules = scopes::assign(&flat, &flow, &roles, &names, &mut graph.modules)?;
    let emitter = Emitter { flat: &flat, roles: &roles, shapes: &shapes };
    emitter.emit(&mut graph, &flow, names.into_iter().zip(modules));
    digests::add(&mut graph, &flat, &roles, file);
    let notes = body_notes.into_iter().chain(count_notes(&flat, &roles));
    graph.notes.extend(notes.flatten());
    Ok(graph)
}

/// Says how the counts of parameters differ from those of the model that was exported.
fn count_notes(flat: &Flat<'_>, roles: &Roles) -> [Option<String>; 2] {
    let (mut has_constants, mut uncounted) = (false, 0u64);
    for (index, item) in flat.items.iter().enumerate() {
        let Some(tensor) = flat.tensor(index) else { continue };
        let is_weight = roles.roles[index] == Role::Weight;
        if item.frame == 0 && item.node().is_none() {
            has_constants |= !is_weight || tensor.element.is_index();
        } else if is_weight {
            uncounted = uncounted.saturating_add(tensor.elements());
        }
    }
    let is_merged =
        |item: usize| roles.roles[item] == Role::Weight && flat.items[item].op_type == "Identity";
    let differs = has_constants || flat.frames[0].items.clone().any(is_merged);
    [
        differs.then(|| {
            "Parameters are the file's stored values: constants count too, and merged weights count once."
                .into()
        }),
        (uncounted > 0).then(|| {
            let uncounted = with_commas(uncounted);
            format!("{uncounted} stored values in Constant nodes and bodies do not count as parameters.")
        }),
    ]
}
