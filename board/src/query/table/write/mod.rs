//! Writes a results table in each format. All but CSV and JSON, which keep every digit, write the
//! [`Printed`] table that the page shows.

mod csv;
mod digits;
mod latex;
mod plain;
mod printed;

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::printed::Printed;
use super::results::{Results, Row};

#[derive(Clone, Copy, clap::ValueEnum, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "TableFormat")]
pub enum Format {
    Text,
    Csv,
    Json,
    Markdown,
    Latex,
}

#[derive(Serialize)]
struct Document<'a> {
    rows: &'a [Row],
}

pub fn write(out: &mut dyn Write, results: &Results, format: Format) -> io::Result<()> {
    let text = match format {
        Format::Csv => return csv::write(out, results),
        Format::Json => serde_json::to_string_pretty(&Document { rows: &results.rows })? + "\n",
        Format::Text => plain::text(&Printed::new(results)),
        Format::Markdown => plain::markdown(&Printed::new(results)),
        Format::Latex => latex::table(&Printed::new(results)),
    };
    out.write_all(text.as_bytes())
}
