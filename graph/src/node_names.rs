//! The names by which a user knows a node, and the nodes that a name means.

use std::borrow::Cow;

use super::Graph;
use super::ops::{ModuleId, OpGraph, OpId, PathStart, Role};
use super::text::count;
use super::tree::{Kind, NodeId};

impl OpGraph {
    /// The name of a stored tensor within its module, such as `bias`.
    pub(crate) fn short_weight_name(&self, weight: OpId) -> &str {
        let op = &self.ops[weight];
        if op.value.is_empty() { op.label() } else { &op.value }
    }

    /// The name of a stored tensor in the user's code, such as `layer1.0.conv1.weight`.
    pub(crate) fn weight_name(&self, weight: OpId) -> Cow<'_, str> {
        let op = &self.ops[weight];
        if let Some(name) = op.full_names().next() {
            return name.into();
        }
        match self.short_weight_name(weight) {
            _ if !op.anonymous || !self.tag_rules.dotted => op.name.as_str().into(),
            name if self.is_model(op.module) => name.into(),
            name => format!("{}.{name}", self.module_name(op.module)).into(),
        }
    }

    /// Whether the module is the whole model, whose name is no part of its contents' names.
    pub(crate) fn is_model(&self, module: ModuleId) -> bool {
        let is_inside = self.tag_rules.path_start == PathStart::InsideModel;
        module == ModuleId::ROOT
            || (is_inside && self.modules.place(module).parent == ModuleId::ROOT)
    }
}

impl Graph {
    /// The ids of the scopes to open so that what `name` means is visible, with its children. The
    /// name is a node's id, a name in the file, or the name in the user's code, such as `layer1.0`.
    pub fn path_to(&self, name: &str) -> Option<Vec<String>> {
        let mut nodes = Vec::from_iter(self.tree.find(name));
        let name = name.trim_end_matches('/');
        nodes.extend(self.find_by_name_in_file(name));
        let fallbacks = [Self::find_by_op_name, Self::find_by_user_name, Self::find_by_weight_name];
        for find in fallbacks {
            if nodes.is_empty() {
                nodes = find(self, name);
            }
        }
        let mut path: Vec<NodeId> =
            nodes.iter().flat_map(|&node| self.tree.ancestors(node).chain([node])).collect();
        let mut seen = foldhash::HashSet::default();
        path.retain(|&node| seen.insert(node));
        (!path.is_empty()).then(|| path.iter().map(|&node| self.tree[node].id.clone()).collect())
    }

