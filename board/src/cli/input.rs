//! The flags that select which logs a command reads, and the code that loads those logs.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::ArgAction;
use clap::builder::BoolishValueParser;
use globset::{Glob, GlobBuilder, GlobSet};
use scopeboard_reader::{
    Columns, Filter, Follow, Ingest, LOG_FORMATS, Logdir, Restarts, Root, Selection, Store,
    TagEntry, Unit, Workspace,
};

use super::terminal::{self, Warnings};
use super::{Usage, cache, derived};
use crate::query::load::{Loader, invalid_pattern};
use crate::query::roles::parse_declaration;
use crate::query::view::{Screen, View};
use crate::words::count;
use crate::workspace::WorkspaceFile;

/// These abbreviate `--format`, though `--formats` begins with them too.
pub(super) const FORMAT_ABBREVIATIONS: [&str; 5] = ["f", "fo", "for", "form", "forma"];

#[derive(clap::Args)]
pub(super) struct Input {
    /// Folders, log files or, to draw them, model files; instead of --logdir
    #[arg(value_name = "PATH", conflicts_with_all = ["logdir", "logdir_spec"])]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    logs: Logs,
    #[arg(skip)]
    unit: Unit,
    /// Names or folders that stand in for `--run`.
    #[arg(skip)]
    folders: Vec<String>,
    /// Whether a path may name a model.
    #[arg(skip)]
    models: bool,
}

#[derive(clap::Args)]
pub(super) struct Logs {
    /// The folder to search for runs, at any depth, or an s3:// or gs:// URL
    #[arg(long, value_name = "DIR", alias = "event-file")]
    logdir: Option<PathBuf>,
    /// Several folders to search. The name of each run starts with its folder's NAME
    #[arg(long, value_name = "NAME:DIR,…", conflicts_with = "logdir")]
    logdir_spec: Option<String>,
    /// Read only the runs that match, or the run with exactly this id or name; can be repeated
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, aliases = ["r", "ru"])]
    run: Vec<String>,
    /// Read only the tags that match, or the tag with exactly this name; can be repeated
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    tag: Vec<String>,
    /// Use this saved view: its runs and, for charts and tables, its settings
    #[arg(long, value_name = "NAME")]
    view: Option<String>,
    /// Skip files and folders whose name, or path relative to the logdir, matches; can be repeated
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    exclude: Vec<Glob>,
    /// Look only for these formats of logs [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    #[arg(value_parser = LOG_FORMATS.map(|(name, _)| name))]
    formats: Vec<String>,
    /// The column of steps in CSV and JSON Lines files, or `row` to number the rows [default: found by name]
    #[arg(long, value_name = "NAME")]
    step_column: Option<String>,
    /// The column of wall times in CSV and JSON Lines files [default: found by name]
    #[arg(long, value_name = "NAME", alias = "ti")]
    time_column: Option<String>,
    /// Add a series that is computed from others, as in 'ppl=exp("eval/loss")'; can be repeated
    #[arg(long, value_name = "NAME=EXPRESSION")]
    derive: Vec<String>,
    /// How many threads read files [default: the number of cores, from 2 to 8; 16 for a bucket]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<u8>>,
    /// Say what a tag measures: loss, metric or other; lower or higher; held-out or training
    #[arg(long, value_name = "TAG=WORD,…", value_parser = parse_declaration)]
    role: Vec<(String, TagEntry)>,
    /// Show each run by itself, and do not join the folders and logs of one training
    #[arg(long)]
    no_join: bool,
    /// The file of names, notes, hidden runs and saved views [default: scopeboard.toml in the logdir, or else a file in your data folder]
    #[arg(long, value_name = "FILE")]
    workspace: Option<PathBuf>,
    #[command(flatten)]
    cache: cache::Flags,
    /// Whether a restart supersedes the points that were logged earlier at the same or later steps
    #[arg(
        long,
        value_name = "BOOL",
        default_value_t = true,
        hide_possible_values = true,
        alias = "p"
    )]
    #[arg(action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    purge_orphaned_data: bool,
}

impl Logs {
    pub fn are_given(&self) -> bool {
        self.logdir.is_some() || self.logdir_spec.is_some()
    }
}

impl Input {
    /// Reads only the trials with these names, and the runs in these folders.
    pub fn of_runs(logs: Logs, names: &[&str]) -> Self {
        let folders =
            names.iter().filter(|_| !names.contains(&".")).map(|&name| name.into()).collect();
        Self { paths: Vec::new(), logs, unit: Unit::Trial, folders, models: false }
    }

    pub fn of_paths(logs: Logs, paths: &[String]) -> Self {
        Self { paths: paths.iter().map(PathBuf::from).collect(), ..Self::of_runs(logs, &[]) }
    }

    /// For a command that draws graphs: a model file that is named becomes a run by itself.
    pub fn with_models(self) -> Self {
        Self { models: true, ..self }
    }

    /// For a command that lists runs: `--run` then selects no run that it does not match.
    pub fn by_run(self) -> Self {
        Self { unit: Unit::Run, ..self }
    }

    /// The values of `--tag`, in their order.
    pub fn tag_patterns(&self) -> &[String] {
        &self.logs.tag
    }

