//! Gives each trial the shortest name that its user would know.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::folders::{is_launch_folder, is_log_folder};
use crate::source::path_text;
use crate::types::RunName;

/// What a name is made from.
pub(super) struct Subject<'a> {
    pub id: &'a str,
    /// The part of the id that may go into the name.
    pub path: &'a str,
    pub tracked: Tracked<'a>,
    /// Whether it lies in a tracker's store, so that its path says little.
    pub is_stored: bool,
    pub folder: &'a Path,
    /// The overrides of its Hydra job, as they were typed.
    pub overrides: &'a [String],
    pub runs: Vec<&'a RunName>,
}

/// What a tracker recorded.
#[derive(Clone, Copy, Default)]
pub(super) struct Tracked<'a> {
    pub name: Option<&'a str>,
    pub id: Option<&'a str>,
    pub parent: Option<&'a str>,
}

/// How much of a generated id is shown.
const ID_CHARS: usize = 8;

/// A name for each subject. The names are unique, and none is the id of another subject's run.
///
/// `run_name` gives the name that a trainer recorded for a subject. It is asked only where the
/// path does not tell launches apart.
pub(super) fn names(
    all: &[Subject<'_>],
    run_name: impl Fn(usize) -> Option<String>,
) -> Vec<String> {
    let mut names: Vec<Option<String>> = (all.iter())
        .map(|subject| {
            let by_id = || short_id(subject).filter(|_| subject.is_stored);
            subject.tracked.name.map(String::from).or_else(by_id)
        })
        .collect();
    let by_path = |&at: &usize| !all[at].is_stored || names[at].is_none();
    let placed: Vec<usize> = (0..all.len()).filter(by_path).collect();
    let subjects: Vec<&Subject> = placed.iter().map(|&at| &all[at]).collect();
    let mut path_names = vec![None; all.len()];
    for (&at, name) in placed.iter().zip(names_by_path(&subjects, |at| run_name(placed[at]))) {
        path_names[at] = Some(name);
    }

    let mut uses = HashMap::<String, usize>::default();
    for name in
        names.iter().zip(&path_names).filter_map(|(own, path)| own.as_ref().or(path.as_ref()))
    {
        *uses.entry(name.clone()).or_default() += 1;
    }
    let choose = |((subject, own), by_path): ((&Subject, &mut Option<String>), Option<String>)| {
        match own.take() {
            Some(own) if uses[&own] == 1 => own,
            // A launch's own folder tells it apart better than an id does.
            Some(own) => by_path
                .or_else(|| Some(format!("{own} ({})", short_id(subject)?)))
                .unwrap_or_else(|| subject.id.into()),
            None => by_path.unwrap_or_else(|| subject.id.into()),
        }
    };
    unambiguous(all, all.iter().zip(&mut names).zip(path_names).map(choose).collect())
}

/// The tracker's id. One that a user chose is kept whole.
fn short_id(subject: &Subject<'_>) -> Option<String> {
    let id = subject.tracked.id?;
    let is_generated =
        id.len() > 2 * ID_CHARS && id.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    Some(if is_generated { &id[..ID_CHARS] } else { id }.into())
}

/// The names that paths and Hydra's overrides give.
fn names_by_path(all: &[&Subject<'_>], run_name: impl Fn(usize) -> Option<String>) -> Vec<String> {
    let mut paths = shortened_paths(all);
    let mut names: Vec<String> = paths.iter().map(|parts| parts.join("/")).collect();
    for (index, subject) in all.iter().enumerate() {
        if names[index].is_empty() {
            names[index] = folder_name(subject.folder).unwrap_or_else(|| subject.id.into());
        }
    }

    let mut preferred = override_names(all);
    for (index, parts) in paths.iter().enumerate() {
        if preferred[index].is_none() && parts.last().is_some_and(|last| is_launch_folder(last)) {
            preferred[index] = run_name(index);
        }
    }
    let mut by_preferred = HashMap::<&str, Vec<usize>>::default();
    for (index, name) in preferred.iter().enumerate() {
        name.iter().for_each(|name| by_preferred.entry(name).or_default().push(index));
    }
    for (name, indexes) in by_preferred {
        if let [only] = indexes[..] {
            names[only] = name.into();
        } else if !all[indexes[0]].overrides.is_empty() {
            let mut differing: Vec<_> =
                indexes.iter().map(|&at| std::mem::take(&mut paths[at])).collect();
            strip_shared(&mut differing);
            for (index, parts) in indexes.into_iter().zip(differing) {
                names[index] = format!("{name} ({})", parts.join("/"));
            }
        }
    }
    names
}

/// The parts of each id, without the folders that tools add and those that all ids share.
fn shortened_paths<'a>(all: &[&Subject<'a>]) -> Vec<Vec<&'a str>> {
    let parts =
        |subject: &&Subject<'a>| subject.path.split('/').filter(|part| *part != ".").collect();
    let full: Vec<Vec<&str>> = all.iter().map(parts).collect();
    let mut uses = HashMap::<&[&str], usize>::default();
    full.iter().for_each(|parts| *uses.entry(without_tool_folders(parts)).or_default() += 1);
    let shorten = |parts: &Vec<&'a str>| {
        let chosen = without_tool_folders(parts);
        if uses[chosen] == 1 && (!chosen.is_empty() || all.len() == 1) {
            return chosen.to_vec();
        }
        // Several trainings share the chosen folder, so the last added folder tells them apart.
        chosen.iter().chain(parts[chosen.len()..].last()).copied().collect()
    };
    let mut paths: Vec<_> = full.iter().map(shorten).collect();
    strip_shared(&mut paths);
    paths
}

