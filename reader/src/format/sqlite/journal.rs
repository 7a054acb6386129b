//! Finds the pages of a database's last commit that are not in its main file. A write-ahead log
//! holds newer pages. A rollback journal holds the older ones that an open transaction replaced.
//!
//! Both layouts are described at <https://www.sqlite.org/fileformat2.html>.

use std::io::{self, Read};

use foldhash::HashMap;

use crate::source::{ReadAt, Sequential};

const WAL_HEADER_BYTES: usize = 32;
const FRAME_HEADER_BYTES: usize = 24;
const WAL_MAGIC: u32 = 0x377f_0682;
const ROLLBACK_MAGIC: [u8; 8] = [0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7];

#[derive(Default)]
pub(super) struct Journal {
    /// It changes whenever the file is used again from its start.
    header: [u8; WAL_HEADER_BYTES],
    /// Where each page lies in the file.
    pub pages: HashMap<u32, u64>,
    /// How many pages the database had at that commit.
    pub page_count: Option<u32>,
    /// In a write-ahead log, the end of the last commit, and the checksum there.
    end: (u64, [u32; 2]),
}

pub(super) fn word(bytes: &[u8], offset: usize) -> u32 {
    u32::from_be_bytes(bytes[offset..offset + 4].try_into().expect("it has four bytes"))
}

/// Returns false if the file ends first.
pub(super) fn fill(file: &dyn ReadAt, buffer: &mut [u8], offset: u64) -> io::Result<bool> {
    match (Sequential { file, offset }).read_exact(buffer) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(false),
        result => result.map(|()| true),
    }
}

impl Journal {
    /// Whether the pages are still where they were found.
    pub fn is_intact(&self, file: &dyn ReadAt) -> io::Result<bool> {
        let mut header = [0; WAL_HEADER_BYTES];
        Ok(fill(file, &mut header, 0)? && header == self.header)
    }

    /// Adds the commits that a write-ahead log has gained.
    pub fn follow_wal(mut self, file: &dyn ReadAt, page_size: usize) -> io::Result<Self> {
        if self.end.0 == 0 || !self.is_intact(file)? || !fill(file, &mut [0], self.end.0 - 1)? {
            self = Self::default();
            fill(file, &mut self.header, 0)?;
            self.end = (WAL_HEADER_BYTES as u64, self.checksum([0, 0], &self.header[..24]));
        }
        let header = self.header;
        if word(&header, 0) & !1 != WAL_MAGIC || word(&header, 8) as usize != page_size {
            return Ok(Self::default());
        }
        let (mut offset, mut sum) = self.end;
        let (mut frame, mut uncommitted) = (vec![0; FRAME_HEADER_BYTES + page_size], Vec::new());
        while fill(file, &mut frame, offset)? && frame[8..16] == header[16..24] {
            sum = self.checksum(self.checksum(sum, &frame[..8]), &frame[FRAME_HEADER_BYTES..]);
            if sum != [word(&frame, 16), word(&frame, 20)] {
                break;
            }
            uncommitted.push((word(&frame, 0), offset + FRAME_HEADER_BYTES as u64));
            offset += frame.len() as u64;
            if let page_count @ 1.. = word(&frame, 4) {
                self.pages.extend(uncommitted.drain(..));
                (self.page_count, self.end) = (Some(page_count), (offset, sum));
            }
        }
        Ok(self)
    }

    fn checksum(&self, [mut a, mut b]: [u32; 2], bytes: &[u8]) -> [u32; 2] {
        let is_big_endian = self.header[3] & 1 == 1;
        let value = |bytes: [u8; 4]| match is_big_endian {
            true => u32::from_be_bytes(bytes),
            false => u32::from_le_bytes(bytes),
        };
        for &[first, second] in bytes.as_chunks::<4>().0.as_chunks::<2>().0 {
            a = a.wrapping_add(value(first)).wrapping_add(b);
            b = b.wrapping_add(value(second)).wrapping_add(a);
        }
        [a, b]
    }

    /// Reads a rollback journal, which is a list of segments with a header each.
    pub fn of_rollback(file: &dyn ReadAt, page_size: usize) -> io::Result<Self> {
        let mut journal = Self::default();
        fill(file, &mut journal.header, 0)?;
        let sector = u64::from(word(&journal.header, 20));
        if !(32..=65_536).contains(&sector) || word(&journal.header, 24) as usize != page_size {
            return Ok(journal);
        }
        let (mut offset, mut segment, mut record) = (0, [0; 20], vec![0; page_size + 8]);
        while fill(file, &mut segment, offset)? && segment[..8] == ROLLBACK_MAGIC {
            journal.page_count.get_or_insert(word(&segment, 16));
            offset += sector;
            for _ in 0..word(&segment, 8) {
                if !fill(file, &mut record, offset)? || !is_whole(&record, word(&segment, 12)) {
                    return Ok(journal);
                }
                journal.pages.entry(word(&record, 0)).or_insert(offset + 4);
                offset += record.len() as u64;
            }
            offset = offset.next_multiple_of(sector);
        }
        Ok(journal)
    }
}

/// A record is a page's number, the page, and a sum of every 200th byte from the page's end.
fn is_whole(record: &[u8], nonce: u32) -> bool {
    let sampled = record[5..record.len() - 4].iter().rev().skip(199).step_by(200);
    let sum = sampled.fold(nonce, |sum, &byte| sum.wrapping_add(byte.into()));
    word(record, 0) != 0 && sum == word(record, record.len() - 4)
}
