//! Chooses the chunks of a long line that need not be decoded.
//!
//! A pixel column shows its first, last, lowest and highest point. So of the chunks that lie wholly
//! in one column, only the two that hold its extremes are decoded. The others give their ends, and
//! their sums carry the smoothing across them.

use std::mem;

use scopeboard_reader::{Chunk, Point, Segment, ValueSummary};

use super::axis::{Columns, XMapper};
use super::{Chart, plottable};

/// A chunk whose summary can stand in for it: its steps rise, and the axes can show all its points.
#[derive(Clone, Copy)]
pub struct Summarised<'a> {
    pub chunk: Chunk<'a>,
    pub values: &'a ValueSummary,
}

impl<'a> Summarised<'a> {
    /// `None` also if x might decrease within the chunk.
    pub fn new(chunk: Chunk<'a>, segment: &Segment<'_>, x: &XMapper<'_>) -> Option<Self> {
        let values = chunk.values().filter(|values| values.is_finite && values.min_stride > 0)?;
        let is_sorted = match x {
            XMapper::Step | XMapper::Index => true,
            XMapper::SecondsSince(_) => values.has_sorted_times,
            XMapper::Lookup(_) => false,
        };
        let sums = values.value_moments.iter().map(|&sum| f64::from(sum));
        let has_sums = sums.chain([values.mean, values.max - values.min]).all(f64::is_finite);
        (is_sorted && has_sums && chunk.count() > 2 && !segment.supersedes(chunk.max_step()))
            .then_some(Self { chunk, values })
    }

    pub fn ends(self) -> [Point; 2] {
        let (wall_time, value) = self.values.last;
        [self.chunk.first(), Point { step: self.chunk.max_step(), wall_time, value }]
    }
}

/// How much of a chunk suffices. By default, only all of its points do.
#[derive(Clone, Copy, Default)]
pub struct Detail {
    /// Its ends, if smoothing can pass it by its summary.
    pub only_ends: bool,
    /// Its ends and extremes in each of these columns.
    pub outline: Option<Columns>,
}

/// Each chunk of `segment` with the x of its ends, if it is summarised and the x axis can show it.
/// `index` is that of the segment's first point in its line.
fn placed<'a>(
    chart: &Chart,
    segment: &Segment<'a>,
    x: &XMapper<'_>,
    mut index: usize,
) -> impl Iterator<Item = Option<(Summarised<'a>, [f64; 2])>> {
    segment.chunks().map(move |chunk| {
        let first = index;
        index += segment.kept_count(chunk);
        let summarised = Summarised::new(chunk, segment, x)?;
        let [start, end] = summarised.ends();
        let range = [x.x_of(start, first), x.x_of(end, index - 1)];
        range.iter().all(|&x| plottable(x, chart.log_x)).then_some((summarised, range))
    })
}

/// What it takes to find the lowest and highest x.
pub fn for_extent(
    chart: &Chart,
    segment: &Segment<'_>,
    x: &XMapper<'_>,
    index: usize,
) -> Vec<Detail> {
    let all = placed(chart, segment, x, index);
    all.map(|placed| Detail { only_ends: placed.is_some(), outline: None }).collect()
}

/// What it takes to draw `columns`.
pub fn for_columns(
    chart: &Chart,
    columns: Columns,
    segment: &Segment<'_>,
    x: &XMapper<'_>,
    index: usize,
) -> Vec<Detail> {
    let (mut details, mut current) = (Vec::new(), None::<(usize, [(f64, usize); 2])>);
    for (at, placed) in placed(chart, segment, x, index).enumerate() {
        let placed = placed.filter(|(chunk, _)| plottable(chunk.values.min, chart.log_y));
        let ends = placed.map(|(chunk, range)| (chunk.values, range.map(|x| columns.of(x))));
        let within = ends.filter(|(_, [from, to])| from == to);
        details.push(Detail { only_ends: within.is_some(), outline: ends.map(|_| columns) });
        // The best score for each extreme of the current column, and the chunk that has it.
        let own =
            within.map(|(values, [column, _])| (column, [(-values.min, at), (values.max, at)]));
        match (&mut current, own) {
            (Some((column, best)), Some((own, scores))) if *column == own => {
                let beaten = best.iter_mut().zip(scores).filter(|(best, score)| score.0 > best.0);
                beaten.for_each(|(best, score)| *best = score);
            }
            _ => keep_extremes(mem::replace(&mut current, own), columns, &mut details),
        }
    }
    keep_extremes(current, columns, &mut details);
    details
}

fn keep_extremes(
    ended: Option<(usize, [(f64, usize); 2])>,
    columns: Columns,
    details: &mut [Detail],
) {
    let shown = ended.filter(|&(column, _)| columns.is_inside(column));
    shown.into_iter().flat_map(|(_, best)| best).for_each(|(_, at)| details[at].only_ends = false);
}
