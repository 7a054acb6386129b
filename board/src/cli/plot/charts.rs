//! The flags that say how the curves are computed, and what the axes show.

use super::{for_panel, set};
use crate::cli::Usage;
use crate::query::chart::{Band, Combine, Limits, Smoothing, XAxis};
use crate::query::figure::{Panel, Spec};
use crate::query::groups::GroupBy;

/// The aliases are abbreviations that other flags also begin with.
#[derive(clap::Args)]
pub struct ChartArgs {
    #[command(flatten)]
    smoothing: SmoothingArgs,
    /// Group runs by seed, folder, regex:PATTERN or hparam:NAME[,NAME]
    #[arg(long, value_name = "RULE", group = "grouping")]
    pub group: Option<GroupBy>,
    /// How to combine the runs of a group into one line [default: mean]
    #[arg(long, requires = "grouping", alias = "c")]
    combine: Option<Combine>,
    /// The error band around a group's line [default: std]
    #[arg(long, requires = "grouping")]
    band: Option<Band>,
    /// What the x axis shows: step, relative, wall, index or tag:TAG [default: step]
    #[arg(long, value_name = "AXIS")]
    x_axis: Option<XAxis>,
    /// Make the x axis logarithmic
    #[arg(long)]
    log_x: bool,
    /// Make the y axis logarithmic, in all panels or in those with these numbers, as in --log-y=1,3
    #[arg(long, value_name = "PANELS", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    log_y: Option<Vec<usize>>,
    /// The limits of the x axis; an omitted limit fits the data. Give it once, or for each panel
    #[arg(long, value_name = "LOW:HIGH", value_parser = limits, allow_hyphen_values = true, alias = "x-l")]
    x_limits: Vec<Limits>,
    /// The limits of the y axis; an omitted limit fits the data. Give it once, or for each panel
    #[arg(long, value_name = "LOW:HIGH", value_parser = limits, allow_hyphen_values = true)]
    #[arg(aliases = ["y", "y-", "y-l"])]
    y_limits: Vec<Limits>,
    /// Do not draw points that a restart superseded
    #[arg(long)]
    hide_superseded: bool,
}

#[derive(clap::Args)]
pub struct SmoothingArgs {
    /// Smooth with an exponential moving average of this weight, from 0 to 0.999, as the page does [default: 0]
    #[arg(long, value_name = "WEIGHT", value_parser = weight)]
    smoothing: Option<f64>,
    /// Smooth with a moving average over this many steps
    #[arg(long, value_name = "STEPS", conflicts_with = "smoothing", alias = "w")]
    window: Option<u64>,
}

impl SmoothingArgs {
    pub fn given(&self) -> Option<Smoothing> {
        self.window.map(Smoothing::Window).or(self.smoothing.map(Smoothing::Weight))
    }
}

impl From<SmoothingArgs> for Smoothing {
    fn from(args: SmoothingArgs) -> Self {
        args.given().unwrap_or(Self::Weight(0.0))
    }
}

impl ChartArgs {
    pub fn apply(&self, spec: &mut Spec) -> Result<(), Usage> {
        let count = spec.panels.len();
        if let Some(number) =
            self.log_y.iter().flatten().find(|number| !(1..=count).contains(number))
        {
            return Err(Usage(format!("--log-y: there is no panel {number}; the last is {count}")));
        }
        spec.hide_superseded |= self.hide_superseded;
        for (index, Panel { chart, y_limits, .. }) in spec.panels.iter_mut().enumerate() {
            set(&mut chart.smoothing, self.smoothing.given());
            set(&mut chart.combine, self.combine);
            set(&mut chart.band, self.band);
            if let Some(axis) = self.x_axis.as_ref().filter(|&axis| *axis != chart.x_axis) {
                (chart.x_axis, chart.x_limits) = (axis.clone(), Limits::default());
            }
            chart.log_x |= self.log_x;
            let is_listed = |numbers: &Vec<_>| numbers.is_empty() || numbers.contains(&(index + 1));
            set(&mut chart.log_y, self.log_y.as_ref().map(is_listed));
            set(&mut chart.x_limits, for_panel("x-limits", &self.x_limits, index, count)?);
            set(y_limits, for_panel("y-limits", &self.y_limits, index, count)?);
        }
        Ok(())
    }
}

fn weight(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|weight| (0.0..=0.999).contains(weight))
        .ok_or("the weight must be from 0 to 0.999")
}

fn limits(text: &str) -> Result<Limits, &'static str> {
    const HINT: &str = "give two numbers, as in 0:1, 100: or :1e-3";
    let end = |text: &str| match text {
        "" => Ok(None),
        _ => text.parse().ok().filter(|end: &f64| end.is_finite()).map(Some).ok_or(HINT),
    };
    let (low, high) = text.split_once(':').ok_or(HINT)?;
    match [end(low)?, end(high)?] {
        [Some(low), Some(high)] if low >= high => {
            Err("the lower limit must be below the upper limit")
        }
        limits => Ok(limits),
    }
}
