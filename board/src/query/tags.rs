//! The tags of a trial that get a card in the page.

use std::collections::{BTreeMap, BTreeSet};

use scopeboard_reader::{Kind, PartKind, Tag, Trial};

/// The selected tags of each kind, sorted.
///
/// A scalar tag of several parts has one chart with a line for each, and each key of `add_scalars`
/// has a chart of its own as well. Other kinds cannot share a card, so if two parts have the same
/// tag, the second is listed under its name in the trial.
pub fn card_tags(trial: &Trial) -> BTreeMap<Kind, Vec<Tag>> {
    if let [only] = trial.parts()
        && only.kind == PartKind::Main
    {
        return only.run.tags_by_kind().clone();
    }
    let mut all = BTreeMap::<Kind, BTreeSet<Tag>>::new();
    for part in trial.parts() {
        for (kind, tags) in part.run.tags_by_kind() {
            let listed = all.entry(kind.clone()).or_default();
            for tag in tags {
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
