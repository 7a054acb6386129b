//! The names that a tag may spell, as a tree. A name with dots, such as `h.0`, takes a level for each
//! part.

use foldhash::HashMap;

use crate::Graph;
use crate::ops::{Granularity, ModuleId, Op, OpId, PathStart, Role};
use crate::tree::{Kind, NodeId};

/// The index of the entry in which the path of a tag begins.
pub(super) const TOP: usize = 0;

#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    /// `None` for a list that is not drawn.
    pub node: Option<NodeId>,
    /// Two different nodes have this name.
    pub ambiguous: bool,
    pub is_weight: bool,
    /// The number of its children that are not weights.
    pub modules: usize,
    /// In a recording, the module in it that has most of the model's parameters. Tags lack its name
    /// if the training logs only that part, as it may for the network inside a Lightning module.
    pub main_part: Option<usize>,
}

pub(super) struct NameIndex<'a> {
    graph: &'a Graph,
    pub entries: Vec<Entry>,
    children: HashMap<(usize, &'a str), usize>,
}

impl<'a> NameIndex<'a> {
    pub(super) fn new(graph: &'a Graph) -> Self {
        let mut index =
            Self { graph, entries: vec![Entry::default()], children: HashMap::default() };
        if graph.ops.tag_rules.dotted {
            index.add_modules()
        } else {
            index.add_nodes()
        }
        index
    }

    pub(super) fn child(&self, parent: usize, name: &str) -> Option<usize> {
        self.children.get(&(parent, name)).copied()
    }

    fn add(&mut self, parent: usize, name: &'a str, is_weight: bool) -> usize {
        *self.children.entry((parent, name)).or_insert_with(|| {
            self.entries[parent].modules += usize::from(!is_weight);
            self.entries.push(Entry { is_weight, ..Entry::default() });
            self.entries.len() - 1
        })
    }

    fn add_path(&mut self, mut entry: usize, path: &'a str, is_weight: bool) -> usize {
        let mut names = path.split(['.', '/']).filter(|name| !name.is_empty()).peekable();
        while let Some(name) = names.next() {
            entry = self.add(entry, name, is_weight && names.peek().is_none());
        }
        entry
    }

    /// Every scope and named op, by its label.
    fn add_nodes(&mut self) {
        let Graph { tree, ops, .. } = self.graph;
        let mut entry_of = vec![TOP; tree.node_count()];
        for id in tree.subtree(NodeId::ROOT).into_iter().skip(1) {
            let (node, parent) = (&tree[id], entry_of[tree[id].parent.index()]);
            entry_of[id.index()] = parent;
            let has_no_tags = |op: &Op| op.anonymous || op.further_call;
            let is_skipped = matches!(node.kind, Kind::Op(op) if has_no_tags(&ops.ops[op]));
            if node.kind == Kind::Stack || node.housekeeping || is_skipped {
                continue;
            }
            let name = ops.modules[node.module].name_in_tags.as_deref();
            let entry = self.add(parent, name.unwrap_or(&node.label), false);
            self.entries[entry].ambiguous |= self.entries[entry].node.replace(id).is_some();
            entry_of[id.index()] = entry;
            if ops.tag_rules.path_start == PathStart::Anywhere && parent != TOP {
                let other = *self.children.entry((TOP, &node.label)).or_insert(entry);
                if other != entry {
                    self.entries.push(Entry { ambiguous: true, ..Entry::default() });
                    self.children.insert((TOP, &node.label), self.entries.len() - 1);
                }
            }
        }
    }

