//! `board table`

use anyhow::{Result, bail};
use scopeboard_reader::Store;

use super::input::{FORMAT_ABBREVIATIONS, Input};
use super::output::Output;
use super::terminal::print_stderr;
use crate::query::table::results::{Problem, Request};
use crate::query::table::sheet::Sheet;
use crate::query::table::tags;
use crate::query::table::write::{Format, write};

const EXTENSIONS: [(&str, Format); 6] = [
    ("txt", Format::Text),
    ("csv", Format::Csv),
    ("json", Format::Json),
    ("md", Format::Markdown),
    ("markdown", Format::Markdown),
    ("tex", Format::Latex),
];

#[derive(clap::Args)]
#[command(mut_arg("tag", |tag| tag.help(
    "Give a column to the tags that match, or to the tag with exactly this name; can be repeated [default: the main results]"
)))]
pub(super) struct Args {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    request: Request,
    /// The output format [default: the extension of -o, or text]
    #[arg(long, aliases = FORMAT_ABBREVIATIONS)]
    format: Option<Format>,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(Args { input, request, format, output }: Args) -> Result<()> {
    let format = output.format(format, &EXTENSIONS)?;
    let (store, screen) = input.load_with_view()?;
    let tags = selected_tags(&input, &store)?;
    let results = request.answer(&store, screen.as_ref(), tags, input.restarts(), "--")?;
    for Problem { option, message } in &results.problems {
        print_stderr(format_args!("warning: a part of the view's {option} is ignored: {message}"));
    }
    if results.rows.is_empty() && !store.trials().is_empty() {
        print_stderr("warning: no run matches the filter");
    }
    output.write(|out| write(out, &results, format))
}

/// In the order of the flags. It is an error if they select nothing at all.
fn selected_tags(input: &Input, store: &Store) -> Result<Vec<String>> {
    let (trials, workspace, patterns) = (store.trials(), store.workspace(), input.tag_patterns());
    let found = tags::matching(&trials, patterns);
    for (pattern, _) in patterns.iter().zip(&found).filter(|(_, tags)| tags.is_empty()) {
        let why =
            Sheet::new(&trials, &workspace, input.restarts()).columns(&[]).unknown_tag(pattern);
        if found.iter().all(Vec::is_empty) {
            bail!("--tag: {why}");
        }
        print_stderr(format_args!("warning: --tag: {why}"));
    }
    Ok(found.concat())
}
