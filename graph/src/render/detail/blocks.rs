//! Nests a program's statements in blocks, one for each module that has several.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::ops::{ModuleId, OpId, Purpose, Role, UNKNOWN_PORT};
use crate::program::{Input, Program};
use crate::text::printable;
use crate::tree::siblings;

/// An output of a statement.
pub(super) type Tensor = (OpId, u32);

/// A statement or a block. Entries refer to each other by index, and the root is the first.
#[derive(Default)]
pub(super) struct Entry {
    /// Unique among its siblings.
    pub name: String,
    pub class: String,
    /// `None` for a block.
    pub op: Option<OpId>,
    pub module: ModuleId,
    pub parent: usize,
    pub level: u32,
    pub children: Vec<usize>,
    /// What a block takes from outside, in the order of first use.
    pub parameters: IndexSet<Tensor, RandomState>,
    pub statements: usize,
    pub is_housekeeping: bool,
}

pub(super) struct Blocks<'a> {
    pub program: &'a Program<'a>,
    /// A parent comes before its children.
    pub entries: Vec<Entry>,
    /// Indexed by op.
    entry_of: Vec<usize>,
}

impl<'a> Blocks<'a> {
    pub(super) fn new(program: &'a Program<'a>) -> Self {
        let entry_of = vec![0; program.names.len()];
        let mut blocks = Self { program, entries: vec![Entry::default()], entry_of };
        blocks.add_statements();
        blocks.sort_children();
        blocks.number_namesakes();
        blocks.find_parameters();
        blocks
    }

    /// What the statements of `block` call a tensor: `$2` if it comes from outside, or else its path.
    pub(super) fn name_in(&self, block: usize, tensor: Tensor) -> String {
        if let Some(index) = self.entries[block].parameters.get_index_of(&tensor) {
            return format!("${}", index + 1);
        }
        let path = self.path(block, self.entry_of[tensor.0.index()]);
        match tensor.1 {
            0 => path,
            UNKNOWN_PORT => format!("{path}:?"),
            port => format!("{path}:{port}"),
        }
    }

    pub(super) fn path(&self, from: usize, to: usize) -> String {
        let mut names: Vec<&str> = self.climb(to, from).map(|at| &*self.entries[at].name).collect();
        names.reverse();
        names.join("/")
    }

