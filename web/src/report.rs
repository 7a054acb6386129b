//! The report: one file that needs no server, no network and no script.

use askama::Template;
use scopeboard_graph::ScopePage;

const STYLE: &str = include_str!("../templates/report.css");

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
    pub settings: Vec<String>,
    pub metrics: Vec<String>,
    /// A name, then a cell for each setting, and three for each metric: last, lowest and highest.
    pub rows: Vec<(String, Vec<String>)>,
}

pub struct Chart {
    pub tag: String,
    svg: String,
}

impl Chart {
    /// Gives the figure's clip path an id that is unique in the report. The replacements cannot
    /// match text from a log, since quotes in that text are escaped.
    pub fn new(index: usize, tag: &str, figure: &str) -> Self {
        let svg = figure
            .replace(r#"id="plot""#, &format!(r#"id="plot-{index}""#))
            .replace(r#""url(#plot)""#, &format!(r#""url(#plot-{index})""#));
        Self { tag: tag.into(), svg }
    }
}

pub struct Graph {
    pub run: String,
    /// The first page shows the top level.
    pub pages: Vec<ScopePage>,
}
