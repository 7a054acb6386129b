//! Finds nodes by name or op type.

use std::borrow::Cow;

use serde::Serialize;

use super::Graph;
use super::ops::Role;
use super::text::natural_order;
use super::tree::{Kind, NodeId};

const MAX_MATCHES: usize = 50;

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Found {
    /// The best matches, in order.
    pub matches: Vec<Match>,
    pub total: usize,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Match {
    /// The node to select. For an embedded op, this is the node in which it is embedded.
    pub id: String,
    pub name: String,
    pub label: String,
    /// An op's type, or a module's class.
    pub class: String,
}

struct Candidate<'a> {
    node: NodeId,
    /// The name that the user knows.
    name: Cow<'a, str>,
    /// The name in the file, which is searched too.
    id: &'a str,
    label: &'a str,
    class: &'a str,
    /// It is embedded, or within housekeeping.
    minor: bool,
}

impl Graph {
    /// Every word must occur in the name or the type, whatever its case. Matches on the last part
    /// of a name come first, then the model before housekeeping, then the shallow before the deep.
    pub fn search(&self, text: &str) -> Found {
        let (typed, text) = (text.trim(), text.trim().to_lowercase());
        let words: Vec<&str> = text.split_whitespace().collect();
        let separators: &[char] = if self.ops.tag_rules.dotted { &['/', '.'] } else { &['/'] };
        let mut found = Vec::new();
        for candidate in self.candidates().filter(|_| !words.is_empty()) {
            let [name, label, class] =
                [&candidate.name, candidate.label, candidate.class].map(str::to_lowercase);
            let id = (candidate.id != candidate.name).then(|| candidate.id.to_lowercase());
            let texts = [&*name, &class, id.as_deref().unwrap_or("")];
            if !words.iter().all(|word| texts.iter().any(|text| text.contains(word))) {
                continue;
            }
            let last = words[words.len() - 1];
            let closeness = [
                name == text || id.as_ref() == Some(&text),
                label == last || class == last || ends_with_name(&name, last),
                label.contains(last) || class.contains(last),
            ];
            let rank = closeness.iter().position(|&close| close).unwrap_or(closeness.len());
            found.push((
                (rank > 0, rank > 2, candidate.minor, rank, name.matches(separators).count()),
                candidate,
            ));
        }
        if found.is_empty() && !typed.is_empty() {
            let user = self.find_by_weight_name(typed).into_iter().next();
            found.extend(user.map(|node| {
                let (name, label) = (typed.into(), self.tree[node].title());
                (
                    Default::default(),
                    Candidate { node, name, id: typed, label, class: "", minor: true },
                )
            }));
        }
        found.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| natural_order(&a.1.name, &b.1.name)));
        let matches = found.iter().take(MAX_MATCHES).map(|(_, found)| Match {
            id: self.tree[found.node].id.clone(),
            name: found.name.to_string(),
            label: found.label.into(),
            class: found.class.into(),
        });
        Found { matches: matches.collect(), total: found.len() }
    }

    fn candidates(&self) -> impl Iterator<Item = Candidate<'_>> {
        let Self { tree, ops, .. } = self;
        let drawn = tree.subtree(NodeId::ROOT).into_iter().skip(1).map(|id| {
            let node = &tree[id];
            let class = match node.kind {
                Kind::Op(op) => &ops.ops[op].op_type,
                Kind::Scope if node.class.is_empty() => ops.modules[node.module].known_class(),
                Kind::Scope => &node.class,
                Kind::Stack => "",
            };
            Candidate {
                node: id,
                name: self.user_name(id),
                id: &node.id,
                label: node.title(),
                class,
                minor: node.housekeeping,
            }
        });
        let embedded = ops.ops.node_indices().filter(|&op| tree.is_embedded(op)).map(|id| {
            let op = &ops.ops[id];
            let label = match op.role {
                Role::Weight => ops.short_weight_name(id),
                _ if op.anonymous => &op.value,
                _ => op.short_name(),
            };
            let name = match op.role {
                Role::Weight if ops.tag_rules.dotted => {
                    ops.weight_name(id).replace('/', ".").into()
                }
                Role::Weight => ops.weight_name(id),
                _ => (&op.name).into(),
            };
            Candidate {
                node: tree.node_of(id),
                name,
                id: &op.name,
                label,
                class: &op.op_type,
                minor: true,
            }
        });
        drawn.chain(embedded)
    }
}

/// Whether `ending` is the last few parts of a dotted name.
fn ends_with_name(name: &str, ending: &str) -> bool {
    name.strip_suffix(ending).is_some_and(|rest| rest.ends_with('.'))
}
