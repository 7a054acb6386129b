//! Finds a SavedModel's variables in its checkpoint.

use foldhash::HashMap;
use prost::Message;
use scopeboard_writer::proto::Attr;
use scopeboard_writer::proto::checkpoint::{Entry, Header, read_table};

use super::super::wire::Node;
use super::flatten::split;
use crate::import::ModelFile;
use crate::import::format::read_all;
use crate::ops::{Encoding, Location};

const MAX_INDEX: u64 = 100_000_000;

/// Where each variable is, by the name of its node. `restorer` is the flattened graph that restores
/// them. The model can be drawn without its checkpoint, so a missing or damaged one gives nothing.
pub(super) fn locate(model: &dyn ModelFile, restorer: &[Node]) -> HashMap<String, Location> {
    let mut locations = HashMap::default();
    let index = model.open_relative("variables/variables.index").ok();
    let index = index.filter(|index| index.size() <= MAX_INDEX).and_then(|it| read_all(&*it).ok());
    let (variables, mut header) = (variables_by_key(restorer), Header::default());
    read_table(&index.unwrap_or_default(), |key, value| {
        if key.is_empty() {
            header = Header::decode(value).ok().filter(|header| !header.big_endian)?;
        } else if let Some(&variable) = variables.get(key) {
            let Entry { shard, offset, size, .. } = Entry::decode(value).ok()?;
            let file = format!("variables/variables.data-{shard:05}-of-{:05}", header.shards);
            let (bytes, encoding) = (offset..offset.checked_add(size)?, Encoding::LittleEndian);
            locations
                .insert(variable.into(), Location { file: Some(file.into()), bytes, encoding });
        }
        Some(())
    });
    locations
}

/// A `RestoreV2` takes a list of keys, and each of its outputs is assigned to a variable.
fn variables_by_key(restorer: &[Node]) -> HashMap<Vec<u8>, &str> {
    let nodes: HashMap<&str, &Node> = restorer.iter().map(|node| (&*node.name, node)).collect();
    let node = |tensor: &str| nodes.get(split(tensor).0).copied();
    let mut assigned = HashMap::default();
    for assignment in restorer.iter().filter(|node| node.op.starts_with("Assign")) {
        if let [variable, value, ..] = &assignment.inputs[..] {
            let copied =
                node(value).filter(|it| it.op == "Identity").and_then(|it| it.inputs.first());
            assigned.insert(split(copied.unwrap_or(value)), split(variable).0);
        }
    }
    let mut variables = HashMap::default();
    for restore in restorer.iter().filter(|node| node.op == "RestoreV2") {
        let keys = restore.inputs.get(1).and_then(|keys| node(keys)?.attr("value"));
        let Some(Attr::Tensor(keys)) = keys else { continue };
        for (index, key) in keys.string_val.into_iter().enumerate() {
            variables
                .extend(assigned.get(&(&*restore.name, index)).map(|&variable| (key, variable)));
        }
    }
    variables
}
