//! The detailed outline: the whole model as statements, with like blocks written once.

mod blocks;
mod lines;

use std::collections::BTreeSet;
use std::collections::hash_map::Entry::{Occupied, Vacant};
use std::io::{self, Write};

use foldhash::{HashMap, HashSet};

use self::blocks::Blocks;
use self::lines::Line;
use crate::hash::digest;
use crate::ops::{ModuleId, Role};
use crate::program::{Fold, Program, parameters, with_own_weights};
use crate::text::{count, printable, with_commas};
use crate::{Graph, View};

/// The most constants listed on the line of a closed block.
const MAX_SETTINGS: usize = 8;

impl Graph {
    /// Writes every op of the model, whatever the view. A scope of housekeeping is one line with a
    /// digest of its contents, unless the view opens it.
    pub fn write_detail(&self, view: &View, out: &mut dyn Write) -> io::Result<()> {
        let graph = with_own_weights(&self.ops);
        let program = Program::new(&graph, Fold::ArgumentsAndWeights);
        let blocks = Blocks::new(&program);
        let (mut lines, bodies) = contents(&blocks);
        let opened = view.open.iter().filter_map(|id| self.tree.find(id));
        let opened: HashSet<ModuleId> = opened.map(|node| self.tree[node].module).collect();
        let settings = settings(&program);

        match parameters(&graph) {
            0 => {}
            total => writeln!(out, "parameters: {}", with_commas(total))?,
        }
        let mut written = HashMap::<u64, usize>::default();
        let mut pending: Vec<Line> = lines[0].drain(..).rev().collect();
        while let Some(Line { entry: at, name, text }) = pending.pop() {
            let entry = &blocks.entries[at];
            write!(out, "{}{name}", "  ".repeat(entry.level as usize - 1))?;
            let class =
                if entry.class.is_empty() { "".into() } else { format!(" {}", entry.class) };
            if entry.op.is_some() {
                writeln!(out, "{}{class} = {text}", if class.is_empty() { "" } else { ":" })?;
            } else if entry.is_housekeeping && !view.all && !opened.contains(&entry.module) {
                let all = digest(format!("{text}{}", bodies[at]).as_bytes());
                write!(out, "/ {} for training #{all:016x}", count(entry.statements, "op"))?;
                let settings = settings.get(&entry.module).into_iter().flatten();
                settings.take(MAX_SETTINGS).try_for_each(|setting| write!(out, ", {setting}"))?;
                writeln!(out)?;
            } else {
                let space = if class.is_empty() && !text.is_empty() { " " } else { "" };
                write!(out, "/{class}{space}{text}")?;
                match written.entry(bodies[at]) {
                    Occupied(first) => write!(out, " like {}", blocks.path(0, *first.get()))?,
                    Vacant(place) => {
                        place.insert(at);
                        pending.extend(lines[at].drain(..).rev());
                    }
                }
                writeln!(out)?;
            }
        }
        Ok(())
    }
}

/// The literals that lie directly in each scope of housekeeping, such as a learning rate.
fn settings(program: &Program<'_>) -> HashMap<ModuleId, BTreeSet<String>> {
    let mut settings = HashMap::<ModuleId, BTreeSet<String>>::default();
    for id in program.graph.ops.node_indices() {
        let op = &program.graph.ops[id];
        if op.role == Role::Argument && op.value.parse::<f64>().is_ok() {
            let setting = format!("{}={}", program.names[id.index()], printable(&op.value));
            settings.entry(op.module).or_default().insert(setting);
        }
    }
    settings
}

/// For each entry, the lines inside it, and a digest of all that is inside it.
fn contents(blocks: &Blocks<'_>) -> (Vec<Vec<Line>>, Vec<u64>) {
    let mut all: Vec<Vec<Line>> = blocks.entries.iter().map(|_| Vec::new()).collect();
    let mut bodies = vec![0; all.len()];
    for block in (0..all.len()).rev().filter(|&at| blocks.entries[at].op.is_none()) {
        all[block] = lines::of_block(blocks, block, &bodies);
        let describe = |Line { entry, name, text }: &Line| {
            format!("{name}\t{}\t{text}\t{}\n", blocks.entries[*entry].class, bodies[*entry])
        };
        bodies[block] = digest(all[block].iter().map(describe).collect::<String>().as_bytes());
    }
    (all, bodies)
}
