//! What must hold for any bytes. The property tests and the fuzz target both check it.

use std::collections::BTreeMap;

use super::blocks::{Next, RecordReader};
use super::console;
use super::decoder::Decoder;
use super::rows::Rows;
use super::schema::Record;
use crate::contents::{Attempt, Contents};
use crate::format::Budget;
use crate::format::appended::RecordDecoder;

/// Panics unless `file` decodes the same whole as in ranges of `range_bytes`, and each row is the
/// same with the fast path as without it.
pub fn verify_wandb(file: Vec<u8>, range_bytes: u64) {
    let whole = decode(&file, Budget { threads: 1, bytes_per_thread: u64::MAX });
    let in_ranges = decode(&file, Budget { threads: 2, bytes_per_thread: range_bytes });
    assert_eq!(describe(&whole), describe(&in_ranges));

    let (mut fast, mut general, mut output) = (Rows::default(), Rows::default(), Vec::new());
    let mut reader = RecordReader::new(&file, 0..file.len() as u64);
    loop {
        match reader.read().expect("memory does not fail") {
            Next::Record { range, payload } => match Record::parse(payload) {
                Ok(Record::History(row)) => {
                    assert_eq!(fast.add(range.clone(), row), general.add_general(range, row));
                }
                Ok(Record::Output(write)) => output.extend(write.text),
                _ => {}
            },
            Next::Damage(_) => {}
            Next::End { .. } => break,
        }
    }
    let parsed = |rows: Rows| format!("{:?}", (rows.names, rows.rows, rows.numbers, rows.media));
    assert_eq!(parsed(fast), parsed(general));
    let output = String::from_utf8_lossy(&output);
    assert!(console::render(&output).len() <= 5 * output.len());
}

pub(super) fn decode(file: &Vec<u8>, budget: Budget) -> Contents {
    let (mut decoder, mut contents, mut start) = (Decoder::default(), Contents::default(), 0);
    loop {
        let part = decoder.decode(file, start..file.len() as u64, budget);
        let part = part.expect("memory does not fail");
        contents.append(part.contents);
        if part.finished {
            return contents;
        }
        start = part.resume;
    }
}

/// Everything that `contents` holds, apart from how its points are packed.
pub(super) fn describe(contents: &Contents) -> String {
    let attempt = |attempt: &Attempt| {
        let points = attempt.scalars.iter().map(|(tag, all)| (tag, Vec::from_iter(all.iter())));
        let (points, items) = (BTreeMap::from_iter(points), BTreeMap::from_iter(&attempt.items));
        (!points.is_empty() || !items.is_empty())
            .then(|| format!("{:?}", (attempt.span, points, items)))
    };
    let attempts: Vec<_> = contents.attempts.iter().filter_map(attempt).collect();
    let Contents { first_time, tags, settings, status, about, damage, damaged_tail, .. } = contents;
    format!("{:?}", (first_time, attempts, tags, settings, status, about, damage, damaged_tail))
}
