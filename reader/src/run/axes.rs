//! Moves series to the x axes that their tracker declares.
//!
//! W&B's own step counts calls of `log`, so a trainer logs its real step as a series, and declares
//! it as the axis. If that series holds whole numbers, a trial takes them as its steps. So restarts,
//! findings and comparisons all count as the trainer does. A run keeps the steps that it logged.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use super::{Derivation, Input, Run};
use crate::contents::{Attempt, Column, Contents, Memory};
use crate::format::EVENTS;
use crate::types::{Point, Step, Tag};

/// The x axis that a series of a trial is drawn against, if that is not the step that it logged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclaredAxis<'a> {
    /// The values of this tag are the series' steps.
    Steps(&'a Tag),
    /// This tag has values that are not whole, so only a chart can use them.
    Values(&'a Tag),
    Time,
}

/// A run's files with their series moved, and the axes that they were moved to.
#[derive(Clone)]
pub(super) struct Moved {
    pub files: Vec<(Arc<Path>, Arc<Contents>)>,
    pub axes: BTreeSet<Tag>,
}

impl Run {
    pub fn declared_axis(&self, tag: &str) -> Option<DeclaredAxis<'_>> {
        if let Some(Input { run, tag }) = self.derivation_of(tag).map(Derivation::sparsest) {
            return run.declared_axis(tag);
        }
        if self.format == EVENTS {
            return None;
        }
        match self.about().x_axes.get(tag) {
            Some(axis) if self.step_axes.contains(axis) => Some(DeclaredAxis::Steps(axis)),
            Some(axis) if self.attempts().any(|(_, one)| one.scalars.contains_key(axis)) => {
                Some(DeclaredAxis::Values(axis))
            }
            _ => self.is_sampled(tag).then_some(DeclaredAxis::Time),
        }
    }

    /// `None` if it declares no axis of whole numbers.
    pub(super) fn moved(&self) -> Option<&Moved> {
        if self.format == EVENTS {
            return None;
        }
        self.cache.moved.get_or_init(|| self.move_to_axes().map(Box::new)).as_deref()
    }

    fn move_to_axes(&self) -> Option<Moved> {
        let declared = &self.about().x_axes;
        let is_whole = |axis: &&Tag| {
            let columns = || self.attempts().filter_map(|(_, one)| one.scalars.get(*axis));
            let is_step = |point: Point| point.value as i64 as f64 == point.value;
            columns().next().is_some() && columns().flat_map(Column::iter).all(is_step)
        };
        let axes: BTreeSet<&Tag> = declared.values().collect();
        let axes: BTreeSet<Tag> = axes.into_iter().filter(is_whole).cloned().collect();
        axes.first()?;
        let axis_of = |tag: &Tag| declared.get(tag).filter(|axis| axes.contains(*axis));
        let moved = |(path, file): &(Arc<Path>, Arc<Contents>)| {
            let mut file = Contents::clone(file);
            file.attempts
                .iter_mut()
                .for_each(|attempt| move_attempt(attempt, &axes, axis_of, &self.context.memory));
            (path.clone(), Arc::new(file))
        };
        let files = self.ordered().iter().map(moved).collect();
        Some(Moved { files, axes })
    }
}

fn move_attempt<'a>(
    attempt: &mut Attempt,
    axes: &BTreeSet<Tag>,
    axis_of: impl Fn(&Tag) -> Option<&'a Tag>,
    memory: &Memory,
) {
    let scale = |axis| Some((axis, Scale::new(attempt.scalars.get::<Tag>(axis)?)));
    let scales: HashMap<&Tag, Scale> = axes.iter().filter_map(scale).collect();
    // A marker counts the tracker's own steps.
    attempt.marker = attempt.marker.filter(|_| scales.is_empty());
    let scale_of = |tag: &Tag| scales.get(axis_of(tag)?);
    for (tag, column) in &mut attempt.scalars {
        let Some(scale) = scale_of(tag) else { continue };
        let points = column.iter().map(|point| Point { step: scale.at(point.step), ..point });
        *column = memory.column(tag, points).expect("a column is never empty");
    }
    for ((_, tag), items) in &mut attempt.items {
        let Some(scale) = scale_of(tag) else { continue };
        items.iter_mut().for_each(|item| item.step = scale.at(item.step));
    }
}

/// An axis's value at each step at which it was logged, in order of step.
struct Scale(Vec<(Step, Step)>);

impl Scale {
    fn new(axis: &Column) -> Self {
        let mut all =
            Vec::from_iter(axis.iter().map(|point| (point.step, Step(point.value as i64))));
        all.sort_by_key(|&(step, _)| step);
        Self(all)
    }

    /// The last value at or before `step`, or else the first value.
    fn at(&self, step: Step) -> Step {
        self.0[self.0.partition_point(|&(logged, _)| logged <= step).saturating_sub(1)].1
    }
}
