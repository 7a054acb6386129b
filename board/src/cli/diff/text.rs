//! Formats a diff as text, with sections for hyperparameters, graph and curves.

use std::io::{self, Write};

use scopeboard_graph::ModuleChange;
use scopeboard_graph::text::with_commas;
use scopeboard_reader::setting_text;

use crate::answers::diff::{Diff, GraphDiff, HparamDiff, ParameterCounts, TagDiff};
use crate::cli::terminal::{aligned, printable};
use crate::words::{count, integer, numbers_apart};

/// The limit for each section.
const MAX_LINES: usize = 60;

pub(super) fn write(out: &mut dyn Write, diff: &Diff) -> io::Result<()> {
    let (a, b) = (printable(&diff.trial.a), printable(&diff.trial.b));
    if diff.same {
        writeln!(out, "{a} and {b} do not differ.")?;
        if diff.of_models {
            return writeln!(out, "The values of their weights were not compared.");
        }
        let missing = match (diff.logged.hparams, diff.logged.graph) {
            (true, true) => return Ok(()),
            (true, false) => "a graph",
            (false, true) => "hyperparameters",
            (false, false) => "hyperparameters or a graph",
        };
        return writeln!(out, "Neither run logged {missing}.");
    }
    writeln!(out, "{a} → {b}")?;
    let sections = [
        ("Hyperparameters", settings(diff)),
        ("Graph", graph(diff)),
        ("Curves", curves(&diff.tags)),
        (&format!("Tags only in {a}"), diff.only_in_a.clone()),
        (&format!("Tags only in {b}"), diff.only_in_b.clone()),
    ];
    for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        writeln!(out, "\n{title}")?;
        lines.iter().take(MAX_LINES).try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
        if lines.len() > MAX_LINES {
            writeln!(out, "  (--json has the other {})", count(lines.len() - MAX_LINES, "line"))?;
        }
    }
    Ok(())
}

fn settings(diff: &Diff) -> Vec<String> {
    match (diff.logged.hparams, diff.hparams.is_empty()) {
        (_, true) if diff.of_models => Vec::new(),
        (false, _) => vec!["neither run logged any".into()],
        (true, true) => vec!["the same".into()],
        (true, false) => aligned(diff.hparams.iter().map(setting)),
    }
}

fn setting(HparamDiff { name, a, b }: &HparamDiff) -> Vec<String> {
    let [a, b] = [a, b].map(|value| value.as_ref().map_or("(not set)".into(), setting_text));
    vec![name.clone(), format!("{a} → {b}")]
}

fn graph(diff: &Diff) -> Vec<String> {
    match &diff.graph {
        Some(graph) if diff.logged.graph => changes(graph),
        Some(graph) if !graph.modules.is_empty() => {
            let note = "neither run logged a graph; these layers come from the names of tags";
            [note.into()].into_iter().chain(changes(graph)).collect()
        }
        _ => vec!["neither run logged a graph".into()],
    }
}

fn changes(graph: &GraphDiff) -> Vec<String> {
    let mut lines: Vec<String> = graph.problem.iter().chain(&graph.note).cloned().collect();
    lines.extend(graph.modules.iter().map(ModuleChange::to_string));
    // Changes in gradients, optimizers and savers mostly follow from changes in the model.
    let following = graph.changes.iter().filter(|change| change.housekeeping).count();
    if following > 0 && graph.modules.iter().any(|change| !change.housekeeping) {
        lines.push(format!(
            "and {} in gradients, optimizers and savers",
            count(following, "change")
        ));
    }
    let ParameterCounts { a, b } = graph.parameters;
    // Formats differ in what they count.
    if a != b && a.min(b) > 0 && graph.note.is_none() {
        lines.push(format!("in all: {} → {} parameters", with_commas(a), with_commas(b)));
    }
    if graph.modules.is_empty() && graph.problem.is_none() {
        lines.push("the same".into());
    }
    lines
}

fn curves(tags: &[TagDiff]) -> Vec<String> {
    let (same, different): (Vec<_>, Vec<_>) = tags.iter().partition(|tag| tag.same);
    let row = |TagDiff { tag, tag_in_b, a, b, best_is, parts_at, .. }: &TagDiff| {
        let first_difference = match parts_at {
            Some(step) => integer(step.0),
            None if a.last_step == b.last_step => "-".into(),
            None => {
                format!("- (they end at {} and {})", integer(a.last_step.0), integer(b.last_step.0))
            }
        };
        let pair = |a: f64, b: f64| [a, b].map(numbers_apart([a, b].into_iter())).join(" → ");
        let (last, best) = (pair(a.last.0, b.last.0), pair(a.best.0, b.best.0));
        let tag = tag_in_b.as_ref().map_or(tag.clone(), |other| format!("{tag} → {other}"));
        vec![tag, last, best, best_is.word().into(), first_difference]
    };
    let headings =
        ["TAG", "LAST", "BEST", "BEST IS", "DIFFER FROM STEP"].map(String::from).to_vec();
    let headings = (!different.is_empty()).then_some(headings);
    let mut lines = aligned(headings.into_iter().chain(different.into_iter().map(row)));
    lines.extend((!same.is_empty()).then(|| format!("the same in {}", count(same.len(), "tag"))));
    lines
}
