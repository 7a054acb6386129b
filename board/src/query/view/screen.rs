//! What the page shows for a view: its lines and its charts.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use scopeboard_reader::{Restarts, Store, Trial};

use super::{Card, Pattern, View, print_list};
use crate::query::Usage;
use crate::query::first_screen::{FirstScreen, Section, arrange};
use crate::query::groups::{self, Group};
use crate::query::media::layout::{Category, Layout, LayoutChart};
use crate::query::tags::sorted_scalar_tags;
use crate::words::natural_order;

/// How many charts a figure takes from the grid, if the user chose none.
pub const FIGURE_CHARTS: usize = 4;

pub struct Screen {
    pub view: View,
    /// The selected trials, in order of id.
    pub trials: Vec<Trial>,
    /// The lines of a chart: each selected trial, or each group of them.
    pub sources: Vec<Group>,
    pub tag_filter: Pattern,
    /// Groups, colours and the first screen depend on the trials that are not selected too.
    pub all_trials: Vec<Trial>,
    pub store: Arc<Store>,
}

impl Screen {
    pub fn new(view: View, store: &Arc<Store>, restarts: Restarts) -> Result<Self, Usage> {
        let all_trials = store.trials();
        let trials = view.select(&all_trials, &store.workspace(), restarts)?;
        let mut sources = match view.group_by()? {
            Some(by) => groups::groups(&all_trials, &by).map_err(|e| view.invalid("group", &e))?,
            None => groups::ungrouped(&store.all_trials()),
        };
        let selected: HashSet<_> = trials.iter().map(Trial::id).collect();
        for source in &mut sources {
            source.trials.retain(|trial| selected.contains(trial.id()));
        }
        sources.retain(|source| !source.trials.is_empty());
        sources.sort_by(|a, b| natural_order(&a.name, &b.name));
        recolor(&mut sources, &view.list("colors"), store);
        let tag_filter = view.pattern("tags")?;
        Ok(Self { view, trials, sources, tag_filter, all_trials, store: store.clone() })
    }

    pub fn first_screen(&self) -> FirstScreen {
        FirstScreen::of(&self.all_trials, &self.store.workspace())
    }

    /// Every chart: the one at full size, and then those of the grid in their order.
    pub fn cards(&self) -> Vec<Card> {
        let grid = Grid::new(self);
        let ids = grid.sections.iter().flat_map(|section| &section.cards).map(String::as_str);
        grid.cards(&self.view, [self.view.text("full")].into_iter().chain(ids)).collect()
    }

    /// The chart at full size, or else the pinned charts, or else the first of the top section that
    /// is open.
    pub fn figure_cards(&self) -> Vec<Card> {
        let (grid, view) = (Grid::new(self), &self.view);
        let of = |ids: &[String], limit| {
            Vec::from_iter(grid.cards(view, ids.iter().map(String::as_str)).take(limit))
        };
        let folded = view.list("folded");
        let open = grid
            .sections
            .iter()
            .filter(|one| folded.contains(&one.key) == grid.starting_closed.contains(&one.key));
        let chosen = [of(&[view.text("full").into()], 1), of(&view.list("pins"), usize::MAX)];
        let mut choices = chosen.into_iter().chain(open.map(|one| of(&one.cards, FIGURE_CHARTS)));
        choices.find(|cards| !cards.is_empty()).unwrap_or_default()
    }
}

/// Each item is six hex digits, followed by the id of a run or the name of a group.
fn recolor(sources: &mut [Group], items: &[String], store: &Store) {
    let name_of = |key: &str| store.trial(key).map_or(key.into(), |trial| trial.name().to_string());
    let items = items.iter().filter_map(|item| item.split_at_checked(6));
    let valid =
        items.filter(|(hex, _)| hex.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f')));
    let chosen: HashMap<String, &str> = valid.map(|(hex, key)| (name_of(key), hex)).collect();
    for source in sources.iter_mut().filter(|_| !chosen.is_empty()) {
        if let Some(hex) = chosen.get(&source.name).or_else(|| chosen.get(&name_of(&source.name))) {
            source.color = format!("#{hex}");
        }
    }
}

/// The sections of the curves tab that hold charts.
#[derive(Default)]
struct Grid {
    plan: FirstScreen,
    sections: Vec<Section>,
    starting_closed: Vec<String>,
    /// The title and tags of each chart that a training program defined, by its id.
    defined: HashMap<String, (String, Vec<String>)>,
}

impl Grid {
    fn new(screen: &Screen) -> Self {
        let Screen { view, trials, tag_filter, all_trials, .. } = screen;
        let mut grid =
            Self { sections: vec![Section::pinned(view.list("pins"))], ..Self::default() };
        let runs = Vec::from_iter(all_trials.iter().flat_map(Trial::runs).cloned());
        for category in Layout::new(&runs).categories {
            grid.add_category(category, tag_filter);
        }
        let tags = sorted_scalar_tags(trials);
        let shown: Vec<_> =
            tags.iter().map(|tag| &**tag).filter(|t| tag_filter.matches(t)).collect();
        grid.plan = screen.first_screen();
        grid.sections.extend(grid.plan.sections(&shown));
        arrange(&mut grid.sections, &view.list("sections"));
        grid
    }

    fn add_category(&mut self, Category { title, closed, charts }: Category, filter: &Pattern) {
        let mut section = Section { key: format!("/layout/{title}"), cards: Vec::new() };
        for LayoutChart { title: own, tags, margins } in charts {
            let values = margins.iter().map(|margin| &margin.value);
            let edges = margins.iter().flat_map(|margin| [&margin.lower, &margin.upper]);
            let margins = values.chain(edges).map(ToString::to_string);
            let tags: IndexSet<_> = tags.iter().map(ToString::to_string).chain(margins).collect();
            let id = format!("~!layout:{}", print_list(&[&title, &own]));
            if tags.iter().chain([&own]).any(|name| filter.matches(name)) {
                section.cards.push(id.clone());
            }
            self.defined.insert(id, (own, tags.into_iter().collect()));
        }
        self.starting_closed.extend(closed.then(|| section.key.clone()));
        self.sections.push(section);
    }

    /// Skips repeats, and the cards that are not charts.
    fn cards<'a>(
        &self,
        view: &View,
        ids: impl Iterator<Item = &'a str>,
    ) -> impl Iterator<Item = Card> {
        let card = |id: &str| match self.defined.get(id) {
            Some((title, tags)) => {
                Some(Card { title: title.clone(), ..view.card_with(id, tags.clone()) })
            }
            None => (!Card::tags_of(id).is_empty()).then(|| view.card(id)),
        };
        let cards = IndexSet::<_>::from_iter(ids).into_iter().filter_map(card);
        cards.map(|card| card.scaled_by(&self.plan))
    }
}
