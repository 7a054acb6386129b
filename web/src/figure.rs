//! One or more charts as a standalone SVG, for papers. Lengths are in pixels from the top left corner.

use askama::Template;

#[derive(Debug, Default, Template)]
#[template(path = "figure.svg", escape = "html")]
pub struct Figure {
    pub title: String,
    pub width: f64,
    pub height: f64,
    /// The frame of each panel.
    pub plots: Vec<Frame>,
    /// `grid` and `axes` are SVG path data.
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
    /// A CSS class such as `curve` or `band`, for users who restyle the file.
    pub class: &'static str,
    pub path: String,
    pub color: String,
    pub opacity: f64,
    /// The stroke width. If `None`, the shape is filled instead.
    pub stroke: Option<f64>,
    pub dash: &'static str,
    /// The index of the frame to which the shape is clipped.
    pub clip: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub class: &'static str,
    /// Must contain no control characters, which XML does not allow.
    pub text: String,
    pub x: f64,
    pub y: f64,
    pub size: f64,
    /// `start`, `middle` or `end`.
    pub anchor: &'static str,
    /// Whether the text is rotated by 90°, to read from bottom to top.
    pub rotated: bool,
    /// If not empty, the text in pieces, each with its font family. Each is shaped by itself.
    pub spans: Vec<(String, String)>,
}

fn clip_id(index: &usize) -> String {
    if *index == 0 { "plot".into() } else { format!("plot{}", index + 1) }
}
