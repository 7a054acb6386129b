//! Finds the node that each tag is about. A tag that is ambiguous gets no node.
//!
//! A tag belongs to the first of these that exists:
//!
//! 1. the variable, module or layer whose name it contains;
//! 2. the op whose output a summary op logs under this tag;
//! 3. the scope or op whose name it begins with.

use foldhash::HashMap;
use serde::Serialize;

use super::Graph;
use super::ops::{PathStart, TagRules, is_parameter_name};
use super::tree::{Kind, Node, NodeId};

/// Where a tag belongs.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Attachment {
    pub node: String,
    /// The ids of the node's ancestors, from its parent outwards.
    pub ancestors: Vec<String>,
    /// The tag with `*` in place of the node's name. Tags that measure the same thing share it.
    pub family: Option<String>,
}

pub struct Matcher<'a> {
    graph: &'a Graph,
    rules: TagRules,
    /// Nodes by scope and name, ignoring stacks. `None` if two nodes have that name.
    children: HashMap<(NodeId, &'a str), Option<NodeId>>,
    /// The scope in which the path of a tag begins.
    top: NodeId,
    summaries: HashMap<&'a str, NodeId>,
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
            let is_anonymous = matches!(node.kind, Kind::Op(op) if ops.ops[op].anonymous);
            if node.kind == Kind::Stack || node.housekeeping || is_anonymous {
                continue;
            }
            let name = self.name_in_tags(node);
            let scope = tree.ancestors(id).find(|&scope| tree[scope].kind == Kind::Scope);
            match (ops.tag_rules.path_start, scope) {
                (PathStart::InsideModel, None) => tops.push(id),
                (PathStart::Anywhere, Some(scope)) => {
                    add((scope, name), id);
                    add((NodeId::ROOT, name), id);
                }
                (_, scope) => add((scope.unwrap_or(NodeId::ROOT), name), id),
            }
        }
        let top = if let [only] = tops[..] { only } else { NodeId::ROOT };

        let summaries = (ops.ops.node_indices())
            .filter_map(|op| Some((ops.ops[op].tag.as_deref()?, tree.node_of(op))))
            .collect();
        Matcher { graph: self, rules: ops.tag_rules, children, top, summaries }
    }

    /// A module's tags go to its first call.
    fn name_in_tags<'a>(&'a self, node: &'a Node) -> &'a str {
        let modules = &self.ops.modules;
        let name = modules[node.module].name_in_tags.as_deref();
        name.filter(|_| modules.place(node.module).call == 0).unwrap_or(&node.label)
    }

    /// Where the op with this full name is drawn.
    pub fn locate(&self, op_name: &str) -> Option<Attachment> {
        let op = self.ops.ops.node_indices().find(|&op| self.ops.ops[op].name == op_name)?;
        Some(self.attachment(self.tree.node_of(op), None))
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

    fn split<'t>(&self, tag: &'t str) -> Vec<Part<'t>> {
        let separators: &[char] = if self.rules.dotted { &['/', '.'] } else { &['/'] };
        let mut start = 0;
        let part = |text: &'t str| {
            let part = Part { text, start, dotted: tag[..start].ends_with('.') };
            start += text.len() + 1;
            part
        };
        tag.split(separators).map(part).collect()
    }

    /// The nodes along the path that `parts` spell, each with the number of parts used.
    fn walk(&self, parts: &[Part<'_>]) -> Vec<(NodeId, usize)> {
        let (mut scope, mut path) = (self.top, Vec::new());
        for (index, part) in parts.iter().enumerate() {
            let bare =
                self.rules.ignored_suffixes.iter().find_map(|end| part.text.strip_suffix(end));
            let child = |name| self.children.get(&(scope, name));
            match child(part.text).or_else(|| child(bare?)) {
                Some(&Some(node)) => {
                    scope = node;
                    path.push((node, index + 1));
                }
                None if self.rules.lists_are_flattened
                    && !is_number(part.text)
                    && parts
                        .get(index + 1)
                        .is_some_and(|next| next.dotted && is_number(next.text))
                    && child(parts[index + 1].text).is_some() => {}
                None if self.rules.ignored_names.contains(&part.text) => {}
                _ => break,
            }
        }
        path
    }

    /// The deepest node with parameters that the tag names, and the tag's family.
    fn owner(&self, tag: &str, parts: &[Part<'_>]) -> Option<(NodeId, String)> {
        let tree = &self.graph.tree;
        let holds_parameters =
            |node: NodeId| !self.rules.needs_parameters || tree[node].totals.parameters > 0;
        for start in (0..parts.len()).filter(|&start| !parts[start].dotted) {
            // A prefix must say what is measured. One like `layer9/` names some other module.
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
            let parameter = within.filter(|(_, part)| is_parameter_name(part.text)).last();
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

    /// The op that the summary op with this tag logs.
    fn watched(&self, tag: &str) -> Option<NodeId> {
        let plain = self.rules.summary_suffix.and_then(|suffix| Some(tag.rsplit_once(suffix)?.0));
        self.summaries.get(tag).or_else(|| self.summaries.get(plain?)).copied()
    }

    fn enclosing(&self, parts: &[Part<'_>]) -> Option<NodeId> {
        let (node, length) = self.walk(parts).pop().filter(|_| self.rules.match_prefix)?;
        (length == parts.len() || self.graph.tree[node].kind == Kind::Scope).then_some(node)
    }
}
