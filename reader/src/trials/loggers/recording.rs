//! Compares the first values of two recordings. Loggers spell tags and count steps in their own
//! ways, so the values decide which series are the same.

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::contents::Column;
use crate::trials::resumes::Chain;
use crate::trials::spelling::Spelling;
use crate::types::{Point, Tag};

/// How many of the first points of each attempt are compared.
pub(crate) const COMPARED_POINTS: usize = 8;
const MAX_ATTEMPTS: usize = 32;
/// A series whose name the other recording lacks is compared with this many of its series.
const MAX_SEARCHED: usize = 256;
/// Tables round to as few as five digits.
const TOLERANCE: f64 = 6e-5;
/// Two loggers get a value within this many seconds of each other, or within one logging interval.
const MAX_DELAY: f64 = 2.0;

pub(super) struct Recording<'a> {
    curves: Vec<Curve<'a>>,
    by_spelling: HashMap<Spelling, Vec<usize>>,
}

struct Curve<'a> {
    tag: &'a Tag,
    metric: Cow<'a, str>,
    spelling: Spelling,
    is_sampled: bool,
    /// What each attempt wrote, with the index of its launch.
    columns: Vec<(usize, &'a Column)>,
    /// The first points of each attempt, with the same index.
    heads: Vec<(usize, Point)>,
}

/// What two recordings have in common. Schedules, such as the learning rate, are no evidence.
#[derive(Default)]
pub(super) struct Comparison {
    /// How many series are equal, and how many have one name and different values.
    pub equal: usize,
    pub differing: usize,
    /// How many distinct fractions the equal series have.
    pub evidence: usize,
    /// The launch of the first recording in which the second begins.
    pub launch: usize,
    /// The median time between the two records of a value, if both have wall times.
    pub time_apart: Option<f64>,
    /// The shortest time between two points of an equal series.
    interval: Option<f64>,
    /// The tags of the second recording that the first has too, under any name.
    pub repeated: BTreeSet<Tag>,
}

/// A value in both recordings: the first's launch and point, and the second's point.
type Pair = (usize, Point, Point);

pub(super) fn is_same_value(a: f64, b: f64) -> bool {
    let is_close = (a - b).abs() <= TOLERANCE * a.abs().min(b.abs());
    a == b || is_close || (a.is_nan() && b.is_nan())
}

fn is_fraction(value: f64) -> bool {
    value.is_finite() && value.fract() != 0.0
}

pub(super) fn first_fraction(column: &Column) -> Option<f64> {
    column.iter().take(COMPARED_POINTS).map(|point| point.value).find(|&value| is_fraction(value))
}

fn fractions(pairs: &[Pair]) -> impl Iterator<Item = u32> {
    let values = pairs.iter().map(|(_, point, _)| point.value);
    values.filter(|&value| is_fraction(value)).map(|value| (value as f32).to_bits())
}

impl<'a> Recording<'a> {
    pub fn new(chain: &Chain<'a>) -> Self {
        let mut curves = IndexMap::<Cow<str>, Curve>::new();
        for (launch, members) in chain.iter().map(|launch| &launch.members).enumerate() {
            for (run, kind) in members {
                for (tag, column) in run.results() {
                    let curve = curves.entry(kind.metric(tag)).or_insert_with_key(|metric| Curve {
                        tag,
                        metric: metric.clone(),
                        spelling: Spelling::of(metric),
                        is_sampled: run.is_sampled(tag),
                        columns: Vec::new(),
                        heads: Vec::new(),
                    });
                    if curve.columns.len() < MAX_ATTEMPTS {
                        curve.columns.push((launch, column));
                        let head = column.iter().take(COMPARED_POINTS);
                        curve.heads.extend(head.map(|point| (launch, point)));
                    }
                }
            }
        }
        let curves: Vec<_> = curves.into_values().collect();
        let mut by_spelling = HashMap::<_, Vec<_>>::default();
        for (index, curve) in curves.iter().enumerate() {
            by_spelling.entry(curve.spelling.clone()).or_default().push(index);
        }
        Self { curves, by_spelling }
    }
}

