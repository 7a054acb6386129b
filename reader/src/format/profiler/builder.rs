//! Turns events into spans, and links each kernel to what launched it.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde_json::Value as Json;

use super::names;
use super::stream::Event;
use crate::contents::trace::{Activity, Allocation, Level, Span, Thread};
use crate::contents::{Trace, ValueError, setting_text};

const MAX_EVENTS: usize = 20_000_000;
const MAX_THREADS: usize = 10_000;
const MAX_NAME_BYTES: usize = 256 << 20;
/// Later than the year 2100 in microseconds, and far from overflowing as nanoseconds.
const MAX_TIME: f64 = 4.2e15;
/// A year, in microseconds.
const MAX_DURATION: f64 = 3.2e13;
/// The numbers of the device types whose memory is the CPU's.
const CPU_DEVICES: [i64; 3] = [0, 2, 5];

#[derive(Default)]
pub(super) struct Builder {
    trace: Trace,
    /// For each level, the index of the activity with each name.
    activities: HashMap<Level, HashMap<Box<str>, u32>>,
    name_bytes: usize,
    /// Each thread's process and own id.
    threads: IndexSet<(Json, Json), RandomState>,
    thread_names: HashMap<(Json, Json), String>,
    /// Each op's id with the index of its span. Most traces need no map of these.
    ops: Vec<(i64, u32)>,
    /// The spans of kernels and of calls to a driver, each with its correlation and its op's id.
    linked: Vec<(u32, Option<i64>, Option<i64>)>,
}

/// The fraction is converted by itself, since the product of the whole number would be rounded.
fn nanoseconds(microseconds: Option<f64>, most: f64) -> Option<i64> {
    let time = microseconds.filter(|time| (0.0..most).contains(time))?;
    Some(time as i64 * 1000 + (time.fract() * 1000.0).round() as i64)
}

impl Builder {
    pub fn add(&mut self, event: Event<'_>) -> Result<(), ValueError> {
        match (&*event.phase, &*event.name) {
            ("X", _) => _ = self.add_span(event),
            ("i", "[memory]") => {
                let is_on_device = !CPU_DEVICES.contains(&event.args.device_type.unwrap_or(0));
                let found = nanoseconds(event.ts, MAX_TIME).zip(event.args.bytes);
                let allocation =
                    found.map(|(time, bytes)| Allocation { time, bytes, is_on_device });
                self.trace.allocations.extend(allocation);
            }
            ("M", "thread_name") => {
                let name = event.args.name.as_ref().map(setting_text).unwrap_or_default();
                self.name_bytes += name.len();
                self.thread_names.insert((event.pid, event.tid), name);
            }
            _ => {}
        }
        let is_within_limits = self.trace.spans.len() + self.trace.allocations.len() <= MAX_EVENTS
            && self.threads.len().max(self.thread_names.len()) <= MAX_THREADS
            && self.name_bytes <= MAX_NAME_BYTES;
        let cause = "it is over the limit of 20 million events, 10,000 threads or 256 MiB of names";
        if is_within_limits { Ok(()) } else { Err(ValueError::Invalid(cause.into())) }
    }

    fn add_span(&mut self, event: Event<'_>) -> Option<()> {
        let level = names::level(&event.category, &event.name)?;
        let start = nanoseconds(event.ts, MAX_TIME)?;
        let end = start + nanoseconds(event.dur, MAX_DURATION)?;
        let activity = self.activity(&event.name, level);
        let (thread, is_new) = self.threads.insert_full((event.pid, event.tid));
        if is_new {
            let is_on_device = level.is_on_device();
            self.trace.threads.push(Thread { name: String::new(), is_on_device });
        }
        let (index, arguments) = (self.trace.spans.len() as u32, event.args);
        match level {
            Level::Op | Level::Annotation => self.ops.extend(arguments.op.map(|id| (id, index))),
            Level::Runtime | Level::Kernel => {
                self.linked.push((index, arguments.correlation, arguments.op));
            }
            Level::Python | Level::DeviceAnnotation => {}
        }
        let sequence = arguments.sequence.and_then(|number| number.try_into().ok());
        let thread = thread as u32;
        self.trace.spans.push(Span { start, end, activity, thread, sequence, launcher: None });
        Some(())
    }

    fn activity(&mut self, name: &str, level: Level) -> u32 {
        let (known, all) = (self.activities.entry(level).or_default(), &mut self.trace.activities);
        if let Some(&index) = known.get(name) {
            return index;
        }
        let index = all.len() as u32;
        known.insert(name.into(), index);
        all.push(Activity { name: name.into(), level, purpose: names::purpose(name, level) });
        // The entries themselves count too, so that short names are no way round the limit.
        self.name_bytes += name.len() + size_of::<Activity>();
        index
    }

    pub fn finish(mut self, notes: Vec<String>) -> Result<Trace, ValueError> {
        if self.trace.spans.is_empty() {
            let cause = notes.last().map_or("it holds no op".into(), |note| note.to_lowercase());
            return Err(ValueError::Invalid(cause.trim_end_matches('.').into()));
        }
        self.link();
        for (thread, ids) in self.trace.threads.iter_mut().zip(&self.threads) {
            let [process, own] = [&ids.0, &ids.1].map(setting_text);
            let given = self.thread_names.get(ids).map(|name| name.trim());
            thread.name = match (thread.is_on_device, given) {
                (true, _) => {
                    format!("device {process}, stream {}", own.trim_start_matches("stream "))
                }
                (false, Some(name)) if !name.is_empty() => name.into(),
                (false, _) => format!("thread {own}"),
            };
        }
        Ok(Trace { notes, ..self.trace })
    }

    /// A kernel belongs to the call that launched it, or else to the op that it names. A call whose
    /// thread has no ops, since the driver numbers threads in its own way, moves to its op's thread.
    fn link(&mut self) {
        if self.linked.is_empty() {
            return;
        }
        let Trace { spans, activities, .. } = &mut self.trace;
        let ops: HashMap<i64, u32> = self.ops.iter().copied().filter(|op| op.0 != 0).collect();
        let mut has_ops = vec![false; self.threads.len()];
        ops.values().for_each(|&op| has_ops[spans[op as usize].thread as usize] = true);
        let level = |span: &Span| activities[span.activity as usize].level;
        let (kernels, calls): (Vec<_>, Vec<_>) =
            self.linked.iter().partition(|link| level(&spans[link.0 as usize]) == Level::Kernel);
        let mut launches = HashMap::default();
        for &(call, correlation, op) in calls {
            launches.extend(correlation.map(|correlation| (correlation, call)));
            if let Some(&op) = op.and_then(|id| ops.get(&id))
                && !has_ops[spans[call as usize].thread as usize]
            {
                spans[call as usize].thread = spans[op as usize].thread;
            }
        }
        for &(kernel, correlation, op) in kernels {
            let call = correlation.and_then(|correlation| launches.get(&correlation));
            spans[kernel as usize].launcher = call.or_else(|| ops.get(&op?)).copied();
        }
    }
}