    pub fn restarts(&self) -> Restarts {
        if self.logs.purge_orphaned_data { Restarts::Supersede } else { Restarts::KeepAll }
    }

    /// Reads the logs once. Shows progress on a terminal, and warns about data that was skipped.
    pub fn load(&self) -> Result<Arc<Store>> {
        Ok(self.load_with_view()?.0)
    }

    /// With `--view`, the store keeps only that view's trials.
    pub fn load_with_view(&self) -> Result<(Arc<Store>, Option<Screen>)> {
        let (store, _ingest) = self.loader()?.once()?;
        let view = self.view(&store)?;
        finish_loading(&store)?;
        if let Some(message) = store.logdir().columns().unmatched() {
            bail!(Usage(message));
        }
        Warnings::default().print_new(&store.problems());
        derived::check(&store, &self.logs.derive, self.is_narrowed())?;
        if store.runs().is_empty() && self.folders.is_empty() && !named_files_failed(&store) {
            let which = if self.logs.run.is_empty() { "" } else { " in the selected runs" };
            terminal::print_stderr(format_args!(
                "warning: {} holds no logs{which}",
                store.logdir()
            ));
        }
        if self.unit == Unit::Trial && self.folders.is_empty() {
            note_hidden(&store);
        }
        let screen = view.map(|view| Screen::new(view, &store, self.restarts())).transpose()?;
        if let Some(Screen { view, trials, .. }) = &screen {
            if trials.is_empty() {
                terminal::print_stderr(format_args!(
                    "warning: the view {:?} has no runs",
                    view.name
                ));
            }
            store.keep_only(trials);
        }
        Ok((store, screen))
    }

    fn is_narrowed(&self) -> bool {
        let Logs { run, view, exclude, formats, .. } = &self.logs;
        view.is_some() || [run.len(), exclude.len(), formats.len(), self.folders.len()] != [0; 4]
    }

    /// The view that `--view` names.
    pub fn view(&self, store: &Store) -> Result<Option<View>, Usage> {
        self.logs.view.as_ref().map(|name| View::find(&store.workspace(), name)).transpose()
    }

    /// See [`Loader::follow`].
    pub fn follow(
        &self,
        follow: Follow,
        min_list_interval: Option<Duration>,
    ) -> Result<(Arc<Store>, Ingest, Arc<WorkspaceFile>)> {
        let (store, ingest, workspace) = self.loader()?.follow(follow, min_list_interval)?;
        // An invalid regular expression may still be a run or tag name, so load the logs to check.
        if invalid_pattern(&store).is_some() {
            finish_loading(&store)?;
        }
        Ok((store, ingest, workspace))
    }

    fn logdir(&self) -> Result<Logdir, Usage> {
        let logdir = match &self.logs.logdir_spec {
            Some(spec) => Logdir::from_spec(spec),
            None => Logdir::new(self.logs.logdir.iter().chain(&self.paths)),
        };
        let logdir = logdir.map_err(|error| Usage(format!("cannot locate the logs: {error}")))?;
        if logdir.roots().is_empty() {
            return Err(Usage("no logs were given: name a folder, as in --logdir=log".into()));
        }
        let formats = &self.logs.formats;
        let logdir = if formats.is_empty() { logdir } else { logdir.with_formats(formats) };
        let (step, time) = (self.logs.step_column.clone(), self.logs.time_column.clone());
        let logdir = logdir.with_columns(Columns::new(step, time));
        Ok(if self.models { logdir.with_models() } else { logdir })
    }

    fn loader(&self) -> Result<Loader, Usage> {
        let runs = match self.logs.run.is_empty() {
            true => Filter::of_folders(&Vec::from_iter(self.folders.iter().map(String::as_str))),
            false => Filter::new(self.logs.run.clone()),
        };
        let selection = Selection {
            runs,
            tags: Filter::new(self.logs.tag.clone()),
            unit: self.unit,
            no_join: self.logs.no_join,
        };
        Ok(Loader {
            logdir: self.logdir()?,
            selection,
            exclude: GlobSet::new(&self.logs.exclude).map_err(|error| Usage(error.to_string()))?,
            threads: self.logs.threads.map(Into::into),
            cache: self.logs.cache.options()?,
            workspace: self.logs.workspace.clone(),
            overrides: Workspace {
                tags: self.logs.role.iter().cloned().collect(),
                derived: derived::from_flags(&self.logs.derive)?,
                ..Workspace::default()
            },
        })
    }
}

/// Whether only files were named, and a warning says what is wrong with them.
pub(super) fn named_files_failed(store: &Store) -> bool {
    store.logdir().roots().iter().all(|root| matches!(root, Root::File(_)))
        && !store.problems().is_empty()
}

fn note_hidden(store: &Store) {
    if store.workspace().trials.values().any(|entry| entry.hidden)
        && let hidden @ 1.. = store.trials_and_hidden().1.len()
    {
        let (runs, file) = (count(hidden, "run"), store.workspace_status().path);
        terminal::print_stderr(format_args!("note: {file} hides {runs}"));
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
    invalid_pattern(store).map_or(Ok(()), |(noun, why)| bail!(Usage(format!("--{noun} {why}"))))
}

fn glob(text: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(text.trim_start_matches("./").trim_end_matches('/')).build()
}
