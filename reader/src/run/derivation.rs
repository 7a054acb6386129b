//! A run that has no files, and holds one series that is derived from other runs' series.

use std::sync::{Arc, OnceLock};

use super::{PartKind, Restarts, Run};
use crate::contents::Column;
use crate::formula::Formula;
use crate::types::{Tag, WallTime};

/// A series that a formula reads.
#[derive(Clone)]
pub(crate) struct Input {
    pub run: Arc<Run>,
    pub tag: Tag,
}

pub(crate) struct Derivation {
    pub name: Tag,
    pub formula: Arc<Formula>,
    /// One for each of the formula's tags. If it has none, the series that gives the steps.
    pub inputs: Vec<Input>,
    /// The index of the sparsest input. The series has its steps, times and restarts.
    pub sparsest: usize,
    /// Where `time` is 0.
    pub start: Option<WallTime>,
    /// At most this many points are derived.
    count: usize,
    /// For each restart rule: the results for each segment of the sparsest input.
    columns: [OnceLock<Vec<Option<Column>>>; 2],
}

impl Derivation {
    /// `inputs` must not be empty.
    pub fn new(
        name: Tag,
        formula: Arc<Formula>,
        inputs: Vec<Input>,
        start: Option<WallTime>,
    ) -> Self {
        let counts = inputs.iter().map(|input| input.run.point_count(&input.tag));
        let (count, sparsest) = counts.zip(0..).min().expect("there is an input");
        Self { name, formula, inputs, sparsest, start, count, columns: Default::default() }
    }

    pub fn sparsest(&self) -> &Input {
        &self.inputs[self.sparsest]
    }

    pub fn columns(&self, restarts: Restarts) -> &OnceLock<Vec<Option<Column>>> {
        &self.columns[restarts as usize]
    }

    /// The series over several trials that are concatenated. `all` must not be empty.
    pub(super) fn joined(all: &[&Self]) -> Self {
        let input = |(index, first): (usize, &Input)| {
            let inputs = all.iter().map(|one| &one.inputs[index]);
            let alike = inputs.filter(|input| input.run.part == first.run.part);
            let run = Run::joined(&Vec::from_iter(alike.map(|input| &input.run)));
            Input { run, tag: first.tag.clone() }
        };
        let inputs = all[0].inputs.iter().enumerate().map(input).collect();
        let start = all.iter().filter_map(|one| one.start).min_by(|a, b| a.0.total_cmp(&b.0));
        Self::new(all[0].name.clone(), all[0].formula.clone(), inputs, start)
    }
}

impl Run {
    pub(crate) fn of_derivation(derivation: Derivation) -> Arc<Self> {
        let like = &derivation.sparsest().run;
        let mut run = like.without_files();
        run.revision = derivation.inputs.iter().map(|input| input.run.revision).max().unwrap_or(0);
        run.part = Some(PartKind::Derived(derivation.name.clone()));
        run.derivation = Some(derivation.into());
        run.into()
    }

    /// The derivation, if it gives `tag`.
    pub(crate) fn derivation_of(&self, tag: &str) -> Option<&Derivation> {
        self.derivation.as_deref().filter(|derivation| *derivation.name == *tag)
    }

    /// How many scalars `tag` has, selected or not, and superseded or not.
    pub(crate) fn point_count(&self, tag: &str) -> usize {
        if let Some(derivation) = self.derivation_of(tag) {
            return derivation.count;
        }
        let attempts = self.attempts().enumerate();
        let columns = attempts.filter_map(|(index, (_, attempt))| self.column(index, attempt, tag));
        columns.map(Column::count).sum()
    }
}
