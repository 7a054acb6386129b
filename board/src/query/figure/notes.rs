//! Notes on how the data was aggregated and smoothed, and on points that are not drawn normally.

use std::collections::BTreeSet;

use super::{Curves, Spec, range};
use crate::query::chart::{Band, Combine, Counts, Role, Smoothing};
use crate::query::groups::Group;
use crate::words::count;

const MAX_NAMED: usize = 3;

/// `members` is the number of runs in each group, if the legend does not give it.
pub fn notes(panels: &[Curves], members: Option<usize>) -> Vec<String> {
    let Some(Curves { chart, .. }) = panels.first() else { return Vec::new() };
    let traces = || panels.iter().flat_map(|curves| &curves.traces);
    let runs = members.map_or("runs".into(), |members| count(members, "run"));
    let smoothing = match chart.smoothing {
        _ if chart.smoothing.is_off() => None,
        Smoothing::Window(steps) => Some(format!("Mean over {steps} steps; raw values are faint.")),
        Smoothing::Weight(weight) => Some(format!("Smoothing {weight}; raw values are faint.")),
        Smoothing::None => None,
    };
    let has = |folded| {
        traces().any(|trace| trace.role == Role::Aggregate && (trace.writers > 1) == folded)
    };
    let centre = if chart.combine == Combine::Median { "Median" } else { "Mean" };
    let band = match chart.band {
        Band::Std => " ± standard deviation",
        Band::Sem => " ± standard error",
        Band::Range => ", with minimum to maximum",
        Band::None => "",
    };
    let counted = |count: fn(&Counts) -> usize, what: &str| {
        let total: usize = traces().map(|trace| count(&trace.counts)).sum();
        (total > 0).then(|| format!("{what}: {total}."))
    };
    let superseded = if chart.count_superseded { "Superseded, but counted" } else { "Superseded" };
    let has_band = has(true) || (has(false) && chart.band != Band::None);
    let raw_band = (has_band && smoothing.is_some()).then(|| "The band is not smoothed.".into());
    let has_raw = smoothing.is_some() && panels.iter().any(|curves| curves.chart.raw_validation);
    let notes = [
        has(false).then(|| format!("{centre} of {runs}{band}.")),
        has(true).then(|| "Mean of writers, with minimum to maximum.".into()),
        smoothing,
        has_raw.then(|| "Validation is not smoothed beside training.".into()),
        raw_band,
        counted(|counts| counts.nan, "NaN (×)"),
        counted(|counts| counts.infinite, "Infinite (filled arrowhead)"),
        counted(|counts| counts.non_positive, "Zero or negative (hollow arrowhead)"),
        counted(|counts| counts.unplaced, "Not on this x axis"),
        counted(|counts| counts.superseded, superseded),
    ];
    notes.into_iter().flatten().collect()
}

/// Names the runs or groups that an axis leaves out because they dwarf the rest.
pub fn off_scale(spec: &Spec, panels: &[Curves], sources: &[&Group]) -> Option<String> {
    let few =
        BTreeSet::from_iter(panels.iter().filter_map(range::ceiling).flat_map(|(_, few)| few));
    let name = |&at: &usize| {
        let own = spec.own_text_for(sources[at]).filter(|text| !text.is_empty());
        own.unwrap_or(&sources[at].name)
    };
    let names = match few.len() {
        0 => return None,
        1..=MAX_NAMED => Vec::from_iter(few.iter().map(name)).join(", "),
        many => count(many, "line"),
    };
    Some(format!("Off the scale (hollow arrowhead): {names}."))
}
