//! `board export`

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;
use scopeboard_reader::path_text;

use super::Usage;
use super::input::{FORMAT_ABBREVIATIONS, Input};
use super::output::Output;
use super::terminal::{print_stderr, printable, progress_bar};
use crate::query::export::{self, Exported, NamedSeries};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: Input,
    /// The output format [default: the extension of -o, or csv]. With -o DIR/, a folder of Parquet parts
    #[arg(long, aliases = FORMAT_ABBREVIATIONS)]
    format: Option<Format>,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Csv,
    #[value(alias = "ndjson")]
    Jsonl,
    Parquet,
}

const EXTENSIONS: [(&str, Format); 5] = [
    ("csv", Format::Csv),
    ("txt", Format::Csv),
    ("jsonl", Format::Jsonl),
    ("ndjson", Format::Jsonl),
    ("parquet", Format::Parquet),
];

pub(super) fn run(Args { input, format, output }: Args) -> Result<()> {
    let folder = output.folder();
    let format = match folder {
        Some(_) => output.format(format, &[("parquet", Format::Parquet)])?,
        None => output.format(format, &EXTENSIONS)?,
    };
    if folder.is_some() && !matches!(format, Format::Parquet) {
        bail!(Usage("only Parquet can be written to a folder: name a file with -o".into()));
    }
    if matches!(format, Format::Parquet) && output.is_terminal() {
        bail!(Usage("Parquet cannot be shown in a terminal: write it with -o FILE".into()));
    }
    let input = input.by_run();
    let runs = Exported::new(&*input.load()?);
    let count = runs.series(input.restarts()).map(|named| named.series.count() as u64).sum();
    if count == 0 && !input.tag_patterns().is_empty() {
        print_stderr(format_args!("warning: no scalars match --tag, so the export has no rows"));
    }
    let on_terminal = output.is_terminal();
    // The program that reads a pipe may print to the same terminal, so show progress only for a
    // file.
    let bar = match output.is_file() {
        true => progress_bar("Writing {wide_bar} {human_pos} of {human_len} points"),
        false => ProgressBar::hidden(),
    };
    bar.set_length(count);
    let all = runs.series(input.restarts()).map(|named| {
        bar.inc(named.series.count() as u64);
        match on_terminal {
            true => NamedSeries {
                run: printable(&named.run).into(),
                tag: printable(&named.tag).into(),
                ..named
            },
            false => named,
        }
    });
    if let Some(folder) = folder {
        let written = export::write_parts(folder, all);
        return written.with_context(|| format!("cannot write {}", path_text(folder)));
    }
    output.write(|out| match format {
        Format::Csv => export::write_csv(out, all),
        Format::Jsonl => export::write_jsonl(out, all),
        Format::Parquet => export::write_parquet(out, all),
    })
}
