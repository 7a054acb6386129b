//! Finds the launches that resumed an earlier launch: in the same output folder, or under one id.
//!
//! A wrong join hides a training, so a launch resumes another only if its first steps cannot be
//! the start of a new training.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::Path;

use super::children::Launch;
use super::files::CompanionFiles;
use super::folders::{output_folder, version_of};
use super::settings;
use crate::contents::{Column, Settings, is_same_setting};
use crate::run::{PartKind, Run};

/// How many first points show the interval at which a tag is logged.
const FIRST_POINTS: usize = 16;
/// A launch is compared with this many of the trainings that began last before it.
const MAX_CANDIDATES: usize = 64;

/// The launches of one training, in order of time.
pub(super) type Chain<'a> = Vec<Launch<'a>>;

/// Every launch is in exactly one chain. `watched` gets the runs in which a new point could change
/// the result.
pub(super) fn chains<'a>(
    launches: Vec<Launch<'a>>,
    files: &CompanionFiles,
    watched: &mut Vec<&'a Run>,
) -> Vec<Chain<'a>> {
    let (mut chains, mut by_output) = (Vec::new(), BTreeMap::<(&Path, &str), Vec<_>>::new());
    let mut by_id = BTreeMap::<(&str, &str), Chain>::new();
    for launch in launches {
        let run = launch.first_run();
        if let Some(id) = run.is_foreign().then(|| run.about().id.as_deref()).flatten() {
            by_id.entry((run.format(), id)).or_default().push(launch);
            continue;
        }
        match output_folder(launch.folder).zip(Progress::of(&launch)) {
            Some((output, progress)) => {
                by_output.entry((output, run.format())).or_default().push((progress, launch))
            }
            None => chains.push(vec![launch]),
        }
    }
    for mut chain in by_id.into_values() {
        let began =
            |launch: &Launch| launch.first_run().start_time().map_or(f64::MAX, |time| time.0);
        chain.sort_by(|a, b| began(a).total_cmp(&began(b)));
        chains.push(chain);
    }
    for mut siblings in by_output.into_values() {
        siblings.sort_by(|a, b| a.0.began.total_cmp(&b.0.began));
        let mut found = Vec::<Vec<(Progress, Launch)>>::new();
        for (progress, launch) in siblings {
            let is_young = progress.first_steps.len() < FIRST_POINTS;
            watched.extend((is_young && !found.is_empty()).then_some(progress.run));
            match resumed_chain(&found, &progress, &launch, files, watched) {
                Some(index) => found[index].push((progress, launch)),
                None => found.push(vec![(progress, launch)]),
            }
        }
        let launches = |chain: Vec<(_, _)>| chain.into_iter().map(|(_, launch)| launch).collect();
        chains.extend(found.into_iter().map(launches));
    }
    chains
}

/// If several trainings fit, the one with the most similar settings is chosen, and then the latest.
fn resumed_chain<'a>(
    chains: &[Vec<(Progress<'a>, Launch<'a>)>],
    later: &Progress<'a>,
    launch: &Launch<'a>,
    files: &CompanionFiles,
    watched: &mut Vec<&'a Run>,
) -> Option<usize> {
    later.steps_before_it().filter(|&steps| steps > 0)?;
    let own_settings = std::cell::LazyCell::new(|| settings_of(launch, files));
    let candidates = chains.iter().enumerate().rev().take(MAX_CANDIDATES);
    let fitting = candidates.filter_map(|(index, chain)| {
        let ((first, _), (last, last_launch)) = chain.first().zip(chain.last())?;
        if last.ended >= later.began {
            return None;
        }
        watched.push(last.run);
        later.continues(first, last).then_some(())?;
        let differences = differences(&settings_of(last_launch, files), &own_settings)?;
        // Two launches from one checkpoint, with different settings, are two experiments.
        let is_fork = chain.len() > 1 && differences > 0 && later.starts_no_later_than(last);
        (!is_fork).then_some((differences, index))
    });
    fitting.min_by_key(|&(differences, _)| differences).map(|(_, index)| index)
}

/// What a launch logged, with the settings files in its own folder.
pub(super) fn settings_of(launch: &Launch, files: &CompanionFiles) -> Settings {
    let from = files.range::<Path, _>((Bound::Included(launch.folder), Bound::Unbounded));
    let below = from.take_while(|(path, _)| path.starts_with(launch.folder));
    let own = below.map(|(_, file)| file).filter(|file| *file.folder == *launch.folder);
    let logged = settings::logged(launch.members.iter().map(|member| member.0));
    settings::merged(logged, &Vec::from_iter(own.cloned()))
}

