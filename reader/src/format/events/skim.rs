//! Reads only as much of an event as indexing it needs.
//!
//! The full messages would copy every image, and take hundreds of bytes of memory for an empty
//! value that takes two bytes in the file.

use bytes::Bytes;
use prost::{Message, Oneof};
use scopeboard_writer::proto::{SessionLog, SummaryMetadata};

#[derive(Message)]
pub(super) struct Event {
    #[prost(double, tag = "1")]
    pub wall_time: f64,
    #[prost(int64, tag = "2")]
    pub step: i64,
    #[prost(oneof = "What", tags = "3, 4, 5, 7, 8, 9")]
    pub what: Option<What>,
}

#[derive(Oneof)]
pub(super) enum What {
    #[prost(bytes = "bytes", tag = "3")]
    FileVersion(Bytes),
    #[prost(bytes = "bytes", tag = "4")]
    GraphDef(Bytes),
    /// Its field 1 holds each encoded [`Value`].
    #[prost(bytes = "bytes", tag = "5")]
    Summary(Bytes),
    #[prost(message, tag = "7")]
    SessionLog(SessionLog),
    #[prost(message, tag = "8")]
    TaggedRunMetadata(Tagged),
    #[prost(bytes = "bytes", tag = "9")]
    MetaGraphDef(Bytes),
}

#[derive(Message)]
pub(super) struct Tagged {
    #[prost(string, tag = "1")]
    pub tag: String,
}

#[derive(Message)]
pub(super) struct Value {
    #[prost(string, tag = "1")]
    pub tag: String,
    #[prost(string, tag = "7")]
    pub node_name: String,
    #[prost(message, optional, tag = "9")]
    pub metadata: Option<SummaryMetadata>,
    #[prost(oneof = "Payload", tags = "2, 4, 5, 6, 8")]
    pub payload: Option<Payload>,
}

#[derive(Oneof)]
pub(super) enum Payload {
    #[prost(float, tag = "2")]
    Number(f32),
    #[prost(bytes = "bytes", tag = "4")]
    Image(Bytes),
    #[prost(bytes = "bytes", tag = "5")]
    Histogram(Bytes),
    #[prost(bytes = "bytes", tag = "6")]
    Audio(Bytes),
    #[prost(bytes = "bytes", tag = "8")]
    Tensor(Bytes),
}
