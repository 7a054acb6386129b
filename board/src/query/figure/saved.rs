//! The figure of a saved view. `web/client/figure/settings.ts` writes the keys that are read here.

use clap::ValueEnum;

use super::{LineStyles, Panel, Spec};
use crate::query::Usage;
use crate::query::chart::Smoothing;
use crate::query::view::{Card, Screen, View, parse_list, print_list};

impl Spec {
    /// The figure of the page's editor or, if that has no panels, the view's most prominent charts.
    pub fn saved(screen: &Screen) -> Result<Self, Usage> {
        let view = &screen.view;
        let cards = match &view.list("figure")[..] {
            [] => screen.figure_cards(),
            ids => {
                let plan = screen.first_screen();
                ids.iter().map(|id| view.card(id).scaled_by(&plan)).collect()
            }
        };
        if cards.is_empty() {
            return Err(Usage(format!(
                "the view {:?} shows no curves: choose some with --tag or --panel",
                view.name
            )));
        }
        Ok(Self { title: view.text("figure-title").into(), ..Self::of_cards(view, cards)? })
    }

    /// A panel for each list of tags, with the view's settings.
    pub fn saved_with_tags(view: &View, panels: &[Vec<String>]) -> Result<Self, Usage> {
        Self::of_cards(view, panels.iter().map(|tags| view.card(&print_list(tags))).collect())
    }

    fn of_cards(view: &View, cards: Vec<Card>) -> Result<Self, Usage> {
        let number = |key| view.text(key).parse().ok().filter(|&number: &f64| number > 0.0);
        let labels = Vec::from_iter(view.list("figure-labels").iter().map(|item| parse_list(item)));
        let hide_superseded = cards.iter().any(|card| card.hide_superseded);
        let print = !view.text("figure").is_empty();
        let panel = |Card { id, mut chart, y_limits, ignore_outliers, fit_most, .. }| {
            if print && !view.flag("figure-smooth") {
                chart.smoothing = Smoothing::None;
            }
            let own = labels.iter().rfind(|list| list.first() == Some(&id));
            let text = |at: usize| own?.get(at).filter(|text| !text.is_empty()).cloned();
            let title = text(1).unwrap_or_default();
            Panel {
                chart,
                y_limits,
                ignore_outliers,
                fit_most,
                title,
                x_label: text(2),
                y_label: text(3),
            }
        };
        let width = Some(view.text("figure-size")).filter(|size| !size.is_empty()).map(str::parse);
        let invalid = |cause| Usage(format!("the figure of the view {:?}: {cause}", view.name));
        Ok(Self {
            panels: cards.into_iter().map(panel).collect(),
            legend: view.texts("figure-legend"),
            print,
            width: width.transpose().map_err(invalid)?,
            height: number("figure-height"),
            per_row: number("figure-row").map(|count| count as usize),
            lines: LineStyles::from_str(view.text("figure-lines"), false).unwrap_or_default(),
            hide_notes: view.flag("figure-caption"),
            hide_superseded,
            ..Self::default()
        })
    }
}