    /// The name of a node in the user's code, such as `layer1.0.conv1`. An op whose name is generated
    /// goes by its module and its label: `layer1.0/add`.
    pub(crate) fn user_name(&self, id: NodeId) -> Cow<'_, str> {
        let (Self { tree, ops, .. }, node) = (self, &self.tree[id]);
        match node.kind {
            _ if !ops.tag_rules.dotted => node.id.as_str().into(),
            Kind::Scope => ops.module_name(node.module).into(),
            Kind::Op(op) => match &ops.ops[op] {
                op if op.terminal => node.title().into(),
                _ if !ops.ops[op].weights.is_empty() => {
                    ops.weight_name(op).replace('/', ".").into()
                }
                op if !op.anonymous => op.name.as_str().into(),
                op if ops.is_model(op.module) => node.title().into(),
                op => format!("{}/{}", ops.module_name(op.module), node.title()).into(),
            },
            Kind::Stack => {
                let first = Some(&tree[node.children[0]]).filter(|first| first.kind == Kind::Scope);
                let name = first.and_then(|first| {
                    let name = ops.module_name(first.module);
                    Some(format!("{}{}", name.strip_suffix(first.title())?, node.title()))
                });
                name.map_or(node.id.as_str().into(), Cow::from)
            }
        }
    }

    /// A scope's class, or what a stack holds, even where the outline has the class in a label.
    pub(crate) fn class(&self, id: NodeId) -> Cow<'_, str> {
        let node = &self.tree[id];
        let in_label =
            |node: NodeId| self.ops.modules[self.tree[node].module].class_in_label.as_deref();
        let is_retitled = node.title.is_some();
        match node.kind {
            Kind::Scope => in_label(id).unwrap_or(&node.class).into(),
            Kind::Stack if is_retitled && node.class == count(node.children.len(), "scope") => {
                let class = in_label(node.children[0]);
                class.map_or(node.class.as_str().into(), |class| {
                    format!("{} × {class}", node.children.len()).into()
                })
            }
            _ => node.class.as_str().into(),
        }
    }

    /// The scopes and stacks that had this id while modules with one name in the file shared a box.
    fn find_by_name_in_file(&self, name: &str) -> Vec<NodeId> {
        let (tree, modules) = (&self.tree, &self.ops.modules);
        let (mut found, mut pending) = (Vec::new(), vec![(NodeId::ROOT, name, false)]);
        while let Some((parent, name, is_shared)) = pending.pop() {
            let (part, rest) = name.split_once('/').map_or((name, None), |(a, b)| (a, Some(b)));
            for &child in &tree[parent].children {
                let node = &tree[child];
                let in_file = modules[node.module].name_in_file.as_deref();
                let is_shared = is_shared || in_file.is_some();
                let own = in_file.unwrap_or(&modules.place(node.module).name);
                let is_named = match node.kind {
                    Kind::Op(_) => false,
                    Kind::Stack => {
                        pending.push((child, name, is_shared));
                        node.label == part
                    }
                    Kind::Scope if is_shared => part.split(" #").next() == Some(own),
                    Kind::Scope => node.id.rsplit('/').next() == Some(part),
                };
                match rest {
                    Some(rest) if is_named => pending.push((child, rest, is_shared)),
                    None if is_named => found.push(child),
                    None if in_file.is_some() && is_in_range(own, part) => found.push(parent),
                    _ => {}
                }
            }
        }
        found
    }

    /// For a name that has no node: the node of the first op with that name, or under that name.
    fn find_by_op_name(&self, name: &str) -> Vec<NodeId> {
        let is_under = |op_name: &str| {
            op_name.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let has_name = |&id: &OpId| {
            let op = &self.ops.ops[id];
            is_under(&op.name)
                || op.joined.iter().any(|joined| is_under(joined))
                || (op.role == Role::Weight && self.ops.weight_name(id) == name)
        };
        let of_op = || Some(self.tree.node_of(self.ops.ops.node_indices().find(has_name)?));
        self.tree.find(name).or_else(of_op).into_iter().collect()
    }

    /// Dots and slashes count the same. A list that has no box means whatever holds its items.
    fn find_by_user_name(&self, name: &str) -> Vec<NodeId> {
        let name = name.replace('/', ".");
        let (mut found, mut pending) = (Vec::new(), vec![NodeId::ROOT]);
        while let Some(parent) = pending.pop() {
            for &child in &self.tree[parent].children {
                let own = self.user_name(child).replace('/', ".");
                match own.strip_prefix(&name) {
                    Some("") => found.push(child),
                    Some(rest) if rest.starts_with('.') && self.tree[child].kind != Kind::Stack => {
                        found.push(if parent == NodeId::ROOT { child } else { parent })
                    }
                    _ => pending.push(child),
                }
            }
        }
        found
    }

    /// The nodes that use the weight with this name, or the weights of a module that has no box.
    pub(crate) fn find_by_weight_name(&self, name: &str) -> Vec<NodeId> {
        let (Self { tree, ops, .. }, name) = (self, name.replace('/', "."));
        let is_meant = |own: &str| {
            let own = own.replace('/', ".");
            own.strip_prefix(&name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let (mut found, mut borrowers) = (Vec::new(), Vec::new());
        for id in ops.ops.node_indices() {
            let op = &ops.ops[id];
            if op.role != Role::Weight {
                let mut held = op.weights.iter().map(|it| format!("{}.{}", op.name, it.name));
                found.extend(held.any(|own| is_meant(&own)).then(|| tree.node_of(id)));
            } else if is_meant(&ops.weight_name(id)) || op.full_names().any(is_meant) {
                found.push(tree.node_of(id));
            } else if let Some(module) = name.strip_suffix(ops.short_weight_name(id)) {
                // A tied weight has only one of its names in the graph.
                let is_borrower = |&user: &OpId| {
                    let user = ops.ops[user].module;
                    ops.modules.lineage(op.module).all(|outer| outer != user)
                        && module.strip_suffix('.') == Some(&ops.module_name(user))
                };
                borrowers.extend(ops.consumers(id).filter(is_borrower).map(|it| tree.node_of(it)));
            }
        }
        if found.is_empty() { borrowers } else { found }
    }
}

/// Whether the scope `Block[3]` or `Block[fc3]` belongs to the stack `Block[0-5]` or `fc[0-5]`.
fn is_in_range(scope: &str, stack: &str) -> bool {
    let check = || {
        let (prefix, range) = stack.rsplit_once('[')?;
        let (range, suffix) = range.split_once(']')?;
        let (first, last) = range.split_once('-')?;
        let (class, key) = scope.strip_suffix(']')?.split_once('[')?;
        let number = if class == prefix { key } else { key.strip_prefix(prefix)? };
        let number: u64 = number.strip_suffix(suffix)?.parse().ok()?;
        Some((first.parse().ok()?..=last.parse().ok()?).contains(&number))
    };
    check() == Some(true)
}
