//! `board inspect`

mod misses;
mod table;

use anyhow::Result;
use console::Term;

use super::input::{Input, named_files_failed};
use super::output::Output;
use super::terminal::print_stderr;
use crate::query::inspect::inspect;
use crate::query::liveness::now;

/// The width of the table when the output is a pipe or a file.
const DEFAULT_WIDTH: u16 = 120;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: Input,
    /// Print every count, setting and problem as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    output: Output,
}

/// For TensorBoard's `--inspect`.
impl From<Input> for Args {
    fn from(input: Input) -> Self {
        Self { input, json: false, output: Output::default() }
    }
}

pub(super) fn run(Args { input, json, output }: Args) -> Result<()> {
    let json = output.wants_json(json)?;
    let input = input.by_run();
    let store = input.load()?;
    let inspection = inspect(&store, input.restarts());
    let has_runs = !store.trial_names().is_empty();
    if !has_runs && !named_files_failed(&store) {
        print_stderr(misses::explain_nothing(&store));
    }
    if json {
        return output.write_json(&inspection);
    }
    let size = Term::stdout().size_checked().filter(|_| output.is_terminal());
    let width = size.map_or(DEFAULT_WIDTH, |(_, columns)| columns);
    output.write(|out| table::write(out, &inspection, now(), width.into()))?;
    if has_runs && let Some(note) = misses::note_beside_runs(&store) {
        print_stderr(note);
    }
    Ok(())
}
