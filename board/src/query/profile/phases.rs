//! Divides each step's wall time among data, the forward pass, the backward pass and the optimizer.

use scopeboard_reader::trace::{Level, Purpose, Span, Trace};
use serde::Serialize;
use ts_rs::TS;

use super::microseconds;

#[derive(Clone, Serialize, TS)]
pub struct ProfiledStep {
    /// Null if the trace marks no steps.
    pub number: Option<i64>,
    /// From the start of the trace.
    pub start: f64,
    pub duration: f64,
    /// Waiting for data, forward, backward, the optimizer, and the rest. They add up to `duration`.
    pub phases: [f64; 5],
    /// How long any kernel was running.
    pub device: f64,
    /// In the trace's nanoseconds.
    #[serde(skip)]
    pub range: std::ops::Range<i64>,
}

pub const PHASES: [&str; 5] = ["Waiting for data", "Forward", "Backward", "Optimizer", "Other"];

/// Where phases overlap, the lowest rank wins: an optimizer's closure holds both passes, and a
/// checkpointed backward pass calls modules.
fn rank(trace: &Trace, span: &Span) -> Option<usize> {
    let activity = &trace.activities[span.activity as usize];
    match activity.purpose {
        Purpose::Data => Some(0),
        Purpose::Backward => Some(1),
        Purpose::Module(_) => Some(2),
        Purpose::Optimizer => Some(3),
        // An op that autograd records is a part of the forward pass.
        Purpose::Other if span.sequence.is_some() => Some(2),
        Purpose::Other | Purpose::Step(_) => None,
    }
}

/// Times that do not overlap, in order.
#[derive(Default)]
struct Cover(Vec<[i64; 2]>);

impl Cover {
    /// Spans must be added by their start.
    fn add(&mut self, span: &Span) {
        match self.0.last_mut() {
            Some([_, end]) if *end >= span.start => *end = span.end.max(*end),
            _ => self.0.push([span.start, span.end]),
        }
    }

    fn within(&self, from: i64, to: i64) -> i64 {
        let later = &self.0[self.0.partition_point(|&[_, end]| end <= from)..];
        let inside = later.iter().take_while(|&&[start, _]| start < to);
        inside.map(|&[start, end]| end.min(to) - start.max(from)).sum()
    }
}

pub(super) fn steps(trace: &Trace, order: &[u32], [first, last]: [i64; 2]) -> Vec<ProfiledStep> {
    // Each cover holds the phases up to its rank.
    let (mut covers, mut kernels, mut ops) = <([Cover; 4], Cover, Cover)>::default();
    let mut marked = Vec::<(Option<i64>, i64, i64)>::new();
    for span in order.iter().map(|&index| &trace.spans[index as usize]) {
        covers[rank(trace, span).unwrap_or(4)..].iter_mut().for_each(|cover| cover.add(span));
        let activity = &trace.activities[span.activity as usize];
        match (activity.level, &activity.purpose) {
            (_, &Purpose::Step(number)) => {
                // Steps do not overlap, so that each moment is looked at once.
                marked.last_mut().into_iter().for_each(|last| last.2 = last.2.min(span.start));
                marked.push((Some(number), span.start, span.end));
            }
            (Level::Kernel, _) => kernels.add(span),
            (Level::Op, _) => ops.add(span),
            _ => {}
        }
    }
    // A loop that ends while it is profiled leaves a last step in which nothing ran.
    marked.retain(|&(_, start, end)| ops.within(start, end) > 0);
    if marked.is_empty() {
        marked.push((None, first, last));
    }
    let describe = |(number, start, end): (_, i64, i64)| {
        let [data, backward, forward, optimizer] =
            covers.each_ref().map(|it| it.within(start, end));
        let phases = [
            data,
            forward - backward,
            backward - data,
            optimizer - forward,
            end - start - optimizer,
        ];
        ProfiledStep {
            number,
            start: microseconds(start - first),
            duration: microseconds(end - start),
            phases: phases.map(microseconds),
            device: microseconds(kernels.within(start, end)),
            range: start..end,
        }
    };
    marked.into_iter().map(describe).collect()
}
