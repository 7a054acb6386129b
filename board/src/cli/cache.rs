//! `board cache`, and the flags for the cache and for memory.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;
use std::{fs, io};

use anyhow::{Context, Result};
use indicatif::DecimalBytes;
use scopeboard_reader::{CacheFile, CacheOptions, cache_files, cache_limit, path_text};

use super::Usage;
use super::output::Output;
use super::terminal::{aligned, print_stderr, printable};
use crate::query::cache::{self, parse_size};
use crate::words::{age, count};

#[derive(clap::Args)]
pub(super) struct Folder {
    /// The folder of the cache [default: $SCOPEBOARD_CACHE_DIR, or scopeboard in your cache folder]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(super) struct Flags {
    #[command(flatten)]
    folder: Folder,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
    /// How much memory the points may take, as in 512M; the rest stay on disk [default: 1G, or a quarter of a cgroup's or Slurm's limit]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,
}

impl Flags {
    pub fn options(&self) -> Result<CacheOptions, Usage> {
        let usual = cache::options(self.folder.cache_dir.as_deref())?;
        Ok(CacheOptions {
            folder: usual.folder.filter(|_| !self.no_cache),
            memory: self.memory.unwrap_or(usual.memory),
            report_loss: |loss| print_stderr(format_args!("warning: {loss}")),
            ..usual
        })
    }
}

#[derive(clap::Args)]
pub(super) struct Args {
    /// What to do, besides showing what the cache holds
    action: Option<Action>,
    #[command(flatten)]
    folder: Folder,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    /// Delete all of it. Nothing is lost, and a running server goes on
    Clear,
}

pub(super) fn run(Args { action, folder }: Args) -> Result<()> {
    let CacheOptions { folder, size, .. } = cache::options(folder.cache_dir.as_deref())?;
    let folder =
        folder.context("there is no home folder, and so no cache; name one with --cache-dir")?;
    let name = path_text(&folder);
    let files = cache_files(&folder).with_context(|| format!("cannot read {name}"))?;
    let used = files.iter().map(|file| file.bytes).sum();
    let total = format!("{} for {}", DecimalBytes(used), count(files.len(), "log"));
    let name = printable(&name);
    let lines = match action {
        Some(Action::Clear) => {
            files.iter().try_for_each(delete)?;
            vec![format!("Deleted {total} from {name}.")]
        }
        None if files.is_empty() => vec![format!("The cache in {name} is empty.")],
        None => {
            let limit = DecimalBytes(cache_limit(&folder, size, used));
            let heading = format!("The cache in {name} holds {total}. Its limit is {limit}.\n");
            [vec![heading], by_logdir(&files)].concat()
        }
    };
    Output::default().write(|out| writeln!(out, "{}", lines.join("\n")))
}

fn delete(file: &CacheFile) -> Result<()> {
    match fs::remove_file(&file.path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| format!("cannot delete {}", path_text(&file.path))),
    }
}

/// A table, with the largest first.
fn by_logdir(files: &[CacheFile]) -> Vec<String> {
    let mut groups = BTreeMap::<String, (u64, usize, SystemTime)>::new();
    for file in files {
        let logdir = file.logdir().unwrap_or_else(|| "(damaged)".into());
        let (bytes, logs, used) = groups.entry(logdir).or_insert((0, 0, file.last_used));
        (*bytes, *logs, *used) = (*bytes + file.bytes, *logs + 1, file.last_used.max(*used));
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, (bytes, ..))| std::cmp::Reverse(*bytes));
    let rows = groups.into_iter().map(|(logdir, (bytes, logs, used))| {
        let used = age(used.elapsed().unwrap_or_default().as_secs_f64());
        vec![DecimalBytes(bytes).to_string(), logs.to_string(), used, logdir]
    });
    aligned(
        [["Size", "Logs", "Last used", "Logdir"].map(String::from).into()].into_iter().chain(rows),
    )
}
