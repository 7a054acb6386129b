//! Finds the trials that have not reached their end. Most logs record no ending, so a trial is also
//! compared with those that were meant to run as long.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use scopeboard_reader::{Status, Step, Trial, setting_text};

use super::{Mark, MarkKind};
use crate::query::liveness::now;
use crate::query::roles::Words;
use crate::query::table::differing_settings;
use crate::query::table::sheet::Sheet;
use crate::words::integer;

/// Trainings that log at the end of an episode stop at slightly different steps.
const COMPLETE_SHARE: f64 = 0.95;
/// A setting with one of these words may decide how many steps a training has.
const LENGTH_WORDS: &str = "epoch epochs steps timesteps iters iterations updates episodes frames \
    batch batchsize bs accumulation accumulate budget";
/// These count steps or epochs too, but not the length of the training.
const INTERVAL_WORDS: &str = "warmup logging log eval save decay";
/// Keeps the cost linear if every trial has tags of its own.
const MAX_COMPARED_TAG_SETS: usize = 64;

type Tags<'a> = BTreeSet<Cow<'a, str>>;

/// For each trial of the sheet. `rows` holds the trials of each row.
pub fn marks<'a>(sheet: &Sheet, rows: impl Iterator<Item = &'a [usize]>) -> Vec<Option<Mark>> {
    let steps = Vec::from_iter(sheet.trials.iter().map(Trial::current_step));
    let lengths = planned_lengths(sheet.trials);
    let expect = |expected: &mut [Option<Step>],
                  trials: &[usize],
                  pick: fn(&mut [Step]) -> Step| {
        let mut classes = BTreeMap::<_, BTreeMap<&Tags, Vec<usize>>>::new();
        for &at in trials.iter().filter(|&&at| steps[at].is_some()) {
            classes.entry(&lengths[at]).or_default().entry(&sheet.tags[at]).or_default().push(at);
        }
        for class in classes.values() {
            for (tags, own) in class {
                // A trial that stopped early may lack tags, but other algorithms have other tags.
                let others = class.iter().take(MAX_COMPARED_TAG_SETS);
                let others =
                    others.filter(|(all, _)| all.len() > tags.len() && all.is_superset(tags));
                let peers = own.iter().chain(others.flat_map(|(_, trials)| trials));
                let step = pick(&mut Vec::from_iter(peers.filter_map(|&at| steps[at])));
                own.iter().for_each(|&at| expected[at] = expected[at].max(Some(step)));
            }
        }
    };
    let all = Vec::from_iter(0..steps.len());
    let mut expected = vec![None; steps.len()];
    expect(&mut expected, &all, |steps| *steps.select_nth_unstable(steps.len() / 2).1);
    // A trial that says it has finished is compared only with those that it is averaged with.
    for (trial, expected) in sheet.trials.iter().zip(&mut expected) {
        expected.take_if(|_| trial.ending() == Some(Status::Finished));
    }
    rows.for_each(|row| {
        expect(&mut expected, row, |steps| *steps.select_nth_unstable(steps.len() - 1).1)
    });
    let now = now();
    all.iter().map(|&at| mark(&sheet.trials[at], steps[at], expected[at], now)).collect()
}

/// For each trial, the values of the settings that decide its length.
fn planned_lengths(trials: &[Trial]) -> Vec<Vec<Option<String>>> {
    let mut names = differing_settings(trials);
    names.retain(|name| {
        let words = Words::new(name);
        words.has(LENGTH_WORDS) && !words.has(INTERVAL_WORDS)
    });
    let values = |trial: &Trial| {
        names.iter().map(|&name| trial.settings().get(name).map(setting_text)).collect()
    };
    trials.iter().map(values).collect()
}

fn mark(trial: &Trial, step: Option<Step>, expected: Option<Step>, now: f64) -> Option<Mark> {
    let planned = trial.about().total_steps;
    let is_short =
        |end: &Step| step.is_some_and(|at| (at.0 as f64) < COMPLETE_SHARE * end.0 as f64);
    let end = planned.or(expected).filter(|end| end.0 > 0).filter(is_short);
    let of = end.map(|end| format!(" of {}", integer(end.0))).unwrap_or_default();
    let at =
        step.map_or("before its first step".into(), |at| format!("at step {}{of}", integer(at.0)));
    let status = trial.status(now);
    let is_failure = !matches!(status, Some(Status::Running | Status::Finished) | None);
    let (kind, message) = match status {
        Some(Status::Running) => (MarkKind::Running, format!("running {at}")),
        Some(Status::Finished) | None => {
            (MarkKind::EndedEarly, end.map(|_| format!("stops {at}"))?)
        }
        Some(bad) => (MarkKind::EndedEarly, format!("{} {at}", bad.word())),
    };
    Some(Mark { kind, trial: trial.name().into(), tag: None, step, message, is_failure })
}
