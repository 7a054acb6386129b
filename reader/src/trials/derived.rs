//! Gives a trial a part for each derived series whose tags it has.

use std::sync::Arc;

use foldhash::HashMap;

use super::Part;
use crate::formula::Formulas;
use crate::run::{Derivation, Input, PartKind, Run};
use crate::types::{Tag, WallTime};

/// A logged tag wins over a derived series of the same name.
pub(super) fn add_parts(parts: &mut Vec<Part>, formulas: &Formulas, start: Option<WallTime>) {
    for (name, formula) in formulas.valid() {
        let input_of = |tag| formulas.spellings(tag).find_map(|name| input(parts, name));
        let inputs: Option<Vec<_>> = match formula.tags() {
            [] => densest(parts).map(|input| vec![input]),
            tags => tags.iter().map(|(tag, _)| input_of(tag)).collect(),
        };
        let Some(inputs) = inputs.filter(|_| input(parts, name).is_none()) else { continue };
        let run = Run::of_derivation(Derivation::new(name.clone(), formula.clone(), inputs, start));
        parts.push(Part { kind: PartKind::Derived(name.clone()), run });
    }
}

fn input(parts: &[Part], name: &str) -> Option<Input> {
    let (part, tag) =
        Part::candidates(parts, name).find(|(part, tag)| part.run.point_count(tag) > 0)?;
    Some(Input { run: part.run.clone(), tag: tag.into() })
}

/// The series with the most points, in the first part that counts steps.
fn densest(parts: &[Part]) -> Option<Input> {
    let in_run = |run: &Arc<Run>| {
        let mut counts = HashMap::<&Tag, usize>::default();
        for (tag, column) in run.results().filter(|(tag, _)| run.counts_steps(tag)) {
            *counts.entry(tag).or_default() += column.count();
        }
        let (tag, _) = counts.into_iter().max_by_key(|&(tag, count)| (count, tag))?;
        Some(Input { run: run.clone(), tag: tag.clone() })
    };
    parts.iter().find_map(|part| in_run(&part.run))
}
