//! Finds the node that each tag is about. An unsure match is no match.
//!
//! In this order, a tag belongs to: the variable, module or layer whose name it holds; the op that
//! the summary op with this tag watches; the scope or op with which it begins.

use foldhash::HashMap;
use serde::Serialize;

use super::Graph;
use super::import::parameters::is_parameter;
use super::import::values;
use super::ops::{Dialect, Role};
use super::tree::{Kind, NodeId};

/// What PyTorch's wrappers, and Lightning's modules, put before a parameter's name.
const WRAPPERS: [&str; 4] = ["module", "model", "_orig_mod", "_fsdp_wrapped_module"];

/// Where a tag belongs.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Attachment {
    pub node: String,
    /// From its parent outwards.
    pub ancestors: Vec<String>,
    /// The tag with `*` for the name in it, which is equal for tags that measure the same thing.
    pub family: Option<String>,
}

pub struct Matcher<'a> {
    graph: &'a Graph,
    /// By scope and name, whatever stacks lie between. It is `None` if two have that name.
    children: HashMap<(NodeId, &'a str), Option<NodeId>>,
    /// The scope from which tags name things: for PyTorch, the model's.
    top: NodeId,
    summaries: HashMap<String, NodeId>,
}

/// A part of a tag, and where in the tag it lies.
struct Part<'t> {
    text: &'t str,
    start: usize,
    /// Whether a dot comes before it, rather than a slash or nothing.
    dotted: bool,
}

impl Graph {
    pub fn matcher(&self) -> Matcher<'_> {
        let Self { tree, ops, .. } = self;
        let mut children = HashMap::default();
        let mut add =
            |key, node| _ = children.entry(key).and_modify(|one| *one = None).or_insert(Some(node));
        let mut tops = Vec::new();
        for id in tree.subtree(NodeId::ROOT).into_iter().skip(1) {
            let node = &tree[id];
            let is_named = node.kind == Kind::Scope || ops.dialect != Dialect::PyTorch;
            if node.kind == Kind::Stack || node.housekeeping || !is_named {
                continue;
            }
            let scope = tree.ancestors(id).find(|&scope| tree[scope].kind == Kind::Scope);
            match (ops.dialect, scope) {
                (Dialect::PyTorch, None) => tops.push(id),
                (Dialect::PyTorch, Some(scope)) => add((scope, attribute_name(&node.label)), id),
                // Keras names a layer's weights by the layer alone, unless its model is Sequential.
                (Dialect::Keras, Some(scope)) => {
                    add((scope, &*node.label), id);
                    add((NodeId::ROOT, &*node.label), id);
                }
                (_, scope) => add((scope.unwrap_or(NodeId::ROOT), &*node.label), id),
            }
        }
        let top = if let [only] = tops[..] { only } else { NodeId::ROOT };

        let summaries = ops.ops.node_indices().filter(|&op| ops.ops[op].role == Role::Summary);
        let summaries = summaries.filter_map(|op| {
            let tag = ops.sources(op).find_map(|source| values::sole_string(&ops.ops[source]))?;
            Some((tag, tree.home(op)))
        });
        Matcher { graph: self, children, top, summaries: summaries.collect() }
    }

    /// Where the op with this full name is drawn.
    pub fn locate(&self, op_name: &str) -> Option<Attachment> {
        let op = self.ops.ops.node_indices().find(|&op| self.ops.ops[op].name == op_name)?;
        Some(self.attachment(self.tree.home(op), None))
    }

    fn attachment(&self, node: NodeId, family: Option<String>) -> Attachment {
        let id = |node: NodeId| self.tree[node].id.clone();
        Attachment {
            node: id(node),
            ancestors: self.tree.ancestors(node).map(id).collect(),
            family,
        }
    }
}

/// The `0` of `Linear[0]`. Any other module has its attribute's name for a label already.
fn attribute_name(label: &str) -> &str {
    label.strip_suffix(']').and_then(|rest| rest.split_once('[')).map_or(label, |(_, name)| name)
}

fn is_number(text: &str) -> bool {
    text.parse::<u32>().is_ok()
}

