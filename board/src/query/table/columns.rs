//! Finds the column that a filter or a sort order names. Letter case does not count, and `/` is the
//! same as `.`.

use crate::words::nearest;

pub const LABELS: &str = "run.labels";
const MAX_CANDIDATES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Column<'a> {
    Name,
    /// A setting, or a fact such as `run.status`.
    Setting(&'a str),
    Tag(&'a str, Reading),
}

/// Which value of a tag a column holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    /// The table's statistic.
    Shown,
    Last,
    Lowest,
    Highest,
}

#[derive(Default)]
pub struct Columns<'a> {
    pub settings: Vec<&'a str>,
    /// The table's own tags.
    pub shown: Vec<&'a str>,
    /// All tags. A name means one of these only if it fits no setting and none of `shown`.
    pub tags: Vec<&'a str>,
}

impl<'a> Column<'a> {
    pub fn title(self) -> &'a str {
        match self {
            Self::Name => "run",
            Self::Setting(title) | Self::Tag(title, _) => title,
        }
    }
}

impl<'a> Columns<'a> {
    /// The column that `name` means. A whole name wins over an ending, and a setting over a tag.
    /// `lowest:loss` names another value of a tag, `value:loss` only a tag, and `h:lr` only a setting.
    /// The error says which columns it could be.
    pub fn find(&self, name: &str) -> Result<Option<Column<'a>>, String> {
        let settings = || Vec::from_iter(self.settings.iter().map(|name| Column::Setting(name)));
        let tags = |tags: &[&'a str], reading| {
            Vec::from_iter(tags.iter().map(|tag| Column::Tag(tag, reading)))
        };
        let read = |reading| vec![tags(&self.shown, reading), tags(&self.tags, reading)];
        let (rest, pools) = match name.split_once(':') {
            Some(("h", rest)) => (rest, vec![settings()]),
            Some(("value", rest)) => (rest, read(Reading::Shown)),
            Some(("last", rest)) => (rest, read(Reading::Last)),
            Some(("lowest" | "min", rest)) => (rest, read(Reading::Lowest)),
            Some(("highest" | "max", rest)) => (rest, read(Reading::Highest)),
            _ => {
                let mut pools = read(Reading::Shown);
                pools[0].extend(settings().into_iter().chain([Column::Name]));
                (name, pools)
            }
        };
        let mut found = pools.iter().map(|pool| called(rest, pool)).filter(|all| !all.is_empty());
        match found.next().as_deref() {
            None if name == "name" => Ok(Some(Column::Name)),
            None if name == "label" => Ok(Some(Column::Setting(LABELS))),
            None => Ok(None),
            Some(&[only]) => Ok(Some(only)),
            Some(several) => {
                let titles = several.iter().map(|column| column.title()).collect();
                Err(format!("“{rest}” could be {}.", listed(titles)))
            }
        }
    }

    /// The whole name of the tag that `name` means.
    pub fn tag(&self, name: &str) -> Result<&'a str, String> {
        let found = self.find(&format!("value:{name}"))?;
        found.map(Column::title).ok_or_else(|| self.unknown_tag(name))
    }

    pub fn unknown_tag(&self, name: &str) -> String {
        unknown("tag", name, &self.tags)
    }

    /// The whole name of the setting that `name` means.
    pub fn setting(&self, name: &str) -> Result<&'a str, String> {
        let found = self.find(&format!("h:{name}"))?;
        found.map(Column::title).ok_or_else(|| unknown("setting", name, &self.settings))
    }

    /// What to say of a name that no column has.
    pub fn unknown(&self, name: &str) -> String {
        unknown("column", name, &[&["run"], &self.settings[..], &self.tags].concat())
    }
}

fn unknown(noun: &str, name: &str, titles: &[&str]) -> String {
    let near = listed(nearest(name, titles.iter().copied()));
    let advice = if near.is_empty() { near } else { format!(" Did you mean {near}?") };
    format!("No {noun} is called “{name}”.{advice}")
}

fn called<'a>(name: &str, pool: &[Column<'a>]) -> Vec<Column<'a>> {
    let normal = |name: &str| name.to_lowercase().replace('/', ".");
    let ending = format!(".{}", normal(name));
    let tests: [&dyn Fn(&str) -> bool; 3] =
        [&|title| title == name, &|title| normal(title) == ending[1..], &|title| {
            normal(title).ends_with(&ending)
        }];
    let matches = |test: &dyn Fn(&str) -> bool| {
        Vec::from_iter(pool.iter().copied().filter(|column| test(column.title())))
    };
    let mut found = tests.into_iter().map(matches).find(|all| !all.is_empty()).unwrap_or_default();
    let is_setting = |column: &Column| matches!(column, Column::Setting(_));
    if found.iter().any(is_setting) {
        found.retain(is_setting);
    }
    found
}

fn listed(mut titles: Vec<&str>) -> String {
    let last = match titles.len().saturating_sub(MAX_CANDIDATES) {
        0 => titles.pop().unwrap_or_default().into(),
        others => format!("{others} more"),
    };
    titles.truncate(MAX_CANDIDATES);
    if titles.is_empty() { last } else { format!("{} or {last}", titles.join(", ")) }
}
