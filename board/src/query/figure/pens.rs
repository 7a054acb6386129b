//! Gives each trace its colour, dashes and marker, and lists them for the legend.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;

use super::legend::{Entry, MAX_ENTRIES};
use super::markers::Marker;
use super::shapes::dash_of;
use super::{Curves, LineStyles, Spec, is_line};
use crate::query::chart::{Trace, XAxis};
use crate::query::groups::Group;

/// They have more ink than the page's, so that a light colour does not fade in grey print.
const DASHES: [&str; 6] = ["", "5 2", "1.7 1.5", "6 1.7 1.7 1.7", "10 2.5", "3 1.5 3 4"];
const GREYS: [&str; 3] = ["#000000", "#555555", "#858585"];

#[derive(Clone, Debug)]
pub struct Pen {
    pub color: String,
    pub dash: &'static str,
    pub marker: Option<Marker>,
}

pub struct Key {
    /// For each trace of each panel.
    pub pens: Vec<Vec<Pen>>,
    /// In blocks, each of which is about one thing.
    pub entries: Vec<Vec<Entry>>,
    /// How many runs each group has, if that is the same for all and the entries leave it out.
    pub members: Option<usize>,
}

impl Key {
    pub fn new(spec: &Spec, panels: &[Curves], sources: &[&Group]) -> Self {
        match panels {
            [only] if !spec.is_print() => Self::as_on_page(spec, only, sources),
            _ => Self::for_print(spec, panels, sources),
        }
    }

    /// Takes what follows the names, such as the size of a group, out of the legend and makes it notes.
    pub fn take_details(&mut self) -> Vec<String> {
        let note = |entry: &mut Entry| Some(format!("{}: {}.", entry.name, entry.detail.take()?));
        let named = self.entries.iter_mut().flatten().filter(|entry| !entry.name.is_empty());
        named.take(MAX_ENTRIES).filter_map(note).collect()
    }

    /// Each line has an entry.
    fn as_on_page(spec: &Spec, curves: &Curves, sources: &[&Group]) -> Self {
        let parts: BTreeSet<&str> = curves.traces.iter().map(|trace| trace.part.as_str()).collect();
        let pen = |trace: &Trace| {
            let tag = trace.tag * parts.len() + parts.range(..trace.part.as_str()).count();
            let variant = Trace { tag, writer: trace.writer, ..Trace::default() };
            let dash = dash_of(&variant, curves.chart.tags.len() * parts.len());
            Pen { color: sources[trace.source].color.clone(), dash, marker: None }
        };
        let entry = |trace: &Trace| {
            let detail = writers(trace).or(members(trace).map(|members| format!("n = {members}")));
            let variant = variant(spec, curves, trace, None);
            source_entry(spec, sources[trace.source], &variant, detail, Some(pen(trace)))
        };
        let entries = vec![curves.lines().map(entry).collect()];
        Self { pens: vec![curves.traces.iter().map(pen).collect()], entries, members: None }
    }

