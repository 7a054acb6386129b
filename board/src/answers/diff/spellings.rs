//! Pairs the tags and settings of two trials, which different tools spell differently.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use scopeboard_reader::{Restarts, Settings, Spelling, Trial};

use crate::query::setting_names;

/// Each metric of the first trial with its spelling in the second.
pub fn tags<'a>(trials: [&Trial; 2], metrics: [&'a BTreeSet<String>; 2]) -> Vec<[&'a String; 2]> {
    let mut by_spelling = BTreeMap::<Spelling, [Vec<&String>; 2]>::new();
    for (side, tags) in metrics.into_iter().enumerate() {
        tags.iter()
            .for_each(|tag| by_spelling.entry(Spelling::of(tag)).or_default()[side].push(tag));
    }
    let mut pairs = Vec::new();
    for mut sides in by_spelling.into_values() {
        if sides[0] != sides[1] {
            // The Hugging Face Trainer's `loss` is a curve, and its `train_loss` one point.
            for (tags, trial) in sides.iter_mut().zip(trials) {
                let points = |tag: &str| Some(trial.series(tag, Restarts::KeepAll)?.count());
                tags.sort_by_cached_key(|tag| Reverse(points(tag)));
            }
        }
        pairs.extend(sides[0].iter().zip(&sides[1]).map(|(&a, &b)| [a, b]));
    }
    pairs.sort();
    pairs
}

/// For each setting of `own` that `other` has only with a prefix, that longer name. So `seed` is
/// compared with `args.seed`.
pub fn longer_names<'a>(own: &'a Settings, other: &'a Settings) -> BTreeMap<&'a str, &'a str> {
    let unpaired = |a: &'a Settings, b: &'a Settings| {
        a.keys().filter(move |name| !b.contains_key(*name)).map(String::as_str)
    };
    let mut by_last_word = BTreeMap::<&str, BTreeSet<&str>>::new();
    let last_word = |name: &'a str| name.rsplit(['.', '/']).next().unwrap_or(name);
    for name in unpaired(other, own) {
        by_last_word.entry(last_word(name)).or_default().insert(name);
    }
    let mut taken = BTreeSet::new();
    let longer = |name: &'a str| {
        let found = setting_names::find(by_last_word.get(last_word(name))?, name).ok()?;
        // Of two names that differ only in their separators, one must stay.
        ((found.len(), found) > (name.len(), name) && taken.insert(found)).then_some((name, found))
    };
    unpaired(own, other).filter_map(longer).collect()
}
