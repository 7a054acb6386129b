//! Places costs that were measured by module on a graph's nodes.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::{Cost, Profile};
use crate::Graph;
use crate::ops::{ModuleId, OpId, Role};
use crate::tree::{Kind, NodeId};

/// What one module cost by itself, without the modules that it calls.
pub struct ModuleCost<'a> {
    pub class: &'a str,
    /// Its name in the user's code. Without that, it is found by its class and the order of calls.
    pub path: Option<&'a str>,
    /// The index of the module that calls it, which comes earlier in the list.
    pub parent: Option<usize>,
    /// By the type of op. The cost outside any op has an empty type.
    pub ops: Vec<(&'a str, Cost)>,
}

/// A module of the user's code, which the graph may draw once for each call.
#[derive(Default)]
struct Instance<'a> {
    class: &'a str,
    /// In the order of their first ops.
    children: Vec<usize>,
    scope: Option<NodeId>,
    ops: Vec<OpId>,
}

struct Instances<'a> {
    /// The first stands for the top level.
    all: Vec<Instance<'a>>,
    /// Indexed by module.
    of_module: Vec<Option<usize>>,
}

impl<'a> Instances<'a> {
    fn new(graph: &'a Graph) -> Self {
        let (ops, modules) = (&graph.ops.ops, &graph.ops.modules);
        let mut all = IndexMap::from([(String::new(), Instance::default())]);
        let mut of_module = vec![None; modules.places().len()];
        of_module[ModuleId::ROOT.index()] = Some(0);
        let order = graph.ops.execution.clone().unwrap_or_else(|| ops.node_indices().collect());
        for op in order.into_iter().filter(|&op| ops[op].role == Role::Compute) {
            let unseen = modules.lineage(ops[op].module);
            let unseen = Vec::from_iter(unseen.take_while(|it| of_module[it.index()].is_none()));
            for module in unseen.into_iter().rev() {
                let by_place = || format!("/{}", modules.path(module).join("/"));
                let entry = all.entry(modules[module].path.clone().unwrap_or_else(by_place));
                let (index, class) = (entry.index(), modules[module].known_class());
                let is_new = matches!(entry, indexmap::map::Entry::Vacant(_));
                entry.or_insert(Instance { class, ..Instance::default() });
                of_module[module.index()] = Some(index);
                let parent = of_module[modules.place(module).parent.index()].unwrap_or(0);
                all[parent].children.extend(is_new.then_some(index));
            }
            all[of_module[ops[op].module.index()].unwrap_or(0)].ops.push(op);
        }
        for node in graph.tree.subtree(NodeId::ROOT).into_iter().skip(1) {
            let instance = of_module[graph.tree[node].module.index()];
            if let (Kind::Scope, Some(instance)) = (graph.tree[node].kind, instance) {
                all[instance].scope.get_or_insert(node);
            }
        }
        Self { all: all.into_values().collect(), of_module }
    }

    /// The outermost instances within `top` that have one of `classes`, by class.
    fn below(&self, top: usize, classes: &HashSet<&str>) -> HashMap<&'a str, Vec<usize>> {
        let mut found = HashMap::<_, Vec<_>>::default();
        let mut pending = Vec::from_iter(self.all[top].children.iter().rev());
        while let Some(&index) = pending.pop() {
            match classes.contains(self.all[index].class) {
                true => found.entry(self.all[index].class).or_default().push(index),
                false => pending.extend(self.all[index].children.iter().rev()),
            }
        }
        found
    }

    /// The instance of each measured module. Within one parent, the modules of a class are paired in
    /// order if the graph has as many. Any other counts as a part of its parent.
    fn by_order(&self, measured: &[ModuleCost<'_>]) -> Vec<usize> {
        let known: HashSet<&str> = self.all.iter().map(|instance| instance.class).collect();
        let is_drawn = |index: usize| known.contains(measured[index].class);
        // A class that the graph lacks, such as a wrapper's, is passed over.
        let (mut parents, mut children) =
            (Vec::new(), IndexMap::<Option<usize>, Vec<usize>>::new());
        for (index, module) in measured.iter().enumerate() {
            let parent =
                module.parent.and_then(|at| if is_drawn(at) { Some(at) } else { parents[at] });
            parents.push(parent);
            children.entry(parent).or_default().extend(is_drawn(index).then_some(index));
        }
        let mut paired = vec![None; measured.len()];
        for (parent, children) in children {
            let Some(top) = parent.map_or(Some(0), |parent| paired[parent]) else { continue };
            let classes = children.iter().map(|&child| measured[child].class).collect();
            for (class, drawn) in self.below(top, &classes) {
                let own = || children.iter().filter(|&&child| measured[child].class == class);
                if own().count() == drawn.len() {
                    own().zip(drawn).for_each(|(&child, instance)| paired[child] = Some(instance));
                }
            }
        }
        let mut instances = Vec::new();
        for (module, paired) in measured.iter().zip(paired) {
            instances.push(paired.or(module.parent.map(|parent| instances[parent])).unwrap_or(0));
        }
        instances
    }
}

impl Graph {
    /// Adds measured costs, by which the graph can then be coloured. `name` says where they are from.
    pub fn with_module_costs(self, name: &str, measured: &[ModuleCost<'_>]) -> Self {
        let (instances, matcher) = (Instances::new(&self), self.matcher());
        let by_path =
            |path: &str| instances.of_module[self.tree[matcher.nearest(path)?].module.index()];
        let mut profile = Profile::new(name);
        for (module, by_order) in measured.iter().zip(instances.by_order(measured)) {
            let instance = module.path.map_or(Some(by_order), by_path);
            let Some(instance) = instance.filter(|&it| it > 0 || module.path.is_some()) else {
                continue;
            };
            let instance = &instances.all[instance];
            for &(op_type, cost) in &module.ops {
                let nodes = self.nodes_for(instance, op_type);
                let count = nodes.len().max(1) as u64;
                let share =
                    Cost { nanoseconds: cost.nanoseconds / count, bytes: cost.bytes / count };
                profile.nodes.extend(nodes.into_iter().map(|node| (node, share)));
            }
        }
        self.with_profile(Some(profile))
    }

    /// The nodes that share what ops of one type cost in a module.
    fn nodes_for(&self, instance: &Instance<'_>, op_type: &str) -> Vec<NodeId> {
        let bare = |name: &'_ str| name.rsplit("::").next().unwrap_or(name).replace('_', "");
        let (wanted, ops) = (bare(op_type), &self.ops.ops);
        let node = |&op: &OpId| self.tree.node_of(op);
        let has_type = |op: &&OpId| bare(&ops[**op].op_type).eq_ignore_ascii_case(&wanted);
        let of_type = Vec::from_iter(instance.ops.iter().filter(has_type).map(node));
        let is_one_op =
            || instance.ops.iter().all(|&op| ops[op].op_type == ops[instance.ops[0]].op_type);
        match of_type.is_empty() {
            false => of_type,
            true if instance.children.is_empty() && is_one_op() => {
                instance.ops.iter().map(node).collect()
            }
            true => Vec::from_iter(instance.scope),
        }
    }
}
