//! The filter language of tables and saved views, such as `adam lr<0.01 bf16=true`. The page has it too.
//!
//! A row passes if it matches every term. A term is a comparison, or a pattern for any cell.

mod comparison;
mod number;

use std::sync::LazyLock;

use regex::Regex;
use scopeboard_reader::{Restarts, Trial, Workspace};

use super::cell::Cell;
use super::columns::{Column, Columns, Reading};
use super::sheet::Sheet;
use super::statistic::Statistic;
use crate::query::view::Pattern;

const MAX_TERMS: usize = 100;

static OPERATOR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s*([!<>=]?=|[<>])\s*"));
static COMPARISON: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(.+?)([!<>=]?=|[<>])(.*)$"));
static TERM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\S*[=<>][-+−]?[0-9]{1,3}(?:\s[0-9]{3}(?:[.,][0-9]+)?)+(?:\s|$)|\S+")
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

pub struct Filtered {
    /// For each row.
    pub passes: Vec<bool>,
    /// Why each term that is ignored cannot be applied.
    pub problems: Vec<String>,
    /// Whether a term is wrong in a way that no later row can mend.
    pub is_invalid: bool,
}

/// Why a term cannot be applied.
enum Refusal {
    NoColumn(String),
    Invalid(String),
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self::Invalid(message)
    }
}

/// Filters trials outside any table. A tag stands for its last value, and only the points of the
/// tags that a term names are read.
pub fn select(text: &str, trials: &[Trial], workspace: &Workspace, restarts: Restarts) -> Filtered {
    Sheet::new(trials, workspace, restarts).filter(text, &[], &Statistic::Last)
}

/// `cells` gives a column's cell in each row. A row goes by either of its `names`.
pub fn apply(
    text: &str,
    names: &[[&str; 2]],
    columns: &Columns,
    cells: &dyn Fn(Column) -> Vec<Cell>,
) -> Filtered {
    let rows = Rows { names, columns, cells };
    let mut filtered =
        Filtered { passes: vec![true; rows.names.len()], problems: Vec::new(), is_invalid: false };
    let terms = rows.terms(text);
    if terms.len() > MAX_TERMS {
        filtered.problems.push(format!("A filter has at most {MAX_TERMS} terms."));
        filtered.is_invalid = true;
    }
    for term in terms.iter().take(MAX_TERMS) {
        let outcome = rows.passing(term);
        filtered.is_invalid |= matches!(outcome, Err(Refusal::Invalid(_)));
        match outcome.map_err(|(Refusal::NoColumn(why) | Refusal::Invalid(why))| why) {
            Ok(own) => filtered.passes.iter_mut().zip(own).for_each(|(all, own)| *all &= own),
            Err(problem) if filtered.problems.contains(&problem) => {}
            Err(problem) => filtered.problems.push(problem),
        }
    }
    filtered
}

struct Rows<'a> {
    names: &'a [[&'a str; 2]],
    columns: &'a Columns<'a>,
    cells: &'a dyn Fn(Column) -> Vec<Cell>,
}

impl Rows<'_> {
    /// Spaces part terms, except in `n<1 000`, which is refused. So do the commas in `a=1,b=2`,
    /// unless it is a row's name.
    fn terms(&self, text: &str) -> Vec<String> {
        const SIGNS: [char; 3] = ['=', '<', '>'];
        let (joined, mut terms) = (OPERATOR.replace_all(text, "$1"), Vec::<String>::new());
        for term in TERM.find_iter(&joined).take(MAX_TERMS + 1).map(|term| term.as_str().trim()) {
            let has_comma = term.split_once(SIGNS).is_some_and(|(_, rest)| rest.contains(','));
            if !has_comma || self.named(term).contains(&true) {
                terms.push(term.into());
                continue;
            }
            for (index, part) in term.strip_suffix(',').unwrap_or(term).split(',').enumerate() {
                let starts_term = index == 0 || part.find(SIGNS).is_some_and(|at| at > 0);
                match terms.last_mut().filter(|_| !starts_term) {
                    Some(last) => last.extend([",", part]),
                    None => terms.push(part.into()),
                }
            }
        }
        terms
    }

    fn named(&self, name: &str) -> Vec<bool> {
        self.with_name(|own| own == name)
    }

    fn with_name(&self, test: impl Fn(&str) -> bool) -> Vec<bool> {
        self.names.iter().map(|names| names.iter().any(|name| test(name))).collect()
    }

    fn passing(&self, term: &str) -> Result<Vec<bool>, Refusal> {
        let Some((_, [name, operator, text])) = COMPARISON.captures(term).map(|all| all.extract())
        else {
            return Ok(self.matching(term)?);
        };
        if text.contains(['=', '<', '>']) && self.named(term).contains(&true) {
            return Ok(self.named(term));
        }
        if text.contains(char::is_whitespace) {
            let number = text.replace(char::is_whitespace, "");
            let advice = format!("Type {number}, or change the order.");
            return Err(format!("“{text}” could be one number or two terms. {advice}").into());
        }
        match self.columns.find(name)? {
            Some(_) if text.is_empty() => Ok(vec![true; self.names.len()]),
            Some(Column::Name) => Ok(self.comparing_names(operator, text)?),
            Some(column) => Ok(comparison::passes(column, &(self.cells)(column), operator, text)?),
            None => (self.naming(name, operator, text))
                .or_else(|| self.matching(term).ok().filter(|found| found.contains(&true)))
                .ok_or_else(|| Refusal::NoColumn(self.columns.unknown(name))),
        }
    }

    /// One name must pass, but for `!=` both must.
    fn comparing_names(&self, operator: &str, text: &str) -> Result<Vec<bool>, String> {
        let cells =
            Vec::from_iter(self.names.iter().flatten().map(|&name| Cell::Text(name.into())));
        let passes = comparison::passes(Column::Name, &cells, operator, text)?;
        let of_row =
            |two: &[bool]| if operator == "!=" { two[0] && two[1] } else { two[0] || two[1] };
        Ok(passes.chunks(2).map(of_row).collect())
    }

    /// For `model=small` where no column is called `model`, but the rows' names have `model=`.
    fn naming(&self, name: &str, operator: &str, text: &str) -> Option<Vec<bool>> {
        let names = Vec::from_iter(self.names.iter().flatten().map(|own| own.to_lowercase()));
        let start = format!("{}=", name.to_lowercase());
        if operator.contains(['<', '>']) || !names.iter().any(|own| own.contains(&start)) {
            return None;
        }
        let part = start + &text.to_lowercase();
        let has_part = |own: &str| own.split([',', '/']).any(|one| one == part);
        // `seed=1` does not mean `seed=10`, unless it is only half typed.
        let (is_whole, pattern) =
            (names.iter().any(|own| has_part(own)), Pattern::new(&part).ok()?);
        let is_named = |own: &String| if is_whole { has_part(own) } else { pattern.matches(own) };
        Some(names.chunks(2).map(|two| two.iter().any(is_named) != (operator == "!=")).collect())
    }

    /// The rows in which any cell matches.
    fn matching(&self, term: &str) -> Result<Vec<bool>, String> {
        let pattern = Pattern::new(term)?;
        let mut found = self.with_name(|name| pattern.matches(name));
        let settings = self.columns.settings.iter().map(|name| Column::Setting(name));
        let results = self.columns.shown.iter().map(|tag| Column::Tag(tag, Reading::Shown));
        for column in settings.chain(results) {
            for (found, cell) in found.iter_mut().zip((self.cells)(column)) {
                *found = *found || pattern.matches(&cell.text());
            }
        }
        Ok(found)
    }
}
