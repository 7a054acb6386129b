//! Turns and mirrors one step's layout, so that it lies as close as it can to another's.

use std::collections::BTreeMap;

use scopeboard_reader::Labels;

use super::Point;

/// What two steps have in common.
pub(super) enum Anchors {
    SamePoints,
    /// For each label that both steps have, its points in each.
    SameLabels(Vec<[Vec<usize>; 2]>),
}

impl Anchors {
    /// Each step is given by its number of points and its labels.
    pub fn between(own: (usize, &Labels), reference: (usize, &Labels)) -> Option<Self> {
        let shared = Vec::from_iter(own.1.columns.iter().filter_map(|(name, cells)| {
            Some([cells, &reference.1.columns.iter().find(|other| other.0 == *name)?.1])
        }));
        // A column of predictions may change while the points stay.
        if own.0 == reference.0 && (shared.is_empty() || shared.iter().any(|[a, b]| a == b)) {
            return Some(Self::SamePoints);
        }
        let groups = shared.into_iter().map(|columns| {
            let mut groups = BTreeMap::<&str, [Vec<usize>; 2]>::new();
            for (side, cells) in columns.into_iter().enumerate() {
                cells
                    .iter()
                    .enumerate()
                    .for_each(|(at, cell)| groups.entry(cell).or_default()[side].push(at));
            }
            Vec::from_iter(groups.into_values().filter(|[a, b]| !a.is_empty() && !b.is_empty()))
        });
        groups.max_by_key(Vec::len).filter(|groups| groups.len() > 1).map(Self::SameLabels)
    }

    /// Solves the orthogonal Procrustes problem. Both layouts are centred.
    pub fn align(&self, points: &mut [Point], reference: &[Point]) {
        let mut sums = [[0.0; 2]; 2];
        let mut add = |own: [f64; 2], other: [f64; 2]| {
            (0..4).for_each(|at| sums[at / 2][at % 2] += own[at / 2] * other[at % 2]);
        };
        match self {
            Self::SamePoints => points
                .iter()
                .zip(reference)
                .for_each(|(a, b)| add(a.map(f64::from), b.map(f64::from))),
            Self::SameLabels(groups) => groups.iter().for_each(|[own, other]| {
                add(
                    mean(own.iter().map(|&at| &points[at])),
                    mean(other.iter().map(|&at| &reference[at])),
                );
            }),
        }
        let [[xx, xy], [yx, yy]] = sums;
        let is_mirrored = (xx - yy).hypot(xy + yx) > (xx + yy).hypot(xy - yx);
        let flip = if is_mirrored { -1.0 } else { 1.0 };
        let (sin, cos) = (xy - flip * yx).atan2(xx + flip * yy).sin_cos();
        for point in points {
            let (x, y) = (f64::from(point[0]), flip * f64::from(point[1]));
            *point = [(cos * x - sin * y) as f32, (sin * x + cos * y) as f32];
        }
    }
}

fn mean<'a>(points: impl ExactSizeIterator<Item = &'a Point>) -> [f64; 2] {
    let count = points.len() as f64;
    points
        .fold([0.0; 2], |sum, point| [0, 1].map(|axis| sum[axis] + f64::from(point[axis]) / count))
}

/// Centres the points, and scales them to a root mean square distance of 1 from the centre. Returns
/// that distance as it was.
pub(super) fn standardise(points: &mut [Point]) -> f64 {
    let centre = mean(points.iter());
    let offset = |point: &Point| [0, 1].map(|axis| f64::from(point[axis]) - centre[axis]);
    let squares: f64 = points.iter().flat_map(offset).map(|number| number * number).sum();
    let spread = (squares / points.len() as f64).sqrt().max(f64::MIN_POSITIVE);
    points
        .iter_mut()
        .for_each(|point| *point = offset(point).map(|number| (number / spread) as f32));
    spread
}
