//! Finds the two trials that a user asks to compare.

use scopeboard_reader::{PartKind, Store, Trial};

use crate::words::nearest;

/// Each key is a trial's name, the id of one of its runs, or a folder that holds only that trial.
///
/// A run is compared by itself if it is only a part of its trial, such as Keras's `train`, or if
/// both runs are in the same trial.
pub fn find(store: &Store, keys: [&str; 2]) -> Result<[Trial; 2], String> {
    let [a, b] = keys.map(|key| store.trial(key).map_or_else(|| below_folder(store, key), Ok));
    let trials = [a?, b?];
    let is_one_trial = trials[0].id() == trials[1].id() && keys[0] != keys[1];
    let narrow = |side: usize| {
        let (trial, key) = (&trials[side], keys[side]);
        let is_part = trial
            .members()
            .iter()
            .any(|(run, kind)| **run.name() == *key && *kind != PartKind::Main);
        trial.only(key).filter(|_| is_part || is_one_trial).unwrap_or_else(|| trial.clone())
    };
    Ok([0, 1].map(narrow))
}

fn below_folder(store: &Store, folder: &str) -> Result<Trial, String> {
    let mut below = store.trials();
    let is_below = |id: &str| id.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
    let has_table_below =
        |trial: &Trial| trial.has_other_formats() && trial.runs().any(|run| is_below(run.name()));
    below.retain(|trial| is_below(trial.id()) || has_table_below(trial));
    if below.len() > 1 {
        let names: Vec<_> = below.iter().take(10).map(Trial::name).collect();
        return Err(format!(
            "{folder:?} holds {} runs; choose one: {}",
            below.len(),
            names.join(", ")
        ));
    }
    below.pop().ok_or_else(|| {
        let names = store.trial_names();
        let like = nearest(folder, names.iter().map(String::as_str)).join(", ");
        let hint = if like.is_empty() { like } else { format!(" (the nearest are: {like})") };
        format!("there is no run {folder:?}{hint}; `board inspect` lists the runs")
    })
}
