//! Tells a change in the number of attention heads, in place of the sizes that follow from it.

use foldhash::HashMap;

use super::Summariser;
use super::notes::{Anchor, Topic};
use super::places::Place;
use super::values::changed_numbers;
use crate::Graph;
use crate::import::op_kinds::takes_sizes;
use crate::ops::{Granularity, ModuleId, OpId};
use crate::tree::{Kind, NodeId};

/// The number of heads in each innermost module that has an attention.
pub(in crate::compare) type Heads = HashMap<ModuleId, u32>;

pub(in crate::compare) fn heads_by_module(Graph { tree, ops, .. }: &Graph) -> Heads {
    // A layer has the number among its own settings.
    if ops.granularity != Granularity::Op {
        return Heads::default();
    }
    let nodes = tree.subtree(NodeId::ROOT).into_iter().map(|node| &tree[node]);
    let scopes = nodes.filter(|node| node.kind == Kind::Scope);
    let mut heads: Heads = scopes.filter_map(|node| Some((node.module, node.heads?))).collect();
    for module in heads.keys().copied().collect::<Vec<_>>() {
        for outer in ops.modules.lineage(module).skip(1) {
            heads.remove(&outer);
        }
    }
    heads
}

impl Summariser<'_> {
    pub(super) fn compare_heads(&mut self, heads: &[Heads; 2]) {
        let [old, new] = self.sides;
        for (a, b) in new.model().filter_map(|b| Some((new.partner(b)?, b))) {
            let module = new.program.homes[b.index()];
            let counts = heads[0].get(&old.program.homes[a.index()]).zip(heads[1].get(&module));
            if let Some((&from, &to)) = counts.filter(|(from, to)| from != to)
                && self.heads.insert(module, [from, to].map(i128::from)).is_none()
            {
                let anchor = Anchor { side: 1, place: Place::Module(module), op: b };
                self.note_at(anchor).add(Topic::Size, format!("{from} → {to} heads"));
            }
        }
    }

    /// Whether sizes within an attention changed only as its heads did, or as the width of each did.
    pub(super) fn follow_heads(&self, id: OpId, values: &[String; 2], is_count: bool) -> bool {
        let side = self.sides[1];
        let mut around = side.graph.modules.lineage(side.program.homes[id.index()]);
        let Some([from, to]) = around.find_map(|module| self.heads.get(&module)) else {
            return false;
        };
        let op = &side.graph.ops[id];
        let computes_size =
            op.dtypes == ["int64"] && op.shape(0).is_some_and(|it| it.elements() == 1);
        let follows = |sizes: &[i64; 2]| {
            let [a, b] = sizes.map(i128::from);
            a * to == b * from || a * from == b * to
        };
        (is_count || computes_size || takes_sizes(op))
            && changed_numbers(values).is_some_and(|all| all.iter().all(follows))
    }
}
