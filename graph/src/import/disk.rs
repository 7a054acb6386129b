//! A model's file on a local disk.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use bytes::Bytes;

use super::ModelFile;

pub struct DiskFile {
    file: File,
    path: PathBuf,
    name: String,
    size: u64,
}

impl DiskFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        // Opening a pipe would wait for its writer.
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let file = File::open(path)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy().into();
        Ok(Self { size: file.metadata()?.len(), file, path: std::path::absolute(path)?, name })
    }
}

impl ModelFile for DiskFile {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, range: Range<u64>) -> io::Result<Bytes> {
        if range.start > range.end || range.end > self.size {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut bytes = vec![0; (range.end - range.start) as usize];
        (&self.file).seek(SeekFrom::Start(range.start))?;
        (&self.file).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }

    fn open_relative(&self, path: &str) -> io::Result<Box<dyn ModelFile>> {
        let path = path_beside(&self.path, path, |path| path.canonicalize())?;
        Ok(Box::new(Self::open(&path)?))
    }
}

/// The path of a file that the model at `model` names, unless that file is outside the model's
/// folder. `resolve` tells where a path leads after any links.
pub fn path_beside(
    model: &Path,
    relative: &str,
    resolve: impl Fn(&Path) -> io::Result<PathBuf>,
) -> io::Result<PathBuf> {
    let outside = || io::Error::other("it is outside the model's folder");
    let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if !Path::new(relative).components().all(descends) {
        return Err(outside());
    }
    let named = model.with_file_name(relative);
    // In the Hugging Face cache, a model and its shards are all links into one other folder.
    let folders = [resolve(&model.with_file_name(""))?, resolve(model)?.with_file_name("")];
    let target = resolve(&named)?;
    folders.iter().any(|folder| target.starts_with(folder)).then_some(named).ok_or_else(outside)
}
