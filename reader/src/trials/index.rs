//! Which runs form each trial. The index holds no points, so it outlives changes to them.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

use super::by_hand;
use super::children::Launch;
use super::files::{self, CompanionFiles};
use super::folders::is_usual_table;
use super::names::{self, Subject, Tracked};
use super::resumes::Chain;
use super::settings;
use crate::contents::{CompanionFile, Settings};
use crate::run::{PartKind, Run};
use crate::types::RunName;
use crate::workspace::{Aliases, TrialEntry, Workspace};

pub(crate) struct Outline {
    pub id: RunName,
    pub name: String,
    pub automatic_name: String,
    /// By launch, in order of time.
    pub members: Vec<(RunName, PartKind)>,
    pub files: Vec<(Arc<Path>, Arc<CompanionFile>)>,
    /// The automatic name of the trial that it is nested in, and whether any is nested in it.
    pub parent: Option<String>,
    pub is_parent: bool,
    /// `None` if they are just what its one run logged, which need not be copied.
    pub settings: OnceLock<Option<Settings>>,
    pub entry: TrialEntry,
    pub entry_ids: Vec<RunName>,
    pub aliases: Arc<Aliases>,
}

#[derive(Default)]
pub(crate) struct Index {
    /// In order of id.
    pub outlines: Vec<Arc<Outline>>,
    /// The index into `outlines` for each trial's id, name and runs.
    positions: HashMap<Box<str>, usize>,
    /// The runs in which a new point could change the index, each with its revision.
    pub watched: Vec<(RunName, u64)>,
    /// For each table that repeats a run of event files, that run.
    pub repeated_events: HashMap<RunName, RunName>,
}

impl Index {
    pub fn new(runs: &[&Run], files: &CompanionFiles, workspace: &Workspace, join: bool) -> Self {
        let mut watched = Vec::new();
        let chains = match join {
            true => by_hand::chains(runs, files, workspace, &mut watched),
            false => runs.iter().map(|run| vec![Launch::alone(run)]).collect(),
        };
        let ids: Vec<RunName> = chains.iter().map(|chain| id_of(&chain[0])).collect();
        let files = files::assign(&chains, files);
        let members = |index: usize| chains[index].iter().flat_map(|launch| &launch.members);
        let subject = |index: usize| Subject {
            id: &ids[index],
            path: named_path(&ids[index], chains[index][0].first_run()),
            tracked: members(index)
                .filter(|(run, _)| run.is_foreign())
                .fold(<_>::default(), tracked),
            is_stored: chains[index][0].first_run().is_stored(),
            folder: chains[index][0].folder,
            overrides: (files[index].iter().map(|(_, file)| &file.overrides))
                .find(|overrides| !overrides.is_empty())
                .map_or(&[], Vec::as_slice),
            runs: members(index).map(|(run, _)| run.name()).collect(),
        };
        let subjects: Vec<_> = (0..chains.len()).map(subject).collect();
        let derived_names =
            names::names(&subjects, |index| run_name(members(index).map(|member| member.0)));
        let entry_ids: Vec<_> =
            chains.iter().map(|chain| by_hand::entry_ids(chain, workspace)).collect();
        let entries: Vec<_> = entry_ids.iter().map(|ids| workspace.entry_of(ids)).collect();
        let names = by_hand::names(&subjects, &derived_names, &entries);
        let aliases = Arc::new(Aliases::new(&workspace.aliases));

        let by_tracker_id: HashMap<&str, usize> =
            subjects.iter().zip(0..).filter_map(|(one, at)| Some((one.tracked.id?, at))).collect();
        let parent = |index: usize| by_tracker_id.get(subjects[index].tracked.parent?).copied();
        let parents: HashSet<usize> = (0..chains.len()).filter_map(parent).collect();

        let outline = |index: usize| {
            Arc::new(Outline {
                id: ids[index].clone(),
                name: names[index].clone(),
                automatic_name: derived_names[index].clone(),
                parent: parent(index).map(|parent| derived_names[parent].clone()),
                is_parent: parents.contains(&index),
                members: members(index)
                    .map(|(run, kind)| (run.name().clone(), kind.clone()))
                    .collect(),
                files: files[index]
                    .iter()
                    .map(|&(path, file)| (path.clone(), file.clone()))
                    .collect(),
                settings: OnceLock::new(),
                entry: entries[index].clone(),
                entry_ids: entry_ids[index].clone(),
                aliases: aliases.clone(),
            })
        };
        let mut outlines: Vec<_> = (0..chains.len()).map(outline).collect();
        outlines.sort_by(|a, b| a.id.cmp(&b.id));
        let mut positions = HashMap::<Box<str>, usize>::default();
        for (position, outline) in outlines.iter().enumerate() {
            let runs = outline.members.iter().map(|(run, _)| &**run);
            positions.extend(
                runs.chain([&*outline.id, &outline.name]).map(|key| (key.into(), position)),
            );
        }
        // A script that was written before a trial was renamed keeps working.
        for (index, former) in derived_names.iter().enumerate() {
            if *former != names[index] && !positions.contains_key(&**former) {
                positions.insert(former.as_str().into(), positions[&*ids[index]]);
            }
        }
        let watched = watched.iter().map(|run| (run.name().clone(), run.revision())).collect();
        let repeated_events = chains.iter().flat_map(repeated_events).collect();
        Self { outlines, positions, watched, repeated_events }
    }

