//! Converts traces into the shapes of a figure's plot, with the same styles as in the page.

use std::collections::BTreeSet;

use scopeboard_web::figure::{Frame, Shape};

use super::scale::Scale;
use super::simplify::simplified;
use super::style::Style;
use crate::query::chart::{BandInterval, Role, Sample, Trace, plottable};

/// The page uses the same patterns.
const DASHES: [&str; 6] = ["", "6 3", "1.5 3", "8 3 1.5 3", "12 4", "4 2 4 6"];
/// Pixel coordinates are clamped to this magnitude. It is large enough to preserve the direction of
/// a line segment, and small enough for any renderer.
const MAX_COORDINATE: f64 = 1e5;

pub fn dash_of(trace: &Trace, tags: usize) -> &'static str {
    DASHES[(trace.tag + trace.writer.unwrap_or(0) * tags) % DASHES.len()]
}

#[derive(Clone, Copy)]
pub struct Plot {
    /// Which of the figure's panels it is.
    pub index: usize,
    pub frame: Frame,
    pub x: Scale,
    pub y: Scale,
    pub style: &'static Style,
}

impl Plot {
    pub fn pixel_x(&self, x: f64) -> f64 {
        (self.frame.left + self.x.position(x) * self.frame.width)
            .clamp(-MAX_COORDINATE, MAX_COORDINATE)
    }

    /// A value that the y axis cannot show is placed at the bottom.
    pub fn pixel_y(&self, y: f64) -> f64 {
        let position = if plottable(y, self.y.log) { self.y.position(y) } else { 0.0 };
        (self.frame.top + (1.0 - position) * self.frame.height)
            .clamp(-MAX_COORDINATE, MAX_COORDINATE)
    }

    /// The shapes behind the curves: a band, raw values or superseded branches.
    pub fn background(&self, trace: &Trace, color: &str, smoothed: bool) -> Vec<Shape> {
        let faint = |class, opacity, dash| Shape {
            class,
            opacity,
            dash,
            stroke: Some(self.style.line_width / 2.0),
            ..self.clipped(color)
        };
        let mut shapes = vec![Shape {
            class: "band",
            path: self.band(trace),
            opacity: 0.18,
            ..self.clipped(color)
        }];
        match trace.role {
            Role::Superseded => {
                shapes.extend(self.line(trace, |s| s.raw, faint("superseded", 0.45, "3 2")))
            }
            Role::Line | Role::Aggregate if smoothed => {
                shapes.extend(self.line(trace, |s| s.raw, faint("raw", 0.3, "")));
            }
            _ => {}
        }
        shapes
    }

    pub fn curve(&self, trace: &Trace, color: &str, dash: &'static str) -> [Shape; 2] {
        self.line(
            trace,
            |s| s.smooth,
            Shape {
                class: "curve",
                dash,
                stroke: Some(self.style.line_width),
                ..self.clipped(color)
            },
        )
    }

    /// Lines at restarts, except in print, and markers at the edge of the frame: a cross for NaN, a filled arrowhead
    /// for an infinity, and a hollow arrowhead for any other value outside the y range.
    pub fn marks(&self, trace: &Trace, color: &str) -> [Shape; 3] {
        let Frame { top, height, .. } = self.frame;
        let restarts = trace.restarts.iter().filter(|_| !self.style.is_print);
        let restarts = restarts.map(|&x| format!("M{:.1} {top}v{height}", self.pixel_x(x)));
        let (mut hollow, mut filled, mut marked) = (String::new(), String::new(), BTreeSet::new());
        for sample in
            trace.samples.iter().filter(|s| self.x.contains(s.x) && !self.y.contains(s.raw))
        {
            let (x, up) = (self.pixel_x(sample.x), sample.raw > self.y.max);
            let (tip, rise) = if up { (top - 3.0, 6) } else { (top + height + 3.0, -6) };
            if !marked.insert(((x / 5.0) as i64, up, sample.raw.is_nan(), sample.raw.is_finite())) {
                continue;
            }
            let path = if sample.raw.is_infinite() { &mut filled } else { &mut hollow };
            *path += &match sample.raw.is_nan() {
                true => format!("M{:.1} {tip}l6 -6m-6 0l6 6", x - 3.0),
                false => format!("M{x:.1} {tip}l-3.5 {rise}h7z"),
            };
        }
        let mark = Shape { class: "mark", ..solid(color) };
        let dotted = Shape {
            class: "restart",
            opacity: 0.6,
            dash: "2 3",
            stroke: Some(0.8),
            ..self.clipped(color)
        };
        [
            Shape { path: restarts.collect(), ..dotted },
            Shape { path: hollow, stroke: Some(1.2), ..mark.clone() },
            Shape { path: filled, ..mark },
        ]
    }

