//! Lists the values of a tag that are not scalars. A `ValueReader` reads them from their files.

use std::path::Path;
use std::slice;
use std::sync::Arc;

use crate::contents::{Attempt, Item};
use crate::run::restarts::{AttemptSteps, StepsWritten, share_a_scalar, supersessions};
use crate::run::{Located, Restarts, Run};
use crate::types::{Kind, Step, Tag};

/// The histograms, images or other values of one tag.
pub struct MediaSeries<'a> {
    /// What each attempt wrote: the file, the values, and the step from which they are superseded.
    segments: Vec<(&'a Arc<Path>, &'a [Item], Option<Step>)>,
}

impl<'a> MediaSeries<'a> {
    /// The series is empty if the run lacks the tag, or the selection leaves the tag out.
    pub fn of(run: &'a Run, kind: &Kind, tag: &str, restarts: Restarts) -> Self {
        let restarts = run.restarts_of(tag, restarts);
        let key = (kind.clone(), Tag::from(tag));
        let attempts = run.attempts().zip(run.histories()).filter(|_| run.selects(tag));
        let lists: Vec<_> = attempts
            .map(|((file, attempt), history)| (file, attempt, history, attempt.items.get(&key)))
            .collect();
        let written = |items: &Vec<Item>| {
            let steps = || items.iter().map(|item| item.step);
            Some(StepsWritten { first: steps().next()?, min: steps().min()?, max: steps().max()? })
        };
        let steps = lists.iter().map(|&(_, attempt, history, items)| AttemptSteps {
            attempt,
            span: history.span,
            marker: history.marker,
            written: items.and_then(written),
        });
        let steps: Vec<_> = steps.collect();
        let share_a_tag = |a: &Attempt, b: &Attempt| {
            share_a_scalar(a, b) || a.items.keys().any(|key| b.items.contains_key(key))
        };
        let segments = lists
            .into_iter()
            .filter_map(|(file, _, history, items)| Some((file, history, items?.as_slice())))
            .zip(supersessions(&steps, restarts, share_a_tag))
            .map(|((file, history, items), supersession)| {
                let rollback = history
                    .rollback
                    .filter(|_| restarts == Restarts::Supersede && !supersession.is_resumed);
                let times = items.iter().map(|item| (item.step, item.wall_time));
                (file, items, supersession.cut.or_else(|| rollback?.cut(times)))
            });
        let mut attached: Vec<_> = (run.attachments())
            .filter(|(_, (own, name, _))| own == kind && **name == *tag && run.selects(tag))
            .map(|(file, (_, _, item))| (file, slice::from_ref(item), None))
            .collect();
        attached.sort_by(|(_, a, _), (_, b, _)| {
            a[0].step.cmp(&b[0].step).then(a[0].wall_time.0.total_cmp(&b[0].wall_time.0))
        });
        Self { segments: segments.chain(attached).collect() }
    }

    /// Every value in the order of writing, with whether it is superseded.
    pub fn marked(&self) -> impl DoubleEndedIterator<Item = (Located, bool)> + Clone + use<'a> {
        self.segments.clone().into_iter().flat_map(|(file, items, cut)| {
            items.iter().map(move |&item| {
                (Located { file: file.clone(), item }, cut.is_some_and(|cut| item.step >= cut))
            })
        })
    }

    /// The values that are not superseded, in the order of writing.
    pub fn kept(&self) -> impl DoubleEndedIterator<Item = Located> + Clone + use<'a> {
        self.marked().filter_map(|(located, superseded)| (!superseded).then_some(located))
    }
}
