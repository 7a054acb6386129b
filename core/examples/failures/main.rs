//! Trains small networks that are healthy or fail in known ways, as input for `board check`.

mod recipe;
mod training;

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use rayon::prelude::*;
use recipe::{Kind, Recipe};
use scopeboard_core::Graph;

/// Trains small networks that are healthy or fail in known ways, and logs each as the run
/// KIND/SEED.
#[derive(Parser)]
struct Args {
    /// The folder to write the runs to
    logdir: PathBuf,
    /// The range of seeds, as in 0..20; the end is excluded
    #[arg(value_parser = parse_range, default_value = "0..4")]
    seeds: Range<u32>,
    /// Only this kind of run [default: all]
    #[arg(long)]
    kind: Vec<Kind>,
}

fn parse_range(text: &str) -> Result<Range<u32>> {
    let (start, end) = text.split_once("..").context("expected a range such as 0..20")?;
    let seeds = start.parse()?..end.parse()?;
    ensure!(!seeds.is_empty(), "the range is empty");
    Ok(seeds)
}

fn main() -> Result<()> {
    let args = Args::parse();
    let kinds = if args.kind.is_empty() { Kind::value_variants() } else { &args.kind };
    let runs = kinds.iter().flat_map(|&kind| args.seeds.clone().map(move |seed| (kind, seed)));
    runs.par_bridge().try_for_each(|(kind, seed)| {
        let name = format!("{kind:?}/{seed}").to_lowercase();
        let (folder, recipe) = (args.logdir.join(&name), Recipe::draw(kind, seed)?);
        ensure!(!folder.exists(), "{} exists already", folder.display());
        let outcome = Graph::new().as_default(|| training::train(&recipe, &folder));
        println!("{name}: {}", outcome.with_context(|| name.clone())?);
        Ok(())
    })
}
