//! The commands. Results go to stdout or a file; warnings and progress go to stderr.

mod export;
mod graph;
mod input;
mod inspect;
mod output;
mod plot;
mod serve;
mod terminal;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Shows the graphs and live curves in TensorBoard event files.
///
/// With no command, it serves them to the browser. Long flags take `_` or `-` alike.
#[derive(Parser)]
#[command(name = "board", version, args_conflicts_with_subcommands = true)]
#[command(args_override_self = true, infer_long_args = true, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Args,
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
}

/// A mistake in how a command was called, which makes the exit status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

/// Runs `board` with these arguments, of which the first is the program's name.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let cli = Cli::parse_from(with_dashed_flags(args.into_iter().map(Into::into)));
    let result = match cli.command.unwrap_or(Command::Serve(cli.serve)) {
        Command::Serve(args) => serve::run(args),
        Command::Inspect(args) => inspect::run(args),
        Command::Export(args) => export::run(args),
        Command::Plot(args) => plot::run(args),
        Command::Graph(args) => graph::run(args),
    };
    let is_closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.downcast_ref().is_some_and(is_closed_pipe) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::say(format_args!("error: {error:#}"));
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

/// Turns `--allow_host=a_b` into `--allow-host=a_b`.
fn with_dashed_flags(args: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    args.scan(true, |in_flags, arg| {
        *in_flags &= arg != "--";
        let Some(flag) = arg.to_str().filter(|text| *in_flags && text.starts_with("--")) else {
            return Some(arg);
        };
        let (name, value) = flag.split_at(flag.find('=').unwrap_or(flag.len()));
        Some((name.replace('_', "-") + value).into())
    })
}
