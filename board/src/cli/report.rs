//! `board report`

use anyhow::{Result, bail};

use super::Usage;
use super::input::Input;
use super::output::Output;
use super::plot::SmoothingArgs;
use super::terminal::print_stderr;
use crate::answers::check::Checker;
use crate::answers::report::{self, Request, View};
use crate::query::liveness::now;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    smoothing: SmoothingArgs,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(Args { input, smoothing, output }: Args) -> Result<()> {
    output.format(None, &[("html", ()), ("htm", ())])?;
    if output.is_terminal() {
        bail!(Usage("a report is an HTML file: write it with -o report.html".into()));
    }
    let (store, screen) = input.load_with_view()?;
    let trials = &store.trials();
    let findings = &Checker::default().update(&store, trials, input.restarts(), now()).findings;
    let view = screen.map(|screen| View::saved(screen, smoothing.given(), input.restarts()));
    let request = Request { trials, tags: &[], smoothing: smoothing.into(), findings, view };
    let (html, left_out) = report::html(&store, request, input.restarts());
    left_out.iter().for_each(|sentence| print_stderr(format_args!("left out: {sentence}")));
    output.write(|out| out.write_all(html.as_bytes()))
}
