//! A term such as `lr<0.01`, applied to the cells of its column.

use std::cmp::Ordering;
use std::collections::HashSet;

use super::number;
use crate::query::table::cell::{Cell, significant, without_noise};
use crate::query::table::columns::{Column, LABELS};
use crate::words::natural_order;

/// The facts that hold several names, any of which may be the one that a term asks for.
const LISTS: [&str; 2] = ["run.tags", LABELS];

pub fn passes(
    column: Column,
    cells: &[Cell],
    operator: &str,
    text: &str,
) -> Result<Vec<bool>, String> {
    let (wanted, word) = (number::read(text), folded(text));
    if let Err(refusal) = &wanted {
        let present = || cells.iter().filter(|cell| **cell != Cell::Missing);
        let is_number = |cell: &Cell| cell.number().is_some();
        let is_word = |cell: &Cell| matches!(cell, Cell::Text(own) if folded(own) == word);
        let unsigned = text.trim_start_matches(['-', '+', '−']).trim_start_matches(['.', ',']);
        let needs_number = operator.contains(['<', '>'])
            || unsigned.starts_with(|c: char| c.is_ascii_digit())
            || present().all(is_number);
        if needs_number && present().any(is_number) && !present().any(is_word) {
            return Err(refusal.clone());
        }
    }
    let digits = matches!(column, Column::Tag(..)).then(|| shown_digits(cells));
    let is_list = LISTS.contains(&column.title());
    let order = |cell: &Cell| -> Option<Ordering> {
        let own = folded(&Some(cell).filter(|cell| **cell != Cell::Missing)?.text());
        if own == word || (is_list && own.split(", ").any(|item| item == word)) {
            return Some(Ordering::Equal);
        }
        let Ok(wanted) = &wanted else {
            return cell.number().is_none().then(|| natural_order(&own, &word));
        };
        let own = match (cell, digits) {
            // YAML reads `1e-3` as text. The `8b` of a model's name is not a number.
            (Cell::Text(_), _) if own.ends_with(['k', 'm', 'b']) => return None,
            (Cell::Text(_), _) => number::read(&own).ok()?,
            (&Cell::Float(value), Some(digits)) => match Some(shown(value, digits)) {
                as_shown if as_shown == wanted.number() => return Some(Ordering::Equal),
                _ => Cell::Float(without_noise(value)),
            },
            _ => cell.clone(),
        };
        own.number()?.partial_cmp(&wanted.number()?).map(|_| own.compare(wanted, false))
    };
    let holds = |order: Option<Ordering>| match operator {
        "!=" => order.is_none_or(Ordering::is_ne),
        "<" => order.is_some_and(Ordering::is_lt),
        "<=" => order.is_some_and(Ordering::is_le),
        ">" => order.is_some_and(Ordering::is_gt),
        ">=" => order.is_some_and(Ordering::is_ge),
        _ => order.is_some_and(Ordering::is_eq),
    };
    Ok(cells.iter().map(order).map(holds).collect())
}

/// Python's `None` is JSON's `null`.
fn folded(text: &str) -> String {
    Some(text.to_lowercase()).filter(|text| text != "none").unwrap_or_else(|| "null".into())
}

/// A result as the page shows it. Its whole part is never rounded.
fn shown(value: f64, digits: usize) -> f64 {
    let whole_digits = value.abs().clamp(1.0, 1e16).log10() as usize + 1;
    significant(value, digits.max(whole_digits))
}

/// The fewest significant digits, from five, with which different results look different.
fn shown_digits(cells: &[Cell]) -> usize {
    let values = Vec::from_iter(cells.iter().filter_map(Cell::number).map(without_noise));
    let distinct = |digits| {
        values.iter().map(|&value| shown(value, digits).to_bits()).collect::<HashSet<_>>().len()
    };
    let all = distinct(17);
    (5..17).find(|&digits| distinct(digits) == all).unwrap_or(17)
}
