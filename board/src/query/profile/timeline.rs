//! The spans of a range of time, merged where they are narrower than a pixel.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use scopeboard_reader::trace::{Activity, Level, Purpose};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::summary::shortened;
use super::{Profile, microseconds};

const MAX_WIDTH: f64 = 4000.0;
const MAX_THREADS: usize = 48;
const MAX_DEPTH: u8 = 48;
/// Narrower spans are merged with their neighbours.
const MIN_PIXELS: f64 = 2.0;

#[derive(Deserialize, TS)]
pub struct TimelineRequest {
    /// From the start of the trace.
    pub range: [f64; 2],
    /// In pixels.
    pub width: f64,
    /// Whether calls of Python functions are shown.
    pub python: bool,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    /// Each name, and what to colour it as.
    names: Vec<(String, SpanKind)>,
    threads: Vec<TimelineThread>,
    has_python: bool,
    /// How many of the least busy threads are left out.
    left_out: usize,
}

#[derive(Serialize, TS)]
struct TimelineThread {
    name: String,
    /// How many rows it has in the whole trace.
    rows: u8,
    /// Each span's row, start, duration, index of the name, and how many spans it stands for.
    spans: Vec<(u8, f64, f64, usize, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, TS)]
#[serde(rename_all = "lowercase")]
enum SpanKind {
    Data,
    Forward,
    Backward,
    Optimizer,
    Module,
    Kernel,
    Python,
    Other,
}

struct Bar {
    start: i64,
    end: i64,
    name: (u32, SpanKind),
    count: usize,
}

#[derive(Default)]
struct Lanes {
    rows: Vec<Vec<Bar>>,
    /// The kind of the last span in each row, which the ops in it take.
    kinds: Vec<SpanKind>,
    spans: usize,
}

impl Timeline {
    pub fn new(profile: &Profile, request: &TimelineRequest) -> Self {
        let (Profile { trace, tree, .. }, origin) = (profile, profile.extent[0]);
        let [from, to] = request.range.map(|time| origin.saturating_add((time * 1000.0) as i64));
        let pixels = request.width.clamp(1.0, MAX_WIDTH) / MIN_PIXELS;
        let least = ((request.range[1] - request.range[0]) * 1000.0 / pixels) as i64;
        let (mut threads, mut has_python) = (BTreeMap::<_, Lanes>::new(), false);
        for &index in &tree.order {
            let (span, node) = (&trace.spans[index as usize], &tree.nodes[index as usize]);
            let activity = &trace.activities[span.activity as usize];
            let is_python = activity.level == Level::Python && activity.purpose == Purpose::Other;
            let row = usize::from(node.depth[usize::from(request.python)]);
            has_python |= is_python;
            if (is_python && !request.python) || row >= MAX_DEPTH.into() {
                continue;
            }
            let lanes = threads
                .entry((trace.threads[span.thread as usize].is_on_device, span.thread))
                .or_default();
            lanes.spans += 1;
            lanes.rows.resize_with(lanes.rows.len().max(row + 1), Vec::new);
            if span.end < from || span.start > to {
                continue;
            }
            lanes.kinds.resize(row, SpanKind::Other);
            let around = lanes
                .kinds
                .iter()
                .rev()
                .copied()
                .find(|it| !matches!(it, SpanKind::Python | SpanKind::Other));
            let kind = match (&activity.purpose, activity.level, around) {
                _ if is_python => SpanKind::Python,
                (Purpose::Data, ..) => SpanKind::Data,
                (Purpose::Module(_), ..) => SpanKind::Module,
                (Purpose::Optimizer, ..) => SpanKind::Optimizer,
                (_, Level::Kernel, _) => SpanKind::Kernel,
                (_, Level::Annotation | Level::DeviceAnnotation, _) | (Purpose::Step(_), ..) => {
                    SpanKind::Other
                }
                _ if node.owner.is_backward => SpanKind::Backward,
                (.., Some(SpanKind::Data)) => SpanKind::Data,
                _ if node.owner.module.is_some() || span.sequence.is_some() => SpanKind::Forward,
                (.., around) => around.unwrap_or(SpanKind::Other),
            };
            lanes.kinds.push(kind);
            let is_narrow = span.end - span.start < least;
            match lanes.rows[row].last_mut() {
                Some(bar)
                    if is_narrow
                        && span.start - bar.end < least
                        && (bar.count > 1 || bar.end - bar.start < least)
                        && (bar.name.1 == kind || span.end - bar.start < least) =>
                {
                    (bar.end, bar.count) = (bar.end.max(span.end), bar.count + 1);
                }
                _ => lanes.rows[row].push(Bar {
                    start: span.start,
                    end: span.end,
                    name: (span.activity, kind),
                    count: 1,
                }),
            }
        }
        let mut sizes = Vec::from_iter(threads.iter().map(|(&key, lanes)| (lanes.spans, key)));
        sizes.sort_unstable();
        let left_out = sizes.len().saturating_sub(MAX_THREADS);
        sizes[..left_out].iter().for_each(|(_, key)| _ = threads.remove(key));

        let mut names = IndexSet::new();
        let mut describe = |((_, thread), lanes): ((bool, u32), Lanes)| {
            let bars = lanes
                .rows
                .iter()
                .zip(0..)
                .flat_map(|(bars, row)| bars.iter().map(move |bar| (row, bar)));
            let span = |(row, bar): (u8, &Bar)| {
                let (start, duration) =
                    (microseconds(bar.start - origin), microseconds(bar.end - bar.start));
                (row, start, duration, names.insert_full(bar.name).0, bar.count)
            };
            let name = shortened(&trace.threads[thread as usize].name);
            TimelineThread { name, rows: lanes.rows.len() as u8, spans: bars.map(span).collect() }
        };
        let threads = threads.into_iter().map(&mut describe).collect();
        let name = |(activity, kind): (u32, _)| match &trace.activities[activity as usize] {
            Activity { purpose: Purpose::Module(module), .. } => (shortened(&module.label), kind),
            activity => (
                shortened(
                    activity.name.trim_start_matches("autograd::engine::evaluate_function: "),
                ),
                kind,
            ),
        };
        Self { names: names.into_iter().map(name).collect(), threads, has_python, left_out }
    }
}
