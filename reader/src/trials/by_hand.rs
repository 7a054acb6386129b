//! Applies the workspace's joins, partings and names.

use foldhash::{HashMap, HashSet};

use super::children::{self, Launch};
use super::files::CompanionFiles;
use super::index::id_of;
use super::loggers;
use super::names::Subject;
use super::resumes::{self, Chain};
use crate::run::{PartKind, Run};
use crate::types::RunName;
use crate::workspace::{TrialEntry, Workspace};

/// The chains that the usual rules give to the runs that are not parted, and then the user's joins.
pub(super) fn chains<'a>(
    runs: &[&'a Run],
    files: &CompanionFiles,
    workspace: &Workspace,
    watched: &mut Vec<&'a Run>,
) -> Vec<Chain<'a>> {
    let is_apart = |id: &str| workspace.trials.get(id).is_some_and(|entry| entry.apart);
    let mut launches = children::launches(runs);
    if workspace.trials.values().all(|entry| !entry.apart && entry.join.is_none()) {
        return loggers::join(resumes::chains(launches, files, watched), files);
    }

    let mut parted = Vec::new();
    for Launch { members, .. } in &mut launches {
        let is_parted_child =
            |(run, kind): &mut (&Run, _)| *kind != PartKind::Main && is_apart(run.name());
        parted.extend(members.extract_if(.., is_parted_child).map(|(run, _)| Launch::alone(run)));
    }
    launches.retain(|launch| !launch.members.is_empty());
    parted.extend(launches.extract_if(.., |launch| is_apart(&id_of(launch))));
    let mut chains = resumes::chains(launches, files, watched);
    chains.extend(parted.into_iter().map(|launch| vec![launch]));

    // A parted launch keeps its second logger, unless that is parted too.
    let mut chains = loggers::join(chains, files);
    let mut parted = Vec::new();
    for chain in &mut chains {
        let launches = chain.extract_if(1.., |launch| is_apart(&id_of(launch)));
        parted.extend(launches.flat_map(|launch| launch.members));
    }
    chains.extend(parted.into_iter().map(|(run, _)| vec![Launch::alone(run)]));
    join(chains, workspace)
}

/// Appends each chain to the one that it continues. A join that would close a circle is skipped.
fn join<'a>(mut chains: Vec<Chain<'a>>, workspace: &Workspace) -> Vec<Chain<'a>> {
    let positions: HashMap<_, usize> = chains
        .iter()
        .zip(0..)
        .flat_map(|(chain, at)| ids_of(chain).map(move |id| (id, at)))
        .collect();
    let mut moved_to: Vec<usize> = (0..chains.len()).collect();
    for (id, entry) in &workspace.trials {
        let mut holder = |id: &str| {
            let mut at = *positions.get(id)?;
            while moved_to[at] != at {
                moved_to[at] = moved_to[moved_to[at]];
                at = moved_to[at];
            }
            Some(at)
        };
        let pair = entry.join.as_deref().and_then(&mut holder).zip(holder(id));
        if let Some((earlier, later)) = pair.filter(|(earlier, later)| earlier != later) {
            let launches = std::mem::take(&mut chains[later]);
            chains[earlier].extend(launches);
            moved_to[later] = earlier;
        }
    }
    chains.retain(|chain| !chain.is_empty());
    chains
}

/// The ids under which the workspace has entries for this trial. The trial's own comes first.
pub(super) fn entry_ids(chain: &Chain<'_>, workspace: &Workspace) -> Vec<RunName> {
    let mut ids: Vec<_> = ids_of(chain).filter(|id| workspace.trials.contains_key(&**id)).collect();
    ids.dedup();
    ids
}

fn ids_of(chain: &Chain<'_>) -> impl Iterator<Item = RunName> {
    chain.iter().flat_map(|launch| {
        [id_of(launch)].into_iter().chain(launch.members.iter().map(|(run, _)| run.name().clone()))
    })
}

/// The names with the user's choices applied. They stay unique: a chosen name takes the place of
/// a derived one, and gets its trial's id added if it is also another's chosen name or id.
pub(super) fn names(
    all: &[Subject<'_>],
    derived: &[String],
    entries: &[TrialEntry],
) -> Vec<String> {
    if entries.iter().all(|entry| entry.name.is_none()) {
        return derived.to_vec();
    }
    let mut owners = HashMap::<&str, usize>::default();
    for (index, subject) in all.iter().enumerate() {
        let ids = subject.runs.iter().map(|run| &***run).chain([subject.id]);
        owners.extend(ids.map(|id| (id, index)));
    }
    let mut taken = HashSet::default();
    let mut claim = |index: usize, name: String| {
        let is_free = owners.get(&*name).is_none_or(|&owner| owner == index);
        (is_free && taken.insert(name.clone())).then_some(name)
    };
    let chosen = |index: usize| entries[index].name.clone();
    let mut names: Vec<_> = (0..all.len()).map(|index| claim(index, chosen(index)?)).collect();
    for (index, name) in names.iter_mut().enumerate().filter(|(_, name)| name.is_none()) {
        let with_id = chosen(index).map(|chosen| format!("{chosen} ({})", all[index].id));
        *name = claim(index, with_id.unwrap_or_else(|| derived[index].clone()));
    }
    names.into_iter().zip(all).map(|(name, one)| name.unwrap_or_else(|| one.id.into())).collect()
}
