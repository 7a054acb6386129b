//! Makes a scope for each module that has a drawn op, and a node for each drawn op.

use super::nodes::{Kind, Node, NodeId, Tree};
use crate::import::usual_place;
use crate::ops::{ModuleId, OpGraph, OpId, Role};
use crate::text::natural_order;

/// `hosts` gives, for each op, the drawn op that stands for it.
pub(crate) fn build(graph: &OpGraph, hosts: &[OpId]) -> Tree {
    let mut scopes = vec![None; graph.modules.places().len()];
    scopes[ModuleId::ROOT.index()] = Some(NodeId::ROOT);
    let mut builder = Builder { graph, tree: Tree::new(hosts.len()), scopes };

    // Scopes get their ids first, then ops, and last the ops that share a scope's name.
    let drawn = graph.ops.node_indices().filter(|op| hosts[op.index()] == *op);
    let placed: Vec<(OpId, NodeId)> = drawn.map(|op| (op, builder.scope_of(op))).collect();
    builder.tree.reserve(placed.len());
    let mut own_ops = Vec::new();
    for (op, parent) in placed {
        match builder.scope_named_like(op) {
            Some(scope) => own_ops.push((op, scope)),
            None => builder.add_op(op, parent, graph.ops[op].name.clone(), builder.label(op)),
        }
    }
    for (op, scope) in own_ops {
        builder.add_own_op(op, scope);
    }

    let mut tree = builder.tree;
    for (op, &host) in graph.ops.node_indices().zip(hosts).filter(|(op, host)| op != *host) {
        tree.set_node_of(op, tree.node_of(host));
        if graph.ops[op].role == Role::Summary {
            show_summary(&mut tree, graph, op);
        }
    }
    for scope in builder.scopes.into_iter().flatten() {
        let children = tree[scope].children.iter().map(|&child| (&*tree[child].id, child));
        let mut children: Vec<(&str, NodeId)> = children.collect();
        children.sort_by(|a, b| natural_order(a.0, b.0));
        if graph.is_list() {
            children.sort_by_cached_key(|&(_, child)| usual_place(&tree[child].label));
        }
        tree[scope].children = children.into_iter().map(|(_, child)| child).collect();
    }
    tree
}

/// Shows a summary beside the op that it logs, and beside each scope around that op, up to the
/// first scope that holds the summary too.
fn show_summary(tree: &mut Tree, graph: &OpGraph, summary: OpId) {
    let node = tree.node_of(summary);
    let around: Vec<ModuleId> = graph.modules.lineage(graph.ops[summary].module).collect();
    let scopes = tree.ancestors(node).take_while(|&scope| !around.contains(&tree[scope].module));
    let beside: Vec<NodeId> = scopes.chain([node]).collect();
    beside.into_iter().for_each(|node| tree[node].summaries.push(summary));
}

struct Builder<'a> {
    graph: &'a OpGraph,
    tree: Tree,
    /// Indexed by module.
    scopes: Vec<Option<NodeId>>,
}

impl Builder<'_> {
    fn attach(&mut self, mut node: Node) -> NodeId {
        let parent = node.parent;
        node.uncalled =
            self.tree[parent].uncalled || self.graph.modules[node.module].holds_uncalled;
        let added = self.tree.add(node);
        self.tree[parent].children.push(added);
        added
    }

    /// Finds or adds the scope that holds an op.
    fn scope_of(&mut self, op: OpId) -> NodeId {
        let op = &self.graph.ops[op];
        let mut module = if op.terminal { ModuleId::ROOT } else { op.module };
        let mut missing = Vec::new();
        let existing = loop {
            if let Some(scope) = self.scopes[module.index()] {
                break scope;
            }
            missing.push(module);
            module = self.graph.modules.place(module).parent;
        };
        missing.into_iter().rfold(existing, |parent, module| self.add_scope(parent, module))
    }

    fn add_scope(&mut self, parent: NodeId, module: ModuleId) -> NodeId {
        let (place, about) = (self.graph.modules.place(module), &self.graph.modules[module]);
        let call = if place.call == 0 { String::new() } else { format!(" #{}", place.call + 1) };
        let id = match parent {
            NodeId::ROOT => format!("{}{call}", place.name),
            _ => format!("{}/{}{call}", self.tree[parent].id, place.name),
        };
        let label = format!("{}{call}", about.label.as_deref().unwrap_or(&place.name));
        let class = about.class.clone();
        let title = about.title.as_ref().map(|title| format!("{title}{call}"));
        let scope =
            self.attach(Node { id, label, title, class, parent, module, ..Node::default() });
        self.scopes[module.index()] = Some(scope);
        scope
    }

    fn scope_named_like(&self, op: OpId) -> Option<NodeId> {
        let op = Some(&self.graph.ops[op]).filter(|op| !op.terminal)?;
        self.scopes[self.graph.modules.child(op.module, op.short_name())?.index()]
    }

    fn add_op(&mut self, op: OpId, parent: NodeId, id: String, label: String) {
        let node = self.attach(Node { id, label, parent, kind: Kind::Op(op), ..Node::default() });
        self.tree.set_node_of(op, node);
    }

    /// If there is both an op and a scope `a/b`, the op goes inside the scope, as `a/b/(b)`.
    fn add_own_op(&mut self, op: OpId, scope: NodeId) {
        let id = format!("{}/({})", self.tree[scope].id, self.graph.ops[op].short_name());
        self.add_op(op, scope, id, format!("({})", self.label(op)));
        self.tree[scope].own_op.get_or_insert(op);
        if self.graph.ops[op].role == Role::Call {
            self.tree[scope].class = self.graph.ops[op].op_type.clone();
        }
    }

    fn label(&self, op: OpId) -> String {
        let label = self.graph.ops[op].label();
        if label.is_empty() { "(unnamed)".into() } else { label.into() }
    }
}
