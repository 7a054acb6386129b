//! Reads the events of a trace one by one, so that the file is never in memory.

use std::borrow::Cow;
use std::io::{self, Read};
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::Deserialize;

use crate::contents::ValueError;

/// Counted after decompression.
pub(super) const MAX_BYTES: u64 = 4 << 30;
pub(super) const TOO_LARGE: &str = "it is over the limit of 4 GiB; profile fewer steps";
/// The list of events must begin within this much of the file, and no event is longer.
const BLOCK_BYTES: usize = 4 << 20;
/// After this many events that cannot be read, the rest of the file is left.
const MAX_DAMAGED: usize = 10_000;

/// One event of Chrome's trace format. Times are in microseconds.
#[derive(Deserialize)]
pub(super) struct Event<'a> {
    #[serde(borrow, rename = "ph")]
    pub phase: Cow<'a, str>,
    #[serde(borrow, default, rename = "cat")]
    pub category: Cow<'a, str>,
    #[serde(borrow, default)]
    pub name: Cow<'a, str>,
    #[serde(default)]
    pub pid: serde_json::Value,
    #[serde(default)]
    pub tid: serde_json::Value,
    pub ts: Option<f64>,
    pub dur: Option<f64>,
    #[serde(default)]
    pub args: Arguments,
}

#[derive(Default, Deserialize)]
pub(super) struct Arguments {
    /// The id of the op that an event belongs to.
    #[serde(rename = "External id", alias = "external id")]
    pub op: Option<i64>,
    /// Links a kernel to the call that launched it.
    pub correlation: Option<i64>,
    #[serde(rename = "Sequence number")]
    pub sequence: Option<i64>,
    #[serde(rename = "Bytes")]
    pub bytes: Option<i64>,
    #[serde(rename = "Device Type")]
    pub device_type: Option<i64>,
    /// In metadata, the name of a thread.
    pub name: Option<serde_json::Value>,
}

struct Window<R> {
    json: R,
    bytes: Vec<u8>,
    /// How many of `bytes` have been used.
    used: usize,
    total: u64,
    has_ended: bool,
}

impl<R: Read> Window<R> {
    fn rest(&self) -> &[u8] {
        &self.bytes[self.used..]
    }

    /// Afterwards `rest` has a whole block, or all that is left of the file.
    fn fill(&mut self) -> Result<(), ValueError> {
        if self.has_ended || self.rest().len() >= BLOCK_BYTES {
            return Ok(());
        }
        self.bytes.drain(..std::mem::take(&mut self.used));
        let (before, wanted) = (self.bytes.len(), 4 * BLOCK_BYTES);
        match self.json.by_ref().take(wanted as u64).read_to_end(&mut self.bytes) {
            // A gzipped file that is cut short or damaged still gives what comes before.
            Err(error) if !is_damage(&error) => return Err(error.into()),
            read => self.has_ended = !read.is_ok_and(|count| count == wanted),
        }
        self.total += (self.bytes.len() - before) as u64;
        if self.total > MAX_BYTES { Err(ValueError::Invalid(TOO_LARGE.into())) } else { Ok(()) }
    }
}

fn is_damage(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput)
}

/// Returns sentences on what could not be read. The profiler is known to write events that are not
/// valid JSON, so such an event costs only itself.
pub(super) fn read_events(
    json: impl Read,
    mut add: impl FnMut(Event<'_>) -> Result<(), ValueError>,
) -> Result<Vec<String>, ValueError> {
    static LIST: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?-u)^\s*\[|"traceEvents"\s*:\s*\["#).expect("it is valid"));
    static NEXT_EVENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\}\s*,\s*\{").expect("it is valid"));
    let mut window = Window { json, bytes: Vec::new(), used: 0, total: 0, has_ended: false };
    window.fill()?;
    let no_list = || ValueError::Invalid("it has no list of traceEvents".into());
    window.used = LIST.find(window.rest()).ok_or_else(no_list)?.end();
    let mut damaged = 0;
    let is_whole = loop {
        window.fill()?;
        let rest = window.rest();
        let gap = rest.iter().take_while(|byte| byte.is_ascii_whitespace() || **byte == b',');
        let length = match (gap.count(), rest.first()) {
            (_, None) => break false,
            (0, Some(b']')) => break true,
            (0, _) => {
                let mut events = serde_json::Deserializer::from_slice(rest).into_iter();
                if let Some(Ok(event)) = events.next() {
                    add(event)?;
                    events.byte_offset()
                } else if let Some(next) = NEXT_EVENT.find(rest).filter(|_| damaged < MAX_DAMAGED) {
                    damaged += 1;
                    next.end() - 1
                } else {
                    break false;
                }
            }
            (gap, _) => gap,
        };
        window.used += length;
    };
    let notes = [
        (damaged > 0).then(|| format!("Events that are not valid JSON are left out: {damaged}.")),
        (!is_whole).then(|| "The file is cut short or damaged, so its end is missing.".into()),
    ];
    Ok(notes.into_iter().flatten().collect())
}
