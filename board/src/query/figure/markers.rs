//! The symbols along a line, which tell lines apart in grey print.

use scopeboard_web::figure::Shape;

use super::shapes::{Plot, circle, solid};
use crate::query::chart::Trace;

const RADIUS: f64 = 2.5;
/// A square, a triangle, a diamond and an inverted triangle: each from the centre to a corner, and round.
const POLYGONS: [&str; 4] = [
    "m-2.2 -2.2h4.4v4.4h-4.4z",
    "m0 -3.3l3 5.2h-6z",
    "m0 -3.1l2.8 3.1l-2.8 3.1l-2.8 -3.1z",
    "m0 3.3l3 -5.2h-6z",
];
/// The least distance between the markers of a line, and how much each line of the panel needs.
const MIN_SPACING: f64 = 40.0;
const SPACING_PER_LINE: f64 = 9.0;

/// The first ten differ: there are five outlines, and every other marker is hollow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker(pub usize);

impl Marker {
    pub fn shapes(self, places: &[(f64, f64)], color: &str) -> [Shape; 2] {
        let outline = |&(x, y): &(f64, f64)| match (self.0 % (POLYGONS.len() + 1)).checked_sub(1) {
            Some(polygon) => format!("M{x:.1} {y:.1}{}", POLYGONS[polygon]),
            None => circle((x, y), RADIUS),
        };
        let filled =
            Shape { class: "marker", path: places.iter().map(outline).collect(), ..solid(color) };
        let white = Shape { color: "#fff".into(), ..filled.clone() };
        match self.0 % 2 {
            // The white edge sets the marker off from a noisy line.
            0 => [Shape { stroke: Some(1.0), ..white }, filled],
            _ => [white, Shape { stroke: Some(1.0), ..filled }],
        }
    }
}

/// The points of a line that get a marker: all, if they are few. Otherwise each of the panel's
/// `lines` takes its turn, so that markers do not cover each other.
pub fn places(plot: &Plot, trace: &Trace, turn: usize, lines: usize) -> Vec<(f64, f64)> {
    let visible =
        trace.samples.iter().filter(|s| plot.x.contains(s.x) && plot.y.contains(s.smooth));
    let mut points: Vec<_> = visible.map(|s| (plot.pixel_x(s.x), plot.pixel_y(s.smooth))).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (Some(&(first, _)), Some(&(last, _))) = (points.first(), points.last()) else {
        return points;
    };
    let spacing = MIN_SPACING.max(SPACING_PER_LINE * lines as f64);
    let count = ((last - first) / spacing).round().max(1.0) as usize;
    if points.len() <= 2 * count + 1 {
        return points;
    }
    let place = |index: usize| {
        let share = (index as f64 + (turn as f64 + 0.5) / lines as f64) / count as f64;
        let x = first + share * (last - first);
        points[points.partition_point(|point| point.0 < x).min(points.len() - 1)]
    };
    let mut places: Vec<_> = (0..count).map(place).collect();
    places.dedup();
    places
}
