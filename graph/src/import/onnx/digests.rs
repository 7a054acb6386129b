//! Hashes the constants whose values are not shown, so that snapshots and comparisons see them.

use super::describe;
use super::flat::Flat;
use super::roles::{Roles, is_layer};
use crate::hash::digest;
use crate::import::ModelFile;
use crate::import::constant_digests::{Reader, attribute};
use crate::ops::{OpGraph, OpId, Role};

/// Adds the attribute `digest`.
pub(super) fn add(graph: &mut OpGraph, flat: &Flat<'_>, roles: &Roles, file: &dyn ModelFile) {
    let mut reader = Reader::new(file);
    for (index, item) in flat.items.iter().enumerate() {
        let Some(tensor) = flat.tensor(index) else { continue };
        let is_large = roles.roles[index] == Role::Weight;
        let consumer = roles.uses[index].first.map_or("", |(item, _)| flat.items[item].op_type);
        let is_stored = item.node().is_none() || is_layer(consumer) || consumer.contains("Norm");
        let is_trained = (is_large && is_stored) || roles.quantisation_part(flat, index).is_some();
        let found = match (&tensor.numbers, &tensor.location) {
            _ if is_trained => None,
            (Some(_), _) if is_large => Some(digest(describe::tensor(tensor).as_bytes())),
            (None, Some(location)) => reader.digest(location),
            _ => None,
        };
        graph.ops[OpId::new(index)].attributes.extend(found.map(attribute));
    }
}
