//! Decides which charts answer "how is it going?", and which can wait. `docs/curves.md` gives the
//! rules. The page, `board plot` and `board report` all follow them.

mod main_charts;
mod names;
mod sections;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use indexmap::IndexMap;
use scopeboard_reader::{Better, Restarts, Segment, Series, Tag, TagEntry, Trial, Workspace};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use self::names::{Class, Name};
pub use self::sections::{Section, arrange};
use super::roles::Meaning;
use super::tags::scalar_card_tags;

/// A tag is rare if another is in at least this many times as many trials.
const RARITY: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, TS)]
#[serde(default)]
pub struct FirstScreen {
    /// The tags of each main chart: one tag, or a training tag and then a validation tag.
    pub main: Vec<Vec<String>>,
    /// The tags of the main charts whose lower values are better.
    pub losses: Vec<String>,
    /// The tags that few trials have. Their charts come after the others.
    rare: BTreeSet<String>,
    /// Speeds, durations and counters.
    speed: Vec<String>,
    system: Vec<String>,
    /// The tags that have a single value in each trial.
    constants: Vec<String>,
}

/// The trials that have the same scalar tags, by those tags.
type Cohorts<'a> = IndexMap<Cow<'a, [Tag]>, Vec<&'a Trial>, foldhash::fast::RandomState>;

impl FirstScreen {
    pub fn of(trials: &[Trial], workspace: &Workspace) -> Self {
        Planner::default().plan(trials, workspace)
    }
}

/// Remembers what the names of tags say, for a caller that plans again as the logs grow.
#[derive(Default)]
pub struct Planner {
    declared: BTreeMap<String, TagEntry>,
    names: HashMap<Tag, Name>,
}

impl Planner {
    pub fn plan(&mut self, trials: &[Trial], workspace: &Workspace) -> FirstScreen {
        if self.declared != workspace.tags {
            *self = Self { declared: workspace.tags.clone(), ..Self::default() };
        }
        let mut cohorts = Cohorts::default();
        for trial in trials {
            cohorts.entry(scalar_card_tags(trial)).or_default().push(trial);
        }
        let mut holders = BTreeMap::<&Tag, Vec<&[&Trial]>>::new();
        for (tags, trials) in &cohorts {
            tags.iter().for_each(|tag| holders.entry(tag).or_default().push(trials));
        }
        for &tag in holders.keys() {
            let name = || Name::new(tag, self.declared.get(&**tag));
            self.names.entry(tag.clone()).or_insert_with(name);
        }
        let names = Vec::from_iter(holders.keys().map(|&tag| (tag, &self.names[tag])));
        let count = |cohorts: &Vec<&[&Trial]>| cohorts.iter().map(|one| one.len()).sum::<usize>();
        let most = holders.values().map(count).max().unwrap_or(0);
        let rare = holders.iter().filter(|(_, cohorts)| RARITY * count(cohorts) <= most);
        let rare = rare.map(|(tag, _)| tag.to_string()).collect();
        let main = main_charts::choose(&names, &cohorts, &rare);
        let is_loss = |tag: &&String| Meaning::of(workspace, tag).better == Some(Better::Lower);
        let losses = main.iter().flatten().filter(is_loss).cloned().collect();
        let mut screen = FirstScreen { main, losses, rare, ..FirstScreen::default() };
        let mut any_varies = !screen.main.is_empty();
        for ((tag, name), holders) in names.into_iter().zip(holders.values()) {
            let mut trials = holders.iter().copied().flatten();
            let list = match name.class {
                Class::Layer => continue,
                Class::System => &mut screen.system,
                Class::Speed => &mut screen.speed,
                Class::Result(_) if name.held_out => continue,
                _ if screen.main.iter().flatten().any(|main| **main == **tag) => continue,
                _ if trials.all(|trial| is_constant(trial, tag)) => &mut screen.constants,
                _ => {
                    any_varies = true;
                    continue;
                }
            };
            list.push(tag.to_string());
        }
        // A training that has only just begun has one value of everything.
        if !any_varies {
            screen.constants.clear();
        }
        screen
    }
}

fn is_constant(trial: &Trial, tag: &str) -> bool {
    trial.charted(tag).into_iter().all(|(part, tag)| {
        let series = Series::of(&part.run, tag, Restarts::KeepAll);
        let Some(last) = series.last() else { return true };
        let is_same = |value: f64| value.to_bits() == last.value.to_bits();
        let mut chunks = series.segments().iter().flat_map(Segment::chunks);
        chunks.all(|chunk| match chunk.values().filter(|values| values.is_finite) {
            Some(values) => is_same(values.min) && is_same(values.max),
            None => is_same(chunk.first().value) && chunk.points().all(|it| is_same(it.value)),
        })
    })
}
