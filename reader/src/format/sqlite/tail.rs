//! Follows a table that rows are added to. Old rows can be edited or deleted too, so after each
//! change they are compared with hashes of what was read, a few at a time.

use std::io;
use std::ops::RangeInclusive;

use super::rows::Row;
use super::session::Session;
use super::table::{Scanned, Table};

const ROWS_PER_BLOCK: usize = 2048;
const BLOCKS_PER_CHECK: usize = 8;

pub(in crate::format) struct Tail {
    pub table: Table,
    blocks: Vec<Block>,
    /// The block to check next, and how many have not been checked since the last change.
    next_check: usize,
    unchecked: usize,
}

struct Block {
    ids: RangeInclusive<i64>,
    rows: usize,
    /// The sum of the rows' hashes.
    hash: u64,
}

impl Tail {
    pub fn new(table: Table) -> Self {
        Self { table, blocks: Vec::new(), next_check: 0, unchecked: 0 }
    }

    /// Visits the rows that have not been visited yet.
    pub fn read_new(
        &mut self,
        session: &mut Session<'_>,
        visit: impl FnMut(Row<'_>),
    ) -> io::Result<()> {
        self.scan_new(session, u64::MAX, visit).map(drop)
    }

    pub(super) fn scan_new(
        &mut self,
        session: &mut Session<'_>,
        budget: u64,
        mut visit: impl FnMut(Row<'_>),
    ) -> io::Result<Scanned> {
        let next = |blocks: &[Block]| {
            blocks.last().map_or(i64::MIN, |block| block.ids.end().saturating_add(1))
        };
        self.table.scan(session, next(&self.blocks)..=i64::MAX - 1, budget, |row| {
            if self.blocks.last().is_none_or(|block| block.rows == ROWS_PER_BLOCK) {
                self.blocks.push(Block { ids: next(&self.blocks)..=row.id, rows: 0, hash: 0 });
            }
            let block = self.blocks.last_mut().expect("one was just added");
            block.ids = *block.ids.start()..=row.id;
            block.rows += 1;
            block.hash = block.hash.wrapping_add(row.hash());
            visit(row);
        })
    }

    /// Call it when the database has changed.
    pub fn doubt(&mut self) {
        self.unchecked = self.blocks.len();
    }

    /// Checks the last block, whose rowids SQLite may have used again, and some others. If a row
    /// has changed, it returns false, and reading begins again from the first row.
    pub fn verify(&mut self, session: &mut Session<'_>) -> io::Result<bool> {
        let (count, len) = (self.unchecked.min(BLOCKS_PER_CHECK), self.blocks.len());
        if count == 0 {
            return Ok(true);
        }
        let others = (self.next_check..self.next_check + count).map(|index| index % len);
        for index in others.filter(|&index| index != len - 1).chain([len - 1]) {
            let (block, mut hash) = (&self.blocks[index], 0_u64);
            let add = |row: Row<'_>| hash = hash.wrapping_add(row.hash());
            self.table.read(session, block.ids.clone(), add)?;
            if hash != block.hash {
                (self.blocks, self.next_check, self.unchecked) = Default::default();
                return Ok(false);
            }
        }
        self.next_check = (self.next_check + count) % len;
        self.unchecked -= count;
        Ok(true)
    }
}