impl Curve<'_> {
    /// Its point with the value of `wanted`: at the same step, or else among the first points.
    fn find(&self, wanted: Point, anywhere: bool) -> Option<(usize, Point)> {
        let has_value = |(_, point): &(usize, Point)| is_same_value(point.value, wanted.value);
        let early = self.heads.iter().copied().filter(has_value);
        early.min_by_key(|(_, point)| point.step != wanted.step).or_else(|| {
            self.columns.iter().filter(|_| anywhere).find_map(|&(launch, column)| {
                let mut chunks = column.chunks();
                let chunk = chunks
                    .find(|chunk| (chunk.min_step()..=chunk.max_step()).contains(&wanted.step))?;
                let points = chunk.points().filter(|point| point.step == wanted.step);
                points.map(|point| (launch, point)).find(has_value)
            })
        })
    }

    /// Its first points, as many as `other` could have of them.
    fn start(&self, other: &Self) -> &[(usize, Point)] {
        &self.heads[..self.columns[0].1.count().min(COMPARED_POINTS).min(other.heads.len())]
    }

    /// The values in common, if either curve begins with values that the other has. One may begin
    /// in the middle of the other, since some logs of a resumed training repeat its history.
    fn pairs(&self, second: &Self) -> Option<Vec<Pair>> {
        let is_like = self.spelling.is_like(&second.spelling);
        let in_first = second.start(self).iter().map(|&(_, point)| {
            self.find(point, is_like).map(|(launch, found)| (launch, found, point))
        });
        let in_second = self.start(second).iter().map(|&(launch, point)| {
            second.find(point, is_like).map(|(_, found)| (launch, point, found))
        });
        let pairs = in_first.collect::<Option<Vec<_>>>().or_else(|| in_second.collect())?;
        (is_like || HashSet::from_iter(fractions(&pairs)).len() >= super::MIN_EVIDENCE)
            .then_some(pairs)
    }
}

impl Comparison {
    pub fn new(first: &Recording, second: &Recording) -> Self {
        let (mut found, mut evidence) = (Self::default(), HashSet::default());
        let (mut launches, mut delays) = (Vec::new(), Vec::new());
        for curve in &second.curves {
            let namesakes = first.by_spelling.get(&curve.spelling).into_iter().flatten();
            let namesakes = namesakes.map(|&index| &first.curves[index]);
            let others = first.curves.iter().take(MAX_SEARCHED);
            let pairs = namesakes.clone().chain(others).find_map(|other| other.pairs(curve));
            let has_same_name = namesakes.clone().any(|other| other.metric == curve.metric);
            if pairs.is_some() || has_same_name {
                found.repeated.insert(curve.tag.clone());
            }
            if curve.is_sampled {
                continue;
            }
            let Some(pairs) = pairs else {
                let is_counter = curve.heads.iter().all(|(_, point)| point.value.fract() == 0.0);
                // A single value may be a mean, as the Hugging Face Trainer's `train_loss` is.
                let is_alike = |other: &Curve| (other.heads.len() == 1) == (curve.heads.len() == 1);
                let differs = has_same_name || namesakes.clone().any(is_alike);
                found.differing += usize::from(differs && !is_counter);
                continue;
            };
            if curve.spelling.is_schedule() {
                continue;
            }
            found.equal += 1;
            evidence.extend(fractions(&pairs));
            launches.push(pairs[0].0);
            delays.extend(pairs.iter().map(|(_, a, b)| (a.wall_time.0 - b.wall_time.0).abs()));
            let intervals = pairs.windows(2).map(|two| two[1].1.wall_time.0 - two[0].1.wall_time.0);
            found.interval =
                intervals.filter(|&one| one > 0.0).chain(found.interval).reduce(f64::min);
        }
        delays.retain(|delay| delay.is_finite());
        delays.sort_by(f64::total_cmp);
        launches.sort_unstable();
        Self {
            evidence: evidence.len(),
            launch: launches.get(launches.len() / 2).copied().unwrap_or(0),
            time_apart: delays.get(delays.len() / 2).copied(),
            ..found
        }
    }

    pub fn is_simultaneous(&self) -> bool {
        let limit = MAX_DELAY.max(1.5 * self.interval.unwrap_or(0.0));
        self.time_apart.is_some_and(|apart| apart <= limit)
    }
}
