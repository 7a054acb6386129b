//! A saved view, read as the page reads its address. `docs/views.md` lists the keys.
//!
//! As in the page, a key that is absent or invalid has its default.

mod cards;
mod lists;
mod name_set;
mod pattern;
mod screen;
pub(crate) mod selection;

use std::collections::BTreeMap;

use clap::ValueEnum;
use scopeboard_reader::Workspace;

pub use self::cards::Card;
pub use self::lists::{parse_list, print_list};
pub use self::pattern::Pattern;
pub use self::screen::{FIGURE_CHARTS, Screen};
use super::Usage;
use super::chart::Smoothing;
use super::groups::GroupBy;
use crate::words::{natural_order, printable};

const DEFAULT_WEIGHT: f64 = 0.6;

#[derive(Clone, Debug, Default)]
pub struct View {
    pub name: String,
    pub fields: BTreeMap<String, String>,
}

impl View {
    /// The error lists the views that there are.
    pub fn find(workspace: &Workspace, name: &str) -> Result<Self, Usage> {
        if let Some(fields) = workspace.views.get(name) {
            return Ok(Self { name: name.into(), fields: fields.clone() });
        }
        let mut names: Vec<_> = workspace.views.keys().collect();
        names.sort_by(|a, b| natural_order(a, b));
        let listed: String = names.iter().map(|name| format!("\n  {}", printable(name))).collect();
        Err(Usage(match names.is_empty() {
            true => format!("there is no view {name:?}: these logs have no saved views yet"),
            false => format!("there is no view {name:?}; the saved views are:{listed}"),
        }))
    }

    /// Empty if the key is absent.
    pub fn text(&self, key: &str) -> &str {
        self.fields.get(key).map_or("", String::as_str)
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        parse_list(self.text(key))
    }

    /// A list whose items are each a key and its text.
    pub fn texts(&self, key: &str) -> Vec<(String, String)> {
        let pair = |item: &String| <[_; 2]>::try_from(parse_list(item)).ok().map(Into::into);
        self.list(key).iter().filter_map(pair).collect()
    }

    pub fn flag(&self, key: &str) -> bool {
        matches!(self.text(key), "1" | "true")
    }

    pub fn group_by(&self) -> Result<Option<GroupBy>, Usage> {
        let rule = Some(self.text("group")).filter(|rule| !rule.is_empty());
        rule.map(str::parse).transpose().map_err(|cause: String| self.invalid("group", &cause))
    }

    pub fn smoothing(&self) -> Smoothing {
        let number_up_to = |key, max: f64| {
            self.text(key).trim().parse().ok().filter(|number| (0.0..=max).contains(number))
        };
        match number_up_to("window", 2f64.powi(53)).map_or(0, |steps: f64| steps.round() as u64) {
            0 => Smoothing::Weight(number_up_to("smooth", 0.999).unwrap_or(DEFAULT_WEIGHT)),
            steps => Smoothing::Window(steps),
        }
    }

    fn choice<T: ValueEnum + Default>(&self, key: &str) -> T {
        T::from_str(self.text(key), false).unwrap_or_default()
    }

    fn pattern(&self, key: &str) -> Result<Pattern, Usage> {
        Pattern::new(self.text(key)).map_err(|cause| self.invalid(key, &cause))
    }

    fn invalid(&self, key: &str, cause: &str) -> Usage {
        Usage(format!("the {key} of the view {:?}: {}", self.name, printable(cause)))
    }
}
