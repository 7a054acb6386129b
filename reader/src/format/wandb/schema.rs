//! The parts of W&B's protobuf messages that are read.

use prost::Message;

use super::wire::{Field, Fields, Malformed, NOT_A_RECORD};
use crate::types::{Step, WallTime};

/// Rows and summaries are left as bytes, since there may be millions of them.
pub(super) enum Record<'a> {
    History(&'a [u8]),
    Summary(&'a [u8]),
    Config(&'a [u8]),
    Stats(Stats),
    Output(Output),
    Metric(Metric),
    Run(Box<Run>),
    Exit(Exit),
    Other,
}

/// In a history row, and in a change to the config or the summary.
pub(super) const ITEMS: u64 = 1;
pub(super) const REMOVED_ITEMS: u64 = 2;

impl<'a> Record<'a> {
    #[inline]
    pub fn parse(payload: &'a [u8]) -> Result<Self, Malformed> {
        for field in Fields(payload) {
            let (number, Field::Bytes(body)) = field? else { continue };
            return Ok(match number {
                2 => Self::History(body),
                3 => Self::Summary(body),
                4 | 13 => Self::Output(decode(body)?),
                5 => Self::Config(body),
                7 => Self::Stats(decode(body)?),
                12 => Self::Metric(decode(body)?),
                17 => Self::Run(decode(body)?),
                18 => Self::Exit(decode(body)?),
                27 => Self::Output(Output { time: None, text: decode::<LoggerLine>(body)?.text }),
                _ => continue,
            });
        }
        Ok(Self::Other)
    }
}

fn decode<M: Message + Default>(body: &[u8]) -> Result<M, Malformed> {
    M::decode(body).map_err(|_| NOT_A_RECORD)
}

/// The step that a row states apart from its items, if it does.
pub(super) fn row_step(row: &[u8]) -> Result<Option<Step>, Malformed> {
    let step = Fields(row).repeated(2).last().transpose()?;
    step.map(|step| Ok(Step(decode::<RowStep>(step)?.number))).transpose()
}

#[derive(Message)]
struct RowStep {
    #[prost(int64, tag = "1")]
    number: i64,
}

#[derive(Message)]
pub(super) struct Run {
    #[prost(string, tag = "1")]
    pub id: String,
    #[prost(bytes, tag = "4")]
    pub config: Vec<u8>,
    #[prost(string, tag = "6")]
    pub group: String,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(string, tag = "9")]
    pub notes: String,
    #[prost(string, repeated, tag = "10")]
    pub tags: Vec<String>,
    #[prost(message, tag = "17")]
    pub start: Option<Timestamp>,
}

/// A call of `define_metric`. It has a name or a glob.
#[derive(Message)]
pub(super) struct Metric {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub glob: String,
    #[prost(string, tag = "4")]
    pub step_metric: String,
}

#[derive(Message)]
pub(super) struct Stats {
    #[prost(message, tag = "2")]
    pub time: Option<Timestamp>,
    #[prost(bytes, repeated, tag = "3")]
    pub items: Vec<Vec<u8>>,
}

/// One write to stdout or stderr.
#[derive(Message)]
pub(super) struct Output {
    #[prost(message, tag = "2")]
    pub time: Option<Timestamp>,
    #[prost(bytes, tag = "3")]
    pub text: Vec<u8>,
}

#[derive(Message)]
struct LoggerLine {
    #[prost(bytes, tag = "1")]
    text: Vec<u8>,
}

#[derive(Message)]
pub(super) struct Exit {
    #[prost(int32, tag = "1")]
    pub code: i32,
}

#[derive(Clone, Copy, Message)]
pub(super) struct Timestamp {
    #[prost(int64, tag = "1")]
    seconds: i64,
    #[prost(int32, tag = "2")]
    nanos: i32,
}

pub(super) fn wall_time(time: Option<Timestamp>) -> WallTime {
    let seconds = |time: Timestamp| WallTime(time.seconds as f64 + f64::from(time.nanos) / 1e9);
    time.map_or(WallTime::UNKNOWN, seconds)
}
