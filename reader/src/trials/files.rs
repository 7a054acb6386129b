//! Decides which settings and model files describe which trial.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use super::resumes::Chain;
use crate::contents::{CompanionFile, CompanionKind};

pub(crate) type CompanionFiles = BTreeMap<Arc<Path>, Arc<CompanionFile>>;

/// For each chain, its files by path, from the outermost folder to the innermost.
///
/// A file describes the runs in its own folder. It also describes the trial below its folder if
/// there is only one, or every trial below it if it belongs to the nearest Hydra job.
pub(super) fn assign<'a>(
    chains: &[Chain<'_>],
    files: &'a CompanionFiles,
) -> Vec<Vec<(&'a Arc<Path>, &'a Arc<CompanionFile>)>> {
    if files.is_empty() {
        return vec![Vec::new(); chains.len()];
    }
    let mut by_folder = HashMap::<&Path, (Vec<_>, Vec<usize>)>::default();
    files.iter().for_each(|entry| by_folder.entry(&entry.1.folder).or_default().0.push(entry));
    let folders_of = |chain: &'_ Chain<'_>| -> Vec<Vec<&'a Path>> {
        let runs = chain.iter().flat_map(|launch| &launch.members);
        let known = |folder| by_folder.get_key_value(folder).map(|(&folder, _)| folder);
        runs.map(|(run, _)| run.path.ancestors().filter_map(known).collect()).collect()
    };
    let folders: Vec<_> = chains.iter().map(folders_of).collect();
    for (index, folder) in folders
        .iter()
        .enumerate()
        .flat_map(|(index, runs)| runs.iter().flatten().map(move |folder| (index, folder)))
    {
        let trials = &mut by_folder.get_mut(folder).expect("only known folders are listed").1;
        trials.extend((trials.last() != Some(&index)).then_some(index));
    }
    // A run in a tracker's store has its settings there, so it takes no file from another trial.
    let is_stored = |&index: &usize| chains[index][0].first_run().is_stored();
    for (_, trials) in by_folder.values_mut().filter(|(_, trials)| !trials.iter().all(is_stored)) {
        trials.retain(|index| !is_stored(index));
    }
    let files_of = |(index, (chain, folders)): (usize, (&Chain<'_>, Vec<Vec<&Path>>))| {
        let mut found = indexmap::IndexMap::new();
        for ((run, _), folders) in chain.iter().flat_map(|launch| &launch.members).zip(folders) {
            let is_hydra = |file: &CompanionFile| file.kind == CompanionKind::Hydra;
            let job = folders
                .iter()
                .find(|folder| by_folder[*folder].0.iter().any(|(_, file)| is_hydra(file)));
            for folder in folders.iter().rev() {
                let (files, trials) = &by_folder[folder];
                let applies = |path: &Path, file: &CompanionFile| match file.kind {
                    CompanionKind::Hydra => job == Some(folder),
                    CompanionKind::Plain | CompanionKind::Model => {
                        trials[..] == [index]
                            || *folder == run.folder()
                            || path.parent() == Some(run.folder())
                    }
                };
                found.extend(files.iter().copied().filter(|(path, file)| applies(path, file)));
            }
        }
        found.into_iter().collect()
    };
    chains.iter().zip(folders).enumerate().map(files_of).collect()
}
