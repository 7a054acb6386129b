//! The settings of one chart of a view.

use super::{View, parse_list, print_list};
use crate::query::chart::{Chart, Limits, Smoothing, XAxis};
use crate::query::first_screen::FirstScreen;

/// What the id of a chart of a training tag and a validation tag starts with.
const PAIR: &str = "~!pair:";

/// A chart as the page draws it.
#[derive(Clone, Debug, Default)]
pub struct Card {
    /// Its name in the keys `pins`, `full` and `axes`.
    pub id: String,
    pub title: String,
    pub chart: Chart,
    pub y_limits: Limits,
    pub hide_superseded: bool,
    pub ignore_outliers: bool,
    /// Whether its y axis fits most runs, if a few dwarf them. [`Card::scaled_by`] decides that.
    pub fit_most: bool,
    pub(super) shows_all: bool,
    /// Whether it is pinned or at full size.
    pub pinned: bool,
}

impl Card {
    /// The chart with this id, outside any view.
    pub fn plain(id: &str, smoothing: Smoothing) -> Self {
        let mut card = View::default().card(id);
        card.chart.smoothing = smoothing;
        card
    }

    /// A chart of main losses fits most runs, unless the user chose to see all.
    pub fn scaled_by(self, plan: &FirstScreen) -> Self {
        let is_of_losses = self.chart.tags.iter().all(|tag| plan.losses.contains(tag));
        Self { fit_most: is_of_losses && !self.shows_all, ..self }
    }

    /// The id of a main chart, which has one tag or a pair.
    pub fn main_id(tags: &[impl AsRef<str>]) -> String {
        format!("{}{}", if tags.len() > 1 { PAIR } else { "" }, print_list(tags))
    }

    /// The tags that an id lists. The id of another kind of card lists none.
    pub(super) fn tags_of(id: &str) -> Vec<String> {
        let list = id.strip_prefix(PAIR).or((!id.starts_with("~!")).then_some(id));
        parse_list(list.unwrap_or_default())
    }
}

impl View {
    /// The chart whose id lists its tags.
    pub fn card(&self, id: &str) -> Card {
        self.card_with(id, Card::tags_of(id))
    }

    pub(super) fn card_with(&self, id: &str, tags: Vec<String>) -> Card {
        // Each item is `xmin:xmax:ymin:ymax:flags:id`.
        let items = self.list("axes");
        let mut items = items.iter().map(|item| Vec::from_iter(item.splitn(6, ':')));
        let own = items.rfind(|item| item.get(5) == Some(&id)).unwrap_or_else(|| vec![""; 5]);
        let limit = |at: usize| own[at].trim().parse().ok().filter(|end: &f64| end.is_finite());
        let has = |flag| own[4].contains(flag);
        let x_axis = match (has('t'), has('i')) {
            (true, _) => XAxis::Step,
            (_, true) => XAxis::Index,
            _ => self.text("x").parse().unwrap_or_default(),
        };
        let is_grouped = !self.text("group").is_empty();
        Card {
            id: id.into(),
            title: tags.join(", "),
            y_limits: [limit(2), limit(3)],
            hide_superseded: self.flag("nobranches"),
            ignore_outliers: self.flag("outliers"),
            fit_most: false,
            shows_all: has('a'),
            pinned: self.text("full") == id || self.list("pins").iter().any(|pin| pin == id),
            chart: Chart {
                aliases: self.aliases(&tags),
                tags,
                x_axis,
                x_limits: [limit(0), limit(1)],
                log_x: self.flag("logx"),
                log_y: self.flag("logy") != has('l'),
                smoothing: self.smoothing(),
                raw_validation: id.starts_with(PAIR),
                count_superseded: has('s'),
                combine: if is_grouped { self.choice("combine") } else { Default::default() },
                band: self.choice("band"),
                ..Chart::default()
            },
        }
    }

    /// Only a chart of one tag has aliases. Each item of the key is a tag, and then its aliases.
    fn aliases(&self, tags: &[String]) -> Vec<String> {
        let mut lists = self.list("aliases").into_iter().map(|item| parse_list(&item));
        let own = lists.rfind(|list| tags.len() == 1 && list.first() == tags.first());
        own.map(|mut list| list.split_off(1)).unwrap_or_default()
    }
}