    /// `entry` and its ancestors below `top`.
    fn climb(&self, entry: usize, top: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(entry), |&at| Some(self.entries[at].parent))
            .take_while(move |&at| at != top && at != 0)
    }

    fn add(&mut self, parent: usize, entry: Entry) -> usize {
        let (index, level) = (self.entries.len(), self.entries[parent].level + 1);
        self.entries[parent].children.push(index);
        self.entries.push(Entry { parent, level, ..entry });
        index
    }

    /// A module with one statement is no block: the statement takes its name.
    fn add_statements(&mut self) {
        let Program { graph, homes, names, module_names, statements, .. } = self.program;
        let modules = &graph.modules;
        let mut counts = vec![[0; 2]; module_names.len()];
        for &op in statements {
            let is_model = !self.serves_training(op);
            for module in modules.lineage(homes[op.index()]) {
                let [all, model] = &mut counts[module.index()];
                (*all, *model) = (*all + 1, *model + usize::from(is_model));
            }
        }
        let mut blocks = vec![None; module_names.len()];
        for &id in statements {
            let (op, home) = (&graph.ops[id], homes[id.index()]);
            let lineage: Vec<ModuleId> = modules.lineage(home).collect();
            let (mut parent, mut path, mut classes) = (0, Vec::new(), Vec::new());
            for module in lineage.into_iter().rev() {
                let (name, class) = (&module_names[module.index()], modules[module].known_class());
                let [statements, model] = counts[module.index()];
                if statements == 1 {
                    path.push(&**name);
                    classes.extend((!class.is_empty()).then_some(class));
                    continue;
                }
                parent = *blocks[module.index()].get_or_insert_with(|| {
                    let (name, class, is_housekeeping) =
                        (name.clone(), printable(class), model == 0);
                    let block = Entry { name, class, module, statements, ..Entry::default() };
                    self.add(parent, Entry { is_housekeeping, ..block })
                });
            }
            let op_type = printable(&op.op_type);
            let is_module = home != op.module && !op.terminal;
            if path.is_empty() {
                path.push(if is_module { &op_type } else { &names[id.index()] });
            } else if !is_module && (!op.anonymous || op.role == Role::Weight) {
                path.push(&names[id.index()]);
            }
            let (name, class) = (path.join("/"), printable(&classes.join("/")));
            let entry = Entry { name, class, op: Some(id), statements: 1, ..Entry::default() };
            self.entry_of[id.index()] = self.add(parent, entry);
        }
    }

    /// Housekeeping, or a first value that only housekeeping takes, such as the zeros of a moment.
    fn serves_training(&self, op: OpId) -> bool {
        let graph = self.program.graph;
        let is_housekeeping = |op: OpId| graph.ops[op].purpose == Purpose::Housekeeping;
        let is_value = graph.ops[op].role == Role::Compute && self.program.inputs(op).is_empty();
        let mut consumers = graph.consumers(op).peekable();
        is_housekeeping(op)
            || (is_value && consumers.peek().is_some() && consumers.all(is_housekeeping))
    }

    /// The two siblings that hold a statement and one of its inputs.
    fn siblings(&self, op: OpId, input: &Input) -> [usize; 2] {
        let ends = [op, input.source].map(|op| self.entry_of[op.index()]);
        siblings(ends, |at| self.entries[at].parent, |at| self.entries[at].level)
    }

    /// Children are in the order of their first statements. This moves before each child what it
    /// takes, such as a mask that only its later statements need.
    fn sort_children(&mut self) {
        let mut needs = vec![Vec::new(); self.entries.len()];
        for &op in &self.program.statements {
            let op_of = &self.program.graph.ops[op];
            if op_of.purpose != Purpose::Housekeeping && op_of.role != Role::Summary {
                for input in self.program.inputs(op).iter().filter(|input| !input.edge.loops) {
                    let [taker, giver] = self.siblings(op, input);
                    needs[taker].push(giver);
                }
            }
        }
        let mut entered = vec![false; self.entries.len()];
        for entry in &mut self.entries {
            let mut pending: Vec<_> =
                entry.children.drain(..).rev().map(|at| (at, false)).collect();
            while let Some((child, is_ready)) = pending.pop() {
                if is_ready {
                    entry.children.push(child);
                } else if !std::mem::replace(&mut entered[child], true) {
                    needs[child].sort_unstable();
                    pending.push((child, true));
                    pending.extend(needs[child].iter().rev().map(|&at| (at, false)));
                }
            }
        }
    }

    /// Siblings with one name become `add#1`, `add#2` and so on.
    fn number_namesakes(&mut self) {
        for block in 0..self.entries.len() {
            let mut namesakes = HashMap::<String, Vec<usize>>::default();
            for &child in &self.entries[block].children {
                namesakes.entry(self.entries[child].name.clone()).or_default().push(child);
            }
            for namesakes in namesakes.into_values().filter(|namesakes| namesakes.len() > 1) {
                for (child, number) in namesakes.into_iter().zip(1..) {
                    self.entries[child].name += &format!("#{number}");
                }
            }
        }
    }

    fn find_parameters(&mut self) {
        let mut pending = vec![0];
        while let Some(entry) = pending.pop() {
            pending.extend(self.entries[entry].children.iter().rev());
            let Some(op) = self.entries[entry].op else { continue };
            let mut inputs = self.program.inputs(op).to_vec();
            let rank = |input: &Input| self.program.ranks[input.source.index()];
            inputs.sort_by_key(|input| input.edge.control.then(|| rank(input)));
            for input in inputs {
                let top = self.entries[self.siblings(op, &input)[0]].parent;
                for block in self.climb(entry, top).skip(1).collect::<Vec<_>>() {
                    self.entries[block].parameters.insert((input.source, input.edge.port));
                }
            }
        }
    }
}
