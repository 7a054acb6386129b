//! Writes a result to a file: the format that the file's name asks for, and an atomic write.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Extensions that promise a format to whoever opens the file. Others, such as `tmp`, `log` or the
/// `01` of `lr0.01`, promise none.
const FORMAT_EXTENSIONS: &str = "\
    txt md markdown rst adoc tex rtf html htm xhtml mhtml pdf doc docx odt ppt pptx odp ipynb \
    svg svgz png apng jpg jpeg gif bmp tif tiff webp avif heic jxl ico ppm eps ps pgf tikz emf wmf \
    mp4 webm mov avi dot gv graphml gml gexf mmd drawio onnx pb pbtxt \
    csv tsv psv xls xlsx xlsm xlsb ods json jsonl ndjson json5 yaml yml toml xml sarif \
    parquet parq pq arrow feather ipc orc avro h5 hdf hdf5 nc npy npz mat pkl pickle pt pth \
    rds rdata dta sav db sqlite sqlite3 duckdb sql msgpack tfrecord \
    gz gzip tgz bz2 xz lzma lz4 zst zstd br zip 7z rar tar";

/// The format that `formats` lists under the extension of `path`, or else the first. An extension
/// that names any other format is an error, whose text follows the name of what writes.
pub fn format_of<F: Copy>(path: &Path, formats: &[(&str, F)]) -> Result<F, String> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    match formats.iter().find(|(name, _)| *name == extension) {
        Some(&(_, format)) => Ok(format),
        None if FORMAT_EXTENSIONS.split_whitespace().any(|name| name == extension) => {
            let names: Vec<_> = formats.iter().map(|(name, _)| format!(".{name}")).collect();
            Err(format!("cannot write .{extension}; it writes {}", names.join(", ")))
        }
        None => Ok(formats[0].1),
    }
}

pub(crate) fn buffered(
    sink: impl Write + Send,
    content: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> io::Result<()> {
    let mut sink = BufWriter::with_capacity(64 << 10, sink);
    content(&mut sink)?;
    sink.flush()
}

pub fn write_file(
    path: &Path,
    content: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // A rename would replace a pipe or a device, not write to it.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return buffered(File::create(path)?, content);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let temp_file = tempfile::Builder::new()
        .make_in(path.parent().unwrap_or(&path), |temp_file| File::create_new(temp_file))?;
    if let Some(existing) = existing {
        temp_file.as_file().set_permissions(existing.permissions())?;
    }
    buffered(temp_file.as_file(), content)?;
    temp_file.as_file().sync_all()?;
    temp_file.persist(path)?;
    Ok(())
}