impl Matcher<'_> {
    pub fn attach(&self, tag: &str) -> Option<Attachment> {
        let parts = self.split(tag);
        let (node, family) = match self.owner(tag, &parts) {
            Some((node, family)) => (node, Some(family)),
            None => (self.watched(tag).or_else(|| self.enclosing(&parts))?, None),
        };
        Some(self.graph.attachment(node, family))
    }

    fn has_modules(&self) -> bool {
        matches!(self.graph.ops.dialect, Dialect::PyTorch | Dialect::Parameters)
    }

    fn split<'t>(&self, tag: &'t str) -> Vec<Part<'t>> {
        let separators: &[char] = if self.has_modules() { &['/', '.'] } else { &['/'] };
        let mut start = 0;
        let part = |text: &'t str| {
            let part = Part { text, start, dotted: tag[..start].ends_with('.') };
            start += text.len() + 1;
            part
        };
        tag.split(separators).map(part).collect()
    }

    /// The nodes along the path that `parts` spell, each with the number of parts up to it.
    fn walk(&self, parts: &[Part<'_>]) -> Vec<(NodeId, usize)> {
        let (mut scope, mut path) = (self.top, Vec::new());
        for (index, part) in parts.iter().enumerate() {
            // TensorFlow names a variable's value `kernel:0`, or in a tag `kernel_0`.
            let bare = part.text.strip_suffix(":0").or_else(|| part.text.strip_suffix("_0"));
            let child = |name| self.children.get(&(scope, name));
            match child(part.text).or_else(|| child(bare?)) {
                Some(&Some(node)) => {
                    scope = node;
                    path.push((node, index + 1));
                }
                // A trace has no scope for a `ModuleList`, only for its items.
                None if self.graph.ops.dialect == Dialect::PyTorch
                    && !is_number(part.text)
                    && parts
                        .get(index + 1)
                        .is_some_and(|next| next.dotted && is_number(next.text))
                    && child(parts[index + 1].text).is_some() => {}
                None if self.has_modules() && WRAPPERS.contains(&part.text) => {}
                _ => break,
            }
        }
        path
    }

    /// The deepest holder of parameters that the tag names, and the tag's family.
    fn owner(&self, tag: &str, parts: &[Part<'_>]) -> Option<(NodeId, String)> {
        let Graph { tree, ops, .. } = self.graph;
        let holds_parameters =
            |node: NodeId| ops.dialect != Dialect::TensorFlow || tree[node].totals.parameters > 0;
        for start in (0..parts.len()).filter(|&start| !parts[start].dotted) {
            // What comes before must say what is measured. `layer9/` names some other module.
            if start > 0 && parts[start - 1].text.ends_with(|c: char| c.is_ascii_digit()) {
                return None;
            }
            let rest = &parts[start..];
            let mut path = self.walk(rest).into_iter();
            let Some((node, length)) = path.rfind(|&(node, _)| holds_parameters(node)) else {
                continue;
            };
            let within =
                rest[length..].iter().enumerate().take_while(|(at, part)| *at == 0 || part.dotted);
            let parameter = within.filter(|(_, part)| is_parameter(part.text)).last();
            // `accuracy/0` is about a class, and not about the first module.
            if is_number(rest[0].text) && parameter.is_none() {
                return None;
            }
            let last = &rest[length - 1 + parameter.map_or(0, |(at, _)| at + 1)];
            let (before, after) = (&tag[..rest[0].start], &tag[last.start + last.text.len()..]);
            return Some((node, format!("{before}*{after}")));
        }
        None
    }

    /// TensorFlow 1 adds `/image` or `/image/0` to an image summary's tag.
    fn watched(&self, tag: &str) -> Option<NodeId> {
        let plain = tag.rsplit_once("/image").map(|(plain, _)| plain);
        self.summaries.get(tag).or_else(|| self.summaries.get(plain?)).copied()
    }

    fn enclosing(&self, parts: &[Part<'_>]) -> Option<NodeId> {
        let (node, length) = self.walk(parts).pop().filter(|_| !self.has_modules())?;
        (length == parts.len() || self.graph.tree[node].kind == Kind::Scope).then_some(node)
    }
}
