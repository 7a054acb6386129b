//! Hashes the large constants in a file, so that snapshots and comparisons see them change.

use std::sync::Arc;

use foldhash::HashMap;

use super::ModelFile;
use crate::hash::digest;
use crate::ops::{Attribute, AttributeValue, Location};

/// The most bytes of constants that are read. Some exporters store all weights as constants.
const MAX_BYTES: u64 = 64 << 20;
const MAX_FILES: usize = 100;
const CHUNK_BYTES: u64 = 1 << 20;

pub(super) fn attribute(digest: u64) -> Attribute {
    let value = AttributeValue::Text(format!("#{digest:016x}"));
    Attribute { name: "digest".into(), value, internal: false }
}

pub(super) struct Reader<'a> {
    file: &'a dyn ModelFile,
    others: HashMap<Arc<str>, Option<Box<dyn ModelFile>>>,
    bytes_left: u64,
}

impl<'a> Reader<'a> {
    pub(super) fn new(file: &'a dyn ModelFile) -> Self {
        Self { file, others: HashMap::default(), bytes_left: MAX_BYTES }
    }

    /// `None` if the bytes cannot be read, or are past the limit.
    pub(super) fn digest(&mut self, Location { file, bytes, .. }: &Location) -> Option<u64> {
        self.bytes_left = self.bytes_left.checked_sub(bytes.end.checked_sub(bytes.start)?)?;
        let file = match file {
            None => self.file,
            Some(path) if self.others.len() < MAX_FILES || self.others.contains_key(path) => {
                let open = || self.file.open_relative(path).ok();
                self.others.entry(path.clone()).or_insert_with(open).as_deref()?
            }
            Some(_) => return None,
        };
        let mut digests = Vec::new();
        for start in bytes.clone().step_by(CHUNK_BYTES as usize) {
            let chunk = file.read(start..bytes.end.min(start.saturating_add(CHUNK_BYTES))).ok()?;
            digests.extend(digest(&chunk).to_le_bytes());
        }
        Some(digest(&digests))
    }
}
