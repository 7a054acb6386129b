//! The colours of runs and groups, for both light and dark backgrounds.

use std::collections::{BTreeMap, HashSet, VecDeque};

use scopeboard_reader::Trial;

use crate::words::natural_order;

/// Any two differ by at least 25 in CIEDE2000, and by at least 9 with any one kind of cone missing.
const BASE_COLORS: [u32; 9] =
    [0x1f7fc9, 0xe69f00, 0x009e73, 0xbd2900, 0xb51790, 0x00c4e2, 0x68634f, 0xff5372, 0xa890b1];
/// Colours closer than this in Oklab look alike. No two base colours do.
const MIN_DISTANCE: f64 = 0.165;
/// How many free colours are tried for a run.
const CANDIDATES: usize = 24;

/// Lightness, green to red, and blue to yellow.
type Oklab = [f64; 3];

/// The colour as `#rrggbb`. [`assign`] chooses the indexes.
pub fn color(index: usize) -> String {
    let [red, green, blue] = rgb(index);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// Gives a colour index to each of `named` that has none yet. They come oldest first. Each takes the
/// first free colour that is unlike those of its neighbours, both in this order and by name. Only
/// neighbours that already have a colour count, so a newer run never changes an older one's colour.
pub fn assign(named: &[(&str, Option<usize>)]) -> Vec<usize> {
    let mut by_name: Vec<usize> = (0..named.len()).collect();
    by_name.sort_by(|&a, &b| natural_order(named[a].0, named[b].0));
    let mut ranks = vec![0; named.len()];
    by_name.iter().enumerate().for_each(|(rank, &at)| ranks[at] = rank);

    let mut colors: Vec<_> = named.iter().map(|&(_, color)| color).collect();
    let mut by_rank: BTreeMap<usize, usize> =
        ranks.iter().zip(&colors).filter_map(|(&rank, &color)| Some((rank, color?))).collect();
    let taken: HashSet<_> = colors.iter().flatten().copied().collect();
    let mut unused = (0..).filter(|color| !taken.contains(color));
    let (mut candidates, mut known) = (VecDeque::new(), Vec::<Option<Oklab>>::new());
    let mut look_up = |color: usize| {
        known.resize(known.len().max(color + 1), None);
        *known[color].get_or_insert_with(|| oklab(rgb(color)))
    };
    for (at, &rank) in ranks.iter().enumerate().filter(|&(at, _)| named[at].1.is_none()) {
        let in_time = [at.wrapping_sub(1), at + 1].map(|other| *colors.get(other)?);
        let in_list = [by_rank.range(..rank).next_back(), by_rank.range(rank..).next()];
        let neighbours = in_time.into_iter().chain(in_list.map(|entry| Some(*entry?.1)));
        let neighbours: Vec<_> = neighbours.flatten().map(&mut look_up).collect();
        candidates.extend(unused.by_ref().take(CANDIDATES - candidates.len()));
        let (mut best, mut best_gap) = (0, 0.0);
        for (position, &candidate) in candidates.iter().enumerate() {
            let own = look_up(candidate);
            let gap = neighbours.iter().map(|&other| distance(own, other)).fold(1.0, f64::min);
            if gap > best_gap {
                (best, best_gap) = (position, gap);
            }
            if gap >= MIN_DISTANCE {
                break;
            }
        }
        colors[at] = candidates.remove(best);
        by_rank.extend(colors[at].map(|color| (rank, color)));
    }
    colors.into_iter().flatten().collect()
}

/// Sorts trials oldest first, as [`assign`] needs them.
pub fn by_start_time(trials: &[Trial]) -> Vec<&Trial> {
    let start = |trial: &Trial| trial.start_time().map_or(f64::INFINITY, |time| time.0);
    let mut timed: Vec<_> = trials.iter().map(|trial| (start(trial), trial)).collect();
    timed.sort_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.id().cmp(b.1.id())));
    timed.into_iter().map(|(_, trial)| trial).collect()
}

/// After the base colours, the hue advances by the golden angle, and the lightness and chroma by
/// other irrational steps, so that colours with near indexes differ.
fn rgb(index: usize) -> [u8; 3] {
    if let Some(rgb) = BASE_COLORS.get(index) {
        let [_, channels @ ..] = rgb.to_be_bytes();
        return channels;
    }
    let (sin, cos) = (index as f64 * 137.507_764).to_radians().sin_cos();
    let lightness = 0.52 + 0.26 * (index as f64 * 0.414_213_6).fract();
    let mut chroma = 0.13 + 0.09 * (index as f64 * 0.732_050_8).fract();
    loop {
        let linear = linear_rgb([lightness, chroma * cos, chroma * sin]);
        if linear.iter().all(|channel| (0.0..=1.0).contains(channel)) {
            return linear.map(|channel| (255.0 * channel.powf(1.0 / GAMMA)).round() as u8);
        }
        chroma *= 0.93;
    }
}

