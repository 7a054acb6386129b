//! Places the nodes that have no module of their own between those before and after them.

use foldhash::HashMap;

use super::Scopes;
use crate::ops::ModuleId;

/// A quantiser names such a node after its input, though it is a part of the layers that follow.
pub(super) fn serves_consumers(op_type: &str) -> bool {
    op_type == "DynamicQuantizeLinear"
}

impl Scopes<'_> {
    /// `only_layers` says that only the nodes with weights have modules so far.
    pub(super) fn place_by_neighbours(
        &mut self,
        nodes: &[usize],
        base: ModuleId,
        only_layers: bool,
    ) {
        if nodes.iter().all(|&item| self.placed[item].is_some()) {
            return;
        }
        let trunk: Vec<usize> =
            nodes.iter().copied().filter(|&item| self.roles.in_flow[item]).collect();
        self.place_trunk(&trunk, base, only_layers);
        // Sizes and constants go with the nodes that use them.
        let after = self.modules_after(nodes);
        for &item in nodes {
            let before = || self.neighbours(item).find_map(|source| self.placed[source]);
            self.placed[item] =
                self.placed[item].or(after.get(&item).copied()).or_else(before).or(Some(base));
        }
    }

    fn place_trunk(&mut self, nodes: &[usize], base: ModuleId, only_layers: bool) {
        let after = self.modules_after(nodes);
        // For each node with no module, that of the last node before it that has one.
        let mut before: HashMap<usize, Option<ModuleId>> = HashMap::default();
        for &item in nodes {
            if self.placed[item].is_some() {
                continue;
            }
            let last_placed = |source| before.get(&source).copied().unwrap_or(self.placed[source]);
            let sources = || self.neighbours(item).filter(|&source| self.roles.in_flow[source]);
            let latest = sources().filter_map(|one| Some((self.depths[one], last_placed(one)?)));
            let latest = latest.max_by_key(|&(depth, _)| depth).map(|(_, module)| module);
            let next = after.get(&item).copied();
            // Each choice is around `latest` or `next`, so the highest id is the innermost.
            let choices = match (latest, next) {
                (_, Some(next)) if serves_consumers(self.flat.items[item].op_type) => [next; 3],
                (Some(latest), _) if only_layers => {
                    let joined = sources().filter_map(|source| self.placed[source]);
                    let joined = joined.fold(self.parent(latest), |a, b| self.around(a, b));
                    let between = next.map_or(base, |next| self.around(latest, next));
                    [joined, self.block_around(latest), between]
                }
                (Some(latest), Some(next)) => [self.around(latest, next); 3],
                (None, Some(next)) if only_layers => [self.parent(next); 3],
                _ => [latest.or(next).unwrap_or(base); 3],
            };
            self.placed[item] =
                choices.into_iter().chain([base]).max_by_key(|module| module.index());
            before.insert(item, latest);
        }
    }

    /// For each node with no module, the module around the next nodes that have one.
    fn modules_after(&self, nodes: &[usize]) -> HashMap<usize, ModuleId> {
        let mut after: HashMap<usize, ModuleId> = HashMap::default();
        for &item in nodes.iter().rev() {
            let Some(module) = self.placed[item].or_else(|| after.get(&item).copied()) else {
                continue;
            };
            for source in self.neighbours(item).filter(|&source| self.placed[source].is_none()) {
                after
                    .entry(source)
                    .and_modify(|old| *old = self.around(*old, module))
                    .or_insert(module);
            }
        }
        after
    }

    /// The sources of a node that are nodes with boxes in the same body.
    fn neighbours(&self, item: usize) -> impl Iterator<Item = usize> {
        let items = &self.flat.items;
        items[item].sources().filter(move |&source| {
            items[source].frame == items[item].frame
                && items[source].node().is_some()
                && !self.roles.is_embedded(source)
        })
    }

    /// The nearest item of a list, such as `layer.3`, around a layer.
    fn block_around(&self, layer: ModuleId) -> ModuleId {
        let is_item = |&module: &ModuleId| self.modules.place(module).name.contains('.');
        self.modules.lineage(layer).skip(1).find(is_item).unwrap_or_default()
    }
}
