//! The commands. Results go to stdout or a file; warnings and progress go to stderr.

mod arguments;
mod cache;
mod check;
mod derived;
mod diff;
mod export;
mod graph;
mod input;
mod inspect;
mod logging;
mod models;
mod output;
mod plot;
mod report;
mod serve;
mod table;
mod terminal;
mod watch;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use self::output::Output;
use crate::query::Usage;

/// Shows the graphs and live curves in training logs, and draws model files.
///
/// It reads TensorBoard event files, W&B, MLflow, trackio, CSV and JSON Lines.
///
/// With no command, starts the web server. In long options, `_` and `-` are interchangeable.
/// To see why a run is slow or missing, set SCOPEBOARD_LOG=debug or SCOPEBOARD_LOG=trace.
#[derive(Parser)]
#[command(name = "board", args_conflicts_with_subcommands = true)]
#[command(args_override_self = true, infer_long_args = true, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Args,
    /// Print the version
    #[arg(long, short = 'V', alias = "version-tb")]
    version: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Start the web server, and show new data live (the default)
    Serve(serve::Args),
    /// Show each run's last step, age and latest values, and any damaged files
    Inspect(inspect::Args),
    /// Export all scalars as CSV, JSON Lines or Parquet, one point per row
    Export(export::Args),
    /// Print a table of results, with a row for each run or group, as text, CSV, JSON, Markdown or LaTeX
    Table(table::Args),
    /// Plot curves as SVG, PNG or PDF, in one or more panels
    Plot(plot::Args),
    /// Draw the graph of one run, or a model file
    Graph(graph::Args),
    /// Find training problems, such as NaN and divergence; exit with status 1 for an error
    Check(check::Args),
    /// Follow trainings in a terminal, and raise an alarm when one fails
    Watch(watch::Args),
    /// Compare the settings, graphs and curves of two runs, or two model files
    Diff(diff::Args),
    /// Write a self-contained HTML report
    Report(report::Args),
    /// Show what the cache holds, or clear it
    Cache(cache::Args),
    /// Print a shell completion script
    Completions { shell: Shell },
}

/// `board check` or `board watch` failed and has already printed its findings. The exit status is 1.
#[derive(Debug, thiserror::Error)]
#[error("the check failed")]
struct CheckFailed;

/// Runs `board` with these arguments. The first argument is the program's name.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    // Past `ulimit -f`, a write to the cache must fail as on a full disk, and not end the process.
    #[cfg(unix)]
    // SAFETY: ignoring a signal installs no handler.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN)
    };
    match dispatch(args.into_iter().map(Into::into).collect()).or_else(unless_pipe_closed) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<CheckFailed>() => ExitCode::FAILURE,
        Err(error) => {
            if let Some(watch::Interrupted(signal)) = error.downcast_ref() {
                return ExitCode::from(128 + signal);
            }
            terminal::print_stderr(format_args!("error: {error:#}"));
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

fn unless_pipe_closed(error: anyhow::Error) -> Result<()> {
    let is_closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    if error.downcast_ref().is_some_and(is_closed_pipe) { Ok(()) } else { Err(error) }
}

fn dispatch(typed: Vec<OsString>) -> Result<()> {
    let cli = Cli::parse_from(arguments::normalized(&typed)?);
    logging::init()?;
    if cli.version {
        return Output::default().write(|out| writeln!(out, env!("CARGO_PKG_VERSION")));
    }
    match cli.command.unwrap_or(Command::Serve(cli.serve)) {
        Command::Serve(args) => serve::run(args, &typed[1..]),
        Command::Inspect(args) => inspect::run(args),
        Command::Export(args) => export::run(args),
        Command::Table(args) => table::run(args),
        Command::Plot(args) => plot::run(args),
        Command::Graph(args) => graph::run(args),
        Command::Check(args) => check::run(args),
        Command::Watch(args) => watch::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Report(args) => report::run(args),
        Command::Cache(args) => cache::run(args),
        Command::Completions { shell } => {
            // The script is buffered, since the generator panics if a write fails.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "board", &mut script);
            Output::default().write(|out| out.write_all(&script))
        }
    }
}
