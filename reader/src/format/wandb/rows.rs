//! The rows of a run's history, parsed into a compact form.

use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::items::{
    self, Keyed, Leaf, Leaves, MAX_NAME_BYTES, Raw, TYPE_KEY, is_internal, parse_item,
};
use super::media;
use super::schema::{ITEMS, row_step};
use super::wire::{Fields, Malformed};
use crate::types::{Kind, Step, WallTime};

#[derive(Debug, Default)]
pub(super) struct Rows {
    pub names: IndexSet<Box<[u8]>, RandomState>,
    pub rows: Vec<Row>,
    /// The index of each number's name, and the number.
    pub numbers: Vec<(usize, f64)>,
    pub media: Vec<Located>,
    name: Vec<u8>,
}

#[derive(Debug)]
pub(super) struct Row {
    pub step: Option<Step>,
    pub wall_time: WallTime,
    /// Where its record lies in the file.
    pub range: Range<u64>,
    /// How many of the next numbers, and of the next media, are its own.
    pub numbers: u32,
    pub media: u32,
}

/// A value that stays in the file.
#[derive(Debug)]
pub(super) struct Located {
    pub name: usize,
    pub kind: Kind,
    /// Which of the row's leaves it is.
    pub index: u32,
    pub samples: u32,
}

impl Row {
    fn new(range: Range<u64>) -> Self {
        Self { step: None, wall_time: WallTime::UNKNOWN, range, numbers: 0, media: 0 }
    }
}

impl Rows {
    #[inline]
    pub fn add(&mut self, range: Range<u64>, row: &[u8]) -> Result<(), Malformed> {
        let (names, numbers) = (self.names.len(), self.numbers.len());
        if self.add_numbers(range.clone(), row).is_some() {
            return Ok(());
        }
        self.names.truncate(names);
        self.numbers.truncate(numbers);
        self.add_general(range, row)
    }

    /// The fast path, for a row of only numbers.
    #[inline]
    fn add_numbers(&mut self, range: Range<u64>, bytes: &[u8]) -> Option<()> {
        let mut row = Row::new(range);
        for item in Fields(bytes).repeated(ITEMS) {
            let (mut first, mut last, mut count) = (&[][..], &[][..], 0);
            let joined = &mut self.name;
            let value = parse_item(item.ok()?, |key| {
                match count {
                    0 => first = key,
                    1 => first.clone_into(joined),
                    _ => {}
                }
                if count > 0 {
                    joined.push(b'.');
                    joined.extend(key);
                }
                (last, count) = (key, count + 1);
            });
            let (name, value) = (if count > 1 { &self.name[..] } else { first }, value.ok()?);
            match name {
                b"_step" => row.step = Some(Step(value.integer()?)),
                b"_timestamp" => row.wall_time = WallTime(value.number()?),
                b"_runtime" if !matches!(value, Raw::Json([b'{', ..])) => {}
                _ if last == TYPE_KEY.as_bytes() => return None,
                _ => {
                    let is_plain = |name| !is_internal(name) && name.len() <= MAX_NAME_BYTES;
                    let index = match self.names.get_index_of(name) {
                        Some(index) => index,
                        None if str::from_utf8(name).is_ok_and(is_plain) => {
                            self.names.insert_full(name.into()).0
                        }
                        None => return None,
                    };
                    self.numbers.push((index, value.number()?));
                    row.numbers += 1;
                }
            }
        }
        if row.step.is_none() {
            row.step = row_step(bytes).ok()?;
        }
        self.rows.push(row);
        Some(())
    }

    pub fn add_general(&mut self, range: Range<u64>, bytes: &[u8]) -> Result<(), Malformed> {
        let leaves = items::leaves(&Keyed::all(bytes, ITEMS)?)?;
        let step = if step_of(&leaves).is_none() { row_step(bytes)? } else { None };
        self.add_leaves(range, step, &leaves);
        Ok(())
    }

    /// `step` is for a row that has no item `_step`.
    pub fn add_leaves(&mut self, range: Range<u64>, step: Option<Step>, leaves: &Leaves<'_>) {
        let mut row =
            Row { step: step_of(leaves).or(step), wall_time: time_of(leaves), ..Row::new(range) };
        for ((name, leaf), index) in leaves.iter().zip(0..).filter(|leaf| !is_internal(&leaf.0.0)) {
            let mut name = || self.names.insert_full(name.as_bytes().into()).0;
            let (kind, samples) = match leaf {
                _ if let Some(number) = leaf.number() => {
                    self.numbers.push((name(), number));
                    row.numbers += 1;
                    continue;
                }
                _ if leaf.text().is_some() => (Kind::Text, 1),
                Leaf::Media(media) => media::classify(media),
                Leaf::Raw(_) | Leaf::Parsed(_) => continue,
            };
            self.media.push(Located { name: name(), kind, index, samples });
            row.media += 1;
        }
        self.rows.push(row);
    }
}

fn step_of(leaves: &Leaves<'_>) -> Option<Step> {
    leaves.iter().rfind(|leaf| leaf.0 == "_step")?.1.integer().map(Step)
}

pub(super) fn time_of(leaves: &Leaves<'_>) -> WallTime {
    let time = leaves.iter().rfind(|leaf| leaf.0 == "_timestamp");
    time.and_then(|leaf| leaf.1.number()).map_or(WallTime::UNKNOWN, WallTime)
}
