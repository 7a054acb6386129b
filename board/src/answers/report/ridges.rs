//! A run's histograms of one tag as ridges, with the latest in front.

use scopeboard_reader::{Restarts, Run};
use scopeboard_web::report::{self, Content};

use crate::query::chart::lerp;
use crate::query::media::ridges::{Ridges, RidgesRequest};
use crate::words::{count, integer, number};

const STEPS: usize = 12;
const BINS: usize = 40;
/// In the units of the template's `viewBox`.
const BIN_WIDTH: usize = 6;
const BOTTOM: f64 = 130.0;
const RIDGE_HEIGHT: f64 = 55.0;

/// The drawing, after a note on its steps.
pub fn draw(run: &Run, tag: &str, restarts: Restarts) -> Result<(String, Content), String> {
    let request = RidgesRequest { tag: tag.into(), most: STEPS, bins: BINS, ..<_>::default() };
    let Ridges { total, range, ridges, error } = Ridges::new(run, &request, restarts);
    let [low, high] = range.ok_or_else(|| error.unwrap_or("it has no values".into()))?;
    let tallest =
        ridges.iter().flat_map(|ridge| &ridge.shares[1..=BINS]).fold(0.0, |a, &b| b.max(a));
    let (last, mut paths, mut steps) = (ridges.len() - 1, Vec::new(), Vec::new());
    let height = if last == 0 { BOTTOM - 5.0 } else { RIDGE_HEIGHT };
    for (index, ridge) in ridges.iter().enumerate() {
        let base = BOTTOM - (BOTTOM - height - 5.0) * (last - index) as f64 / last.max(1) as f64;
        let mut path = format!("M0 {base:.1}");
        for (bin, share) in ridge.shares[1..=BINS].iter().enumerate() {
            let y = base - height * f64::from(share / tallest.max(f32::MIN_POSITIVE));
            path += &format!(" {} {y:.1}", bin * BIN_WIDTH + BIN_WIDTH / 2);
        }
        paths.push(format!("{path} {} {base:.1}", BINS * BIN_WIDTH));
        if index == 0 || index == last {
            steps.push((base.round(), ridge.step.parse().map_or(String::new(), integer)));
        }
    }
    let ticks = [low, lerp(low, high, 0.5), high].map(number);
    let shown = if ridges.len() < total { format!("{} of ", ridges.len()) } else { String::new() };
    Ok((shown + &count(total, "step"), Content::Ridges(report::Ridges { paths, steps, ticks })))
}
