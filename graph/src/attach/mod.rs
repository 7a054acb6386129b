//! Finds the node that each tag is about. A tag that is ambiguous gets no node.
//!
//! A tag belongs to the first of these that exists:
//!
//! 1. the variable, module or layer whose name it contains;
//! 2. the op whose output a summary op logs under this tag;
//! 3. the scope or op whose name it begins with.

mod index;

use std::ops::Range;

use foldhash::HashMap;
use serde::Serialize;

use self::index::{NameIndex, TOP};
use super::Graph;
use super::ops::{TagRules, is_parameter_name};
use super::tree::{Kind, NodeId};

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
    names: NameIndex<'a>,
    summaries: HashMap<&'a str, NodeId>,
}

/// A part of a tag, and where in the tag it lies.
struct Part<'t> {
    text: &'t str,
    start: usize,
    /// Whether a dot comes before it, rather than a slash or nothing.
    dotted: bool,
}

/// A node that a tag names.
struct Reading {
    node: NodeId,
    /// The parts that name the node and its parameter.
    parts: Range<usize>,
    names_parameter: bool,
    holds_modules: bool,
    /// The tag goes on to name a module that the graph lacks.
    goes_on: bool,
}

impl Graph {
    pub fn matcher(&self) -> Matcher<'_> {
        let Self { tree, ops, .. } = self;
        let summaries = (ops.ops.node_indices())
            .filter_map(|op| Some((ops.ops[op].tag.as_deref()?, tree.node_of(op))))
            .collect();
        Matcher { graph: self, rules: ops.tag_rules, names: NameIndex::new(self), summaries }
    }

    /// Where the op with this full name is drawn, or the module or weight with this dotted name.
    pub fn locate(&self, name: &str) -> Option<Attachment> {
        let op = self.ops.ops.node_indices().find(|&op| self.ops.ops[op].name == name);
        let node = op.map(|op| self.tree.node_of(op));
        let by_user_name = || self.ops.tag_rules.dotted.then(|| self.matcher().nearest(name))?;
        Some(self.attachment(node.or_else(by_user_name)?, None))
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

/// Whether the start of a tag names something that is measured on a layer's output.
fn measures_layer(measure: &str) -> bool {
    measure.starts_with("activation") || measure == "dead_units"
}

/// Whether what follows a module's name in a tag is more of a path, and no parameter or statistic.
/// A module that is unused, or that changes nothing, is not in the graph.
fn continues_path(rest: &[Part<'_>], holds_modules: bool) -> bool {
    const STATISTICS: [&str; 16] = [
        "grad",
        "grads",
        "gradient",
        "gradients",
        "mean",
        "std",
        "var",
        "min",
        "max",
        "rms",
        "abs",
        "l1",
        "l2",
        "update",
        "input",
        "output",
    ];
    let Some((next, later)) = rest.split_first() else { return false };
    let word = next.text.split('_').next().unwrap_or_default();
    if is_parameter_name(next.text) || STATISTICS.contains(&word) {
        return false;
    }
    let is_path = !next.dotted && later.first().is_some_and(|part| part.dotted);
    let is_inside =
        next.dotted || is_number(next.text) || later.iter().any(|at| is_parameter_name(at.text));
    is_path || (holds_modules && is_inside)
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

    /// The node of the module with this name. A module with no box gives the nearest one around it.
    pub(crate) fn nearest(&self, name: &str) -> Option<NodeId> {
        let Graph { tree, ops, .. } = self.graph;
        let is_model = |node: &NodeId| {
            let node = &tree[*node];
            node.kind == Kind::Scope
                && !node.uncalled
                && ops.is_model(node.module)
                && (name.is_empty() || name == node.label)
        };
        let mut path = self.walk(&self.split(name)).into_iter().rev();
        let module = path.find_map(|(entry, _)| self.node(entry));
        module.or_else(|| tree[NodeId::ROOT].children.iter().copied().find(is_model))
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

    /// The entries along the path that `parts` spell, each with the number of parts used.
    fn walk(&self, parts: &[Part<'_>]) -> Vec<(usize, usize)> {
        let (mut scope, mut path) = (TOP, Vec::new());
        for (index, part) in parts.iter().enumerate() {
            let bare =
                self.rules.ignored_suffixes.iter().find_map(|end| part.text.strip_suffix(end));
            let child = |scope| {
                self.names.child(scope, part.text).or_else(|| self.names.child(scope, bare?))
            };
            let mut scopes = std::iter::successors(Some(scope), |&scope| self.wrapped(scope));
            match scopes.find_map(child) {
                Some(entry) => {
                    scope = entry;
                    path.push((entry, index + 1));
                    if self.names.entries[entry].ambiguous {
                        break;
                    }
                }
                None if self.rules.ignored_names.contains(&part.text) => {}
                None => break,
            }
        }
        path
    }

    /// The one module inside a wrapper such as `DataParallel`, whose name a tag may leave out.
    fn wrapped(&self, wrapper: usize) -> Option<usize> {
        let mut names = self.rules.ignored_names.iter();
        let inner = names.find_map(|name| self.names.child(wrapper, name));
        let wrapper = self.names.entries[wrapper];
        inner.filter(|_| wrapper.modules == 1).or(wrapper.main_part)
    }

    fn node(&self, entry: usize) -> Option<NodeId> {
        self.names.entries[entry].node.filter(|_| !self.names.entries[entry].ambiguous)
    }

    /// The node that the tag names, and the tag's family.
    fn owner(&self, tag: &str, parts: &[Part<'_>]) -> Option<(NodeId, String)> {
        let mut best: Option<Reading> = None;
        for start in (0..parts.len()).filter(|&start| !parts[start].dotted) {
            // A prefix must say what is measured. One like `layer9/` names some other module.
            if start > 0 && parts[start - 1].text.ends_with(|c: char| c.is_ascii_digit()) {
                break;
            }
            let path = self.walk(&parts[start..]);
            let is_taken = best.as_ref().is_some_and(|best| start < best.parts.end);
            let is_irrelevant = |&(entry, _): &(usize, usize)| {
                let parameters = |node: NodeId| self.graph.tree[node].totals.parameters;
                !self.rules.dotted
                    && self
                        .node(entry)
                        .is_none_or(|n| self.rules.needs_parameters && parameters(n) == 0)
            };
            let last = path.into_iter().rfind(|step| !is_irrelevant(step)).filter(|_| !is_taken);
            let Some((entry, length)) = last else { continue };
            let reading = self.read(parts, entry, start..start + length)?;
            // In `norm/fc.weight`, `norm` is the measure even if a module has that name. But
            // `act/fc` could be either way round, and `encoder/fc.weight` could be in `encoder`.
            let is_bare = reading.parts.len() == 1 && !reading.names_parameter;
            if best.is_some_and(|first| is_bare || first.holds_modules) {
                return None;
            }
            best = Some(reading);
            if !self.rules.dotted || !is_bare {
                break;
            }
        }
        let Reading { node, parts: used, .. } = best.filter(|best| !best.goes_on)?;
        let (first, last) = (&parts[used.start], &parts[used.end - 1]);
        Some((node, format!("{}*{}", &tag[..first.start], &tag[last.start + last.text.len()..])))
    }

    /// The parts `used` lead to `entry`.
    fn read(&self, parts: &[Part<'_>], entry: usize, used: Range<usize>) -> Option<Reading> {
        let (about, rest) = (self.names.entries[entry], &parts[used.end..]);
        let holds_modules = self.rules.dotted && about.modules > 0;
        let goes_on = self.rules.dotted && !about.is_weight && continues_path(rest, holds_modules);
        let within = rest.iter().enumerate().take_while(|(at, part)| *at == 0 || part.dotted);
        let parameter = within.filter(|(_, part)| is_parameter_name(part.text)).last();
        let parameter = parameter.filter(|_| !about.is_weight && !goes_on);
        let names_parameter = about.is_weight || parameter.is_some();
        // `accuracy/0` is about a class, and not about the first module.
        let is_of_layer = parts[..used.start].iter().any(|part| measures_layer(part.text));
        if is_number(parts[used.start].text) && !names_parameter && !is_of_layer {
            return None;
        }
        let parts = used.start..used.end + parameter.map_or(0, |(at, _)| at + 1);
        Some(Reading { node: self.node(entry)?, parts, names_parameter, holds_modules, goes_on })
    }

    /// The op that the summary op with this tag logs.
    fn watched(&self, tag: &str) -> Option<NodeId> {
        let plain = self.rules.summary_suffix.and_then(|suffix| Some(tag.rsplit_once(suffix)?.0));
        self.summaries.get(tag).or_else(|| self.summaries.get(plain?)).copied()
    }

    fn enclosing(&self, parts: &[Part<'_>]) -> Option<NodeId> {
        let mut path = self.walk(parts).into_iter().rev().filter(|_| self.rules.match_prefix);
        let (node, length) = path.find_map(|(entry, length)| Some((self.node(entry)?, length)))?;
        (length == parts.len() || self.graph.tree[node].kind == Kind::Scope).then_some(node)
    }
}
