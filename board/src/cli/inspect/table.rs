//! Formats an inspection as text: a row for each trial, then a line for each kind of summary.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use console::{Alignment, measure_text_width, pad_str};
use indexmap::IndexMap;
use scopeboard_reader::{EVENTS, Spelling, Tag};

use crate::cli::terminal::printable;
use crate::query::inspect::{Inspection, Progress, RunDigest, TrialDigest, TrialProblem};
use crate::words;

const GAP: &str = "  ";
const MAX_PROBLEMS: usize = 20;
/// Tags with these words get a column first, in this order.
const PRIORITY_WORDS: [&str; 6] = ["loss", "rew", "return", "acc", "score", "error"];

pub(super) fn write(
    out: &mut dyn Write,
    inspection: &Inspection,
    now: f64,
    width: usize,
) -> io::Result<()> {
    let sections =
        [runs(inspection, now, width), contents(inspection, width), problems(inspection)];
    let sections: Vec<_> = sections
        .into_iter()
        .filter(|lines| !lines.is_empty())
        .map(|lines| lines.join("\n") + "\n")
        .collect();
    out.write_all(sections.join("\n").as_bytes())
}

/// A column of the table: its heading, then a cell for each trial.
struct Column {
    cells: Vec<String>,
    width: usize,
}

impl Column {
    fn new(heading: &str, cells: impl Iterator<Item = Option<String>>) -> Self {
        let cells = cells.map(|cell| cell.unwrap_or_else(|| "-".into()));
        let cells: Vec<_> = [printable(heading)].into_iter().chain(cells).collect();
        Self { width: cells.iter().map(|cell| measure_text_width(cell)).max().unwrap_or(0), cells }
    }
}

fn runs(inspection: &Inspection, now: f64, width: usize) -> Vec<String> {
    if inspection.runs.is_empty() {
        return Vec::new();
    }
    let digests = || inspection.trials.iter().map(|trial| &trial.progress);
    let last_write = |run: &Progress| {
        let age = run.last_wall_time.map(|time| words::age(now - time.0));
        if run.stale { Some(age.map_or("stale".into(), |age| age + ", stale")) } else { age }
    };
    let step = |trial: &TrialDigest| {
        let total = trial.facts.total_steps.map(|total| format!("/{}", words::integer(total.0)));
        Some(words::integer(trial.progress.last_step?.0) + &total.unwrap_or_default())
    };
    let trials = || inspection.trials.iter();
    let name = |trial: &TrialDigest| {
        Some(printable(&trial.name) + if trial.hidden { " (hidden)" } else { "" })
    };
    let mut columns = vec![Column::new("RUN", trials().map(name))];
    if trials().any(|trial| trial.formats != [EVENTS]) {
        columns.push(Column::new("FORMAT", trials().map(|trial| Some(trial.formats.join("+")))));
    }
    if trials().any(|trial| trial.status.is_some()) {
        columns
            .push(Column::new("STATUS", trials().map(|trial| Some(trial.status?.word().into()))));
    }
    let text_columns = columns.len();
    columns.push(Column::new("STEP", trials().map(step)));
    columns.push(Column::new("LAST WRITE", digests().map(last_write)));
    let tags = join_spellings(inspection, tags_by_priority(inspection));
    let mut shown = 0;
    for spellings in &tags {
        let value = |run: &Progress| Some(spellings.iter().find_map(|&tag| run.latest.get(tag))?.0);
        let (tag, values) = (spellings[0], || digests().map(value));
        let number = words::numbers_apart(values().flatten());
        let column = Column::new(tag, values().map(|value| value.map(&number)));
        let used: usize = columns.iter().map(|column| column.width + GAP.len()).sum();
        if shown > 0 && used + column.width > width {
            break;
        }
        columns.push(column);
        shown += 1;
    }
    let row = |row: usize| {
        let cells = columns.iter().enumerate().map(|(index, column)| {
            let alignment = if index < text_columns { Alignment::Left } else { Alignment::Right };
            pad_str(&column.cells[row], column.width, alignment, None)
        });
        cells.collect::<Vec<_>>().join(GAP)
    };
    let mut lines: Vec<_> = (0..=inspection.trials.len()).map(row).collect();
    for spellings in tags[..shown].iter().filter(|spellings| spellings.len() > 1) {
        let others = Vec::from_iter(spellings[1..].iter().map(|tag| printable(tag))).join(", ");
        lines.push(format!("({} also shows {others})", printable(spellings[0])));
    }
    if shown < tags.len() {
        lines
            .push(format!("({}; choose with --tag)", words::count(tags.len() - shown, "more tag")));
    }
    lines
}

