//! The report: one file that needs no server, no network and no script.

use askama::Template;
use scopeboard_graph::ScopePage;

const STYLE: &str = include_str!("../templates/report.css");
/// A setting of more bytes than this is wrapped.
const LONG_CELL: usize = 36;
/// An image whose URL has fewer bytes than this is probably enlarged, so its pixels are kept sharp.
const SMALL_IMAGE: usize = 16_000;

#[derive(Template)]
#[template(path = "report.html")]
pub struct Report {
    pub title: String,
    pub summary: String,
    pub version: &'static str,
    pub findings: Vec<Finding>,
    /// Notes on omitted content. Commands in a note are enclosed in backticks.
    pub left_out: Vec<String>,
    pub table: Table,
    pub charts: Vec<Chart>,
    pub galleries: Vec<Gallery>,
    pub graph: Option<Graph>,
}

pub struct Finding {
    pub severity: &'static str,
    pub kind: String,
    pub run: String,
    pub step: String,
    pub message: String,
    /// The index of the chart that shows the finding.
    pub chart: Option<usize>,
}

pub struct Table {
    /// How the rows were filtered and sorted.
    pub note: String,
    pub metrics: Vec<String>,
    /// The whole name and the short name of each.
    pub settings: Vec<(String, String)>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub name: String,
    /// Empty if the run has none.
    pub color: String,
    /// Three for each metric: last, lowest and highest.
    pub results: Vec<String>,
    pub settings: Vec<String>,
}

pub struct Chart {
    title: String,
    pub tags: Vec<String>,
    svg: String,
}

impl Chart {
    /// Gives the figure's clip path an id that is unique in the report. The replacements cannot
    /// match text from a log, since quotes in that text are escaped.
    pub fn new(index: usize, title: &str, tags: &[String], figure: &str) -> Self {
        let svg = figure
            .replace(r#"id="plot""#, &format!(r#"id="plot-{index}""#))
            .replace(r#""url(#plot)""#, &format!(r#""url(#plot-{index})""#));
        Self { title: title.into(), tags: tags.into(), svg }
    }
}

/// The cards of one kind of media.
pub struct Gallery {
    pub heading: &'static str,
    pub cards: Vec<Card>,
}

pub struct Card {
    pub title: String,
    pub panes: Vec<Pane>,
}

pub struct Pane {
    pub run: String,
    /// Empty if the run has none.
    pub color: String,
    pub note: String,
    pub content: Content,
}

pub enum Content {
    /// The run has no value at or before the chosen step.
    Nothing,
    /// Data URLs.
    Images(Vec<String>),
    /// HTML, which must be sanitized.
    Text(String),
    Ridges(Ridges),
}

impl Content {
    /// About how much it adds to the file.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Nothing => 0,
            Self::Text(html) => html.len(),
            Self::Images(parts) | Self::Ridges(Ridges { paths: parts, .. }) => {
                parts.iter().map(String::len).sum()
            }
        }
    }
}

pub struct Ridges {
    pub paths: Vec<String>,
    /// The height and the step of the first and the last ridge.
    pub steps: Vec<(f64, String)>,
    /// The values at the left, in the middle and at the right.
    pub ticks: [String; 3],
}

pub struct Graph {
    pub run: String,
    /// The first page shows the top level.
    pub pages: Vec<ScopePage>,
}
