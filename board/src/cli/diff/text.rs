//! Formats a diff as text, with sections for hyperparameters, graph and curves.

use std::io::{self, Write};

use scopeboard_graph::Change;
use scopeboard_reader::setting_text;

use crate::answers::diff::{Diff, GraphDiff, HparamDiff, TagDiff};
use crate::cli::terminal::{aligned, printable};
use crate::words::{count, integer, numbers_apart};

/// The limit for each section.
const MAX_LINES: usize = 60;

pub(super) fn write(out: &mut dyn Write, diff: &Diff) -> io::Result<()> {
    let (a, b) = (printable(&diff.trial.a), printable(&diff.trial.b));
    if diff.same {
        writeln!(out, "{a} and {b} do not differ.")?;
        let missing = match (diff.logged.hparams || diff.of_models, diff.logged.graph) {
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
        Some(graph) if !graph.changes.is_empty() => {
            let note = "neither run logged a graph; these layers come from the names of tags";
            [note.into()].into_iter().chain(changes(graph)).collect()
        }
        _ => vec!["neither run logged a graph".into()],
    }
}

fn changes(graph: &GraphDiff) -> Vec<String> {
    let (auxiliary, model): (Vec<_>, Vec<_>) =
        graph.changes.iter().partition(|change| change.housekeeping);
    let describe = |change: &Change| {
        let class = Some(change.class.clone()).filter(|class| !class.is_empty());
        let details: Vec<_> = class
            .into_iter()
            .chain((change.kind != "op").then(|| count(change.ops, "op")))
            .collect();
        let heading =
            format!("{:7}  {} ({})", change.change.word(), change.name, details.join(", "));
        [heading]
            .into_iter()
            .chain(change.differences.iter().map(|difference| format!("           {difference}")))
            .collect::<Vec<_>>()
    };
    // Changes in gradients, optimizers and savers mostly follow from changes in the model, so they
    // are listed only if the model is unchanged.
    let (shown, counted) = if model.is_empty() { (auxiliary, 0) } else { (model, auxiliary.len()) };
    let mut lines: Vec<_> =
        graph.problem.iter().cloned().chain(shown.into_iter().flat_map(describe)).collect();
    if counted > 0 {
        lines.push(format!("and {} in gradients, optimizers and savers", count(counted, "change")));
    }
    if lines.is_empty() { vec!["the same".into()] } else { lines }
}

fn curves(tags: &[TagDiff]) -> Vec<String> {
    let (same, different): (Vec<_>, Vec<_>) = tags.iter().partition(|tag| tag.same);
    let row = |TagDiff { tag, a, b, best_is, parts_at, .. }: &TagDiff| {
        let first_difference = match parts_at {
            Some(step) => integer(step.0),
            None if a.last_step == b.last_step => "-".into(),
            None => {
                format!("- (they end at {} and {})", integer(a.last_step.0), integer(b.last_step.0))
            }
        };
        let pair = |a: f64, b: f64| [a, b].map(numbers_apart([a, b].into_iter())).join(" → ");
        let (last, best) = (pair(a.last.0, b.last.0), pair(a.best.0, b.best.0));
        vec![tag.clone(), last, best, best_is.word().into(), first_difference]
    };
    let headings =
        ["TAG", "LAST", "BEST", "BEST IS", "DIFFER FROM STEP"].map(String::from).to_vec();
    let headings = (!different.is_empty()).then_some(headings);
    let mut lines = aligned(headings.into_iter().chain(different.into_iter().map(row)));
    lines.extend((!same.is_empty()).then(|| format!("the same in {}", count(same.len(), "tag"))));
    lines
}
