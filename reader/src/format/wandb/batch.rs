//! Parses ranges of a file, several at once. Whatever depends on earlier records is left to the
//! decoder, which takes the batches in order.

use std::ops::Range;
use std::{io, panic, thread};

use super::blocks::{Next, RecordReader};
use super::console::Write;
use super::items::{Keyed, Leaf, leaves};
use super::rows::Rows;
use super::schema::{ITEMS, Metric, Record, Run, wall_time};
use super::settings::{ConfigChange, is_copy_of_row, summary};
use super::wire::Malformed;
use crate::contents::{Damage, Settings};
use crate::format::Budget;
use crate::source::ReadAt;
use crate::types::WallTime;

pub(super) enum Entry {
    /// So many of the batch's rows come next.
    Rows(usize),
    Run(Box<Run>),
    Config(ConfigChange),
    Summary(Settings),
    Metric(Metric),
    Stats(WallTime, Vec<(String, f64)>),
    Output(Write),
    Exit(i32),
    Damage(Damage),
}

#[derive(Default)]
pub(super) struct Batch {
    pub entries: Vec<Entry>,
    pub rows: Rows,
    /// The offset at which to go on.
    pub resume: u64,
    /// Whether the file has no further intact record.
    pub finished: bool,
    pub damaged_tail: Option<Damage>,
}

/// Consecutive batches from `start`, where a record or damage begins. There is at least one.
pub(super) fn read(
    file: &dyn ReadAt,
    Range { start, end: len }: Range<u64>,
    budget: Budget,
) -> io::Result<Vec<Batch>> {
    let bound =
        |range: usize| start.saturating_add(budget.bytes_per_thread.saturating_mul(range as u64));
    // A later range guesses where its first record is. The range before it must end exactly there.
    let guess = |range: usize| -> io::Result<_> {
        let within = bound(range)..bound(range + 1).min(len);
        let begin = RecordReader::new(file, within.clone()).find_record(within.start)?;
        begin.map(|begin| Ok((begin, Batch::read(file, begin..len, within.end)?))).transpose()
    };
    thread::scope(|scope| {
        let guesses: Vec<_> = (1..budget.threads)
            .take_while(|&range| bound(range) < len)
            .map_while(|range| {
                thread::Builder::new().spawn_scoped(scope, move || guess(range)).ok()
            })
            .collect();
        let mut batches = vec![Batch::read(file, start..len, bound(1))?];
        for guess in guesses {
            let last = &batches[batches.len() - 1];
            match guess.join().unwrap_or_else(|cause| panic::resume_unwind(cause))? {
                Some((begin, batch)) if begin == last.resume && !last.finished => {
                    batches.push(batch);
                }
                _ => break,
            }
        }
        Ok(batches)
    })
}

impl Batch {
    /// Reads the records that begin before `stop`.
    fn read(file: &dyn ReadAt, range: Range<u64>, stop: u64) -> io::Result<Self> {
        let (len, mut reader) = (range.end, RecordReader::new(file, range));
        let mut batch = Self::default();
        while reader.offset() < stop || reader.offset() >= len {
            match reader.read()? {
                Next::Record { range, payload } => {
                    if let Err(cause) = batch.add(range.clone(), payload) {
                        batch.add_malformed(range, cause);
                    }
                }
                Next::Damage(damage) => batch.entries.push(Entry::Damage(damage)),
                Next::End { resume, damage } => {
                    return Ok(Self { resume, finished: true, damaged_tail: damage, ..batch });
                }
            }
        }
        Ok(Self { resume: reader.offset(), ..batch })
    }

    pub fn add_malformed(&mut self, range: Range<u64>, cause: Malformed) {
        let (offset, bytes) = (range.start, range.end - range.start);
        let damage = Damage { offset, bytes, cause: cause.into(), may_heal: false };
        self.entries.push(Entry::Damage(damage));
    }

    #[inline]
    fn add(&mut self, range: Range<u64>, payload: &[u8]) -> Result<(), Malformed> {
        let entry = match Record::parse(payload)? {
            Record::History(row) => {
                self.rows.add(range, row)?;
                if let Some(Entry::Rows(count)) = self.entries.last_mut() {
                    *count += 1;
                    return Ok(());
                }
                Entry::Rows(1)
            }
            Record::Summary(change) if is_copy_of_row(change) => return Ok(()),
            Record::Summary(change) => {
                Entry::Summary(summary(leaves(&Keyed::all(change, ITEMS)?)?))
            }
            Record::Config(change) => Entry::Config(ConfigChange::parse(change)?),
            Record::Run(run) => {
                let config = ConfigChange::parse(&run.config);
                self.entries.push(Entry::Run(run));
                Entry::Config(config?)
            }
            Record::Stats(stats) => {
                let items: Result<Vec<_>, _> =
                    stats.items.iter().map(|item| Keyed::parse(item)).collect();
                let number = |(name, leaf): (_, Leaf<'_>)| Some((name, leaf.number()?));
                let numbers = leaves(&items?)?.into_iter().filter_map(number);
                Entry::Stats(wall_time(stats.time), numbers.collect())
            }
            Record::Output(output) if output.text.is_empty() => return Ok(()),
            Record::Output(output) => Entry::Output(Write::new(range, &output)),
            Record::Metric(metric) => Entry::Metric(metric),
            Record::Exit(exit) => Entry::Exit(exit.code),
            Record::Other => return Ok(()),
        };
        self.entries.push(entry);
        Ok(())
    }
}
