//! One HTML file with the findings, the runs table, the charts and the graph. It has no script.

mod charts;
mod table;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use scopeboard_reader::{Restarts, Store, Trial};
use scopeboard_web::report::{self, Report};

use super::check::{Finding, Severity, tally};
use crate::query::chart::Smoothing;
use crate::query::graphs;
use crate::words::{count, integer};

const MAX_CHARTED_RUNS: usize = 20;
const MAX_FINDINGS: usize = 100;
const MAX_GRAPH_BYTES: usize = 600 << 10;

pub struct Request<'a> {
    pub trials: &'a [Trial],
    /// The tags to chart. If empty, all scalar tags are charted.
    pub tags: &'a [String],
    pub smoothing: Smoothing,
    /// Findings about runs that are not in `trials` are ignored.
    pub findings: &'a [Finding],
}

/// Returns the HTML, and the notes on omitted content that the report also contains. This blocks.
pub fn html(store: &Store, request: &Request<'_>, restarts: Restarts) -> (String, Vec<String>) {
    let mut left_out = Vec::new();
    let names: HashSet<_> = request.trials.iter().map(Trial::name).collect();
    let mut findings = request.findings.to_vec();
    findings.retain(|finding| finding.trial.as_deref().is_none_or(|name| names.contains(name)));
    if findings.len() > MAX_FINDINGS {
        let rest = count(findings.len() - MAX_FINDINGS, "finding");
        left_out.push(format!("The {rest} of lowest severity. `board check` lists all findings."));
    }

    let runs = by_priority(request.trials, &findings);
    let charted = &runs[..runs.len().min(MAX_CHARTED_RUNS)];
    if charted.len() < runs.len() {
        left_out.push(format!(
            "The curves of {}: the charts show up to {MAX_CHARTED_RUNS} runs, first those with \
             findings and then the most recent. Select runs with --run, or in the page.",
            count(runs.len() - charted.len(), "run")
        ));
    }
    let charts = charts::charts(charted, request, &findings, restarts, &mut left_out);
    let table = table::table(&runs, restarts, &mut left_out);
    let graph = graph(&runs, &mut left_out);
    let describe = |finding: &Finding| report::Finding {
        severity: finding.severity.word(),
        kind: finding.kind.replace('_', " "),
        run: finding.trial.clone().unwrap_or_default(),
        step: finding.step.map(|step| integer(step.0)).unwrap_or_default(),
        message: finding.message.clone(),
        chart: charts.iter().position(|chart| finding.tag.as_deref() == Some(&chart.tag)),
    };
    let report = Report {
        title: store.logdir().short_name().unwrap_or_else(|| store.logdir().to_string()),
        summary: format!("{} · {}", count(runs.len(), "run"), tally(&findings)),
        version: env!("CARGO_PKG_VERSION"),
        findings: findings.iter().take(MAX_FINDINGS).map(describe).collect(),
        left_out: left_out.clone(),
        table,
        charts,
        graph,
    };
    (report.to_string(), left_out)
}

/// Sorts runs with errors first, then runs with warnings, then the most recently updated.
fn by_priority(runs: &[Trial], findings: &[Finding]) -> Vec<Trial> {
    // Findings are sorted most severe first, and the last entry for a key wins, so reverse them.
    let worst_severity: HashMap<_, _> =
        findings.iter().rev().map(|finding| (finding.trial.as_deref(), finding.severity)).collect();
    let mut runs = runs.to_vec();
    runs.sort_by_cached_key(|run| {
        let severity = worst_severity.get(&Some(run.name())).copied().unwrap_or(Severity::Note);
        (severity, Reverse(run.last_time().map(|time| time.0 as i64)))
    });
    runs
}

fn graph(runs: &[Trial], left_out: &mut Vec<String>) -> Option<report::Graph> {
    let mut drawable = runs.iter().filter_map(|run| Some((run, graphs::of_trial(run)?)));
    let (run, (part, choices)) = drawable.next()?;
    if let others @ 1.. = drawable.count() {
        left_out.push(format!(
            "The graphs of {}. Select a run with --run.",
            count(others, "other run")
        ));
    }
    let graph =
        choices[0].load(part).inspect_err(|error| left_out.push(format!("The graph: {error}.")));
    let drawn = graph.ok()?.scope_pages(MAX_GRAPH_BYTES, scopeboard_web::graph::svg);
    if drawn.undrawn > 0 {
        let scopes = count(drawn.undrawn, "scope");
        left_out.push(format!(
            "The contents of {scopes}. To draw a scope, use `board graph --expand SCOPE`."
        ));
    }
    Some(report::Graph { run: run.name().to_string(), pages: drawn.pages })
}
