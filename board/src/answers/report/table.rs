//! The report's runs table, as text.

use std::collections::HashMap;

use scopeboard_reader::{Restarts, Trial, setting_text};
use scopeboard_web::report;

use crate::query::table::{Row, Table};
use crate::words::{count, natural_order, number};

const MAX_ROWS: usize = 200;
const MAX_HPARAMS: usize = 12;
const MAX_CELL_WIDTH: usize = 80;

/// `runs` must be sorted by priority, highest first.
pub fn table(runs: &[Trial], restarts: Restarts, left_out: &mut Vec<String>) -> report::Table {
    let Table { hparams, chosen, mut rows, .. } = Table::new(runs, Vec::new(), restarts);
    if rows.len() > MAX_ROWS {
        left_out.push(format!(
            "{} of the table. Select runs with --run.",
            count(rows.len() - MAX_ROWS, "row")
        ));
        let ranks: HashMap<_, _> = runs.iter().map(Trial::id).zip(0..).collect();
        rows.sort_by_cached_key(|row| ranks[&row.id]);
        rows.truncate(MAX_ROWS);
    }
    rows.sort_by(|a, b| natural_order(&a.name, &b.name));
    let mut settings: Vec<usize> = (0..hparams.len()).collect();
    if settings.len() > MAX_HPARAMS {
        settings.retain(|&at| rows.iter().any(|row| row.hparams[at] != rows[0].hparams[at]));
        settings.truncate(MAX_HPARAMS);
        left_out.push(format!(
            "{}: the table shows up to {MAX_HPARAMS} that differ between runs. \
             `board inspect --json` and `board diff` show the rest.",
            count(hparams.len() - settings.len(), "hyperparameter")
        ));
    }
    let cells = |row: &Row| {
        let setting = |&at: &usize| match &row.hparams[at] {
            serde_json::Value::Null => String::new(),
            value => console::truncate_str(&setting_text(value), MAX_CELL_WIDTH, "…").into_owned(),
        };
        let results =
            row.results.iter().map(|result| result.map(|n| number(n.0)).unwrap_or_default());
        (row.name.clone(), settings.iter().map(setting).chain(results).collect())
    };
    let rows = rows.iter().map(cells).collect();
    report::Table {
        settings: settings.iter().map(|&at| hparams[at].clone()).collect(),
        metrics: chosen,
        rows,
    }
}
