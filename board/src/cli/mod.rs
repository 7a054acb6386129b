//! The commands. Results go to stdout or a file; warnings and progress go to stderr.

mod arguments;
mod check;
mod diff;
mod export;
mod graph;
mod input;
mod inspect;
mod output;
mod plot;
mod report;
mod serve;
mod terminal;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use self::output::Output;

/// Shows the graphs and live curves in TensorBoard event files.
///
/// With no command, it serves them to the browser. Long flags take `_` or `-` alike.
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
    /// Serve the logs to the browser, and follow them as they grow (the default)
    Serve(serve::Args),
    /// Show each run's last step, age and latest values, and any damaged files
    Inspect(inspect::Args),
    /// Write every scalar point, one to a row
    Export(export::Args),
    /// Draw the curves of one or a few tags as a figure
    Plot(plot::Args),
    /// Draw one run's graph
    Graph(graph::Args),
    /// Say what went wrong in training, and exit with 1 if there is an error
    Check(check::Args),
    /// Say what differs between two runs: settings, graph and curves
    Diff(diff::Args),
    /// Write one HTML file that shows the logs without a server
    Report(report::Args),
    /// Print a script that completes commands and flags in a shell
    Completions { shell: Shell },
}

/// A mistake in how a command was called, which makes the exit status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

/// A command has said what it found, and that makes the exit status 1.
#[derive(Debug, thiserror::Error)]
#[error("the check failed")]
struct Verdict;

/// Runs `board` with these arguments, of which the first is the program's name.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    match dispatch(args.into_iter().map(Into::into).collect()).or_else(unless_pipe_closed) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<Verdict>() => ExitCode::FAILURE,
        Err(error) => {
            terminal::say(format_args!("error: {error:#}"));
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
    if cli.version {
        return Output::default().write(|out| writeln!(out, env!("CARGO_PKG_VERSION")));
    }
    match cli.command.unwrap_or(Command::Serve(cli.serve)) {
        Command::Serve(args) => serve::run(args, &typed[1..]),
        Command::Inspect(args) => inspect::run(args),
        Command::Export(args) => export::run(args),
        Command::Plot(args) => plot::run(args),
        Command::Graph(args) => graph::run(args),
        Command::Check(args) => check::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Report(args) => report::run(args),
        Command::Completions { shell } => {
            // Gathered first, since the generator panics if it cannot write.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "board", &mut script);
            Output::default().write(|out| out.write_all(&script))
        }
    }
}
