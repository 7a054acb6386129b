//! Groups trials by a rule. A trial that the rule does not match forms its own group.
//!
//! Rules and colours use automatic names, so renaming a trial changes no group.

mod seedless;
mod seeds;

use std::str::FromStr;

use indexmap::IndexMap;
use regex::Regex;
use scopeboard_reader::{Filter, Trial, setting_text};

pub use self::seedless::is_seed;
use super::{facts, palette, setting_names, table};
use crate::words::split_id;

#[derive(Clone, Debug)]
pub enum GroupBy {
    /// The settings without the seed or, for a trial with no settings, the name without it.
    Seed,
    /// The trial's parent folder.
    Folder,
    /// The pattern's capture groups, or the whole match if the pattern has no groups.
    Regex(Regex),
    /// The values of these settings, or of facts such as the tracker's group.
    Hparams(Vec<String>),
}

impl FromStr for GroupBy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once(':').unwrap_or((text, "")) {
            ("seed", "") => Ok(Self::Seed),
            ("folder", "") => Ok(Self::Folder),
            ("regex", pattern) => {
                Filter::compile(pattern).map(Self::Regex).map_err(|e| e.to_string())
            }
            ("hparam", names) => Ok(Self::Hparams(names.split(',').map(Into::into).collect())),
            _ => Err("the rule must be seed, folder, regex:PATTERN or hparam:NAME[,NAME]".into()),
        }
    }
}

pub struct Group {
    pub name: String,
    pub color: String,
    pub trials: Vec<Trial>,
}

/// Each trial as a group by itself, sorted by name.
pub fn ungrouped(trials: &[Trial]) -> Vec<Group> {
    collect(trials, |_| None)
}

/// The groups, sorted by name. The error says why a setting that the rule names was not found.
pub fn groups(trials: &[Trial], by: &GroupBy) -> Result<Vec<Group>, String> {
    Ok(match by {
        GroupBy::Seed => {
            let names = seeds::group_names(trials);
            let by_id: foldhash::HashMap<_, _> = trials.iter().map(Trial::id).zip(names).collect();
            collect(trials, |trial| by_id.get(trial.id()).cloned())
        }
        GroupBy::Folder => collect(trials, |trial| Some(split_id(trial.id()).0.into())),
        GroupBy::Regex(regex) => collect(trials, |trial| {
            captured(regex, trial.id()).or_else(|| captured(regex, trial.automatic_name()))
        }),
        GroupBy::Hparams(typed) => {
            let (settings, facts) = (table::setting_names(trials), facts::as_settings(trials));
            let all = &settings | &facts::names(&facts);
            let find = |typed| {
                setting_names::find(&settings, typed).or_else(|_| setting_names::find(&all, typed))
            };
            let facts: foldhash::HashMap<_, _> = trials.iter().map(Trial::id).zip(&facts).collect();
            let names = typed.iter().map(|typed| Ok((typed, find(typed.trim())?)));
            let names = names.collect::<Result<Vec<_>, String>>()?;
            collect(trials, |trial| {
                let item = |&(typed, name): &(&String, &str)| {
                    let value = trial.settings().get(name).or(facts[trial.id()].get(name))?;
                    Some(format!("{}={}", typed.trim(), setting_text(value)))
                };
                Some(names.iter().filter_map(item).collect::<Vec<_>>().join(", "))
            })
        }
    })
}

fn collect(trials: &[Trial], name_of: impl Fn(&Trial) -> Option<String>) -> Vec<Group> {
    let mut members = IndexMap::<String, Vec<Trial>>::new();
    for trial in palette::by_start_time(trials) {
        let name = name_of(trial).filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| trial.automatic_name().into());
        members.entry(name).or_default().push(trial.clone());
    }
    let colors = palette::assign(&Vec::from_iter(members.keys().map(|name| (&**name, None))));
    let group = |((name, mut trials), color): ((_, Vec<Trial>), _)| {
        trials.sort_by(|a, b| a.id().cmp(b.id()));
        let chosen = trials[0].entry().color.clone().filter(|_| trials.len() == 1);
        Group { name, color: chosen.unwrap_or_else(|| palette::color(color)), trials }
    };
    let mut groups: Vec<_> = members.into_iter().zip(colors).map(group).collect();
    show_chosen_names(&mut groups);
    groups.sort_by(|a, b| a.name.cmp(&b.name));
    groups
}

/// A group that is one trial under its automatic name gets the name that the trial shows, unless
/// another group has that name.
fn show_chosen_names(groups: &mut [Group]) {
    let is_alone =
        |group: &Group| matches!(&group.trials[..], [only] if only.automatic_name() == group.name);
    let others = groups.iter().filter(|group| !is_alone(group));
    let taken: foldhash::HashSet<_> = others.map(|group| group.name.clone()).collect();
    for group in groups.iter_mut().filter(|group| is_alone(group)) {
        if !taken.contains(group.trials[0].name()) {
            group.name = group.trials[0].name().into();
        }
    }
}

fn captured(regex: &Regex, name: &str) -> Option<String> {
    let captures = regex.captures(name)?;
    let parts = captures.iter().skip(usize::from(captures.len() > 1)).flatten();
    Some(parts.map(|part| part.as_str()).collect::<Vec<_>>().join(", "))
}
