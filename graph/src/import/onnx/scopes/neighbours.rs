//! Places the nodes that have no module of their own between those before and after them.

use foldhash::HashMap;

use super::Scopes;
use crate::ops::ModuleId;

impl Scopes<'_> {
    /// `only_layers` says that only the nodes with weights have modules so far.
    pub(super) fn place_by_neighbours(
        &mut self,
        nodes: &[usize],
        base: ModuleId,
        only_layers: bool,
    ) {
        let (flat, roles) = (self.flat, self.roles);
        let sources = |item: usize| {
            flat.items[item].sources().filter(move |&source| {
                flat.items[source].frame == flat.items[item].frame
                    && flat.items[source].node().is_some()
                    && !roles.is_embedded(source)
            })
        };
        // For each node with no module, the module around the next nodes that have one.
        let mut after: HashMap<usize, ModuleId> = HashMap::default();
        for &item in nodes.iter().rev() {
            let Some(module) = self.placed[item].or_else(|| after.get(&item).copied()) else {
                continue;
            };
            for source in sources(item).filter(|&source| self.placed[source].is_none()) {
                after
                    .entry(source)
                    .and_modify(|old| *old = self.around(*old, module))
                    .or_insert(module);
            }
        }
        // For each such node, the module of the last node before it that has one.
        let mut before: HashMap<usize, Option<ModuleId>> = HashMap::default();
        for &item in nodes {
            if self.placed[item].is_some() {
                continue;
            }
            let last_placed = |source| before.get(&source).copied().unwrap_or(self.placed[source]);
            let next = after.get(&item).copied();
            let flowing = sources(item)
                .filter(|&one| roles.in_flow[one] && roles.in_flow[item] || next.is_none());
            let latest = flowing.filter_map(|one| Some((self.depths[one], last_placed(one)?)));
            let latest = latest.max_by_key(|&(depth, _)| depth).map(|(_, module)| module);
            let module = match (latest, next) {
                (Some(latest), _) if only_layers => {
                    let joined = sources(item).filter_map(|source| self.placed[source]);
                    let joined = joined.fold(self.parent(latest), |a, b| self.around(a, b));
                    let between = next.map_or(base, |next| self.around(latest, next));
                    let choices = [joined, self.block_around(latest), between];
                    choices.into_iter().max_by_key(|module| module.index()).unwrap_or(base)
                }
                (Some(latest), Some(next)) => self.around(latest, next),
                (None, Some(next)) if only_layers => self.parent(next),
                _ => latest.or(next).unwrap_or(base),
            };
            self.placed[item] = Some(if module.index() < base.index() { base } else { module });
            before.insert(item, latest);
        }
    }

    /// The nearest item of a list, such as `layer.3`, around a layer.
    fn block_around(&self, layer: ModuleId) -> ModuleId {
        let is_item = |&module: &ModuleId| self.modules.place(module).name.contains('.');
        self.modules.lineage(layer).skip(1).find(is_item).unwrap_or_default()
    }
}
