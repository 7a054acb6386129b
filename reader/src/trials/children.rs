//! Finds the runs that one writer or one fit split off into child folders.

use std::path::Path;

use foldhash::HashMap;

use crate::run::{PartKind, Run};
use crate::types::{Kind, Tag};

pub(super) const KERAS_FOLDERS: [&str; 2] = ["train", "validation"];

/// The runs that one start of a program wrote.
pub(super) struct Launch<'a> {
    pub folder: &'a Path,
    /// The run in `folder` comes first, if there is one.
    pub members: Vec<(&'a Run, PartKind)>,
}

impl<'a> Launch<'a> {
    pub fn alone(run: &'a Run) -> Self {
        Self { folder: run.folder(), members: vec![(run, PartKind::Main)] }
    }

    pub fn first_run(&self) -> &'a Run {
        self.members[0].0
    }
}

type ByPath<'a> = HashMap<&'a Path, &'a Run>;

/// Every run is in exactly one launch.
pub(super) fn launches<'a>(runs: &[&'a Run]) -> Vec<Launch<'a>> {
    let (foreign, runs): (Vec<&Run>, Vec<&Run>) = runs.iter().partition(|run| run.is_foreign());
    let by_path: ByPath = runs.iter().map(|&run| (&*run.path, run)).collect();
    let mut parents = HashMap::<&Path, (&Path, PartKind)>::default();
    let mut records = HashMap::<&Path, Vec<&Run>>::default();
    let mut attached = HashMap::<&Path, Vec<&Run>>::default();
    for &run in &runs {
        // The parent of a logdir is not part of the logs.
        let Some(folder) = run.path.parent().filter(|_| !is_logdir(run)) else { continue };
        let parent = keras_split(run, folder, &by_path).or_else(|| scalar_key(run, &by_path));
        if let Some(parent) = parent {
            parents.insert(&run.path, parent);
        } else if run.has_only_attachments() {
            attached.entry(folder).or_default().push(run);
        } else if by_path.contains_key(folder) && is_hparams_record(run) {
            records.entry(folder).or_default().push(run);
        }
    }
    for (folder, children) in attached {
        // Several such folders, as in `resnet` and `vgg`, are likely to be trainings of their own.
        let has_log = by_path.get(folder).is_some_and(|parent| !parent.has_only_attachments());
        if let ([only], true) = (&children[..], has_log) {
            parents.insert(&only.path, (folder, PartKind::Attachments));
        }
    }
    for (folder, records) in records {
        // A writer that recorded different hyperparameters has run several trials.
        if records.windows(2).all(|pair| pair[0].hparams() == pair[1].hparams()) {
            parents.extend(records.iter().map(|run| (&*run.path, (folder, PartKind::Results))));
        }
    }

    let mut launches = indexmap::IndexMap::<&Path, Vec<_>, foldhash::fast::RandomState>::default();
    for run in runs {
        let (mut folder, mut kind) = (&*run.path, PartKind::Main);
        while let Some((parent, own_kind)) = parents.get(folder) {
            (folder, kind) = (parent, own_kind.containing(kind));
        }
        launches.entry(folder).or_default().push((run, kind));
    }
    let launch = |(folder, mut members): (_, Vec<(_, PartKind)>)| {
        members.sort_by(|a, b| a.1.cmp(&b.1));
        Launch { folder, members }
    };
    launches.into_iter().map(launch).chain(foreign.into_iter().map(Launch::alone)).collect()
}

fn is_logdir(run: &Run) -> bool {
    &**run.name() == "." || run.name().ends_with("/.")
}

/// Keras's `train` and `validation` join if both exist, or if their parent has hyperparameters.
fn keras_split<'a>(run: &Run, folder: &'a Path, all: &ByPath) -> Option<(&'a Path, PartKind)> {
    let split = KERAS_FOLDERS.into_iter().find(|split| run.path.ends_with(split))?;
    let joins = KERAS_FOLDERS.iter().all(|split| all.contains_key(&*folder.join(split)))
        || all.get(folder).is_some_and(|parent| parent.has_hparams());
    joins.then(|| (folder, PartKind::Split(split.into())))
}

/// `add_scalars(TAG, {KEY: value})` logs only `TAG`, below the writer's folder: PyTorch in
/// `TAG_KEY`, with `_` for each `/` of the tag, and tensorboardX in `TAG/KEY`.
fn scalar_key<'a>(run: &'a Run, all: &ByPath) -> Option<(&'a Path, PartKind)> {
    let mut parents =
        run.path.ancestors().skip(1).filter(|folder| all.contains_key(folder)).peekable();
    parents.peek()?;
    let tag = only_scalar_tag(run).filter(|_| !run.has_hparams())?;
    let prefixes = [format!("{}_", tag.replace('/', "_")), format!("{tag}/")];
    parents.find_map(|parent| {
        let below = run.path.strip_prefix(parent).ok()?.iter().map(|part| part.to_str());
        let below = below.collect::<Option<Vec<_>>>()?.join("/");
        let key = prefixes.iter().find_map(|prefix| below.strip_prefix(prefix))?;
        Some((parent, PartKind::ScalarKey(key.into())))
    })
}

fn only_scalar_tag(run: &Run) -> Option<&Tag> {
    let mut tags = run.logged_tags();
    let first = tags.next().filter(|(kind, _)| **kind == Kind::Scalars)?;
    tags.all(|other| other == first).then_some(first.1)
}

/// Whether `add_hparams` wrote this run: it has hyperparameters, and either is named by a time or
/// holds only single points that come after the hyperparameters.
fn is_hparams_record(run: &Run) -> bool {
    let name = run.path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_named_by_time = name.parse().is_ok_and(|seconds: f64| seconds > 1e9);
    let attempts = || run.attempts().map(|(_, attempt)| attempt);
    let columns = || attempts().flat_map(|attempt| attempt.scalars.values());
    let holds_only_results = || {
        columns().next().is_some()
            && columns().all(|column| column.count() == 1)
            && attempts().flat_map(|attempt| &attempt.declared).all(|&(_, before)| before == 0)
    };
    run.has_hparams() && (is_named_by_time || holds_only_results())
}
