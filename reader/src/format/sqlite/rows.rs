//! Copies of rows, held until their snapshot has proved to be intact.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use foldhash::quality::FixedState;
use rusqlite::types::ValueRef;

enum Cell {
    Null,
    Integer(i64),
    Real(f64),
    Bytes(Range<usize>),
}

#[derive(Default)]
pub(super) struct Rows {
    ids: Vec<i64>,
    cells: Vec<Cell>,
    bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
pub(in crate::format) struct Row<'a> {
    pub id: i64,
    cells: &'a [Cell],
    bytes: &'a [u8],
}

impl Rows {
    /// `row` has the rowid and then `width` columns.
    pub fn push(&mut self, id: i64, row: &rusqlite::Row<'_>, width: usize) {
        self.ids.push(id);
        for column in 1..=width {
            self.cells.push(match row.get_ref(column) {
                Ok(ValueRef::Integer(number)) => Cell::Integer(number),
                Ok(ValueRef::Real(number)) => Cell::Real(number),
                Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => {
                    self.bytes.extend_from_slice(bytes);
                    Cell::Bytes(self.bytes.len() - bytes.len()..self.bytes.len())
                }
                Ok(ValueRef::Null) | Err(_) => Cell::Null,
            });
        }
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn last_id(&self) -> Option<i64> {
        self.ids.last().copied()
    }

    /// Roughly what the rows take in their file.
    pub fn size(&self) -> u64 {
        (self.bytes.len() + 6 * self.cells.len()) as u64
    }

    pub fn iter(&self) -> impl Iterator<Item = Row<'_>> {
        let width = self.cells.len().checked_div(self.ids.len()).unwrap_or(1);
        let rows = self.ids.iter().zip(self.cells.chunks(width));
        rows.map(|(&id, cells)| Row { id, cells, bytes: &self.bytes })
    }
}

impl<'a> Row<'a> {
    /// It is empty for `NULL`.
    pub fn text(self, column: usize) -> Cow<'a, str> {
        match &self.cells[column] {
            Cell::Null => "".into(),
            Cell::Integer(number) => number.to_string().into(),
            Cell::Real(number) => number.to_string().into(),
            Cell::Bytes(range) => {
                let bytes = &self.bytes[range.clone()];
                str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from)
            }
        }
    }

    pub fn integer(self, column: usize) -> Option<i64> {
        match self.cells[column] {
            Cell::Integer(number) => Some(number),
            // SQLite keeps a time that was logged with a fraction as it is.
            Cell::Real(number) => Some(number as i64),
            _ => None,
        }
    }

    pub fn real(self, column: usize) -> Option<f64> {
        match self.cells[column] {
            Cell::Integer(number) => Some(number as f64),
            Cell::Real(number) => Some(number),
            _ => None,
        }
    }

    pub(super) fn hash(self) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        hasher.write_i64(self.id);
        for cell in self.cells {
            match cell {
                Cell::Null => hasher.write_u8(0),
                Cell::Integer(number) => hasher.write_i64(*number),
                Cell::Real(number) => hasher.write_u64(number.to_bits()),
                Cell::Bytes(range) => hasher.write(&self.bytes[range.clone()]),
            }
        }
        hasher.finish()
    }
}
