//! The tags of a trial that get a card in the page.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use scopeboard_reader::{Kind, PartKind, Tag, Trial};

use crate::words::natural_order;

/// The selected tags of each kind, sorted.
///
/// A scalar tag of several parts has one chart with a line for each, and each key of `add_scalars`
/// has a chart of its own as well. Other kinds cannot share a card, so if two parts have the same
/// tag, the second is listed under its name in the trial.
pub fn card_tags(trial: &Trial) -> BTreeMap<Kind, Vec<Tag>> {
    if let [only] = trial.parts()
        && only.kind == PartKind::Main
        && only.run.tags(&Kind::Meshes).is_empty()
    {
        return only.run.tags_by_kind().clone();
    }
    let mut all = BTreeMap::<Kind, BTreeSet<Tag>>::new();
    for part in trial.parts() {
        for (kind, tags) in part.run.tags_by_kind() {
            let listed = all.entry(kind.clone()).or_default();
            // A mesh has one card, under the tag of its vertices.
            let meshes =
                (*kind == Kind::Meshes).then(|| part.run.meshes().map(|(tag, _)| tag.clone()));
            for tag in meshes.map(Vec::from_iter).as_ref().unwrap_or(tags) {
                let is_repeat = !listed.insert(tag.clone());
                if matches!(part.kind, PartKind::ScalarKey(_))
                    || (is_repeat && *kind != Kind::Scalars)
                {
                    listed.insert(Tag::from(&*part.kind.metric(tag)));
                }
            }
        }
    }
    all.into_iter().map(|(kind, tags)| (kind, tags.into_iter().collect())).collect()
}

pub fn scalar_card_tags(trial: &Trial) -> Cow<'_, [Tag]> {
    match trial.parts() {
        [only] if only.kind == PartKind::Main => only.run.tags(&Kind::Scalars).into(),
        _ => card_tags(trial).remove(&Kind::Scalars).unwrap_or_default().into(),
    }
}

/// The scalar tags of all of these trials, in the page's order.
pub fn sorted_scalar_tags(trials: &[Trial]) -> Vec<Tag> {
    let lists: HashSet<_> = trials.iter().map(scalar_card_tags).collect();
    let tags: BTreeSet<&Tag> = lists.iter().flat_map(|list| list.iter()).collect();
    let mut tags = Vec::from_iter(tags.into_iter().cloned());
    tags.sort_by(|a, b| natural_order(a, b));
    tags
}
