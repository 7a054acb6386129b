//! The flags that say which logs a command reads, and the reading itself.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use clap::ArgAction;
use clap::builder::BoolishValueParser;
use globset::{Glob, GlobBuilder, GlobSet};

use super::Usage;
use super::terminal::{self, Warnings};
use crate::ingest::{Follow, Ingest, Options};
use crate::query::series::Restarts;
use crate::source::{Local, Logdir, Root, path_text};
use crate::store::{Filter, Selection, Store};

#[derive(clap::Args)]
pub(super) struct Input {
    /// Folders or event files to read, in place of --logdir
    #[arg(value_name = "PATH", conflicts_with = "logdir")]
    paths: Vec<PathBuf>,
    /// The folder to search for runs, at any depth
    #[arg(long, value_name = "DIR")]
    logdir: Option<PathBuf>,
    /// Only runs that match, or the one with exactly this name; can be repeated
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    run: Vec<String>,
    /// Only tags that match, or the one with exactly this name; can be repeated
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    tag: Vec<String>,
    /// Skip files and folders whose name, or path in the logdir, matches; can be repeated
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    exclude: Vec<Glob>,
    /// How many threads read files [default: the number of cores, from 2 to 8]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<u8>>,
    /// Whether a restart supersedes the points that it goes back over
    #[arg(long, value_name = "BOOL", default_value_t = true, hide_possible_values = true)]
    #[arg(action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    purge_orphaned_data: bool,
}

impl Input {
    pub fn restarts(&self) -> Restarts {
        if self.purge_orphaned_data { Restarts::Supersede } else { Restarts::KeepAll }
    }

    /// Reads the logs once. It shows progress on a terminal, and warns of what it passed over.
    pub fn load(&self) -> Result<Arc<Store>> {
        let logdir = self.logdir()?;
        for root in logdir.roots() {
            match root {
                Root::Folder(path) => fs::read_dir(path).map(drop),
                Root::File(path) => fs::File::open(path).map(drop),
            }
            .with_context(|| format!("cannot read {}", path_text(root.path())))?;
        }
        let (store, _ingest) = self.open(logdir, Follow::No)?;
        finish_loading(&store)?;
        Warnings::default().print_new(&store.problems());
        if store.runs().is_empty() {
            let which = if self.run.is_empty() { "" } else { " that --run selects" };
            terminal::say(format_args!("warning: {} holds no event files{which}", store.logdir()));
        }
        Ok(store)
    }

    /// Starts to read the logs and follow them. The logdir need not exist yet.
    pub fn follow(&self, follow: Follow) -> Result<(Arc<Store>, Ingest)> {
        let (store, ingest) = self.open(self.logdir()?, follow)?;
        // A pattern that does not compile may still be a name, which only the logs can tell.
        if pattern_error(store.selection()).is_some() {
            finish_loading(&store)?;
        }
        Ok((store, ingest))
    }

    fn logdir(&self) -> Result<Logdir> {
        let paths: Vec<_> =
            self.logdir.iter().chain(&self.paths).map(|path| expand_home(path)).collect();
        if paths.is_empty() {
            bail!(Usage("say which logs to read, as in --logdir=log".into()));
        }
        Logdir::new(paths).context("cannot locate the logs")
    }

    fn open(&self, logdir: Logdir, follow: Follow) -> Result<(Arc<Store>, Ingest)> {
        let selection =
            Selection { runs: Filter::new(self.run.clone()), tags: Filter::new(self.tag.clone()) };
        let defaults = Options::new(follow);
        let options = Options {
            exclude: GlobSet::new(&self.exclude).map_err(|error| Usage(error.to_string()))?,
            threads: self.threads.map_or(defaults.threads, Into::into),
            ..defaults
        };
        Store::open(Arc::new(Local::new(&logdir)), logdir, selection, options)
            .context("cannot start the threads that read the logs")
    }
}

fn finish_loading(store: &Store) -> Result<()> {
    let bar =
        terminal::progress_bar("Reading {msg} {wide_bar} {decimal_bytes} of {decimal_total_bytes}");
    loop {
        let progress = store.wait_until_loaded(Duration::from_millis(200));
        if progress.loaded {
            break;
        }
        bar.update(|bar| {
            bar.set_len(progress.bytes);
            bar.set_pos(progress.bytes_read);
        });
        bar.set_message(format!("{} of {} files", progress.files_read, progress.files));
    }
    pattern_error(store.selection()).map_or(Ok(()), |error| Err(error.into()))
}

fn pattern_error(Selection { runs, tags }: &Selection) -> Option<Usage> {
    [("run", runs), ("tag", tags)].into_iter().find_map(|(noun, filter)| {
        let error = filter.error()?;
        Some(Usage(format!(
            "--{noun} is neither a {noun}'s name nor a regular expression: {error}"
        )))
    })
}

fn glob(text: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(text.trim_start_matches("./").trim_end_matches('/')).build()
}

/// Shells leave the `~` in `--logdir=~/runs` alone.
fn expand_home(path: &Path) -> PathBuf {
    let expanded = path.strip_prefix("~").ok().and_then(|rest| Some(env::home_dir()?.join(rest)));
    expanded.unwrap_or_else(|| path.to_owned())
}
