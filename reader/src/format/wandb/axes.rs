//! Resolves the x axes that `define_metric` declares, by name or by a glob, to pairs of tags.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::schema::Metric;
use crate::types::Tag;

/// Each glob is tried on each tag.
const MAX_GLOBS: usize = 1000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Axes {
    named: HashMap<String, Tag>,
    /// A glob is a prefix and a star. The latest is last.
    globs: Vec<(String, Tag)>,
    resolved: HashMap<Tag, Tag>,
}

impl Axes {
    pub fn declare(&mut self, metric: &Metric) {
        // A dot that does not nest is escaped.
        let [name, glob, axis] =
            [&metric.name, &metric.glob, &metric.step_metric].map(|name| name.replace("\\.", "."));
        if axis.is_empty() || axis == name {
            return;
        }
        match glob.strip_suffix('*') {
            Some(prefix) => {
                let glob = (prefix.to_owned(), Tag::from(&*axis));
                self.globs.retain(|earlier| *earlier != glob);
                self.globs.extend((self.globs.len() < MAX_GLOBS).then_some(glob));
            }
            None => drop(self.named.insert(name, Tag::from(&*axis))),
        }
    }

    /// Whether a glob declares this axis.
    pub fn has_glob_for(&self, axis: &str) -> bool {
        self.globs.iter().any(|glob| &*glob.1 == axis)
    }

    /// The axes of `tags` that earlier calls have not returned.
    pub fn resolve<'a>(&mut self, tags: impl Iterator<Item = &'a Tag>) -> BTreeMap<Tag, Tag> {
        let changed = |tag: &Tag| {
            let axis = self.axis_of(tag).filter(|&axis| self.resolved.get(tag) != Some(axis))?;
            Some((tag.clone(), axis.clone()))
        };
        let changed: BTreeMap<_, _> = tags.filter_map(changed).collect();
        self.resolved.extend(changed.clone());
        changed
    }

    /// A name wins over a glob, and a longer glob over a shorter one.
    fn axis_of(&self, tag: &Tag) -> Option<&Tag> {
        let globs =
            self.globs.iter().filter(|(prefix, axis)| tag.starts_with(prefix) && axis != tag);
        self.named.get(&**tag).or_else(|| Some(&globs.max_by_key(|glob| glob.0.len())?.1))
    }
}
