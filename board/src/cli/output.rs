//! Writes a command's result to stdout, or atomically to a file.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use scopeboard_reader::path_text;
use serde::Serialize;

use super::Usage;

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

#[derive(clap::Args, Default)]
pub(super) struct Output {
    /// Write to this file instead of stdout; the extension sets the format
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    file: Option<PathBuf>,
}

impl Output {
    /// The format from a flag, or else the one that `formats` lists under the file's extension, or
    /// else the first. An extension that names any other format is an error.
    pub fn format<F: Copy>(&self, flag: Option<F>, formats: &[(&str, F)]) -> Result<F, Usage> {
        let extension = self.file.as_deref().and_then(Path::extension).unwrap_or_default();
        let extension = extension.to_string_lossy().to_ascii_lowercase();
        let listed = formats.iter().find(|(name, _)| *name == extension);
        match flag.or(listed.map(|&(_, format)| format)) {
            Some(format) => Ok(format),
            None if FORMAT_EXTENSIONS.split_whitespace().any(|name| name == extension) => {
                let names: Vec<_> = formats.iter().map(|(name, _)| format!(".{name}")).collect();
                let names = names.join(", ");
                Err(Usage(format!("this command cannot write .{extension}; it writes {names}")))
            }
            None => Ok(formats[0].1),
        }
    }

    /// For a command that writes text or JSON: whether `--json` or the extension asks for JSON.
    pub fn wants_json(&self, flag: bool) -> Result<bool, Usage> {
        self.format(flag.then_some(true), &[("txt", false), ("json", true)])
    }

    pub fn is_file(&self) -> bool {
        self.file.is_some()
    }

    pub fn is_terminal(&self) -> bool {
        self.file.is_none() && io::stdout().is_terminal()
    }

    pub fn write_json(&self, value: &impl Serialize) -> Result<()> {
        self.write(|out| {
            serde_json::to_writer_pretty(&mut *out, value)?;
            writeln!(out)
        })
    }

    pub fn write(
        &self,
        content: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
    ) -> Result<()> {
        match &self.file {
            Some(path) => write_file(path, content)
                .with_context(|| format!("cannot write {}", path_text(path))),
            None => buffered(io::stdout(), content).context("cannot write to stdout"),
        }
    }
}

fn buffered(
    sink: impl Write + Send,
    content: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> io::Result<()> {
    let mut sink = BufWriter::with_capacity(64 << 10, sink);
    content(&mut sink)?;
    sink.flush()
}

fn write_file(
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
