//! What a person decided about a logdir. `docs/workspace.md` describes the file that holds it.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::types::{RunName, Tag};

const MAX_NAME_CHARS: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Workspace {
    /// By the id of the trial, or of any of its runs.
    pub trials: BTreeMap<String, TrialEntry>,
    /// For a tag, the other spellings that count as it.
    pub aliases: BTreeMap<String, Vec<String>>,
    /// The expression of each derived series.
    pub derived: BTreeMap<String, String>,
    pub tags: BTreeMap<String, TagEntry>,
    #[serde(deserialize_with = "views")]
    pub views: BTreeMap<String, View>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, expecting = "a table for one trial")]
pub struct TrialEntry {
    #[serde(deserialize_with = "name")]
    pub name: Option<String>,
    pub note: Option<String>,
    pub labels: Vec<String>,
    pub star: bool,
    /// As `#rrggbb`.
    #[serde(deserialize_with = "color")]
    pub color: Option<String>,
    pub hidden: bool,
    /// The id of the trial that this one continues.
    pub join: Option<String>,
    /// Whether it is kept from joining others by the usual rules.
    pub apart: bool,
    /// The findings that are no cause for alarm, as `KIND` or `KIND:TAG`.
    pub expected: Vec<String>,
}

/// What a tag measures, where its name does not say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct TagEntry {
    pub role: Option<TagRole>,
    pub better: Option<Better>,
    pub held_out: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum TagRole {
    Loss,
    Metric,
    /// No measure of how well the training goes.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Better {
    Lower,
    Higher,
}

/// A saved view: the keys and values of the page's address.
pub type View = BTreeMap<String, String>;

/// Where the workspace is kept, and whether that file can be used.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct WorkspaceStatus {
    /// The file need not exist.
    pub path: String,
    /// Written to follow the path and a colon.
    pub problem: Option<String>,
    /// Names the keys that look misspelt. The file is used and saved all the same.
    pub warning: Option<String>,
    /// Whether the file is in the user's data folder, and the logdir could hold it.
    pub can_move: bool,
}

impl Workspace {
    /// With the derived series and the meanings of tags that flags declare.
    pub fn overridden_by(mut self, flags: &Self) -> Self {
        self.derived.extend(flags.derived.clone());
        for (tag, declared) in &flags.tags {
            let entry = self.tags.entry(tag.clone()).or_default();
            entry.role = declared.role.or(entry.role);
            entry.better = declared.better.or(entry.better);
            entry.held_out = declared.held_out.or(entry.held_out);
        }
        self
    }

    /// The entries under these ids as one. For each field, the first that sets it wins.
    pub(crate) fn entry_of(&self, ids: &[RunName]) -> TrialEntry {
        let mut all = TrialEntry::default();
        for entry in ids.iter().filter_map(|id| self.trials.get(&**id)) {
            all.name = all.name.or_else(|| entry.name.clone());
            all.note = all.note.or_else(|| entry.note.clone());
            all.color = all.color.or_else(|| entry.color.clone());
            all.star |= entry.star;
            all.hidden |= entry.hidden;
            all.apart |= entry.apart;
            if all.labels.is_empty() {
                all.labels.clone_from(&entry.labels);
            }
            all.expected.extend(entry.expected.iter().cloned());
        }
        all.expected.sort();
        all.expected.dedup();
        all
    }
}

/// The tag that each alias counts as. An alias of an alias is not followed.
#[derive(Debug, Default)]
pub(crate) struct Aliases(HashMap<Tag, Tag>);

impl Aliases {
    pub fn new(by_tag: &BTreeMap<String, Vec<String>>) -> Self {
        let pairs =
            by_tag.iter().rev().flat_map(|(tag, all)| all.iter().map(move |one| (one, tag)));
        let pairs = pairs.filter(|(alias, tag)| alias != tag);
        Self(pairs.map(|(alias, tag)| (alias.as_str().into(), tag.as_str().into())).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn tag_of(&self, alias: &str) -> Option<&Tag> {
        self.0.get(alias)
    }
}

/// A number or a boolean, which a person may write without quotes, counts as its text.
fn views<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<String, View>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a view's value must be a text, a number or a boolean")]
    enum Field {
        Text(String),
        Boolean(bool),
        Integer(i64),
        Float(f64),
    }
    let text = |field| match field {
        Field::Text(text) => text,
        Field::Boolean(flag) => flag.to_string(),
        Field::Integer(number) => number.to_string(),
        Field::Float(number) => number.to_string(),
    };
    let view = |fields: BTreeMap<String, Field>| -> View {
        fields.into_iter().map(|(key, field)| (key, text(field))).collect()
    };
    let views = BTreeMap::<String, BTreeMap<String, Field>>::deserialize(from)?;
    Ok(views.into_iter().map(|(name, fields)| (name, view(fields))).collect())
}

fn name<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    let Some(name) = Option::<String>::deserialize(from)? else { return Ok(None) };
    let fits = (1..=MAX_NAME_CHARS).contains(&name.trim().chars().count());
    if !fits || name.contains(char::is_control) {
        let rule = format!("a name must be one line of 1 to {MAX_NAME_CHARS} characters");
        return Err(D::Error::custom(rule));
    }
    Ok(Some(name.trim().into()))
}

fn color<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    let Some(color) = Option::<String>::deserialize(from)? else { return Ok(None) };
    let is_hex = |digits: &str| digits.len() == 6 && digits.chars().all(|c| c.is_ascii_hexdigit());
    if !color.strip_prefix('#').is_some_and(is_hex) {
        return Err(D::Error::custom("a colour must be written as \"#rrggbb\""));
    }
    Ok(Some(color.to_ascii_lowercase()))
}
