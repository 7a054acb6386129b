//! One namespace for nodes and scopes, with TensorFlow's suffixes.

use std::collections::{HashMap, HashSet};

use super::{GraphData, NodeId};
use crate::{ErrorKind, Result};

#[derive(Default)]
pub(super) struct Names {
    nodes: HashMap<String, NodeId>,
    /// Names in use, in lower case, since names that differ only in case conflict.
    taken: HashSet<String>,
    /// For each lower-case name, the first suffix that may be free.
    next_suffix: HashMap<String, usize>,
}

impl Names {
    pub(super) fn node(&self, name: &str) -> Option<NodeId> {
        self.nodes.get(name).copied()
    }

    /// Reserves `name`, or else the first free name of `name_1`, `name_2` and so on.
    pub(super) fn claim(&mut self, name: &str) -> String {
        let key = name.to_ascii_lowercase();
        if self.taken.insert(key.clone()) {
            return name.to_owned();
        }
        let suffix = self.next_suffix.entry(key.clone()).or_insert(1);
        while !self.taken.insert(format!("{key}_{suffix}")) {
            *suffix += 1;
        }
        format!("{name}_{suffix}")
    }

    pub(super) fn bind(&mut self, name: &str, node: NodeId) {
        self.taken.insert(name.to_ascii_lowercase());
        self.nodes.insert(name.to_owned(), node);
    }

    /// Reserves the outermost scope of an imported name, so that new nodes are not added to that
    /// scope.
    pub(super) fn reserve_scopes(&mut self, name: &str) {
        self.taken.extend(name.split_once('/').map(|(scope, _)| scope.to_ascii_lowercase()));
    }

    pub(super) fn release(&mut self, name: &str) {
        let key = name.to_ascii_lowercase();
        self.nodes.remove(name);
        self.taken.remove(&key);
        if let Some((base, suffix)) = key.rsplit_once('_')
            && let (Some(next), Ok(suffix @ 1..)) = (self.next_suffix.get_mut(base), suffix.parse())
        {
            *next = suffix.min(*next);
        }
    }
}

/// Joins `prefix` and `name`, if `name` is valid under that prefix.
pub(super) fn join(prefix: &str, name: &str) -> Result<String> {
    let starts_well = |c: char| c.is_ascii_alphanumeric() || c == '.' || !prefix.is_empty();
    let allowed = |c: char| c.is_ascii_alphanumeric() || "_.-/\\>".contains(c);
    if name.starts_with(starts_well) && name.chars().all(allowed) {
        return Ok(format!("{prefix}{name}"));
    }
    Err(ErrorKind::InvalidName(name.into()).into())
}

impl GraphData {
    /// Claims a name for a scope inside `prefix`, and returns the new prefix.
    pub(crate) fn claim_scope(&mut self, prefix: &str, name: &str) -> Result<String> {
        match name {
            "" => Ok(String::new()),
            _ if name.ends_with('/') => join("", name),
            _ => Ok(self.names.claim(&join(prefix, name)?) + "/"),
        }
    }

    /// Claims a scope name that is derived from an imported node, and so is not validated.
    pub(crate) fn claim_derived_scope(&mut self, name: &str) -> String {
        self.names.claim(name) + "/"
    }

    /// Lets a node take the name of a scope, unless another node has it.
    pub(crate) fn free_scope_name(&mut self, name: &str) {
        if self.names.node(name).is_none() {
            self.names.release(name);
        }
    }

    /// Renames a node and the helpers, such as `mul/y`, that were built along with it.
    pub(crate) fn rename(&mut self, id: NodeId, prefix: &str, name: &str) -> Result<()> {
        if self.finalized {
            return Err(ErrorKind::Finalized.into());
        }
        let (wanted, old) = (join(prefix, name.trim_end_matches('/'))?, self[id].name.clone());
        let inside = format!("{old}/");
        let is_helper = |&other: &usize| self.nodes[other].name.starts_with(&inside);
        let before = (0..id.0).rev().take_while(is_helper);
        let helpers: Vec<usize> =
            before.chain((id.0 + 1..self.nodes.len()).take_while(is_helper)).collect();
        for &node in helpers.iter().chain([&id.0]) {
            self.names.release(&self.nodes[node].name);
        }
        let new = self.names.claim(&wanted);
        for helper in helpers {
            let name = self.names.claim(&format!("{new}{}", &self.nodes[helper].name[old.len()..]));
            self.set_name(NodeId(helper), name);
        }
        self.set_name(id, new);
        Ok(())
    }

    /// Renames the result of a composite op after the scope that contains the op's nodes.
    pub(crate) fn name_after_scope(&mut self, id: NodeId, prefix: &str) {
        self.names.release(&self.nodes[id.0].name);
        self.set_name(id, prefix.trim_end_matches('/').to_owned());
    }

    fn set_name(&mut self, id: NodeId, name: String) {
        self.names.bind(&name, id);
        self.nodes[id.0].name = name;
    }
}