/// How many settings differ, or `None` if one of them shows that these are two trainings.
pub(super) fn differences(a: &Settings, b: &Settings) -> Option<usize> {
    let pairs = a.iter().filter_map(|(name, value)| Some((name, [value, b.get(name)?])));
    let mut differing =
        pairs.filter(|(name, [a, b])| !is_same_setting(a, b) && !settings::is_bookkeeping(name));
    differing.try_fold(0, |count, (name, values)| {
        (!settings::rules_out_resume(name, values)).then_some(count + 1)
    })
}

/// When a launch ran, and how its most frequent tag begins.
struct Progress<'a> {
    run: &'a Run,
    began: f64,
    ended: f64,
    tag: &'a str,
    /// Distinct and ascending.
    first_steps: Vec<i128>,
}

impl<'a> Progress<'a> {
    /// `None` if the launch has logged no scalar.
    fn of(launch: &Launch<'a>) -> Option<Self> {
        output_folder(launch.folder)?;
        let runs = || {
            let trained = launch.members.iter().filter(|(_, kind)| *kind != PartKind::Results);
            trained.map(|member| member.0)
        };
        let columns =
            runs().flat_map(|run| run.results().map(move |(tag, column)| (run, tag, column)));
        // Of equally frequent tags, the first that was logged is used.
        let (run, tag, column) = columns.min_by_key(|(.., column)| {
            (!column.has_several_steps(), std::cmp::Reverse(column.count()))
        })?;
        let spans = || runs().flat_map(Run::attempts).filter_map(|(_, attempt)| attempt.span);
        // With no wall time, the number of a `version_N` gives the order.
        let version = || version_of(launch.folder).filter(|_| run.is_foreign()).map(f64::from);
        let began = spans().map(|(begin, _)| begin.0).reduce(f64::min).or_else(version)?;
        let ended = spans().map(|(_, end)| end.0).reduce(f64::max).unwrap_or(began);
        Some(Self { run, began, ended, tag, first_steps: first_steps(column) })
    }

    /// How many steps lie before the launch's first interval. It is `None` until that is known.
    fn steps_before_it(&self) -> Option<i128> {
        Some(self.first_steps[0] - intervals(&self.first_steps).max()?)
    }

    fn starts_no_later_than(&self, other: &Self) -> bool {
        other
            .columns(self.tag)
            .next()
            .is_some_and(|column| self.first_steps[0] <= first_steps(column)[0])
    }

    fn columns(&self, tag: &str) -> impl Iterator<Item = &'a Column> {
        self.run.results().filter(move |(name, _)| ***name == *tag).map(|(_, column)| column)
    }

    /// Whether this launch begins in the middle of the steps from `first` to `last`, or just past them.
    fn continues(&self, first: &Self, last: &Self) -> bool {
        let Some(earlier) = first.columns(self.tag).next().map(first_steps) else { return false };
        let Some(end) = last.columns(self.tag).map(|column| column.step_range().1).max() else {
            return false;
        };
        let all = || intervals(&self.first_steps).chain(intervals(&earlier));
        let (shortest, longest) = (all().min().unwrap_or(0), all().max().unwrap_or(0));
        let (begin, start, end) = (earlier[0], self.first_steps[0], i128::from(end.0));
        // The first episodes of two new trainings end at different steps.
        let margin = if longest >= 2 * shortest { 3 * longest } else { shortest };
        // A launch that is killed loses the points that it has not flushed.
        let gap = (3 * longest).max((end - begin) / 10);
        (begin + margin..=end + gap).contains(&start)
    }
}

fn first_steps(column: &Column) -> Vec<i128> {
    let mut steps = Vec::new();
    for step in column.iter().take(64 * FIRST_POINTS).map(|point| i128::from(point.step.0)) {
        if steps.len() == FIRST_POINTS {
            break;
        }
        steps.extend(steps.last().is_none_or(|&last| step > last).then_some(step));
    }
    steps
}

fn intervals(steps: &[i128]) -> impl Iterator<Item = i128> {
    steps.windows(2).map(|pair| pair[1] - pair[0])
}
