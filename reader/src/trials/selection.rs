//! Applies `--run`, whose patterns are tried on the ids of runs, and then on the automatic names of
//! trials. A name that the user chose is always tried.

use std::path::Path;

use foldhash::HashSet;

use super::children::KERAS_FOLDERS;
use super::folders::output_folder;
use super::index::{Index, Outline};
use crate::run::{PartKind, Run, Selection, Unit};
use crate::types::RunName;

/// The ids of the selected runs.
pub(crate) fn selected_runs(index: &Index, selection: &Selection) -> HashSet<RunName> {
    let ids = |outline: &Outline| Vec::from_iter(outline.members.iter().map(|(id, _)| id.clone()));
    let mut selected = HashSet::default();
    for pattern in selection.runs.patterns() {
        let members = index.outlines.iter().flat_map(|outline| {
            let matching = outline.members.iter().filter(|(id, _)| pattern.matches(id));
            matching.map(move |member| (outline, member))
        });
        let matching: Vec<_> = members.collect();
        let named = index.find(pattern.text()).filter(|_| !pattern.is_name());
        if named.is_none() {
            let renamed = index.outlines.iter().filter(|one| one.name != one.automatic_name);
            let found = renamed.filter(|outline| pattern.matches(&outline.name));
            selected.extend(found.flat_map(|outline| ids(outline)));
        }
        match (selection.unit, named) {
            (Unit::Trial, Some(outline)) => selected.extend(ids(outline)),
            (Unit::Run, Some(outline)) if matching.is_empty() => selected.extend(ids(outline)),
            _ if matching.is_empty() => {
                let named =
                    index.outlines.iter().filter(|one| pattern.matches(&one.automatic_name));
                selected.extend(named.flat_map(|outline| ids(outline)));
            }
            (unit, _) => {
                for (outline, (id, kind)) in matching {
                    match unit == Unit::Trial && (*kind == PartKind::Main || kind.is_other_logger())
                    {
                        true => selected.extend(ids(outline)),
                        false => drop(selected.insert(id.clone())),
                    }
                }
            }
        }
    }
    selected
}

/// The runs that must be read to know the selected trials. A run that has not been read joins
/// nothing, so the paths decide which runs might.
pub(crate) fn runs_to_read<'a>(
    runs: &[&'a Run],
    index: &Index,
    selection: &Selection,
) -> Vec<&'a Run> {
    let selected = selected_runs(index, selection);
    let is_unmatched = selection.runs.patterns().any(|pattern| {
        index.find(pattern.text()).is_none() && !selected.iter().any(|id| pattern.matches(id))
    });
    let is_named = |run: &Run| !selection.runs.matches(run.name());
    let family = |run: &'a Run| {
        let is_split = KERAS_FOLDERS.iter().any(|split| run.path.ends_with(split));
        let folder = run.path.parent().filter(|_| is_split).unwrap_or(run.folder());
        output_folder(folder).unwrap_or(folder)
    };
    let chosen = runs.iter().copied().filter(|run| selected.contains(run.name()));
    let chosen: Vec<_> =
        chosen.filter(|run| selection.unit == Unit::Trial || is_named(run)).collect();
    let families: HashSet<&Path> = chosen.iter().map(|run| family(run)).collect();
    let parents: HashSet<&Path> = chosen.iter().flat_map(|run| run.path.ancestors()).collect();
    // Another logger's recording of a chosen trial may lie anywhere. So may a launch with its id.
    let winner =
        |run: &Run| index.find(run.name()).is_some_and(|one| one.members[0].0 == *run.name());
    let formats: HashSet<_> =
        chosen.iter().filter(|run| winner(run)).map(|run| run.format()).collect();
    let named_by_id = |&run: &&'a Run| {
        let id = run.about().id.as_deref();
        file_names(run).filter(move |name| id.is_some_and(|id| name.contains(id)))
    };
    let files: HashSet<_> =
        chosen.iter().filter(|run| run.is_stored()).flat_map(named_by_id).collect();
    let is_needed = |run: &&'a Run| {
        let mut folders = run.path.ancestors();
        parents.contains(&*run.path)
            || formats.iter().any(|&format| format != run.format())
            || (!files.is_empty() && file_names(run).any(|name| files.contains(name)))
            // A tracker's name for a run is known only once the run is read.
            || (is_unmatched && run.is_foreign())
            || folders.clone().any(|folder| families.contains(folder))
            // Launches get their final names only once they are read.
            || (is_unmatched && folders.any(|folder| output_folder(folder).is_some()))
    };
    runs.iter().copied().filter(is_needed).collect()
}

fn file_names(run: &Run) -> impl Iterator<Item = &str> {
    run.files.keys().filter_map(|file| file.file_name()?.to_str())
}
