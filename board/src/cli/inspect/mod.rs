//! `board inspect`

mod table;

use std::time::SystemTime;

use anyhow::Result;
use console::Term;

use super::input::Input;
use super::output::Output;
use crate::query::inspect::inspect;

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
    let inspection = inspect(&*input.load()?, input.restarts());
    if json {
        return output.write_json(&inspection);
    }
    let size = Term::stdout().size_checked().filter(|_| output.is_terminal());
    let width = size.map_or(DEFAULT_WIDTH, |(_, columns)| columns);
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    output.write(|out| table::write(out, &inspection, now, width.into()))
}
