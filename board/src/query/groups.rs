//! Groups runs by a rule. A run that the rule does not match forms its own group.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use scopeboard_reader::{Filter, Run};

use super::palette;
use super::trials::{format_hparam, read_hparams, split_name, trials};

#[derive(Clone, Debug)]
pub enum GroupBy {
    /// The run's name without its seed or counter.
    Seed,
    /// The run's parent folder.
    Folder,
    /// The pattern's capture groups, or the whole match if the pattern has no groups.
    Regex(Regex),
    /// The values of these hyperparameters.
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
    pub runs: Vec<Arc<Run>>,
}

/// The groups, sorted by name. Without a rule, each run is a group. Grouping by hyperparameters
/// reads files.
pub fn groups(runs: &[Arc<Run>], by: Option<&GroupBy>) -> Vec<Group> {
    let by_hparams = match by {
        Some(GroupBy::Hparams(names)) => keys_by_hparams(runs, names),
        _ => BTreeMap::new(),
    };
    let key = |name: &str| match by? {
        GroupBy::Seed => Some(without_seed(name)),
        GroupBy::Folder => Some(split_name(name).0.to_owned()),
        GroupBy::Regex(regex) => captured(regex, name),
        GroupBy::Hparams(_) => by_hparams.get(name).cloned(),
    };
    let mut groups = BTreeMap::<String, Group>::new();
    for run in palette::by_start_time(runs) {
        let name =
            key(run.name()).filter(|key| !key.is_empty()).unwrap_or_else(|| run.name().to_string());
        let color = palette::color(groups.len());
        groups
            .entry(name.clone())
            .or_insert(Group { name, color, runs: Vec::new() })
            .runs
            .push(run.clone());
    }
    groups.values_mut().for_each(|group| group.runs.sort_by(|a, b| a.name().cmp(b.name())));
    groups.into_values().collect()
}

fn captured(regex: &Regex, name: &str) -> Option<String> {
    let captures = regex.captures(name)?;
    let parts = captures.iter().skip(usize::from(captures.len() > 1)).flatten();
    Some(parts.map(|part| part.as_str()).collect::<Vec<_>>().join(", "))
}

/// Removes a seed such as `seed3`, and any counter after it. If there is no seed, removes the last
/// counter that ends a folder name.
fn without_seed(name: &str) -> String {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"(?i)^(.*?)(?:^|[-_ ,./])seed[-_= ]?\d+(?:_\d+\b)?(.*)$",
            r"^(.*[^\d-])[-_]?\d+((?:/\D*)?)$",
        ]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let is_number =
        |head: &str| head.ends_with('.') || (head.ends_with('e') && name.contains("e-"));
    let parts = PATTERNS.iter().enumerate().find_map(|(index, pattern)| {
        let (_, [head, tail]) = pattern.captures(name)?.extract();
        (index == 0 || !is_number(head)).then_some((head, tail))
    });
    let Some((head, tail)) = parts else { return name.into() };
    let rest = format!("{}{tail}", head.trim_end_matches(['_', '/']));
    let rest = rest.trim_start_matches(['-', '_', ' ', ',', '/']);
    if rest.is_empty() { "all seeds".into() } else { rest.into() }
}

/// Keras's `train` and `validation` get separate keys, since their curves should not be averaged.
fn keys_by_hparams(runs: &[Arc<Run>], names: &[String]) -> BTreeMap<String, String> {
    let mut keys = BTreeMap::new();
    let trials = trials(runs);
    for (trial, hparams) in trials.iter().zip(read_hparams(&trials)) {
        let setting = |name: &String| Some(format!("{name}={}", format_hparam(hparams.get(name)?)));
        let settings: Vec<_> = names.iter().filter_map(setting).collect();
        for member in trial.members.iter().filter(|_| !settings.is_empty()) {
            let folder = member.prefix.strip_suffix('/').map(str::to_owned);
            let parts: Vec<_> = settings.iter().cloned().chain(folder).collect();
            keys.insert(member.run.name().to_string(), parts.join(", "));
        }
    }
    keys
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeds_and_counters_are_removed_and_hparams_are_kept() {
        for (name, expected) in [
            ("ppo_lr0.003_seed1_1", "ppo_lr0.003"),
            ("DQN_12", "DQN"),
            ("seed=7_bs_32", "bs_32"),
            ("bs_32/seed_1/train", "bs_32/train"),
            ("a-seed3-wide", "a-wide"),
            ("bs_32/run_2/validation", "bs_32/run/validation"),
            ("lightning_logs/version_0", "lightning_logs/version"),
            ("adam/3", "adam"),
            ("seed4", "all seeds"),
            ("lr_0.1", "lr_0.1"),
            ("lr_1e-3", "lr_1e-3"),
            ("baseline", "baseline"),
        ] {
            assert_eq!(without_seed(name), expected, "{name}");
        }
    }
}