    /// Every module and weight, by its name in the user's code. Of several calls, the first counts.
    fn add_modules(&mut self) {
        let Graph { tree, ops, .. } = self.graph;
        let mut scopes = vec![None; ops.modules.places().len()];
        for id in tree.subtree(NodeId::ROOT).into_iter().filter(|&id| tree[id].kind == Kind::Scope)
        {
            scopes[tree[id].module.index()] = Some(id);
        }
        let mut modules = vec![TOP];
        for (id, place) in ops.modules.ids().zip(ops.modules.places()).skip(1) {
            if ops.is_model(id) {
                modules.push(TOP);
                continue;
            }
            let name = ops.modules[id].name_in_tags.as_deref().unwrap_or(&place.name);
            let entry = match &ops.modules[id].path {
                Some(path) => self.add_path(TOP, path, false),
                None => self.add_path(modules[place.parent.index()], name, false),
            };
            let scope = scopes[id.index()].filter(|_| !name.is_empty());
            scope.inspect(|&scope| self.set_scope(entry, scope, id));
            modules.push(entry);
        }
        if ops.recorded {
            return self.add_recording(&modules, &scopes);
        }
        for id in ops.ops.node_indices() {
            let (op, node) = (&ops.ops[id], tree.node_of(id));
            let module = modules[op.module.index()];
            if is_stored(op) {
                // If its module is never called, a weight goes to the module or op that uses it.
                let user = tree.ancestors(node).filter_map(|at| scopes[tree[at].module.index()]);
                let mut layers = scopes[op.module.index()].into_iter().chain(user);
                let layer = layers.find(|&scope| !ops.is_model(tree[scope].module));
                let node = layer.filter(|_| tree.is_embedded(id)).unwrap_or(node);
                let name =
                    if op.role == Role::Weight { ops.short_weight_name(id) } else { op.label() };
                let own = self.add_path(module, name, true);
                self.entries[own].node.get_or_insert(node);
                if module != TOP && self.entries[module].modules == 0 {
                    self.entries[module].node.get_or_insert(node);
                }
                // A tied weight is stored once, maybe under the name that another module has for it.
                if let Some((path, name)) = op.name.rsplit_once('.').filter(|_| !op.anonymous) {
                    let named = self.add_path(TOP, path, false);
                    let node =
                        self.entries[named].node.filter(|_| tree.is_embedded(id)).unwrap_or(node);
                    let full = self.add(named, name, true);
                    self.entries[full].node.get_or_insert(node);
                }
            } else if ops.granularity != Granularity::Op && !op.anonymous {
                let entry = self.add_path(module, op.short_name(), false);
                self.entries[entry].node.get_or_insert(node);
            }
        }
    }

    /// `entries` and `scopes` are indexed by module.
    fn add_recording(&mut self, entries: &[usize], scopes: &[Option<NodeId>]) {
        let Graph { tree, ops, .. } = self.graph;
        ops.ops.node_indices().for_each(|op| self.add_recorded_weight(op));
        for (id, &entry) in ops.modules.ids().zip(entries).filter(|&(_, &entry)| entry != TOP) {
            // A module that changes nothing, such as an `Identity`, has no box of its own.
            let around = ops.modules.lineage(id).find_map(|module| scopes[module.index()]);
            self.entries[entry].node = self.entries[entry].node.or(around);
            let parameters = scopes[id.index()].map_or(0, |scope| tree[scope].totals.parameters);
            let parent = entries[ops.modules.place(id).parent.index()];
            // A parent's entry comes first, unless a module calls one that holds it.
            if parameters > tree[NodeId::ROOT].totals.parameters / 2 && parent < entry {
                self.entries[parent].main_part = Some(entry);
            }
        }
    }

    /// Adds a weight under each of its names. It goes to the module that has it by that name. If that
    /// module is the model or is never called, it goes to the module or op that uses it.
    fn add_recorded_weight(&mut self, id: OpId) {
        let Graph { tree, ops, .. } = self.graph;
        let node = tree.node_of(id);
        let scope = tree.ancestors(node).find(|&at| tree[at].kind == Kind::Scope);
        let user = scope.filter(|&scope| !ops.is_model(tree[scope].module)).unwrap_or(node);
        for full_name in ops.ops[id].full_names() {
            let (path, name) = full_name.rsplit_once('.').unwrap_or(("", full_name));
            let owner = self.add_path(TOP, path, false);
            let is_layer = owner != TOP && self.entries[owner].modules == 0;
            let node = match is_layer {
                true => *self.entries[owner].node.get_or_insert(user),
                false => self.entries[owner].node.unwrap_or(user),
            };
            let own = self.add(owner, name, true);
            self.entries[own].node.get_or_insert(node);
        }
    }

    fn set_scope(&mut self, entry: usize, scope: NodeId, module: ModuleId) {
        let Graph { tree, ops, .. } = self.graph;
        let entry = &mut self.entries[entry];
        let first = tree[*entry.node.get_or_insert(scope)].module;
        entry.ambiguous |= ops.modules[first].known_class() != ops.modules[module].known_class();
    }
}

/// Whether the op is one stored tensor.
fn is_stored(op: &Op) -> bool {
    let is_tensor = matches!(&op.weights[..], [weight] if weight.name.is_empty());
    is_tensor || op.role == Role::Weight
}
