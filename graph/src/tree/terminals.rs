//! Folds the inputs, and the outputs, of a model that has many, such as one with a cache of keys.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::folder::Folder;
use super::nodes::{Folding, Kind, NodeId};
use crate::ops::Role;
use crate::text::count;

/// The most inputs, or outputs, that get a box each.
const MAX_TERMINALS: usize = 8;
/// With more than this many in a recording, the parts of one value share a box.
const MAX_UNGROUPED: usize = 4;

impl Folder<'_> {
    pub(super) fn group_terminals(&mut self) {
        for (role, noun) in [(Role::Input, "input"), (Role::Output, "output")] {
            if self.graph.recorded && self.tensors(&self.terminals(role)) > MAX_UNGROUPED {
                self.group_parts(role);
            }
            let members = self.terminals(role);
            if members.len() > MAX_TERMINALS {
                let class = count(self.tensors(&members), noun);
                self.add(Folding::Group, format!("{noun}s"), class, members);
                self.settle(NodeId::ROOT);
            }
        }
    }

    /// Folds `cache.0.keys`, `cache.0.values` and so on into `cache`.
    fn group_parts(&mut self, role: Role) {
        let mut values = IndexMap::<String, Vec<NodeId>, RandomState>::default();
        for node in self.terminals(role) {
            let first = self.tree[node].children.first().unwrap_or(&node);
            if let Kind::Op(op) = self.tree[*first].kind {
                // `output.0.boxes` is a part of `output.0`.
                let op = &self.graph.ops[op];
                let rest = op.short_name().find('.').map_or("", |dot| &op.short_name()[dot..]);
                let value = op.label().strip_suffix(rest).unwrap_or_default();
                values.entry(value.into()).or_default().push(node);
            }
        }
        for (value, members) in values.into_iter().filter(|(_, members)| members.len() > 1) {
            let class = count(self.tensors(&members), "tensor");
            self.add(Folding::Group, value, class, members);
        }
        self.settle(NodeId::ROOT);
    }

    fn terminals(&self, role: Role) -> Vec<NodeId> {
        let top = self.tree[NodeId::ROOT].children.iter().copied();
        top.filter(|&node| self.terminal_role(node) == Some(role)).collect()
    }

    fn tensors(&self, nodes: &[NodeId]) -> usize {
        let all = nodes.iter().flat_map(|&node| self.tree.subtree(node));
        all.filter(|&node| self.tree[node].children.is_empty()).count()
    }
}
