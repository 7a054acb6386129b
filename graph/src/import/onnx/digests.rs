//! Hashes the constants whose values are not shown, so that snapshots and comparisons see them.

use foldhash::HashMap;

use super::describe;
use super::flat::Flat;
use super::roles::{Roles, is_layer};
use crate::hash::digest;
use crate::import::ModelFile;
use crate::ops::{Attribute, AttributeValue, Location, OpGraph, OpId, Role};

/// The most bytes of constants that are read. Some exporters store all weights as constants.
const MAX_BYTES: u64 = 64 << 20;
const MAX_FILES: usize = 100;
const CHUNK_BYTES: u64 = 1 << 20;

/// Adds the attribute `digest`.
pub(super) fn add(graph: &mut OpGraph, flat: &Flat<'_>, roles: &Roles, file: &dyn ModelFile) {
    let mut reader = Reader { file, others: HashMap::default(), bytes_left: MAX_BYTES };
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
        graph.ops[OpId::new(index)].attributes.extend(found.map(|found| Attribute {
            name: "digest".into(),
            value: AttributeValue::Text(format!("#{found:016x}")),
            internal: false,
        }));
    }
}

struct Reader<'a> {
    file: &'a dyn ModelFile,
    others: HashMap<&'a str, Option<Box<dyn ModelFile>>>,
    bytes_left: u64,
}

impl<'a> Reader<'a> {
    fn digest(&mut self, Location { file, bytes, .. }: &'a Location) -> Option<u64> {
        self.bytes_left = self.bytes_left.checked_sub(bytes.end.checked_sub(bytes.start)?)?;
        let file = match file.as_deref() {
            None => self.file,
            Some(path) if self.others.len() < MAX_FILES || self.others.contains_key(path) => {
                let open = || self.file.open_relative(path).ok();
                self.others.entry(path).or_insert_with(open).as_deref()?
            }
            Some(_) => return None,
        };
        let mut digests = Vec::new();
        for start in bytes.clone().step_by(CHUNK_BYTES as usize) {
            let chunk = file.read(start..bytes.end.min(start.saturating_add(CHUNK_BYTES))).ok()?;
            digests.extend(digest(&chunk).to_le_bytes());
        }
        Some(digest(&digests))
    }
}
