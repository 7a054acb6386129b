//! Gives a trial's aliased series the names of the tags that they count as.

use std::sync::Arc;

use super::Part;
use crate::run::PartKind;
use crate::workspace::Aliases;

pub(super) fn apply(parts: &mut Vec<Part>, aliases: &Aliases) {
    if aliases.is_empty() {
        return;
    }
    let mut added = Vec::new();
    for index in 0..parts.len() {
        let Part { kind, run } = &parts[index];
        // A second series under one name would be averaged with the first.
        let is_free = |tag: &str| {
            let mut others = parts[..index].iter().chain(&added);
            !others.any(|other: &Part| {
                other.kind.tag(tag).is_some_and(|own| other.run.point_count(own) > 0)
            })
        };
        let by_tag = |tag: &str| {
            aliases.tag_of(tag).filter(|new| !kind.repeats(tag) && is_free(&kind.metric(new)))
        };
        // Keras's `validation/epoch_loss` leaves its part's prefix behind, so it needs a main part.
        let by_metric = |tag: &str| {
            let metric = Some(kind.metric(tag)).filter(|metric| metric != tag)?;
            aliases.tag_of(&metric).filter(|new| is_free(new))
        };
        let (renamed, copied) = (run.renamed(by_tag), run.only_renamed(by_metric));
        added.extend(copied.map(|run| Part { kind: PartKind::Main, run: run.into() }));
        if let Some(renamed) = renamed {
            parts[index].run = Arc::new(renamed);
        }
    }
    let end = parts.partition_point(|part| part.kind != PartKind::Results);
    parts.splice(end..end, added);
}
