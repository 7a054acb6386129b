//! Writes a command's result to stdout, or atomically to a file.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use scopeboard_reader::path_text;
use serde::Serialize;

#[derive(clap::Args, Default)]
pub(super) struct Output {
    /// Write to this file instead of stdout; the extension sets the format
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    file: Option<PathBuf>,
}

impl Output {
    /// The format from `--format`, or else the format whose name or alias is the file's extension,
    /// or else the first variant of `F`.
    pub fn format<F: ValueEnum>(&self, requested: Option<F>) -> F {
        requested
            .or_else(|| F::from_str(self.extension()?, true).ok())
            .unwrap_or_else(|| F::value_variants()[0].clone())
    }

    pub fn extension(&self) -> Option<&str> {
        self.file.as_ref()?.extension()?.to_str()
    }

    pub fn is_file(&self) -> bool {
        self.file.is_some()
    }

    pub fn is_terminal(&self) -> bool {
        self.file.is_none() && io::stdout().is_terminal()
    }

    /// Whether `--json` was given, or the file's extension is `json`.
    pub fn wants_json(&self, flag: bool) -> bool {
        flag || self.extension() == Some("json")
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
