//! Where a command's result goes: stdout, or a file that is written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde::Serialize;

use crate::source::path_text;

#[derive(clap::Args, Default)]
pub(super) struct Output {
    /// Write to this file in place of stdout; its extension sets the format
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    file: Option<PathBuf>,
}

impl Output {
    /// The format that was asked for, else the one that the file's extension names (by its name or
    /// an alias), else the first.
    pub fn format<F: ValueEnum>(&self, asked: Option<F>) -> F {
        asked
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

    /// Whether `--json` was given, or the file's extension asks for it.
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
    let draft = tempfile::Builder::new()
        .make_in(path.parent().unwrap_or(&path), |draft| File::create_new(draft))?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    buffered(draft.as_file(), content)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}
