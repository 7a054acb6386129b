//! Builds scopes from the names of the drawn ops.

use foldhash::HashMap;

use super::{Kind, Node, NodeId, Tree};
use crate::ops::{Dialect, Op, OpGraph, OpId, Role};
use crate::text::natural_order;
use crate::{Error, MAX_DEPTH};

pub(super) fn build(graph: &OpGraph, hosts: &[OpId]) -> Result<Tree, Error> {
    if let Some(op) = graph.ops.node_weights().find(|op| op.segments().nth(MAX_DEPTH + 1).is_some())
    {
        return Err(Error::TooDeep(op.segments().count() - 1));
    }
    let mut builder = Builder { graph, tree: Tree::default(), scopes: HashMap::default() };
    builder.tree.nodes.push(Node::default());
    builder.tree.homes = vec![NodeId::ROOT; hosts.len()];

    // Ids are claimed by scopes, then by ops, and last by the ops that share a scope's name.
    let drawn = graph.ops.node_indices().filter(|op| hosts[op.index()] == *op);
    let placed: Vec<(OpId, NodeId)> = drawn.map(|op| (op, builder.scope_of(op))).collect();
    let mut namesakes = Vec::new();
    for (op, parent) in placed {
        match builder.scopes.get(&(parent, graph.ops[op].leaf(), 0)) {
            Some(&scope) if !graph.is_terminal(op) => namesakes.push((op, scope)),
            _ => builder.add_op(op, parent, graph.ops[op].name.clone(), builder.label(op)),
        }
    }
    for (op, scope) in namesakes {
        builder.add_namesake(op, scope);
    }

    let mut tree = builder.tree;
    for (op, &host) in graph.ops.node_indices().zip(hosts).filter(|(op, host)| op != *host) {
        tree.homes[op.index()] = tree.home(host);
        if graph.ops[op].role == Role::Summary {
            show_summary(&mut tree, op, &graph.ops[op]);
        }
    }
    for index in 0..tree.nodes.len() {
        let mut children = std::mem::take(&mut tree.nodes[index].children);
        children.sort_by(|&a, &b| natural_order(&tree[a].id, &tree[b].id));
        tree.nodes[index].children = children;
    }
    Ok(tree)
}

/// A summary shows beside its op, and beside each scope that hides that op but is not its own.
fn show_summary(tree: &mut Tree, id: OpId, summary: &Op) {
    let home = tree.home(id);
    let foreign = |&scope: &NodeId| {
        !summary.name.strip_prefix(&tree[scope].id).is_some_and(|rest| rest.starts_with('/'))
    };
    let beside: Vec<NodeId> = tree.ancestors(home).take_while(foreign).chain([home]).collect();
    beside.into_iter().for_each(|node| tree[node].summaries.push(id));
}

struct Builder<'a> {
    graph: &'a OpGraph,
    tree: Tree,
    /// By parent, last name and call.
    scopes: HashMap<(NodeId, &'a str, u32), NodeId>,
}

impl<'a> Builder<'a> {
    fn attach(&mut self, node: Node) -> NodeId {
        let parent = node.parent;
        let added = self.tree.add(node);
        self.tree[parent].children.push(added);
        added
    }

    /// The scope that holds an op, made if need be.
    fn scope_of(&mut self, op: OpId) -> NodeId {
        if self.graph.is_terminal(op) {
            return NodeId::ROOT;
        }
        let op = &self.graph.ops[op];
        let mut segments = op.segments();
        segments.next_back();
        let Some(innermost) = segments.next_back() else { return NodeId::ROOT };
        let parent = segments.fold(NodeId::ROOT, |parent, segment| self.scope(parent, segment, 0));
        self.scope(parent, innermost, op.earlier_calls)
    }

    fn scope(&mut self, parent: NodeId, segment: &'a str, earlier_calls: u32) -> NodeId {
        if let Some(&scope) = self.scopes.get(&(parent, segment, earlier_calls)) {
            return scope;
        }
        let call =
            if earlier_calls == 0 { String::new() } else { format!(" #{}", earlier_calls + 1) };
        let id = match parent {
            NodeId::ROOT => format!("{segment}{call}"),
            _ => format!("{}/{segment}{call}", self.tree[parent].id),
        };
        let module = module(segment).filter(|_| self.graph.dialect == Dialect::PyTorch);
        let (label, class) = module.unwrap_or((segment, ""));
        let (label, class) = (format!("{label}{call}"), class.to_owned());
        let scope = self.attach(Node { id, label, class, parent, ..Node::default() });
        self.scopes.insert((parent, segment, earlier_calls), scope);
        scope
    }

    fn add_op(&mut self, op: OpId, parent: NodeId, id: String, label: String) {
        let node = Node { id, label, parent, kind: Kind::Op(op), ..Node::default() };
        self.tree.homes[op.index()] = self.attach(node);
    }

    /// An op `a/b` that is also a scope goes inside it, as `a/b/(b)`.
    fn add_namesake(&mut self, op: OpId, scope: NodeId) {
        let id = format!("{}/({})", self.tree[scope].id, self.graph.ops[op].leaf());
        self.add_op(op, scope, id, format!("({})", self.label(op)));
        self.tree[scope].own_op.get_or_insert(op);
        if self.graph.ops[op].role == Role::Call {
            self.tree[scope].class = self.graph.ops[op].op_type.clone();
        }
    }

    /// PyTorch names values, often by a bare number, so its ops go by their type.
    fn label(&self, id: OpId) -> String {
        let op = &self.graph.ops[id];
        let label = match (self.graph.dialect, op.role) {
            (Dialect::PyTorch, Role::Weight) => &op.value,
            (Dialect::PyTorch, Role::Input | Role::Output) => {
                let name = op.leaf().strip_suffix(".1").unwrap_or(op.leaf());
                if name.parse::<u64>().is_ok() { &op.name } else { name }
            }
            (Dialect::PyTorch, _) => op.op_type.rsplit("::").next().unwrap_or("").trim_matches('_'),
            _ => op.leaf(),
        };
        if label.is_empty() { "(unnamed)".into() } else { label.into() }
    }
}

/// The name and class in `Conv2d[conv1]`. An item of a list, such as `Linear[0]`, has no name.
fn module(segment: &str) -> Option<(&str, &str)> {
    let (class, name) = segment.strip_suffix(']')?.split_once('[')?;
    (!name.bytes().all(|byte| byte.is_ascii_digit())).then_some((name, class))
}
