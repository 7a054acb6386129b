//! `board check`

use std::io::{self, Write};

use anyhow::{Result, bail};
use console::style;
use scopeboard_reader::Trial;
use serde_json::json;

use super::CheckFailed;
use super::input::Input;
use super::output::Output;
use super::terminal::printable;
use crate::answers::check::{Checker, Diagnosis, Finding, Judged, JudgedAlike, Severity, tally};
use crate::query::liveness::now;
use crate::words::count;

/// How many runs are named in a line about runs that were judged alike.
const MAX_NAMES: usize = 4;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: Input,
    /// Print the findings, with their evidence, and what was judged, as JSON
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
    let diagnosis = Checker::default().update(&store, &trials, input.restarts(), now());
    let Diagnosis { findings, trials: judged } = &diagnosis;
    let written = match json {
        true => output.write_json(&json!({"findings": findings, "trials": judged})),
        false => output.write(|out| write(out, &diagnosis, output.is_terminal())),
    };
    let has_tags = |trial: &Trial| trial.runs().any(|run| !run.tags_by_kind().is_empty());
    if trials.is_empty() {
        bail!("nothing was checked, since no run was found");
    } else if !store.selection().tags.is_empty() && !trials.iter().any(has_tags) {
        bail!("nothing was checked, since no run has a tag that --tag selects");
    }
    let max_allowed = if strict { Severity::Note } else { Severity::Warning };
    if findings.iter().any(|finding| finding.severity < max_allowed && !finding.expected) {
        // A reader that closes the pipe early, like `head`, must not turn a failed check into
        // success.
        return written.or_else(super::unless_pipe_closed).and(Err(CheckFailed.into()));
    }
    written
}

fn write(out: &mut dyn Write, diagnosis: &Diagnosis, on_terminal: bool) -> io::Result<()> {
    let Diagnosis { findings, trials } = diagnosis;
    for Finding { kind, severity, trial, message, summary, expected, .. } in findings {
        let heading = style(format!("{}[{kind}]", severity.word())).bold();
        let heading = match severity {
            Severity::Error if !expected => heading.red(),
            Severity::Warning if !expected => heading.yellow(),
            _ => heading,
        };
        let heading = heading.force_styling(on_terminal && console::colors_enabled());
        let run =
            trial.as_ref().map(|name| format!(" in run {}", printable(name))).unwrap_or_default();
        let mark = if *expected { " (expected)" } else { "" };
        writeln!(out, "{heading}{run}{mark}\n  {}", printable(summary))?;
        let rest = message[summary.len()..].trim_start();
        for sentence in rest.split_inclusive(". ") {
            writeln!(out, "  {}", printable(sentence.trim_end()))?;
        }
    }
    if !findings.is_empty() {
        writeln!(out)?;
    }
    write_judged(out, trials)?;
    let unjudged = match trials.iter().filter(|trial| !trial.judged).count() {
        0 => String::new(),
        unjudged => format!(" ({unjudged} not judged)"),
    };
    writeln!(out, "{}{unjudged}: {}", count(trials.len(), "run"), tally(findings))
}

fn write_judged(out: &mut dyn Write, trials: &[Judged]) -> io::Result<()> {
    for JudgedAlike { names, reason, roles } in JudgedAlike::group(trials) {
        // Every run that was not judged is named, since nothing else tells of it.
        let (verb, limit) =
            if reason.is_some() { ("Not judged", usize::MAX) } else { ("Judged", MAX_NAMES) };
        let (listed, rest) = names.split_at(limit.min(names.len()));
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        writeln!(out, "{verb}: {}{more}", printable(&listed.join(", ")))?;
        let roles = roles.iter().map(|(role, tags)| format!("{role}: {}", tags.join(", ")));
        for line in roles.chain(reason) {
            writeln!(out, "  {}", printable(&line))?;
        }
    }
    if trials.is_empty() { Ok(()) } else { writeln!(out) }
}
