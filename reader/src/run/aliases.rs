//! Renames scalar series to the tags that the workspace declares them to be spellings of.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::{PartKind, Run};
use crate::contents::{Attempt, Contents};
use crate::types::Tag;

impl Run {
    /// This part of a trial with the new tags that `tag_of` gives, or `None` if it gives none.
    pub(crate) fn renamed<'a>(&self, tag_of: impl Fn(&str) -> Option<&'a Tag>) -> Option<Self> {
        self.rename(tag_of, self.part.clone().unwrap_or(PartKind::Main), true)
    }

    /// Like [`renamed`](Self::renamed), but as a main part that holds nothing else.
    pub(crate) fn only_renamed<'a>(
        &self,
        tag_of: impl Fn(&str) -> Option<&'a Tag>,
    ) -> Option<Self> {
        self.rename(tag_of, PartKind::Main, false)
    }

    fn rename<'a>(
        &self,
        tag_of: impl Fn(&str) -> Option<&'a Tag>,
        kind: PartKind,
        keeps_others: bool,
    ) -> Option<Self> {
        let mut tags = self.attempts().flat_map(|(_, attempt)| attempt.scalars.keys());
        tags.find(|tag| tag_of(tag).is_some())?;
        let mut run = Self { part: Some(kind), cache: <_>::default(), ..self.clone() };
        for (path, file) in self.ordered() {
            let mut file = Contents::clone(file);
            let mut renames = Vec::new();
            for attempt in &mut file.attempts {
                let own = rename_in(attempt, &tag_of);
                if !keeps_others {
                    attempt.scalars.retain(|tag, _| own.iter().any(|(_, new)| new == tag));
                    attempt.items.clear();
                }
                renames.extend(own);
            }
            for (old, new) in renames {
                if let Some(axis) = self.about().x_axes.get(&old) {
                    file.about.x_axes.insert(new.clone(), axis.clone());
                }
                file.about.sampled.extend(self.is_sampled(&old).then(|| new.clone()));
                run.selected_aliases.extend(self.selects(&old).then_some(new));
            }
            if !keeps_others {
                file.graphs.clear();
            }
            run.files.insert(path.clone(), Arc::new(file));
        }
        Some(run)
    }
}

/// Returns each old tag with its new one. An attempt that logged the tag itself keeps its aliases
/// apart, and of several aliases the longest series is taken.
fn rename_in<'a>(
    attempt: &mut Attempt,
    tag_of: impl Fn(&str) -> Option<&'a Tag>,
) -> Vec<(Tag, Tag)> {
    let mut longest = BTreeMap::<&Tag, (usize, &Tag)>::new();
    for (old, column) in &attempt.scalars {
        if let Some(new) = tag_of(old).filter(|new| !attempt.scalars.contains_key(*new)) {
            let best = longest.entry(new).or_insert((column.count(), old));
            *best = (column.count(), old).max(*best);
        }
    }
    let renames: HashMap<Tag, Tag> =
        longest.into_iter().map(|(new, (_, old))| (old.clone(), new.clone())).collect();
    let new_name = |tag: Tag| renames.get(&tag).cloned().unwrap_or(tag);
    attempt.scalars = attempt.scalars.drain(..).map(|(tag, one)| (new_name(tag), one)).collect();
    attempt.declared.iter_mut().for_each(|(tag, _)| *tag = new_name(tag.clone()));
    renames.into_iter().collect()
}
