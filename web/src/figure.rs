//! A chart as a standalone SVG, for papers. Lengths are in pixels from the top left corner.

use askama::Template;

#[derive(Debug, Default, Template)]
#[template(path = "figure.svg", escape = "html")]
pub struct Figure {
    pub title: String,
    pub width: f64,
    pub height: f64,
    pub plot: Frame,
    /// Path data.
    pub grid: String,
    pub axes: String,
    /// From back to front.
    pub shapes: Vec<Shape>,
    pub labels: Vec<Label>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// What it shows, such as `curve` or `band`, for those who restyle the file.
    pub class: &'static str,
    pub path: String,
    pub color: String,
    pub opacity: f64,
    /// The width of its stroke. With none, it is filled.
    pub stroke: Option<f64>,
    pub dash: &'static str,
    /// Whether it ends at the plot's frame.
    pub clipped: bool,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub class: &'static str,
    /// It may hold no control character, since XML cannot.
    pub text: String,
    pub x: f64,
    pub y: f64,
    pub size: f64,
    /// `start`, `middle` or `end`.
    pub anchor: &'static str,
    /// Whether it reads upwards.
    pub rotated: bool,
}
