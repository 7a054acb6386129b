//! Writes the lines of one block, with one line for each run of like entries.

use super::blocks::Blocks;
use crate::hash::digest;
use crate::ops::Purpose;
use crate::text::{count, natural_order};

/// The fewest statements that are written as a run. Two blocks are enough.
const MIN_STATEMENTS: usize = 3;

/// The most control inputs that are listed for housekeeping, such as an op that runs all initializers.
const MAX_CONTROLS: usize = 4;

/// What a member of a run calls the entry before it.
const PREVIOUS: &str = "previous";

pub(super) struct Line {
    /// The first entry that it stands for.
    pub entry: usize,
    /// Such as `attn`, or `h.[1-11]`.
    pub name: String,
    /// A statement's expression, or a block's arguments in parentheses.
    pub text: String,
}

/// `bodies` has a digest of the contents of each block within `block`.
pub(super) fn of_block(blocks: &Blocks<'_>, block: usize, bodies: &[u64]) -> Vec<Line> {
    let (entries, children) = (&blocks.entries, &blocks.entries[block].children);
    let chained = |index: usize| {
        let previous = index.checked_sub(1).map(|before| &*entries[children[before]].name);
        text(blocks, children[index], previous)
    };
    let continues = |first: usize, index: usize| {
        let [a, b] = [first, index].map(|at| &entries[children[at]]);
        let follows = numbered(&a.name)
            .zip(numbered(&b.name))
            .is_some_and(|(a, b)| (a.0, a.1 + (index - first) as u64, a.2) == b);
        follows && a.class == b.class && bodies[children[first]] == bodies[children[index]]
    };
    let (mut lines, mut first) = (Vec::new(), 0);
    while let Some(&entry) = children.get(first) {
        let mut shared = None;
        let like = (first + 1..children.len()).take_while(|&index| {
            continues(first, index)
                && *shared.get_or_insert_with(|| chained(first)) == chained(index)
        });
        let length = 1 + like.count();
        let is_run = length >= if entries[entry].op.is_some() { MIN_STATEMENTS } else { 2 };
        let name = &entries[entry].name;
        match numbered(name).zip(shared).filter(|_| is_run) {
            Some(((prefix, from, suffix), text)) => {
                let name = format!("{prefix}[{from}-{}]{suffix}", from + length as u64 - 1);
                lines.push(Line { entry, name, text });
                first += length;
            }
            None => {
                lines.push(Line { entry, name: name.clone(), text: text(blocks, entry, None) });
                first += 1;
            }
        }
    }
    lines
}

/// Splits a name at its last number.
fn numbered(name: &str) -> Option<(&str, u64, &str)> {
    let end = name.rfind(|c: char| c.is_ascii_digit())? + 1;
    let prefix = name[..end].trim_end_matches(|c: char| c.is_ascii_digit());
    Some((prefix, name[prefix.len()..end].parse::<u32>().ok()?.into(), &name[end..]))
}

fn text(blocks: &Blocks<'_>, entry: usize, previous: Option<&str>) -> String {
    let entry = &blocks.entries[entry];
    let name = |tensor| {
        let name = blocks.name_in(entry.parent, tensor);
        match previous.and_then(|previous| name.strip_prefix(previous)) {
            Some(rest) if rest.is_empty() || rest.starts_with(['/', ':']) => {
                [PREVIOUS, rest].concat()
            }
            _ => name,
        }
    };
    let Some(op) = entry.op else {
        let arguments: Vec<String> = entry.parameters.iter().copied().map(name).collect();
        return if arguments.is_empty() {
            "".into()
        } else {
            format!("({})", arguments.join(", "))
        };
    };
    let expression = &blocks.program.expressions[op.index()];
    let (mut text, mut controls) = expression.write(|input| name((input.source, input.edge.port)));
    if !controls.is_empty() {
        controls.sort_unstable_by(|a, b| natural_order(a, b));
        let mut list = controls.join(", ");
        let is_model = blocks.program.graph.ops[op].purpose != Purpose::Housekeeping;
        if !is_model && controls.len() > MAX_CONTROLS {
            list = format!("{} #{:016x}", count(controls.len(), "op"), digest(list.as_bytes()));
        }
        text += &format!(" after {list}");
    }
    text
}
