//! Reads MNIST's IDX files.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;

use crate::digits::{CLASSES, Digits, SIDE};

const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];
const UNSIGNED_BYTES: u8 = 0x08;

/// The set `train` or `t10k`.
pub fn read(folder: &Path, set: &str) -> Result<Digits> {
    let pixels = read_file(&find(folder, set, "images", 3)?, &[SIDE, SIDE])?;
    let labels = read_file(&find(folder, set, "labels", 1)?, &[])?;
    let (images, place) = (pixels.len() / (SIDE * SIDE), folder.display());
    ensure!(
        images == labels.len(),
        "the {set} set in {place} has {images} images, but {} labels",
        labels.len()
    );
    ensure!(images > 0, "the {set} set in {place} is empty");
    ensure!(
        labels.iter().all(|&label| usize::from(label) < CLASSES),
        "the {set} set in {place} has a label above 9"
    );
    Ok(Digits::new(pixels, labels))
}

/// Mirrors of MNIST spell the names with a dash or a dot.
fn find(folder: &Path, set: &str, kind: &str, rank: u8) -> Result<PathBuf> {
    let stems = ["-", "."].map(|mark| format!("{set}-{kind}{mark}idx{rank}-ubyte"));
    let mut paths =
        stems.iter().flat_map(|stem| [folder.join(stem), folder.join(format!("{stem}.gz"))]);
    paths
        .find(|path| path.is_file())
        .with_context(|| format!("{} has no {}, gzipped or not", folder.display(), stems[0]))
}

/// The bytes of any number of items of this shape.
fn read_file(path: &Path, item: &[usize]) -> Result<Vec<u8>> {
    let read = || {
        let file = fs::read(path)?;
        match file.starts_with(&GZIP_MAGIC) {
            true => parse(&mut MultiGzDecoder::new(&file[..]), item),
            false => parse(&mut &file[..], item),
        }
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn parse(file: &mut dyn Read, item: &[usize]) -> Result<Vec<u8>> {
    let mut word = || {
        let mut bytes = [0; 4];
        file.read_exact(&mut bytes).context("its header is cut short").map(|()| bytes)
    };
    let rank = item.len() as u8 + 1;
    ensure!(
        word()? == [0, 0, UNSIGNED_BYTES, rank],
        "it is not an IDX file of bytes with {rank} axes"
    );
    let sizes =
        (0..rank).map(|_| Ok(u32::from_be_bytes(word()?) as usize)).collect::<Result<Vec<_>>>()?;
    ensure!(sizes[1..] == *item, "its items have shape {:?}, not {item:?}", &sizes[1..]);
    let (expected, mut bytes) = (sizes.iter().product::<usize>(), Vec::new());
    // Reading one extra byte reaches the end of the stream, where gzip verifies its checksum.
    file.take(expected as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() == expected,
        "its header promises {expected} bytes of data, which is not what follows"
    );
    Ok(bytes)
}
