//! The weights that a node holds or uses.

use foldhash::HashSet;

use super::{MAX_ROWS, Members, Neighbour, Neighbours};
use crate::Graph;
use crate::ops::{OpId, Purpose, Role, describe_tensor};
use crate::text::natural_order;
use crate::tree::{Kind, NodeId};

impl Graph {
    /// The ops that hold the node's weights. A weight that it shares with another node is included.
    fn weight_ops(&self, members: &Members) -> Vec<OpId> {
        let (ops, mut seen) = (&self.ops.ops, HashSet::default());
        let is_shared = |&op: &OpId| ops[op].role == Role::Weight && !members.contains(op);
        let shared = members.ops.iter().flat_map(|&op| self.ops.sources(op)).filter(is_shared);
        let holds_weights = |&id: &OpId| match &ops[id] {
            op if op.purpose == Purpose::Housekeeping => false,
            op if !op.weights.is_empty() => seen.insert((id, None)),
            // A trace has an op for each use of a weight, and one for each list of weights.
            op if op.role == Role::Weight && self.ops.sources(id).next().is_none() => {
                seen.insert((OpId::end(), Some((op.module, &op.value))))
            }
            _ => false,
        };
        members.ops.iter().copied().chain(shared).filter(holds_weights).collect()
    }

    /// Each is named from the node's module on, if it lies in that module.
    pub(super) fn weights_of(&self, at: NodeId, members: &Members) -> Neighbours {
        let mut holders = self.weight_ops(members);
        let total = holders.iter().map(|&op| self.ops.ops[op].weights.len().max(1)).sum();
        if holders.len() > MAX_ROWS {
            holders.select_nth_unstable_by_key(MAX_ROWS, |&op| self.first_use(op));
            holders.truncate(MAX_ROWS);
        }
        holders.sort_by(|&a, &b| {
            let by_name = || natural_order(&self.ops.ops[b].value, &self.ops.ops[a].value);
            self.first_use(a).cmp(&self.first_use(b)).then_with(by_name).then(a.cmp(&b))
        });
        let scope = [at].into_iter().chain(self.tree.ancestors(at));
        let scope = { scope }.find(|&node| self.tree[node].kind != Kind::Stack);
        let prefix = scope.map(|node| self.user_name(node)).unwrap_or_default();
        let mut shown = Vec::new();
        for id in holders {
            let (op, node) = (&self.ops.ops[id], self.tree.node_of(id));
            let mut row = |own: &str, note: String| {
                let separator = if self.ops.tag_rules.dotted { "." } else { "/" };
                let mut name = self.ops.weight_name(id).replace('/', separator);
                name.extend([separator, own].into_iter().filter(|_| !own.is_empty()));
                let inner = name.strip_prefix(&*prefix).and_then(|n| n.strip_prefix(separator));
                let name = inner.unwrap_or(&name).to_owned();
                let id = (node != at).then(|| self.tree[node].id.clone());
                shown.push(Neighbour { id, name, note, control: false });
            };
            if op.weights.is_empty() {
                row("", describe_tensor(op.shape(0), ""));
            }
            for weight in op.weights.iter().take(MAX_ROWS) {
                let state = match weight.trainable {
                    _ if weight.buffer => ", buffer",
                    Some(false) => ", frozen",
                    _ => "",
                };
                let note = describe_tensor(weight.shape.as_ref(), weight.dtype) + state;
                row(&weight.name, note.trim_start_matches(", ").into());
            }
        }
        shown.truncate(MAX_ROWS);
        Neighbours { shown, total }
    }

    /// How early in the flow a weight is used.
    fn first_use(&self, weight: OpId) -> (u32, usize) {
        let user = self.ops.consumers(weight).map(|op| (self.tree.depth(op), op.index())).min();
        user.unwrap_or((self.tree.depth(weight), weight.index()))
    }
}