fn without_tool_folders<'a, 'b>(parts: &'a [&'b str]) -> &'a [&'b str] {
    let parts = match parts {
        [output @ .., last] if is_launch_folder(last) => output,
        _ => parts,
    };
    &parts[..parts.iter().rposition(|part| !is_log_folder(part)).map_or(0, |last| last + 1)]
}

/// Removes the first and the last parts that all paths share, but leaves a part of each path.
fn strip_shared(paths: &mut [Vec<&str>]) {
    for _ in ["from the start", "from the end"] {
        let Some(first) = paths.first() else { return };
        let shared_with = |path: &Vec<&str>| {
            first
                .iter()
                .zip(path)
                .take_while(|(a, b)| a == b)
                .count()
                .min(path.len().saturating_sub(1))
        };
        let shared = paths.iter().map(shared_with).min().unwrap_or(0);
        for path in paths.iter_mut() {
            path.drain(..shared);
            path.reverse();
        }
    }
}

/// For a trial at the logdir itself, the name of the nearest folder that a user chose.
fn folder_name(folder: &Path) -> Option<String> {
    let mut names = folder.ancestors().map_while(|folder| folder.file_name().map(path_text));
    let own = names.next()?;
    let is_chosen = |name: &String| !is_launch_folder(name) && !is_log_folder(name);
    Some(Some(own.clone()).filter(is_chosen).or_else(|| names.find(is_chosen)).unwrap_or(own))
}

/// Each subject's overrides, without those that all Hydra jobs share, joined as Hydra joins them.
fn override_names(all: &[&Subject<'_>]) -> Vec<Option<String>> {
    let jobs = || all.iter().map(|subject| subject.overrides).filter(|job| !job.is_empty());
    let mut shared: HashSet<&String> = jobs().next().into_iter().flatten().collect();
    for job in jobs() {
        shared = job.iter().filter(|item| shared.contains(item)).collect();
    }
    let name = |Subject { overrides, .. }: &&Subject<'_>| {
        let own: Vec<_> = overrides.iter().filter(|item| !shared.contains(item)).collect();
        let shown = if own.is_empty() { overrides.iter().collect() } else { own };
        let shown: Vec<_> = shown.into_iter().map(|item| short_override(item)).collect();
        (!shown.is_empty()).then(|| shown.join(","))
    };
    all.iter().map(name).collect()
}

/// An override without its `+` and quotes, and with only the last part of a long path.
fn short_override(typed: &str) -> String {
    let item = typed.trim_start_matches('+');
    let Some((key, value)) = item.split_once('=') else { return item.into() };
    let value = value.trim_matches(['\'', '"']);
    let is_path = value.starts_with('/') || value.matches('/').count() > 1;
    let last_part = value.trim_end_matches('/').rsplit('/').next().filter(|_| is_path);
    format!("{key}={}", last_part.unwrap_or(value))
}

/// A name that could mean two trials is replaced by the trial's id.
fn unambiguous(all: &[Subject<'_>], names: Vec<String>) -> Vec<String> {
    let mut owners = HashMap::<&str, Option<usize>>::default();
    for (index, (subject, name)) in all.iter().zip(&names).enumerate() {
        for text in subject.runs.iter().map(|run| &***run).chain([subject.id, name]) {
            let owner = owners.entry(text).or_insert(Some(index));
            *owner = owner.filter(|&owner| owner == index);
        }
    }
    let choose = |(subject, name): (&Subject<'_>, &String)| match owners[name.as_str()] {
        Some(_) => name.clone(),
        None => subject.id.into(),
    };
    all.iter().zip(&names).map(choose).collect()
}