    /// A source looks the same in every panel, and has one entry. If sources have several variants,
    /// such as tags, then dashes stand for those, which get entries of their own.
    fn for_print(spec: &Spec, panels: &[Curves], sources: &[&Group]) -> Self {
        let variant = |curves, trace: &Trace| variant(spec, curves, trace, writers(trace));
        let (mut variants, mut counts) = (IndexSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
        for curves in panels {
            for trace in curves.lines() {
                variants.insert(variant(curves, trace));
                let runs = members(trace).filter(|_| trace.writers < 2).unwrap_or(1);
                counts.entry(trace.source).or_default().insert(runs);
            }
        }
        variants.sort_by(|a, b| b.is_empty().cmp(&a.is_empty()));
        let in_panel = |curves| {
            let mut lines = Vec::from_iter(Curves::lines(curves));
            lines.sort_by_key(|trace| (trace.tag, &trace.part, trace.writer));
            lines
                .into_iter()
                .filter_map(|trace| variants.get_index_of(&variant(curves, trace)))
                .collect()
        };
        let dashes = dashes(&Vec::from_iter(panels.iter().map(in_panel)), variants.len());
        let drawn: Vec<usize> = counts.keys().copied().collect();
        let has_patterns =
            spec.lines != LineStyles::Solid && (2..=MAX_ENTRIES).contains(&drawn.len());
        let pen = |source: usize, dash: usize| {
            let rank = drawn.partition_point(|&other| other < source);
            let dash = if variants.len() == 1 && has_patterns { rank } else { dash };
            let color = match spec.lines {
                LineStyles::Grey => GREYS[rank % GREYS.len()].into(),
                _ => sources[source].color.clone(),
            };
            Pen {
                color,
                dash: DASHES[dash % DASHES.len()],
                marker: has_patterns.then_some(Marker(rank)),
            }
        };
        let pens = panels.iter().map(|curves| {
            let index =
                |trace| variants.get_index_of(&variant(curves, trace)).filter(|_| is_line(trace));
            curves
                .traces
                .iter()
                .map(|trace| pen(trace.source, index(trace).map_or(0, |at| dashes[at])))
                .collect()
        });

        let all_counts: BTreeSet<_> = counts.values().flatten().copied().collect();
        let members = all_counts.first().copied().filter(|_| all_counts.len() == 1);
        let shared_variant =
            variants.first().filter(|_| variants.len() == 1).map_or("", |only| only);
        let of_sources = counts.iter().map(|(&source, counts)| {
            let detail = match (counts.first(), counts.last()) {
                _ if members.is_some() => None,
                (Some(least), Some(most)) if least < most => Some(format!("n = {least}–{most}")),
                (least, _) => least.map(|count| format!("n = {count}")),
            };
            let is_heading = drawn.len() == 1 && variants.len() > 1;
            source_entry(
                spec,
                sources[source],
                shared_variant,
                detail,
                (!is_heading).then(|| pen(source, 0)),
            )
        });
        let patterns = dashes.iter().map(|dash| DASHES[dash % DASHES.len()]);
        let of_variants = variants.iter().zip(patterns).map(|(name, dash)| Entry {
            name: name.clone(),
            is_own: spec.legend.iter().any(|(_, text)| text == name),
            detail: None,
            pen: Some(match drawn[..] {
                [only] => Pen { dash, ..pen(only, 0) },
                _ => Pen { color: GREYS[0].into(), dash, marker: None },
            }),
        });
        let entries =
            vec![of_sources.collect(), of_variants.filter(|_| variants.len() > 1).collect()];
        Self { pens: pens.collect(), entries, members }
    }
}

/// Gives each variant the first pattern that no other in its panels has, so that training is solid
/// and validation dashed, as on the page. `panels` lists the variants of each.
fn dashes(panels: &[IndexSet<usize>], variants: usize) -> Vec<usize> {
    let mut dashes = vec![None; variants];
    for &variant in panels.iter().flatten() {
        let others = panels.iter().filter(|panel| panel.contains(&variant)).flatten();
        let taken = BTreeSet::from_iter(others.filter_map(|&other| dashes[other]));
        dashes[variant] = dashes[variant].or((0..=taken.len()).find(|dash| !taken.contains(dash)));
    }
    dashes.into_iter().map(Option::unwrap_or_default).collect()
}

fn source_entry(
    spec: &Spec,
    source: &Group,
    variant: &str,
    detail: Option<String>,
    pen: Option<Pen>,
) -> Entry {
    let own = spec.own_text_for(source);
    Entry {
        name: joined([own.unwrap_or(&source.name), variant], ": "),
        is_own: own.is_some(),
        detail,
        pen,
    }
}

/// What tells a line from the other lines of its source.
fn variant(
    spec: &Spec,
    Curves { chart, .. }: &Curves,
    trace: &Trace,
    writers: Option<String>,
) -> String {
    let tag = if chart.tags.len() > 1 { spec.text_for(&chart.tags[trace.tag]) } else { "" };
    let own_axis = match trace.declared_axis.as_ref().filter(|&axis| *axis != chart.x_axis) {
        Some(XAxis::Tag(tag)) => format!("against {tag}"),
        Some(_) => "against seconds".into(),
        None => String::new(),
    };
    joined([tag, spec.text_for(&trace.part), &own_axis, &writers.unwrap_or_default()], ", ")
}

fn writers(trace: &Trace) -> Option<String> {
    match (trace.writers, trace.writer) {
        (2.., Some(writer)) => Some(format!("writer {}", writer + 1)),
        (writers @ 2.., None) => Some(format!("{writers} writers")),
        _ => None,
    }
}

fn members(trace: &Trace) -> Option<usize> {
    trace.intervals.iter().map(|interval| interval.members).max()
}

fn joined<const N: usize>(words: [&str; N], separator: &str) -> String {
    Vec::from_iter(words.into_iter().filter(|word| !word.is_empty())).join(separator)
}
