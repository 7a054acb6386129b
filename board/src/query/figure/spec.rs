//! What a figure is asked to show, and at which size.

use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::Deserialize;
use ts_rs::TS;

use super::style::{PRINT, SCREEN, Style};
use crate::query::chart::{Chart, Limits};

const MAX_PANELS: usize = 12;
const PIXELS_PER_INCH: f64 = 96.0;
const WIDTHS: RangeInclusive<f64> = 144.0..=4000.0;
const HEIGHTS: RangeInclusive<f64> = 96.0..=4000.0;

/// Lengths are in pixels at 96 dpi. Whatever is `None` is chosen to suit the panels.
#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(rename = "FigureSpec")]
pub struct Spec {
    pub panels: Vec<Panel>,
    pub title: String,
    /// The user's texts for the legend, each after the key of a [`Name`](super::names::Name).
    pub legend: Vec<(String, String)>,
    /// Whether it has the type and margins for a paper, rather than those of the page.
    pub print: bool,
    pub width: Option<Width>,
    /// The height of a row of panels.
    pub height: Option<f64>,
    pub per_row: Option<usize>,
    pub lines: LineStyles,
    pub hide_notes: bool,
    pub hide_superseded: bool,
    /// The offset of the user's time zone from UTC, in seconds.
    #[serde(skip)]
    pub utc_offset: i32,
    /// The number of downsampling columns.
    #[serde(skip)]
    pub columns: Option<usize>,
}

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(rename = "FigurePanel")]
pub struct Panel {
    pub chart: Chart,
    pub y_limits: Limits,
    pub ignore_outliers: bool,
    /// Whether the y axis leaves out the heights of a few runs that dwarf the rest.
    pub fit_most: bool,
    pub title: String,
    /// A blank label leaves its axis without one.
    pub x_label: Option<String>,
    pub y_label: Option<String>,
}

/// What tells the lines of a figure for print apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, TS, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum LineStyles {
    /// Colours, dashes and markers, which also work in grey print
    #[default]
    Patterns,
    /// Shades of grey, dashes and markers
    #[value(alias = "gray")]
    Grey,
    /// Only colours, as in the page
    Solid,
}

/// The width of a whole figure.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, TS)]
#[serde(try_from = "String")]
#[ts(rename = "FigureWidth", type = "string")]
pub struct Width(pub f64);

impl Width {
    const ONE_COLUMN: Self = Self(3.25 * PIXELS_PER_INCH);
    const TWO_COLUMNS: Self = Self(6.75 * PIXELS_PER_INCH);
}

impl FromStr for Width {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // `pt` is TeX's point, in which `\the\columnwidth` prints.
        let per_inch = [("in", 1.0), ("cm", 2.54), ("mm", 25.4), ("pt", 72.27)];
        let inches = |(unit, per_inch): (&str, f64)| {
            Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? / per_inch)
        };
        match (text, per_inch.into_iter().find_map(inches).map(|inches| inches * PIXELS_PER_INCH)) {
            ("one-column", _) => Ok(Self::ONE_COLUMN),
            ("two-column", _) => Ok(Self::TWO_COLUMNS),
            (_, Some(pixels)) if WIDTHS.contains(&pixels) => Ok(Self((pixels * 100.0).round() / 100.0)),
            (_, Some(_)) => Err("the width must be from 1.5in to 41in".into()),
            _ => Err("the size must be one-column, two-column, or a width such as 5.5in, 12cm, 120mm or 397pt".into()),
        }
    }
}

impl TryFrom<String> for Width {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl Spec {
    pub fn check(&self) -> Result<(), String> {
        match self.panels.len() {
            0 => Err("a figure needs a panel".into()),
            count if count > MAX_PANELS => {
                Err(format!("a figure holds up to {MAX_PANELS} panels, not {count}"))
            }
            _ if self.height.is_some_and(|height| !HEIGHTS.contains(&height)) => {
                Err("the height of a panel must be from 1in to 41in".into())
            }
            _ => Ok(()),
        }
    }

    pub fn is_print(&self) -> bool {
        self.print || self.panels.len() > 1
    }

    pub(super) fn style(&self) -> &'static Style {
        if self.is_print() { &PRINT } else { &SCREEN }
    }

    pub(super) fn total_width(&self) -> f64 {
        let default = match self.panels.len() {
            2.. => Width::TWO_COLUMNS,
            _ if self.print => Width::ONE_COLUMN,
            _ => Width(FigureOptions::default().size.0),
        };
        self.width.unwrap_or(default).0
    }
}

/// The options of a figure that is one chart in the style of the page.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(rename = "Look")]
pub struct FigureOptions {
    pub y_limits: Limits,
    pub fit_most: bool,
    pub hide_superseded: bool,
    /// The offset of the user's time zone from UTC, in seconds.
    pub utc_offset: i32,
    /// The width and height in pixels, not counting the legend.
    #[serde(skip)]
    pub size: (f64, f64),
    /// The number of downsampling columns. The default is enough for print.
    #[serde(skip)]
    pub columns: Option<usize>,
}

impl Default for FigureOptions {
    fn default() -> Self {
        Self {
            y_limits: [None, None],
            fit_most: false,
            hide_superseded: false,
            utc_offset: 0,
            size: (640.0, 380.0),
            columns: None,
        }
    }
}

impl FigureOptions {
    pub(super) fn spec(&self, chart: &Chart) -> Spec {
        let Self { y_limits, fit_most, hide_superseded, utc_offset, size, columns } = *self;
        Spec {
            panels: vec![Panel { chart: chart.clone(), y_limits, fit_most, ..Panel::default() }],
            width: Some(Width(size.0)),
            height: Some(size.1),
            hide_superseded,
            utc_offset,
            columns,
            ..Spec::default()
        }
    }
}