/// Close enough to sRGB's curve for choosing colours.
const GAMMA: f64 = 2.2;

fn oklab(rgb: [u8; 3]) -> Oklab {
    let to_cones = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]];
    let to_lab = [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]];
    let linear = rgb.map(|channel| (f64::from(channel) / 255.0).powf(GAMMA));
    multiply(to_lab, multiply(to_cones, linear).map(f64::cbrt))
}

fn linear_rgb(color: Oklab) -> [f64; 3] {
    let to_cones = [[1.0, 0.3963, 0.2158], [1.0, -0.1056, -0.0639], [1.0, -0.0895, -1.2915]];
    let to_rgb = [[4.0767, -3.3077, 0.231], [-1.2684, 2.6098, -0.3413], [-0.0042, -0.7034, 1.7076]];
    multiply(to_rgb, multiply(to_cones, color).map(|cone| cone.powi(3)))
}

fn multiply(matrix: [[f64; 3]; 3], [x, y, z]: [f64; 3]) -> [f64; 3] {
    matrix.map(|[a, b, c]| a * x + b * y + c * z)
}

fn distance(a: Oklab, b: Oklab) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The distance in CIELAB, which shares nothing with Oklab.
    fn delta_e(a: usize, b: usize) -> f64 {
        let lab = |index| {
            let [r, g, b] = rgb(index).map(|c| ((f64::from(c) / 255.0 + 0.055) / 1.055).powf(2.4));
            let x = (0.4339 * r + 0.3762 * g + 0.1899 * b).cbrt();
            let y = (0.2126 * r + 0.7152 * g + 0.0722 * b).cbrt();
            let z = (0.0177 * r + 0.1095 * g + 0.8728 * b).cbrt();
            (116.0 * y, 500.0 * (x - y), 200.0 * (y - z))
        };
        let (a, b) = (lab(a), lab(b));
        (a.0 - b.0).hypot(a.1 - b.1).hypot(a.2 - b.2)
    }

    /// Colours for runs that start in the order of `numbers`, and are named by them.
    fn colors_of(numbers: &[usize]) -> Vec<usize> {
        let names: Vec<_> = numbers.iter().map(|number| format!("run{number}")).collect();
        assign(&names.iter().map(|name| (name.as_str(), None)).collect::<Vec<_>>())
    }

    #[test]
    fn a_thousand_runs_have_a_thousand_colours() {
        assert_eq!((0..1000).map(color).collect::<HashSet<_>>().len(), 1000);
    }

    #[test]
    fn the_first_nine_colours_all_differ_and_are_taken_in_order() {
        for (a, b) in (0..9).flat_map(|a| (0..a).map(move |b| (a, b))) {
            assert!(delta_e(a, b) > 30.0, "{a} and {b}: {}", delta_e(a, b));
            assert!(distance(oklab(rgb(a)), oklab(rgb(b))) >= MIN_DISTANCE, "{a} and {b}");
        }
        assert_eq!(colors_of(&[4, 8, 0, 3, 7, 2, 6, 1, 5]), [0, 1, 2, 3, 4, 5, 6, 7, 8]);
    }

    #[test]
    fn neighbours_in_time_and_by_name_differ() {
        // A sweep that runs seed by seed puts every `stride`th run side by side in the list.
        for stride in [1, 2, 3, 5, 8, 13, 21, 34, 55, 144, 389] {
            let numbers: Vec<_> = (0..1000).map(|at| at % stride * 1000 + at / stride).collect();
            let in_time = colors_of(&numbers);
            assert_eq!(in_time.iter().collect::<HashSet<_>>().len(), 1000);
            assert_eq!(colors_of(&numbers[..300]), in_time[..300], "newer runs change nothing");
            let by_name: BTreeMap<_, _> = numbers.iter().zip(in_time.clone()).collect();
            let by_name: Vec<_> = by_name.into_values().collect();
            let pairs = in_time.windows(2).chain(by_name.windows(2));
            let least = pairs.map(|pair| delta_e(pair[0], pair[1])).fold(f64::MAX, f64::min);
            assert!(least > 18.0, "every {stride}: {least}");
        }
    }

    #[test]
    fn a_run_keeps_its_colour_and_a_new_one_takes_a_free_one() {
        assert_eq!(
            assign(&[("a", None), ("b", Some(0)), ("c", Some(2)), ("d", None)]),
            [1, 0, 2, 3]
        );
    }
}
