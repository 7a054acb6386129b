//! Groups the trials that differ only in their seed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rayon::prelude::*;
use scopeboard_reader::{Trial, is_bookkeeping, setting_text};

use super::seedless::{is_seed, without_seed};
use crate::query::setting_names::shortest_ending;
use crate::query::table::{differing_settings, setting_names};

/// How many settings a group's name lists.
const MAX_NAMED_SETTINGS: usize = 4;

/// What the trials of a group share.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    /// The values of the settings that differ between trials. `None` for a trial without settings.
    settings: Option<Vec<Option<String>>>,
    /// The name without its seed, if the settings do not decide.
    name: Option<String>,
}

/// The name of each trial's group.
pub fn group_names(trials: &[Trial]) -> Vec<String> {
    let all_names = setting_names(trials);
    let seeds: Vec<&str> = all_names.iter().copied().filter(|name| is_seed(name)).collect();
    let mut others = differing_settings(trials);
    others.retain(|name| !is_seed(name) && !is_bookkeeping(name));
    let seedless: Vec<_> =
        trials.par_iter().map(|trial| without_seed(trial.automatic_name())).collect();
    let mut keys: Vec<Key> =
        trials.par_iter().zip(&seedless).map(|(trial, name)| key(trial, &others, name)).collect();

    // Two trials with the same seed are not two seeds of one experiment. If their names differ, they
    // differ in something that was not logged.
    let (mut seen, mut mixed) = (BTreeMap::new(), BTreeSet::new());
    for ((trial, key), name) in trials.iter().zip(&keys).zip(&seedless) {
        let seed = seed_of(trial, &seeds, name);
        if !seed.is_empty() && *seen.entry((key, seed)).or_insert(name) != name {
            mixed.insert(key.clone());
        }
    }
    for (key, name) in keys.iter_mut().zip(&seedless).filter(|(key, _)| mixed.contains(*key)) {
        key.name = Some(name.clone());
    }

    let mut groups = BTreeMap::<&Key, Vec<usize>>::new();
    keys.iter().enumerate().for_each(|(index, key)| groups.entry(key).or_default().push(index));
    let described = describe(&Vec::from_iter(groups.keys().copied()), &others, &all_names);
    let mut uses = HashMap::<&str, HashSet<usize>>::new();
    for (group, members) in groups.values().enumerate() {
        members
            .iter()
            .for_each(|&member| _ = uses.entry(&seedless[member]).or_default().insert(group));
    }
    let (mut names, mut taken) = (vec![String::new(); trials.len()], HashSet::new());
    for (members, by_settings) in groups.values().zip(described) {
        let shared = &seedless[members[0]];
        let is_shared =
            !shared.is_empty() && members.iter().all(|&member| seedless[member] == *shared);
        let name = match members[..] {
            _ if is_shared && uses[shared.as_str()].len() == 1 => shared.clone(),
            [only] => trials[only].automatic_name().into(),
            _ if is_shared && by_settings.is_empty() => shared.clone(),
            _ if is_shared => format!("{shared} ({by_settings})"),
            _ if by_settings.is_empty() => "all seeds".into(),
            _ => by_settings,
        };
        let numbered = (2..).map(|number| format!("{name} ({number})"));
        let name =
            [name.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone()));
        members.iter().for_each(|&member| names[member] = name.clone().unwrap_or_default());
    }
    names
}

/// A text value, such as an experiment's name, may hold the seed or the time too.
fn key(trial: &Trial, differing: &[&str], seedless_name: &str) -> Key {
    let settings = trial.settings();
    if settings.keys().all(|name| is_seed(name)) {
        return Key { settings: None, name: Some(seedless_name.into()) };
    }
    let value = |name: &&str| {
        let value = settings.get(*name)?;
        Some(value.as_str().map_or_else(|| setting_text(value), without_seed))
    };
    Key { settings: Some(differing.iter().map(value).collect()), name: None }
}

/// The trial's seeds from its settings, else the digits that its name loses with the seed.
fn seed_of(trial: &Trial, seeds: &[&str], seedless_name: &str) -> Vec<String> {
    let values =
        seeds.iter().filter_map(|&name| trial.settings().get(name).filter(|seed| !seed.is_null()));
    let logged: Vec<_> = values.map(setting_text).collect();
    let in_name = || {
        let after = trial.automatic_name().to_lowercase().split_once("seed")?.1.to_owned();
        let digits =
            after.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?;
        (trial.automatic_name() != seedless_name).then(|| digits.to_owned())
    };
    if logged.is_empty() { Vec::from_iter(in_name()) } else { logged }
}

/// For each key, the first few settings in which the keys differ, as `lr=0.1, bs=32`.
fn describe(keys: &[&Key], names: &[&str], all_names: &BTreeSet<&str>) -> Vec<String> {
    let rows = || keys.iter().filter_map(|key| key.settings.as_ref());
    let distinct = |at: usize| rows().map(|row| &row[at]).collect::<HashSet<_>>().len();
    let mut differing: Vec<_> =
        (0..names.len()).map(|at| (distinct(at), at)).filter(|&(count, _)| count > 1).collect();
    differing.sort_by_key(|&(count, at)| (std::cmp::Reverse(count), at));
    differing.truncate(MAX_NAMED_SETTINGS);
    let columns: Vec<_> =
        differing.iter().map(|&(_, at)| (at, shortest_ending(all_names, names[at]))).collect();
    let describe = |key: &&Key| {
        let item = |&(at, name): &(usize, &str)| {
            Some(format!("{name}={}", key.settings.as_ref()?[at].as_ref()?))
        };
        columns.iter().filter_map(item).collect::<Vec<_>>().join(", ")
    };
    keys.iter().map(describe).collect()
}
