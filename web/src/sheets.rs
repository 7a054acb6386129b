//! A graph whose scopes open and close with no server, for a notebook or an HTML file.

use askama::Template;
use scopeboard_graph::text::count;
use scopeboard_graph::{Drawing, Graph, ScopePage, ScopePages};

use crate::graph::{self, svg};

const STYLE: &str = include_str!("../templates/sheets.css");
/// Scopes are drawn until their SVGs take this much, since a saved notebook holds them all.
const MAX_BYTES: usize = 400 << 10;
/// A scope whose SVG alone is larger gets an empty sheet, which says so.
const MAX_SHEET_BYTES: usize = 400 << 10;

/// An HTML fragment with no ids, so that a page can hold any number of them. It stays hidden in a
/// viewer that removes its style sheet.
#[derive(Template)]
#[template(path = "sheets.html")]
pub struct Sheets {
    /// The first shows the top level.
    pages: Vec<ScopePage>,
    undrawn: usize,
}

impl Sheets {
    pub fn new(graph: &Graph) -> Self {
        let ScopePages { pages, undrawn } = graph.scope_pages(MAX_BYTES, without_style);
        Self { pages, undrawn }
    }

    /// Whether the top level is small enough to be included.
    pub fn has_top_level(&self) -> bool {
        !self.pages[0].svg.is_empty()
    }

    /// A whole HTML file.
    pub fn document(&self) -> String {
        Document { sheets: self }.to_string()
    }
}

#[derive(Template)]
#[template(path = "sheets-document.html")]
struct Document<'a> {
    sheets: &'a Sheets,
}

/// The sheets share one copy of the graph's style.
fn without_style(drawing: &Drawing<'_>) -> String {
    let svg = svg(drawing).replacen(graph::STYLE, "", 1);
    if svg.len() > MAX_SHEET_BYTES { String::new() } else { svg }
}
