//! The filter of a logged table: words to find, `COLUMN:WORD`, and comparisons such as `reward<0.5`.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Column, Pair, number_in, text_of};

/// A row matches if it meets every term, in either table.
pub(super) struct Filter<'c, 'n>(Vec<(&'c [Column<'n>], Test)>);

enum Test {
    /// In lower case.
    Contains(String),
    Is(String, bool),
    Compares(f64, &'static [Ordering]),
}

impl<'c, 'n> Filter<'c, 'n> {
    /// Anything that is no comparison with a column is text to find.
    pub fn new(text: &str, columns: &'c [Column<'n>]) -> Self {
        static TERM: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r#"("[^"]*"|[^\s"<>=!:]+)\s*(<=|>=|!=|==|[<>=:])\s*("[^"]*"|\S+)|"[^"]*"|\S+"#,
            )
            .expect("it is valid")
        });
        let bare = |text: &str| text.trim_matches('"').to_lowercase();
        let term = |found: regex::Captures<'_>| {
            let name = found.get(1).map(|name| bare(name.as_str()));
            let Some(at) = columns.iter().position(|it| Some(it.name.to_lowercase()) == name)
            else {
                return (columns, Test::Contains(bare(&found[0])));
            };
            let value = bare(&found[3]);
            let test = match (&found[2], value.parse()) {
                ("<", Ok(number)) => Test::Compares(number, &[Less]),
                ("<=", Ok(number)) => Test::Compares(number, &[Less, Equal]),
                (">", Ok(number)) => Test::Compares(number, &[Greater]),
                (">=", Ok(number)) => Test::Compares(number, &[Greater, Equal]),
                (":" | "<" | "<=" | ">" | ">=", _) => Test::Contains(value),
                (operator, _) => Test::Is(value, operator != "!="),
            };
            (&columns[at..=at], test)
        };
        Self(TERM.captures_iter(text).map(term).collect())
    }

    pub fn matches(&self, pair: &Pair<'_>) -> bool {
        self.0.iter().all(|(columns, test)| {
            columns
                .iter()
                .flat_map(|column| column.cells(pair))
                .flatten()
                .any(|cell| test.holds(cell))
        })
    }
}

impl Test {
    fn holds(&self, cell: &Value) -> bool {
        match self {
            Self::Contains(text) => text_of(cell).to_lowercase().contains(text),
            Self::Is(text, wanted) => match number_in(cell).zip(text.parse::<f64>().ok()) {
                Some((a, b)) => (a == b) == *wanted,
                None => (text_of(cell).to_lowercase() == *text) == *wanted,
            },
            Self::Compares(number, allowed) => number_in(cell)
                .and_then(|own| own.partial_cmp(number))
                .is_some_and(|it| allowed.contains(&it)),
        }
    }
}
