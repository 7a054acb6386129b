//! The names in a legend, and the user's texts for them.

use indexmap::IndexSet;
use serde::Serialize;
use ts_rs::TS;

use super::{Panel, Spec};
use crate::query::groups::Group;
use crate::words::natural_order;

/// A run, a group, a tag that shares its panel, or a part of a trial such as `validation`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, TS)]
#[ts(rename = "LegendName")]
pub struct Name {
    /// A trial's id, which outlasts its name. For the others, the name.
    pub key: String,
    pub name: String,
}

/// What the legend of the figure is made from.
pub fn names(spec: &Spec, sources: &[Group]) -> Vec<Name> {
    let (mut names, mut variants) = (Vec::new(), IndexSet::new());
    for source in sources {
        let mut is_drawn = false;
        for Panel { chart, .. } in &spec.panels {
            for (index, tag) in chart.tags.iter().enumerate() {
                for part in chart.members(&source.trials, index).into_keys() {
                    is_drawn = true;
                    variants.extend((chart.tags.len() > 1).then_some(tag.as_str()));
                    variants.extend((!part.is_empty()).then_some(part));
                }
            }
        }
        names.extend(
            is_drawn.then(|| Name { key: key_of(source).into(), name: source.name.clone() }),
        );
    }
    names.sort_by(|a, b| natural_order(&a.name, &b.name));
    names.extend(variants.into_iter().map(|name| Name { key: name.into(), name: name.into() }));
    names
}

fn key_of(source: &Group) -> &str {
    match &source.trials[..] {
        [only] if only.names().contains(&&*source.name) => only.id(),
        _ => &source.name,
    }
}

/// The texts that stand for a source in a legend, its key first.
pub fn spellings(source: &Group) -> [&str; 3] {
    let automatic = match &source.trials[..] {
        [only] if only.name() == source.name => only.automatic_name(),
        _ => &source.name,
    };
    [key_of(source), &source.name, automatic]
}

impl Spec {
    /// The user's text for a tag or a part, or else its name.
    pub(super) fn text_for<'a>(&'a self, name: &'a str) -> &'a str {
        self.own_text(name).unwrap_or(name)
    }

    pub(super) fn own_text_for(&self, source: &Group) -> Option<&str> {
        spellings(source).into_iter().find_map(|key| self.own_text(key))
    }

    fn own_text(&self, key: &str) -> Option<&str> {
        self.legend.iter().rfind(|(named, _)| named == key).map(|(_, text)| text.trim())
    }
}
