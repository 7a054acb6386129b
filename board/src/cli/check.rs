//! `board check`

use std::io::{self, Write};

use anyhow::Result;
use console::style;
use serde_json::json;

use super::CheckFailed;
use super::input::Input;
use super::output::Output;
use super::terminal::printable;
use crate::answers::check::{Checker, Finding, Severity, tally};
use crate::query::liveness::now;
use crate::words::count;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: Input,
    /// Print the findings, with their evidence, as JSON
    #[arg(long)]
    json: bool,
    /// Exit with status 1 for warnings as well as errors
    #[arg(long, aliases = ["s", "st"])]
    strict: bool,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(Args { input, json, strict, output }: Args) -> Result<()> {
    let json = output.wants_json(json)?;
    let store = input.load()?;
    let trials = store.trials();
    let findings = Checker::default().update(&store, &trials, input.restarts(), now()).findings;
    let written = match json {
        true => output.write_json(&json!({"findings": findings})),
        false => output.write(|out| write(out, &findings, trials.len(), output.is_terminal())),
    };
    let max_allowed = if strict { Severity::Note } else { Severity::Warning };
    if findings.iter().any(|finding| finding.severity < max_allowed) {
        // A reader that closes the pipe early, like `head`, must not turn a failed check into
        // success.
        return written.or_else(super::unless_pipe_closed).and(Err(CheckFailed.into()));
    }
    written
}

fn write(
    out: &mut dyn Write,
    findings: &[Finding],
    runs: usize,
    on_terminal: bool,
) -> io::Result<()> {
    for Finding { kind, severity, trial, message, .. } in findings {
        let heading = style(format!("{}[{kind}]", severity.word())).bold();
        let heading = match severity {
            Severity::Error => heading.red(),
            Severity::Warning => heading.yellow(),
            Severity::Note => heading,
        };
        let heading = heading.force_styling(on_terminal && console::colors_enabled());
        let run =
            trial.as_ref().map(|name| format!(" in run {}", printable(name))).unwrap_or_default();
        writeln!(out, "{heading}{run}\n  {}", printable(message))?;
    }
    let gap = if findings.is_empty() { "" } else { "\n" };
    writeln!(out, "{gap}{}: {}", count(runs, "run"), tally(findings))
}