    /// The continuous pieces of a line, with a dot for each piece that is too short to see.
    fn line(&self, trace: &Trace, height: fn(&Sample) -> f64, style: Shape) -> [Shape; 2] {
        let (mut path, mut dots) = (String::new(), String::new());
        let drawn = |sample: &Sample| plottable(height(sample), self.y.log);
        for stroke in trace.samples.chunk_by(|a, b| b.joined && drawn(a) && drawn(b)) {
            let points = stroke.iter().map(|s| (self.pixel_x(s.x), self.pixel_y(height(s))));
            let (x, y) = (self.pixel_x(stroke[0].x), self.pixel_y(height(&stroke[0])));
            if points.clone().any(|point| (point.0 - x).hypot(point.1 - y) >= 2.0) {
                path += &self.polyline(points);
            } else if self.x.contains(stroke[0].x) && self.y.contains(height(&stroke[0])) {
                dots += &circle((x, y), self.style.dot_radius);
            }
        }
        let dot =
            Shape { class: "dot", path: dots, stroke: None, dash: "", clip: None, ..style.clone() };
        [Shape { path, ..style }, dot]
    }

    fn band(&self, trace: &Trace) -> String {
        let pairs: Vec<_> = trace.samples.iter().zip(&trace.intervals).collect();
        let pieces = pairs.chunk_by(|_, (sample, _)| sample.joined);
        let outlines =
            pieces.filter(|piece| piece.iter().any(|(_, interval)| interval.low < interval.high));
        let outline = |piece: &[(&Sample, &BandInterval)]| {
            // At a single point, such as a final score, the band would have no width.
            if let [(sample, BandInterval { low, high, .. })] = piece
                && self.style.is_print
            {
                let (x, top) = (self.pixel_x(sample.x), self.pixel_y(*high));
                return format!("M{:.1} {top:.1}h8V{:.1}h-8z", x - 4.0, self.pixel_y(*low));
            }
            let upper = piece.iter().map(|(sample, interval)| (sample.x, interval.high));
            let lower = piece.iter().rev().map(|(sample, interval)| (sample.x, interval.low));
            self.polyline(upper.chain(lower).map(|(x, y)| (self.pixel_x(x), self.pixel_y(y)))) + "z"
        };
        outlines.map(outline).collect()
    }

    fn clipped(&self, color: &str) -> Shape {
        Shape { clip: Some(self.index), ..solid(color) }
    }

    fn polyline(&self, points: impl Iterator<Item = (f64, f64)>) -> String {
        let points: Vec<_> = points.collect();
        let points = if self.style.is_print { simplified(&points) } else { points };
        let mut points: Vec<_> = points.iter().map(|(x, y)| format!("{x:.1} {y:.1}")).collect();
        points.dedup();
        format!("M{}", points.join("L"))
    }
}

pub fn solid(color: &str) -> Shape {
    Shape { color: color.into(), opacity: 1.0, ..Shape::default() }
}

pub fn circle((x, y): (f64, f64), r: f64) -> String {
    format!("M{:.1} {y:.1}a{r} {r} 0 1 0 {d} 0a{r} {r} 0 1 0 -{d} 0", x - r, d = 2.0 * r)
}
