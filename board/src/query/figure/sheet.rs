//! A figure while it is laid out, from top to bottom.

use scopeboard_web::figure::{Figure, Label};

use super::Spec;
use super::style::Style;
use super::text::printable;

pub struct Sheet {
    /// Its height is that of what has been laid out so far.
    pub figure: Figure,
    pub style: &'static Style,
    pub warnings: Vec<String>,
}

impl Sheet {
    pub fn new(spec: &Spec) -> Self {
        let tags = spec.panels.iter().flat_map(|panel| &panel.chart.tags).map(String::as_str);
        let title = match spec.title.trim() {
            "" => printable(&tags.collect::<Vec<_>>().join(", ")),
            title => printable(title),
        };
        let figure = Figure { title, width: spec.total_width(), ..Figure::default() };
        Self { figure, style: spec.style(), warnings: Vec::new() }
    }

    /// The lines of a text that the user wrote, who is told if it does not fit.
    pub fn wrap_own(&mut self, text: &str, width: f64, size: f64, max_lines: usize) -> Vec<String> {
        if text.trim().is_empty() {
            return Vec::new();
        }
        let (lines, is_cut) = self.style.wrap(text.trim(), width, size, max_lines);
        if is_cut {
            self.warn_of_cut(text);
        }
        lines
    }

    pub fn warn_of_cut(&mut self, text: &str) {
        let start: String = text.chars().take(40).collect();
        let warning =
            format!("the text that begins “{start}” is too long for this size, and was cut");
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

pub fn label(
    class: &'static str,
    text: &str,
    (x, y): (f64, f64),
    size: f64,
    anchor: &'static str,
) -> Label {
    Label { class, text: printable(text), x, y, size, anchor, rotated: false, spans: Vec::new() }
}
