use std::fs;
use std::path::Path;

use prost::Message;
use scopeboard_writer::proto::{Event, SummaryValue, What};
use scopeboard_writer::record::{Next, RecordReader};
use scopeboard_writer::{FileWriter, Result};

/// The finished records of a file, which must have no damage.
pub fn events(path: &Path) -> Vec<Event> {
    let bytes = fs::read(path).unwrap();
    let mut reader = RecordReader::new(bytes.as_slice(), 0..bytes.len() as u64);
    let mut events = Vec::new();
    loop {
        match reader.read().unwrap() {
            Next::Record { payload, .. } => events.push(Event::decode(payload).unwrap()),
            Next::End { damage: None, .. } => return events,
            Next::Damage(damage) | Next::End { damage: Some(damage), .. } => panic!("{damage:?}"),
        }
    }
}

/// The event that `log` adds, or the message of its error, in which case it must add none.
pub fn attempt(log: impl FnOnce(&FileWriter) -> Result<()>) -> Result<What, String> {
    let temp = tempfile::tempdir().unwrap();
    let writer = FileWriter::new(&temp).unwrap();
    let outcome = log(&writer);
    writer.flush().unwrap();
    let event = events(writer.path()).into_iter().nth(1);
    assert_eq!(event.is_some(), outcome.is_ok());
    outcome.map(|()| event.unwrap().what.unwrap()).map_err(|error| error.to_string())
}

/// The values of the summary that `log` adds.
pub fn logged(log: impl FnOnce(&FileWriter) -> Result<()>) -> Vec<SummaryValue> {
    match attempt(log).unwrap() {
        What::Summary(summary) => summary.value,
        other => panic!("{other:?}"),
    }
}
