//! Puts charts under headings and orders those, as `web/client/cards` does.

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::FirstScreen;
use crate::query::roles::layer_of;
use crate::query::view::{Card, print_list};

const PINNED: &str = "/pinned";
const MAIN: &str = "/main";
const NO_PREFIX: &str = "/Scalars";
const LAST: [&str; 3] = ["/speed", "system", "/constants"];

#[derive(Clone, Debug)]
pub struct Section {
    /// Its name in a view: a tag prefix, or a word after a slash.
    pub key: String,
    /// The ids of its cards.
    pub cards: Vec<String>,
}

impl Section {
    pub fn pinned(cards: Vec<String>) -> Self {
        Self { key: PINNED.into(), cards }
    }
}

impl FirstScreen {
    /// The main charts with only those of their tags that are shown.
    fn main_charts(&self, shown: &[&str]) -> IndexSet<Vec<&str>> {
        let shown: HashSet<&str> = shown.iter().copied().collect();
        let charts = self.main.iter().map(|tags| {
            Vec::from_iter(tags.iter().map(String::as_str).filter(|tag| shown.contains(tag)))
        });
        charts.filter(|tags| !tags.is_empty()).collect()
    }

    /// The sections for these sorted tags. A tag that shares a main chart has its own chart too.
    pub fn sections(&self, shown: &[&str]) -> Vec<Section> {
        let main = self.main_charts(shown);
        let lists = [&self.speed, &self.system, &self.constants].into_iter().zip(LAST);
        let keys: HashMap<&str, &str> =
            lists.flat_map(|(tags, key)| tags.iter().map(move |tag| (&**tag, key))).collect();
        let ids: Vec<_> = main.iter().map(|tags| Card::main_id(tags)).collect();
        let mut cards = IndexMap::from([(MAIN, ids)]);
        let mut rest =
            Vec::from_iter(shown.iter().copied().filter(|&tag| !main.contains(&[tag][..])));
        rest.sort_by_cached_key(|tag| {
            (self.rare.contains(*tag), keys.contains_key(tag) || prefix_of(tag).is_some())
        });
        for tag in rest {
            let key = keys.get(tag).copied().or(prefix_of(tag)).unwrap_or(NO_PREFIX);
            cards.entry(key).or_default().push(print_list(&[tag]));
        }
        let filled = cards.into_iter().filter(|(_, cards)| !cards.is_empty());
        filled.map(|(key, cards)| Section { key: key.into(), cards }).collect()
    }
}

fn prefix_of(tag: &str) -> Option<&str> {
    tag.split_once('/').map(|(prefix, _)| prefix).filter(|prefix| !prefix.is_empty())
}

/// Sorts the sections whose keys are in `order` first, in that order. Pins that were never moved
/// come before those.
pub fn arrange(sections: &mut [Section], order: &[String]) {
    let chosen: HashMap<&str, usize> = order.iter().map(String::as_str).zip(1..).collect();
    sections.sort_by_cached_key(|Section { key, .. }| {
        let unlisted = if key == PINNED { 0 } else { usize::MAX };
        let is_layers = layer_of(&format!("{key}/")).is_some();
        let last = LAST.iter().position(|last| last == key);
        (chosen.get(&**key).copied().unwrap_or(unlisted), last, is_layers)
    });
}
