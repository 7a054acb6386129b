//! What a table's cell holds, and how cells are written and ordered. The page does the same.

use std::cmp::Ordering;

use serde_json::Value;

use crate::words::natural_order;

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Missing,
    Integer(i128),
    Float(f64),
    Text(String),
}

impl Cell {
    /// A setting that is not finite or does not fit 64 bits is kept as text, and is a number here.
    pub fn of_setting(value: Option<&Value>) -> Self {
        match value {
            None => Self::Missing,
            Some(Value::Number(number)) => match number.as_i128() {
                Some(integer) => Self::Integer(integer),
                None => number.as_f64().map_or(Self::Missing, Self::Float),
            },
            Some(Value::String(text)) => match (text.as_str(), text.parse::<i128>()) {
                ("NaN", _) => Self::Float(f64::NAN),
                ("Infinity", _) => Self::Float(f64::INFINITY),
                ("-Infinity", _) => Self::Float(f64::NEG_INFINITY),
                (_, Ok(large)) if large.unsigned_abs() >= 1 << 53 => Self::Integer(large),
                _ => Self::Text(text.clone()),
            },
            Some(other) => Self::Text(other.to_string()),
        }
    }

    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(integer) => Some(integer as f64),
            Self::Float(float) => Some(float),
            Self::Missing | Self::Text(_) => None,
        }
    }

    /// A number has the shortest text that reads back as the same number.
    pub fn text(&self) -> String {
        match *self {
            Self::Missing => String::new(),
            Self::Integer(integer) => integer.to_string(),
            Self::Float(f64::INFINITY) => "∞".into(),
            Self::Float(f64::NEG_INFINITY) => "-∞".into(),
            Self::Float(float) => {
                let size = float.abs();
                let is_round = size >= 1e12 && significant(float, 3) == float;
                let is_far = (size > 0.0 && size < 1e-4) || is_round || size >= 1e21;
                if is_far { format!("{float:e}") } else { (float + 0.0).to_string() }
            }
            Self::Text(ref text) => text.clone(),
        }
    }

    /// Numbers come before text. NaN and missing cells come last, in either direction.
    pub fn compare(&self, other: &Self, descending: bool) -> Ordering {
        let rank = |cell: &Self| match cell {
            Self::Missing => 3,
            Self::Float(float) if float.is_nan() => 2,
            Self::Text(_) => 1,
            Self::Integer(_) | Self::Float(_) => 0,
        };
        let order = match (self, other) {
            (Self::Text(a), Self::Text(b)) => natural_order(a, b),
            _ => self.exact_number().partial_cmp(&other.exact_number()).unwrap_or(Ordering::Equal),
        };
        rank(self).cmp(&rank(other)).then(if descending { order.reverse() } else { order })
    }

    /// The second part tells apart the integers that round to the same float.
    fn exact_number(&self) -> Option<(f64, i128)> {
        match *self {
            Self::Integer(integer) => Some((integer as f64, integer)),
            _ => self.number().map(|float| (float, float as i128)),
        }
    }
}

/// For each cell, the index of the first with the same value.
pub fn pattern_of(cells: &[Cell]) -> Vec<usize> {
    let mut firsts = foldhash::HashMap::default();
    cells.iter().enumerate().map(|(at, cell)| *firsts.entry(cell.text()).or_insert(at)).collect()
}

/// `value`, rounded to this many significant digits.
pub fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// Most results are 32-bit floats: 0.10000000149011612 was 0.1 when it was logged.
pub fn without_noise(value: f64) -> f64 {
    let is_single = f64::from(value as f32) == value && value.fract() != 0.0;
    if is_single { (value as f32).to_string().parse().unwrap_or(value) } else { value }
}
