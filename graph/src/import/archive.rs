//! Zip archives. The names of an archive's entries tell which framework wrote it.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use zip::read::{ArchiveOffset, Config};
use zip::{CompressionMethod, ZipArchive};

use super::blocks::Blocks;
use super::file_names::has_ending;
use super::{ModelFile, ModelFormat, foreign, keras_file, pt2};
use crate::Error;
use crate::ops::OpGraph;
use crate::text::{bytes, shorten};

const INVALID: &str = "the file is not a valid zip archive";
/// The largest entry that is read whole.
const MAX_ENTRY: u64 = 500_000_000;
/// The record that ends an archive, with the longest comment.
const MAX_END_RECORD: u64 = 22 + 65_535;

pub(super) const ARCHIVE: ModelFormat = ModelFormat {
    recognises: |name, head| {
        head.starts_with(b"PK\x03\x04") || has_ending(name, ".pt2") || has_ending(name, ".keras")
    },
    import,
};

fn import(file: &dyn ModelFile) -> Result<OpGraph, Error> {
    let mut archive = Archive::open(file).map_err(|error| match error {
        Error::Invalid { .. } if foreign::has_checkpoint_name(file.name()) => {
            foreign::pickled("a PyTorch checkpoint that is cut short or damaged")
        }
        error => error,
    })?;
    if let Some(program) = pt2::find_program(&archive.names) {
        return pt2::import(&mut archive, &program);
    }
    if archive.has("config.json") && archive.has("metadata.json") {
        return keras_file::import(&mut archive);
    }
    let has = |part: &str| archive.names.iter().any(|name| name.contains(part));
    let what = match () {
        _ if has("/aotinductor/") => {
            "a compiled AOTInductor package, which holds no graph. Save the exported program with \
             torch.export.save"
        }
        _ if has("/constants.pkl") => return Err(foreign::pickled("a TorchScript model")),
        _ if has("data.pkl") => return Err(foreign::pickled("a PyTorch checkpoint")),
        _ if has(".npy") => "an archive of NumPy arrays, not a model",
        _ => "a zip archive that holds no PyTorch export and no Keras model. Unpack it first",
    };
    Err(Error::Unsupported(format!("the file is {what}")))
}

pub(super) struct Archive<'a> {
    pub file: &'a dyn ModelFile,
    pub names: Vec<String>,
    zip: ZipArchive<Cursor<'a>>,
}

impl<'a> Archive<'a> {
    fn open(file: &'a dyn ModelFile) -> Result<Self, Error> {
        let (blocks, size) = (Blocks::new(file), file.size());
        if blocks.fetch(0..2)? != "PK" {
            return Err(Error::invalid(INVALID, "it does not begin with \"PK\""));
        }
        // The zip crate would search the whole of a cut file, and might find an inner archive's end.
        let tail = blocks.fetch(size.saturating_sub(MAX_END_RECORD)..size)?;
        let is_end = |(after, record): (usize, &[u8])| {
            record.starts_with(b"PK\x05\x06") && record[20..] == (after as u16).to_le_bytes()
        };
        if !tail.windows(22).rev().enumerate().any(is_end) {
            return Err(Error::invalid("the file is cut short", "it is a zip archive with no end"));
        }
        let config = Config { archive_offset: ArchiveOffset::Known(0) };
        let zip = ZipArchive::with_config(config, Cursor { blocks, at: 0 }).map_err(zip_error)?;
        let names = zip.file_names().flatten().map(String::from).collect();
        Ok(Self { file, names, zip })
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.zip.index_for_name(name).is_some()
    }

    pub(super) fn read(&mut self, name: &str) -> Result<Vec<u8>, Error> {
        let entry = self.zip.by_name(name).map_err(zip_error)?;
        let size = entry.size();
        if size > MAX_ENTRY {
            let (name, limit) = (shorten(name, 100), bytes(MAX_ENTRY));
            return Err(Error::Unsupported(format!("{name} in the archive has over {limit}")));
        }
        let mut content = Vec::new();
        // One byte more reaches the end, where the checksum is checked.
        entry.take(size + 1).read_to_end(&mut content).map_err(|error| zip_error(error.into()))?;
        Ok(content)
    }

    /// Where an entry is in the file, unless it is missing or compressed.
    pub(super) fn locate(&mut self, name: &str) -> Option<Range<u64>> {
        let entry = self.zip.by_index_raw(self.zip.index_for_name(name)?).ok()?;
        let start = entry.data_start()?;
        let is_plain = entry.compression() == CompressionMethod::Stored && !entry.encrypted();
        is_plain.then_some(start..start.checked_add(entry.size())?)
    }
}

/// Tells a read that failed, and may work later, from bytes that do not parse.
fn zip_error(error: zip::result::ZipError) -> Error {
    match error {
        zip::result::ZipError::Io(error) => {
            error.downcast().unwrap_or_else(|error| Error::invalid(INVALID, error))
        }
        error => Error::invalid(INVALID, error),
    }
}

struct Cursor<'a> {
    blocks: Blocks<'a>,
    at: u64,
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let end = self.at.saturating_add(buffer.len() as u64).min(self.blocks.size());
        let bytes = self.blocks.fetch(self.at..end).map_err(io::Error::other)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.at += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl Seek for Cursor<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::End(offset) => self.blocks.size().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.at.checked_add_signed(offset),
        };
        self.at = at.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.at)
    }
}
