//! Traces as bytes that the page can use without parsing them.
//!
//! First comes the length of a JSON array of headers, as a `u32`, then that array, then each
//! trace's columns in the order of its header. All is little-endian, and each column begins at a
//! multiple of eight bytes.

use serde::Serialize;
use ts_rs::TS;

use crate::query::chart::{
    AxisAdvice, Band, Chart, Counts, Role, Sample, SmoothingBasis, Trace, XAxis,
};

/// The length of a JSON array of `TraceHeader`, that array, and then each trace's columns.
#[derive(TS)]
#[ts(type = "ArrayBuffer")]
pub(super) struct EncodedTraces;

#[derive(Serialize, TS)]
#[serde(rename_all = "lowercase")]
enum ColumnType {
    F32,
    F64,
    I32,
    I64,
}

#[derive(Serialize, TS)]
pub(super) struct TraceHeader<'a> {
    source: usize,
    tag: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    part: Option<&'a str>,
    role: Role,
    writer: Option<usize>,
    writers: usize,
    breaks: Vec<usize>,
    restarts: &'a [f64],
    counts: Counts,
    start: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    smoothing: Option<SmoothingBasis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    advice: Option<AxisAdvice>,
    #[serde(rename = "declaredAxis", skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    declared_axis: Option<XAxis>,
    length: usize,
    /// Each column's name and type.
    columns: Vec<(&'static str, ColumnType)>,
}

pub fn encode(chart: &Chart, traces: &[Trace]) -> Vec<u8> {
    let mut body = Vec::new();
    let headers: Vec<_> = traces.iter().map(|trace| write_trace(chart, trace, &mut body)).collect();
    let json = serde_json::to_vec(&headers).expect("headers have no maps and cannot fail");
    let mut bytes = [&(json.len() as u32).to_le_bytes(), json.as_slice()].concat();
    pad(&mut bytes);
    bytes.extend(body);
    bytes
}

fn write_trace<'a>(chart: &Chart, trace: &'a Trace, body: &mut Vec<u8>) -> TraceHeader<'a> {
    let Trace {
        source, tag, role, writer, writers, counts, start, ref samples, ref intervals, ..
    } = *trace;
    let of = |field: fn(&Sample) -> f64| samples.iter().map(field);
    let is_aggregate = role == Role::Aggregate;
    let mut columns = vec![("raw", floats(of(|sample| sample.raw), 0.0, body))];
    if is_aggregate || chart.x_axis != XAxis::Step || trace.declared_axis.is_some() {
        columns.push(("x", floats(of(|sample| sample.x), 0.0, body)));
    }
    if chart.smooths(tag) && matches!(role, Role::Line | Role::Aggregate) {
        columns.push(("smooth", derived(of(|sample| sample.smooth), body)));
    }
    if is_aggregate && (chart.band != Band::None || writers > 1) {
        columns.push(("low", derived(intervals.iter().map(|interval| interval.low), body)));
        columns.push(("high", derived(intervals.iter().map(|interval| interval.high), body)));
    }
    if intervals.first().is_some_and(|interval| interval.half_width.is_some()) {
        let half_widths = intervals.iter().map(|interval| interval.half_width.unwrap_or(0.0));
        columns.push(("halfWidth", floats(half_widths, 1e-7, body)));
    }
    if is_aggregate {
        // Folded writers are one run.
        let runs = intervals
            .iter()
            .map(|interval| if writers > 1 { 1.0 } else { interval.members as f64 });
        columns.push(("members", floats(runs, 0.0, body)));
    } else {
        columns.push(("step", steps(samples, body)));
        let elapsed = samples.iter().map(|sample| sample.wall_time.0 - start);
        columns.push(("elapsed", floats(elapsed, 1e-7, body)));
    }
    let breaks = (1..samples.len()).filter(|&index| !samples[index].joined).collect();
    let (restarts, length) = (trace.restarts.as_slice(), samples.len());
    TraceHeader {
        source,
        tag,
        part: Some(trace.part.as_str()).filter(|part| !part.is_empty()),
        role,
        writer,
        writers,
        breaks,
        restarts,
        counts,
        start,
        smoothing: trace.smoothing,
        advice: trace.advice.clone(),
        declared_axis: trace.declared_axis.clone(),
        length,
        columns,
    }
}

/// Computed values need only be exact to far less than a pixel of their own range.
fn derived(values: impl Iterator<Item = f64> + Clone, body: &mut Vec<u8>) -> ColumnType {
    let finite = values.clone().filter(|value| value.is_finite());
    let (min, max) =
        finite.fold((f64::MAX, f64::MIN), |(min, max), value| (min.min(value), max.max(value)));
    let is_wide = max - min > 0.01 * min.abs().max(max.abs());
    floats(values, if is_wide { 1e-7 } else { 0.0 }, body)
}

/// Writes four bytes a value if that changes none by more than `tolerance` of itself.
fn floats(
    values: impl Iterator<Item = f64> + Clone,
    tolerance: f64,
    body: &mut Vec<u8>,
) -> ColumnType {
    let fits = |value: f64| {
        !value.is_finite() || (f64::from(value as f32) - value).abs() <= tolerance * value.abs()
    };
    let narrow = values.clone().all(fits);
    if narrow {
        values.for_each(|value| body.extend((value as f32).to_le_bytes()));
    } else {
        values.for_each(|value| body.extend(value.to_le_bytes()));
    }
    pad(body);
    if narrow { ColumnType::F32 } else { ColumnType::F64 }
}

fn steps(samples: &[Sample], body: &mut Vec<u8>) -> ColumnType {
    let narrow = samples.iter().all(|sample| i32::try_from(sample.step.0).is_ok());
    for sample in samples {
        body.extend(&sample.step.0.to_le_bytes()[..if narrow { 4 } else { 8 }]);
    }
    pad(body);
    if narrow { ColumnType::I32 } else { ColumnType::I64 }
}

fn pad(bytes: &mut Vec<u8>) {
    bytes.resize(bytes.len().next_multiple_of(8), 0);
}
