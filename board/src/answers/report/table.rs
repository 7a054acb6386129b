//! The report's runs table, as text.

use std::collections::HashSet;

use scopeboard_reader::{Restarts, RunName, Trial, Workspace, setting_text};
use scopeboard_web::report;
use serde::Deserialize;
use ts_rs::TS;

use super::Colors;
use crate::query::setting_names::short_name;
use crate::query::table::{Table, differing_settings, setting_names};
use crate::words::{count, natural_order, number};

const MAX_ROWS: usize = 200;
const MAX_HPARAMS: usize = 12;
const MAX_CELL_WIDTH: usize = 160;

/// A table whose rows are chosen and sorted, and whose cells are written out.
#[derive(Clone, Deserialize, TS)]
#[ts(rename = "ReportTable")]
pub struct Written {
    /// How the rows were filtered and sorted.
    note: String,
    metrics: Vec<String>,
    /// The whole name and the short name of each.
    settings: Vec<(String, String)>,
    rows: Vec<Row>,
}

#[derive(Clone, Deserialize, TS)]
#[ts(rename = "ReportRow")]
struct Row {
    id: String,
    name: String,
    /// The last, lowest and highest value of each metric.
    results: Vec<String>,
    settings: Vec<String>,
}

impl Written {
    /// `runs` must be sorted by priority, highest first.
    pub fn new(
        runs: &[Trial],
        workspace: &Workspace,
        restarts: Restarts,
        left_out: &mut Vec<String>,
    ) -> Self {
        if runs.len() > MAX_ROWS {
            let rest = count(runs.len() - MAX_ROWS, "row");
            left_out.push(format!("{rest} of the table. Select runs with --run."));
        }
        let mut runs = runs[..runs.len().min(MAX_ROWS)].to_vec();
        runs.sort_by(|a, b| natural_order(a.name(), b.name()));
        let names = setting_names(&runs);
        let mut settings = Vec::from_iter(names.iter().copied());
        if names.len() > MAX_HPARAMS {
            settings = differing_settings(&runs);
            settings.truncate(MAX_HPARAMS);
        }
        if settings.len() < names.len() {
            left_out.push(format!(
                "{}: the table shows up to {MAX_HPARAMS} that differ between runs. \
                 `board inspect --json` and `board diff` show the rest.",
                count(names.len() - settings.len(), "hyperparameter")
            ));
        }
        let Table { chosen, rows, .. } = Table::new(&runs, <_>::default(), workspace, restarts);
        let column = |at: usize| {
            tell_apart(&Vec::from_iter(rows.iter().map(|row| row.results[at].map(|n| n.0))))
        };
        let results: Vec<_> = (0..3 * chosen.len()).map(column).collect();
        let row = |(at, run): (usize, &Trial)| {
            let setting = |&name: &&str| run.settings().get(name).map(setting_text);
            Row {
                id: (**run.id()).into(),
                name: run.name().into(),
                results: results.iter().map(|column| column[at].clone()).collect(),
                settings: settings.iter().map(|name| setting(name).unwrap_or_default()).collect(),
            }
        };
        let heading = |&name: &&str| (name.into(), short_name(&names, name).into());
        Self {
            note: String::new(),
            metrics: chosen,
            settings: settings.iter().map(heading).collect(),
            rows: runs.iter().enumerate().map(row).collect(),
        }
    }

    pub fn colored(self, colors: &Colors) -> report::Table {
        let cut = |text: &String| console::truncate_str(text, MAX_CELL_WIDTH, "…").into_owned();
        let row = |Row { id, name, results, settings }| report::Row {
            color: colors.get(&RunName::from(id.as_str())).cloned().unwrap_or_default(),
            name,
            results,
            settings: settings.iter().map(cut).collect(),
        };
        let Self { note, metrics, settings, rows } = self;
        report::Table { note, metrics, settings, rows: rows.into_iter().map(row).collect() }
    }
}

/// The values with the fewest digits, from four, that make different ones look different.
fn tell_apart(values: &[Option<f64>]) -> Vec<String> {
    let texts = |digits: usize| {
        Vec::from_iter(
            values.iter().map(|value| value.map_or(String::new(), |v| rounded(v, digits))),
        )
    };
    let distinct = |texts: &[String]| texts.iter().collect::<HashSet<_>>().len();
    let exact = texts(17);
    (4..17).map(texts).find(|texts| distinct(texts) >= distinct(&exact)).unwrap_or(exact)
}

fn rounded(value: f64, digits: usize) -> String {
    if digits <= 4 || !value.is_finite() || (value.fract() == 0.0 && value.abs() < 1e9) {
        return number(value);
    }
    // Most results are 32-bit floats: 0.10000000149011612 was 0.1 when it was logged.
    let single = Some(value as f32).filter(|&single| f64::from(single) == value);
    let value = single.and_then(|single| single.to_string().parse().ok()).unwrap_or(value);
    let value: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if (1e-3..1e6).contains(&value.abs()) { value.to_string() } else { format!("{value:e}") }
}
