//! Prints a line for each event.

use std::io::{self, Write};

use jiff::Timestamp;
use serde::Serialize;

use crate::guard::Event;

#[derive(Serialize)]
struct Timed<'a> {
    #[serde(flatten)]
    event: &'a Event,
    time: f64,
}

/// `time` is in Unix seconds.
pub(super) fn print(event: &Event, time: f64, json: bool) -> io::Result<()> {
    let line = match json {
        true => serde_json::to_string(&Timed { event, time })?,
        false => format!("{} {event}", Timestamp::from_second(time as i64).unwrap_or_default()),
    };
    io::stdout().write_all((line + "\n").as_bytes())
}
