//! Tables of trials. `runs` has every setting, for the page to explore. `results` has one statistic
//! for each trial or group, which `write` formats and `importance` explains.

pub mod cell;
pub mod columns;
pub mod filter;
pub mod importance;
pub mod results;
mod runs;
pub mod sheet;
pub mod statistic;
pub mod tags;
pub mod write;

use std::collections::BTreeSet;

use rayon::prelude::*;
use scopeboard_reader::{Trial, is_same_setting};

pub use self::runs::{Table, TableRequest, cell};

/// The names of all settings of these trials.
pub fn setting_names(trials: &[Trial]) -> BTreeSet<&str> {
    let names = trials.par_iter().fold(foldhash::HashSet::default, |mut names, trial| {
        names.extend(trial.settings().keys().map(String::as_str));
        names
    });
    names.flatten_iter().collect()
}

/// The settings whose values differ between trials, ignoring trials that have no settings.
pub fn differing_settings(trials: &[Trial]) -> Vec<&str> {
    let names = setting_names(trials);
    let all: Vec<_> =
        trials.iter().map(Trial::settings).filter(|settings| !settings.is_empty()).collect();
    let differs = |&name: &&str| {
        let first = all[0].get(name);
        !all.iter()
            .all(|other| other.get(name).zip(first).is_some_and(|(a, b)| is_same_setting(a, b)))
    };
    names.into_iter().filter(differs).collect()
}