    /// The trial with this name or id, or with a run that has this id.
    pub fn find(&self, key: &str) -> Option<&Arc<Outline>> {
        Some(&self.outlines[*self.positions.get(key)?])
    }
}

/// The id of the launch's own run. Keras logs nothing in that folder, so there the id is the
/// one that such a run would have.
pub(super) fn id_of(Launch { folder, members }: &Launch<'_>) -> RunName {
    let run = members[0].0;
    let below = run.path.strip_prefix(folder).ok().filter(|_| !run.is_table());
    let levels = below.map_or(0, |below| below.iter().count());
    match levels {
        0 => run.name().clone(),
        _ => run.name().rsplitn(levels + 1, '/').nth(levels).unwrap_or(".").into(),
    }
}

/// A trial's id, without a file name that says nothing about the training.
fn named_path<'a>(id: &'a str, run: &Run) -> &'a str {
    let (folder, file) = id.rsplit_once('/').unwrap_or((".", id));
    if run.is_table() && is_usual_table(file) { folder } else { id }
}

/// Adds what a run's tracker calls it. A later launch may have been renamed.
fn tracked<'a>(earlier: Tracked<'a>, (run, _): &'a (&Run, PartKind)) -> Tracked<'a> {
    let about = run.about();
    let name = about.name.as_deref().filter(|name| !name.trim().is_empty());
    Tracked {
        name: name.or(earlier.name),
        id: earlier.id.or(about.id.as_deref()),
        parent: earlier.parent.or(about.parent.as_deref()),
    }
}

fn repeated_events(chain: &Chain<'_>) -> impl Iterator<Item = (RunName, RunName)> {
    let original = chain[0].first_run();
    let members = chain.iter().flat_map(|launch| &launch.members).filter(move |(run, kind)| {
        let repeats =
            matches!(kind, PartKind::OtherLogger { repeated, .. } if !repeated.is_empty());
        repeats && run.is_table() && !original.is_foreign()
    });
    members.map(move |(run, _)| (run.name().clone(), original.name().clone()))
}

/// The Hugging Face Trainer's `run_name`. Older versions fill it with the output folder.
fn run_name<'a>(runs: impl Iterator<Item = &'a Run>) -> Option<String> {
    let settings = settings::logged(runs.filter(|run| run.settings_texts().next().is_some()));
    let name = settings
        .get("args.run_name")
        .filter(|&name| Some(name) != settings.get("args.output_dir"))?;
    Some(name.as_str().filter(|name| !name.is_empty())?.into())
}