/// Orders tags for the columns: first tags whose last value is not finite, then tags with one of
/// the `PRIORITY_WORDS`, then the tags that most runs have.
fn tags_by_priority(inspection: &Inspection) -> Vec<&Tag> {
    let mut found = BTreeMap::<&Tag, (usize, bool)>::new();
    for (tag, value) in inspection.trials.iter().flat_map(|trial| &trial.progress.latest) {
        let (runs, finite) = found.entry(tag).or_insert((0, true));
        (*runs, *finite) = (*runs + 1, *finite && value.0.is_finite());
    }
    let mut tags: Vec<_> = found.into_iter().collect();
    tags.sort_by_cached_key(|&(tag, (runs, finite))| {
        let name = tag.to_lowercase();
        let word = PRIORITY_WORDS.iter().position(|word| name.contains(word));
        (finite, word.is_none(), Reverse(runs), word, name.len())
    });
    tags.into_iter().map(|(tag, _)| tag).collect()
}

/// Where formats are mixed, spellings of one name share a column, unless a trial has two of them.
fn join_spellings<'a>(inspection: &Inspection, tags: Vec<&'a Tag>) -> Vec<Vec<&'a Tag>> {
    let trials = &inspection.trials;
    let is_mixed = trials.iter().any(|trial| trial.formats != trials[0].formats);
    let (mut columns, mut by_spelling) = (Vec::<Vec<&Tag>>::new(), BTreeMap::new());
    for tag in tags {
        let at = *by_spelling.entry(Spelling::of(tag)).or_insert(columns.len());
        let has_both = |others: &[&Tag]| {
            let mut all = trials.iter().map(|trial| &trial.progress.latest);
            all.any(|own| own.contains_key(tag) && others.iter().any(|&tag| own.contains_key(tag)))
        };
        match columns.get_mut(at).filter(|others| is_mixed && !has_both(others)) {
            Some(others) => others.push(tag),
            None => columns.push(vec![tag]),
        }
    }
    columns
}

fn contents(inspection: &Inspection, width: usize) -> Vec<String> {
    let mut kinds = IndexMap::<&str, (BTreeSet<&str>, usize)>::new();
    for (plugin, counts) in inspection.runs.values().flat_map(RunDigest::counts) {
        let (tags, values) =
            kinds.entry(if plugin.is_empty() { "no plugin" } else { plugin }).or_default();
        tags.extend(counts.keys().map(|tag| &**tag));
        *values += counts.values().sum::<usize>();
    }
    let mut entries: Vec<(String, String, Vec<String>)> = kinds
        .into_iter()
        .map(|(plugin, (tags, values))| {
            let total =
                format!("{} in {}", words::count(values, "value"), words::count(tags.len(), "tag"));
            (printable(plugin), total, tags.into_iter().map(printable).collect())
        })
        .collect();
    let hparams: BTreeSet<_> =
        inspection.trials.iter().flat_map(|trial| trial.settings.keys()).collect();
    entries.push((
        "settings".into(),
        words::count(hparams.len(), "name"),
        hparams.into_iter().map(|name| printable(name)).collect(),
    ));
    let summaries = inspection.trials.iter().flat_map(|trial| &trial.facts.summary);
    let summary: BTreeSet<_> = summaries.flat_map(BTreeMap::keys).collect();
    let names = summary.iter().map(|name| printable(name)).collect();
    entries.push(("summary".into(), words::count(summary.len(), "final value"), names));
    let graphs = inspection.trials.iter().filter_map(|trial| {
        let graph = trial.runs.iter().rev().find_map(|run| inspection.runs[run].graph.as_ref())?;
        Some(format!("{} ({})", printable(&trial.name), words::count(graph.nodes, "node")))
    });
    let graphs: Vec<_> = graphs.collect();
    entries.push(("graphs".into(), format!("in {}", words::count(graphs.len(), "run")), graphs));
    for (kind, found) in &inspection.undrawn {
        let total = format!("not drawn, in {}", words::count(found.runs.len(), "run"));
        entries.push((
            printable(kind),
            total,
            found.runs.iter().map(|run| printable(run)).collect(),
        ));
    }

    entries.retain(|(_, _, names)| !names.is_empty());
    let indent = entries.iter().map(|(kind, ..)| measure_text_width(kind)).max().unwrap_or(0);
    let line = |(kind, total, names): &(String, String, Vec<String>)| {
        let line = format!(
            "{}{GAP}{total}: {}",
            pad_str(kind, indent, Alignment::Left, None),
            names.join(", ")
        );
        console::truncate_str(&line, width, "…").into_owned()
    };
    entries.iter().map(line).collect()
}

fn problems(inspection: &Inspection) -> Vec<String> {
    let all = &inspection.problems;
    let line = |TrialProblem { problem, .. }: &TrialProblem| {
        format!("{GAP}{}: {}", printable(&problem.file), printable(&problem.message))
    };
    let heading = (!all.is_empty()).then(|| words::count(all.len(), "problem") + ":");
    let rest = (all.len() > MAX_PROBLEMS).then(|| format!("{GAP}(--json lists the rest)"));
    heading.into_iter().chain(all.iter().take(MAX_PROBLEMS).map(line)).chain(rest).collect()
}
