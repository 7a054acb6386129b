//! The flags that give a figure its size and its words.

use super::{for_panel, set};
use crate::cli::Usage;
use crate::query::figure::names::{key_and_text, names};
use crate::query::figure::{LineStyles, Spec, Width};
use crate::query::groups::Group;

#[derive(clap::Args)]
#[command(next_help_heading = "Figure")]
pub struct LayoutArgs {
    /// Add a panel with this tag, or these tags; can be repeated
    #[arg(long, value_name = "TAG[,TAG]", conflicts_with = "tag", allow_hyphen_values = true)]
    pub panel: Vec<String>,
    /// The width in a paper, with type of 7 to 9 pt: one-column (3.25in), two-column (6.75in), or a length in in, cm, mm or pt
    #[arg(long, conflicts_with = "width")]
    size: Option<Width>,
    /// The width in pixels, at 96 dpi [default: 640; for a paper, one column for one panel and two for more]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(240..=4000))]
    width: Option<u16>,
    /// The height of a panel in pixels, at 96 dpi, not counting the legend [default: 380; for a paper, to suit the width]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(96..=4000))]
    height: Option<u16>,
    /// How many panels lie side by side [default: as many as fit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    per_row: Option<u8>,
    /// What tells the lines of a figure for a paper apart [default: patterns]
    #[arg(long, value_name = "STYLE")]
    lines: Option<LineStyles>,
    /// The title above the figure
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// The title above a panel. Give it for each panel
    #[arg(long, value_name = "TEXT")]
    panel_title: Vec<String>,
    /// The label of the x axis. Give it once, or for each panel
    #[arg(long, value_name = "TEXT")]
    x_label: Vec<String>,
    /// The label of the y axis. Give it once, or for each panel
    #[arg(long, value_name = "TEXT")]
    y_label: Vec<String>,
    /// What the legend calls a run, a group or a tag; no TEXT leaves it out. Can be repeated
    #[arg(long, value_name = "NAME=TEXT", allow_hyphen_values = true)]
    legend: Vec<String>,
    /// Leave out the notes on bands and smoothing, and print them on stderr for a caption
    #[arg(long)]
    without_notes: bool,
}

impl LayoutArgs {
    pub fn apply(&self, spec: &mut Spec, sources: &[Group]) -> Result<(), Usage> {
        spec.print |= self.size.is_some() || self.lines.is_some() || !self.panel.is_empty();
        spec.width = self.size.or(self.width.map(|pixels| Width(pixels.into()))).or(spec.width);
        spec.height = self.height.map(Into::into).or(spec.height);
        spec.per_row = self.per_row.map(Into::into).or(spec.per_row);
        spec.hide_notes |= self.without_notes;
        set(&mut spec.lines, self.lines);
        set(&mut spec.title, self.title.clone());
        let count = spec.panels.len();
        for (index, panel) in spec.panels.iter_mut().enumerate() {
            set(&mut panel.title, for_panel("panel-title", &self.panel_title, index, count)?);
            set(&mut panel.x_label, for_panel("x-label", &self.x_label, index, count)?.map(Some));
            set(&mut panel.y_label, for_panel("y-label", &self.y_label, index, count)?.map(Some));
        }
        let names = if self.legend.is_empty() { Vec::new() } else { names(spec, sources) };
        for typed in &self.legend {
            let text = key_and_text(typed, &names);
            spec.legend.push(text.map_err(|why| Usage(format!("--legend {why}")))?);
        }
        Ok(())
    }
}
