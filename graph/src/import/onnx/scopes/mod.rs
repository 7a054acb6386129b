//! Gives each item a module: from its metadata or name, else from the names of its weights, else
//! from its neighbours. A graph that says nothing of its modules is cut into blocks.

mod blocks;
mod calls;
mod dictionaries;
mod neighbours;
mod paths;
mod weights;

use foldhash::HashMap;

use self::paths::Segment;
use super::flat::Flat;
use super::roles::Roles;
use crate::import::names::parts;
use crate::ops::{Module, ModuleId, Modules};
use crate::{Error, MAX_DEPTH};

struct Scopes<'a> {
    flat: &'a Flat<'a>,
    roles: &'a Roles,
    modules: &'a mut Modules,
    /// Indexed by item.
    placed: Vec<Option<ModuleId>>,
    /// For each item, the length of the longest path that leads to it.
    depths: Vec<u32>,
}

/// The module of each item. `names` are the items' names.
pub(super) fn assign(
    flat: &Flat<'_>,
    flow: &[usize],
    roles: &Roles,
    names: &[String],
    modules: &mut Modules,
) -> Result<Vec<ModuleId>, Error> {
    let (mut depths, mut boxes) = (vec![0; flow.len()], vec![Vec::new(); flat.frames.len()]);
    for &index in flow.iter().filter(|&&item| !roles.is_embedded(item)) {
        let item = &flat.items[index];
        depths[index] = 1 + item.sources().map(|source| depths[source]).max().unwrap_or(0);
        if item.node().is_some() {
            boxes[item.frame].push(index);
        }
    }
    let mut scopes = Scopes { flat, roles, modules, placed: vec![None; flow.len()], depths };
    let mut bases = Vec::with_capacity(boxes.len());
    for (frame, nodes) in flat.frames.iter().zip(&boxes) {
        let mut base = ModuleId::ROOT;
        if let Some(caller) = frame.caller {
            base = scopes.placed[caller].unwrap_or_default();
            for name in parts(&names[caller]).last().into_iter().chain(frame.part) {
                base = scopes.child(base, &Segment::named(name))?;
            }
        }
        scopes.place_nodes(nodes, base)?;
        bases.push(base);
    }
    scopes.place_the_rest(flow, &bases)?;
    Ok(scopes.placed.into_iter().map(Option::unwrap_or_default).collect())
}

impl Scopes<'_> {
    /// `nodes` are those of one frame that get boxes, in the order of the flow.
    fn place_nodes(&mut self, nodes: &[usize], base: ModuleId) -> Result<(), Error> {
        self.place_by_paths(nodes, base)?;
        let trunk = nodes.iter().filter(|&&item| self.roles.in_flow[item]);
        let has_paths =
            3 * trunk.clone().filter(|&&item| self.placed[item].is_some()).count() >= trunk.count();
        if has_paths
            && nodes.iter().any(|&item| self.placed[item].is_some_and(|module| module != base))
        {
            self.place_strays_by_weights(nodes, base)?;
            self.place_by_neighbours(nodes, base, false);
        } else if self.place_by_weights(nodes, base)? {
            self.place_by_neighbours(nodes, base, true);
        } else {
            nodes.iter().for_each(|&item| self.placed[item] = Some(base));
        }
        self.cut_into_blocks(nodes)
    }

    /// A weight or an argument goes with its first consumer. Those with none share a scope.
    fn place_the_rest(&mut self, flow: &[usize], bases: &[ModuleId]) -> Result<(), Error> {
        let (flat, roles) = (self.flat, self.roles);
        let is_unused = |item: usize| {
            roles.is_embedded(item) && roles.uses[item].count == 0 && !roles.uses[item].is_result
        };
        let mut unused: HashMap<usize, usize> = HashMap::default();
        for &item in flow.iter().filter(|&&item| is_unused(item)) {
            *unused.entry(flat.items[item].frame).or_default() += 1;
        }
        for &item in flow.iter().rev() {
            let frame = flat.items[item].frame;
            let consumer = roles.uses[item].first.filter(|_| roles.is_embedded(item));
            self.placed[item] = match self.placed[item].or(consumer.and_then(|c| self.placed[c.0]))
            {
                None if is_unused(item) && unused[&frame] > 1 => {
                    Some(self.child(bases[frame], &Segment::named("unused"))?)
                }
                module => module.or(Some(bases[frame])),
            };
        }
        Ok(())
    }

    fn child(&mut self, parent: ModuleId, segment: &Segment<'_>) -> Result<ModuleId, Error> {
        let known = self.modules.child(parent, segment.name).filter(|_| segment.call == 0);
        if let Some(module) = known {
            return Ok(module);
        }
        let depth = 1 + self.modules.lineage(parent).count();
        if depth > MAX_DEPTH {
            return Err(Error::TooDeep(depth));
        }
        let module = Module { class: segment.class.into(), ..Module::default() };
        let first = self.modules.add_child(parent, segment.name, module);
        Ok(if segment.call == 0 { first } else { self.modules.add_call(first, segment.call) })
    }

    fn descend(&mut self, base: ModuleId, path: &[Segment<'_>]) -> Result<ModuleId, Error> {
        path.iter().try_fold(base, |parent, segment| self.child(parent, segment))
    }

    fn parent(&self, module: ModuleId) -> ModuleId {
        self.modules.place(module).parent
    }

    /// The innermost module that holds both.
    fn around(&self, mut a: ModuleId, mut b: ModuleId) -> ModuleId {
        while a != b {
            let later = if a.index() > b.index() { &mut a } else { &mut b };
            *later = self.parent(*later);
        }
        a
    }
}
