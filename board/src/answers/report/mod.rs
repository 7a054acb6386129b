//! One HTML file with the findings, the runs table, the charts, the media and the graph. It has no
//! script.

pub mod charts;
pub mod media;
mod ridges;
pub mod table;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use scopeboard_reader::{Restarts, RunName, Store, Trial, Workspace};
use scopeboard_web::report::{self, Report};

use super::check::{Finding, Severity, tally};
use crate::query::chart::Smoothing;
use crate::query::graphs;
use crate::query::groups::{Group, ungrouped};
use crate::query::view::Screen;
use crate::words::{count, integer};

const MAX_CHARTED_RUNS: usize = 20;
/// As many as a legend lists.
const MAX_LINES_OF_VIEW: usize = 40;
const MAX_NAMED: usize = 12;
const MAX_FINDINGS: usize = 100;
const MAX_GRAPH_BYTES: usize = 600 << 10;

pub struct Request<'a> {
    pub trials: &'a [Trial],
    /// The tags to chart. If empty, all scalar tags are charted.
    pub tags: &'a [String],
    pub smoothing: Smoothing,
    /// Findings about runs that are not in `trials` are ignored.
    pub findings: &'a [Finding],
    /// It replaces `tags` and `smoothing`.
    pub view: Option<View>,
}

/// The colour of each trial, by its id.
pub type Colors = HashMap<RunName, String>;

/// What the page shows.
pub struct View {
    /// The lines or bands of each chart.
    pub sources: Vec<Group>,
    pub colors: Colors,
    pub charts: Vec<charts::Wanted>,
    pub media: Vec<media::Wanted>,
    pub table: table::Written,
    /// Notes on what the page did not send.
    pub left_out: Vec<String>,
}

/// Returns the HTML, and the notes on omitted content that the report also contains. This blocks.
pub fn html(store: &Store, request: Request<'_>, restarts: Restarts) -> (String, Vec<String>) {
    let mut left_out = Vec::new();
    let names: HashSet<_> = request.trials.iter().map(Trial::name).collect();
    let mut findings = request.findings.to_vec();
    findings.retain(|finding| finding.trial.as_deref().is_none_or(|name| names.contains(name)));
    if findings.len() > MAX_FINDINGS {
        let rest = count(findings.len() - MAX_FINDINGS, "finding");
        left_out.push(format!("The {rest} of lowest severity. `board check` lists all findings."));
    }

    let workspace = &store.workspace();
    let runs = by_priority(request.trials, &findings);
    let mut view = match request.view {
        Some(view) => view,
        None => View::of(&runs, request.tags, request.smoothing, workspace, restarts),
    };
    view.limit_sources(&runs);
    left_out.append(&mut view.left_out);
    let charts = charts::charts(&view.sources, &view.charts, &findings, restarts, &mut left_out);
    let galleries = media::galleries(&runs, &view.media, &view.colors, restarts, &mut left_out);
    let graph = graph(&runs, &mut left_out);
    let describe = |finding: &Finding| report::Finding {
        severity: if finding.expected { "expected" } else { finding.severity.word() },
        kind: finding.kind.replace('_', " "),
        run: finding.trial.clone().unwrap_or_default(),
        step: finding.step.map(|step| integer(step.0)).unwrap_or_default(),
        message: finding.message.clone(),
        chart: finding.tag.as_deref().and_then(|tag| {
            let has_tag = |chart: &report::Chart| chart.tags.iter().any(|own| own == tag);
            charts.iter().position(has_tag)
        }),
    };
    let report = Report {
        title: store.logdir().short_name().unwrap_or_else(|| store.logdir().to_string()),
        summary: format!("{} · {}", count(runs.len(), "run"), tally(&findings)),
        version: env!("CARGO_PKG_VERSION"),
        findings: findings.iter().take(MAX_FINDINGS).map(describe).collect(),
        left_out: left_out.clone(),
        table: view.table.colored(&view.colors),
        charts,
        galleries,
        graph,
    };
    (report.to_string(), left_out)
}

impl View {
    /// What the page shows for a saved view. `smoothing` replaces the view's own.
    pub fn saved(screen: Screen, smoothing: Option<Smoothing>, restarts: Restarts) -> Self {
        let mut charts: Vec<_> = screen.cards().into_iter().map(charts::Wanted::from).collect();
        for wanted in &mut charts {
            wanted.chart.smoothing = smoothing.unwrap_or(wanted.chart.smoothing);
        }
        let Screen { trials, sources, tag_filter, store, .. } = screen;
        let colors = sources.iter().flat_map(|source| {
            source.trials.iter().map(|trial| (trial.id().clone(), source.color.clone()))
        });
        let (mut media, mut left_out) = (media::all(&trials), Vec::new());
        media.retain(|one| tag_filter.matches(&one.tag));
        let table = table::Written::new(&trials, &store.workspace(), restarts, &mut left_out);
        Self { colors: colors.collect(), sources, charts, media, table, left_out }
    }

    /// The view without a page. `runs` must be sorted by priority, highest first.
    fn of(
        runs: &[Trial],
        tags: &[String],
        smoothing: Smoothing,
        workspace: &Workspace,
        restarts: Restarts,
    ) -> Self {
        let (charted, rest) = runs.split_at(runs.len().min(MAX_CHARTED_RUNS));
        let mut left_out = Vec::from_iter(omitted_curves(rest.len(), MAX_CHARTED_RUNS, "run"));
        let sources = ungrouped(charted);
        let color = |source: &Group| (source.trials[0].id().clone(), source.color.clone());
        let mut media = media::all(runs);
        media.retain(|one| tags.is_empty() || tags.contains(&one.tag));
        Self {
            colors: sources.iter().map(color).collect(),
            charts: charts::plain(charted, tags, smoothing, workspace),
            table: table::Written::new(runs, workspace, restarts, &mut left_out),
            media,
            sources,
            left_out,
        }
    }

    /// Keeps the sources whose runs are first in `runs`.
    fn limit_sources(&mut self, runs: &[Trial]) {
        let ranks: HashMap<_, usize> = runs.iter().map(Trial::id).zip(0..).collect();
        let rank = |source: &Group| {
            source.trials.iter().filter_map(|run| ranks.get(run.id())).min().copied()
        };
        let mut sorted: Vec<_> = self.sources.iter().filter_map(rank).collect();
        sorted.sort_unstable();
        let Some(&first_omitted) = sorted.get(MAX_LINES_OF_VIEW) else { return };
        let noun = if self.sources.len() < runs.len() { "group" } else { "run" };
        self.sources.retain(|source| rank(source).is_some_and(|rank| rank < first_omitted));
        self.left_out.extend(omitted_curves(
            sorted.len() - self.sources.len(),
            MAX_LINES_OF_VIEW,
            noun,
        ));
    }
}

fn omitted_curves(omitted: usize, limit: usize, noun: &str) -> Option<String> {
    (omitted > 0).then(|| {
        format!(
            "The curves of {}: the charts show up to {limit} {noun}s, first those with \
             findings and then the most recent. Select runs with --run, or in the page.",
            count(omitted, noun)
        )
    })
}

/// The first few names, and how many more there are.
fn listed(names: &[String]) -> String {
    let (first, rest) = names.split_at(names.len().min(MAX_NAMED));
    // A note reaches the terminal, and backticks in it mark a command.
    let first = first.join(", ").replace('`', "'").replace(char::is_control, " ");
    if rest.is_empty() { first } else { format!("{first} and {} more", integer(rest.len() as i64)) }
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
            "The graphs of {}. Select a run with --run, or in the page.",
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
