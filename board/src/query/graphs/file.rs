//! Gives a model format the bytes of a model's file, wherever the logs are stored.

use std::io;
use std::ops::Range;

use bytes::Bytes;
use scopeboard_graph::import::{ModelFile, path_beside};
use scopeboard_reader::{OpenFile, Run, StoredModel, path_text};

pub struct StoredFile {
    file: OpenFile,
    name: String,
}

impl StoredFile {
    /// This blocks.
    pub fn open(run: &Run, model: &StoredModel) -> io::Result<Self> {
        run.open_file(&model.path).map(Self::new)
    }

    fn new(file: OpenFile) -> Self {
        Self { name: file.path().file_name().map(path_text).unwrap_or_default(), file }
    }
}

impl ModelFile for StoredFile {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> u64 {
        self.file.size()
    }

    fn read(&self, range: Range<u64>) -> io::Result<Bytes> {
        self.file.read(range).map(Bytes::from)
    }

    fn open_relative(&self, path: &str) -> io::Result<Box<dyn ModelFile>> {
        let path = path_beside(self.file.path(), path, |path| self.file.resolve(path))?;
        Ok(Box::new(Self::new(self.file.open_other(&path)?)))
    }
}
