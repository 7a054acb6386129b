//! The options of `board table` and of Python's `Logs.table`, which win over those of a saved view.

use anyhow::{Result, bail};
use scopeboard_reader::{Restarts, Store};

use super::{Options, Results, Texts};
use crate::query::Usage;
use crate::query::groups::GroupBy;
use crate::query::table::sheet::Sheet;
use crate::query::table::statistic::Statistic;
use crate::query::view::Screen;

#[derive(Default, clap::Args)]
pub struct Request {
    /// Which value of each tag to take: last, best, min, max, or at-best:TAG for the value at the step where TAG was best [default: last]
    #[arg(long, value_name = "STATISTIC")]
    pub stat: Option<Statistic>,
    /// Give the mean and deviation of each group: by seed, folder, regex:PATTERN or hparam:NAME[,NAME]
    #[arg(long, value_name = "RULE")]
    pub group: Option<GroupBy>,
    /// Keep the runs that match every term, as in 'adam lr<0.01 val/acc>0.9'
    #[arg(long = "where", value_name = "FILTER", allow_hyphen_values = true)]
    pub filter: Option<String>,
    /// Sort by a tag, a setting, `name` or `n`; a minus sign before it sorts from high to low
    #[arg(long, value_name = "COLUMN", allow_hyphen_values = true)]
    pub sort: Option<String>,
    /// The settings to show, or '' for none [default: those that tell the rows apart]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub settings: Vec<String>,
    /// What the table calls a run or a group, as in the legend of a figure; can be repeated
    #[arg(long, value_name = "NAME=TEXT", allow_hyphen_values = true)]
    pub legend: Vec<String>,
    /// What text, Markdown and LaTeX call a column; can be repeated
    #[arg(long, value_name = "NAME=TEXT", allow_hyphen_values = true)]
    pub heading: Vec<String>,
}

impl Request {
    /// `tags` are whole names. The result's problems are those of the view, since any other is an
    /// error, which names its option after `prefix`.
    pub fn answer(
        self,
        store: &Store,
        screen: Option<&Screen>,
        tags: Vec<String>,
        restarts: Restarts,
        prefix: &str,
    ) -> Result<Results> {
        let given = [
            ("stat", self.stat.is_some()),
            ("group", self.group.is_some()),
            ("where", self.filter.is_some()),
            ("sort", self.sort.is_some()),
            ("settings", !self.settings.is_empty()),
            ("legend", true),
            ("heading", true),
        ];
        let saved = screen.map(|screen| Options::of_view(&screen.view)).transpose()?;
        let saved = saved.unwrap_or_default();
        let options = Options {
            tags: if tags.is_empty() { saved.tags } else { tags },
            statistic: self.stat.unwrap_or(saved.statistic),
            group: self.group.or(saved.group),
            filter: self.filter.unwrap_or(saved.filter),
            sort: self.sort.unwrap_or(saved.sort),
            settings: if self.settings.is_empty() { saved.settings } else { self.settings },
            legend: Texts { typed: self.legend, ..saved.legend },
            headings: Texts { typed: self.heading, ..saved.headings },
        };
        let trials = screen.map_or_else(|| store.trials(), |screen| screen.trials.clone());
        let (everyone, workspace) =
            (screen.map_or(&trials, |it| &it.all_trials), store.workspace());
        let results = Results::new(&Sheet::new(&trials, &workspace, restarts), everyone, &options);
        if let Some(own) = results.problems.iter().find(|own| given.contains(&(own.option, true))) {
            bail!(Usage(format!("{prefix}{}: {}", own.option, own.message)));
        }
        Ok(results)
    }
}
