//! Writes a command's result to stdout, or atomically to a file.

use std::io::{self, IsTerminal, Write};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use scopeboard_reader::path_text;
use serde::Serialize;

use super::Usage;
use crate::files::{buffered, format_of, write_file};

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
        let path = self.file.as_deref().unwrap_or(Path::new(""));
        let of_file =
            || format_of(path, formats).map_err(|why| Usage(format!("this command {why}")));
        flag.map_or_else(of_file, Ok)
    }

    /// For a command that writes text or JSON: whether `--json` or the extension asks for JSON.
    pub fn wants_json(&self, flag: bool) -> Result<bool, Usage> {
        self.format(flag.then_some(true), &[("txt", false), ("json", true)])
    }

    /// The path, if it names a folder: it is one, or ends with a separator.
    pub fn folder(&self) -> Option<&Path> {
        let is_folder =
            |path: &&Path| path.is_dir() || path_text(path).ends_with(path::is_separator);
        self.file.as_deref().filter(is_folder)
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
