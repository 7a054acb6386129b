//! The names in a legend or a table, and the user's texts for them.

use indexmap::IndexSet;
use scopeboard_reader::Trial;
use serde::Serialize;
use ts_rs::TS;

use super::{Panel, Spec};
use crate::query::groups::Group;
use crate::words::{natural_order, printable};

/// A run, a group, a tag that shares its panel, or a part of a trial such as `validation`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, TS)]
#[ts(rename = "LegendName")]
pub struct Name {
    /// A trial's id, which outlasts its name. For the others, the name.
    pub key: String,
    pub name: String,
    /// Of a trial that the user has renamed.
    #[serde(skip)]
    automatic: Option<String>,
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
        names.extend(is_drawn.then(|| Name::of_trials(&source.name, &source.trials)));
    }
    names.sort_by(|a, b| natural_order(&a.name, &b.name));
    names.extend(variants.into_iter().map(|name| Name::new(name, name)));
    names
}

impl Name {
    pub fn new(key: &str, name: &str) -> Self {
        Self { key: key.into(), name: name.into(), automatic: None }
    }

    /// Of a run or a group.
    pub fn of_trials<'a>(name: &str, trials: impl IntoIterator<Item = &'a Trial>) -> Self {
        let mut trials = trials.into_iter();
        match (trials.next(), trials.next()) {
            (Some(only), None) if only.names().contains(&name) => {
                let automatic = Some(only.automatic_name()).filter(|&own| own != name);
                Self { automatic: automatic.map(Into::into), ..Self::new(only.id(), name) }
            }
            _ => Self::new(name, name),
        }
    }

    /// The texts that stand for it, its key first.
    fn spellings(&self) -> impl Iterator<Item = &str> {
        [self.key.as_str(), self.name.as_str()].into_iter().chain(self.automatic.as_deref())
    }

    /// The last of `texts` that is given for its key, or else for its name.
    pub fn text_in<'a>(&self, texts: &'a [(String, String)]) -> Option<&'a str> {
        self.spellings().find_map(|spelling| text_of(spelling, texts))
    }
}

fn text_of<'a>(key: &str, texts: &'a [(String, String)]) -> Option<&'a str> {
    texts.iter().rfind(|(named, _)| named == key).map(|(_, text)| text.trim())
}

/// Splits `NAME=TEXT` after the longest name that there is, since names too may hold `=`.
pub fn key_and_text(typed: &str, names: &[Name]) -> Result<(String, String), String> {
    let spellings = names.iter().flat_map(|name| name.spellings().map(move |own| (name, own)));
    let splits = spellings.filter_map(|(name, spelling)| {
        Some((name, typed.strip_prefix(spelling)?.strip_prefix('=')?))
    });
    let split = splits.min_by_key(|(_, text)| text.len());
    split.map(|(name, text)| (name.key.clone(), text.into())).ok_or_else(|| {
        let listed: String =
            names.iter().take(50).map(|name| format!("\n  {}", printable(&name.name))).collect();
        format!("{typed:?} must be NAME=TEXT, with one of these names:{listed}")
    })
}

impl Spec {
    /// The user's text for a tag or a part, or else its name.
    pub(super) fn text_for<'a>(&'a self, name: &'a str) -> &'a str {
        text_of(name, &self.legend).unwrap_or(name)
    }

    pub(super) fn own_text_for(&self, source: &Group) -> Option<&str> {
        Name::of_trials(&source.name, &source.trials).text_in(&self.legend)
    }
}
