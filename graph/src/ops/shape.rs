//! The shape of a tensor.

use std::fmt;

/// The size of each dimension. A negative size is unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape(pub Vec<i64>);

impl Shape {
    /// The number of elements, with an unknown size taken as 1.
    pub(crate) fn elements(&self) -> u64 {
        self.0.iter().fold(1, |count, &size| count.saturating_mul(u64::try_from(size).unwrap_or(1)))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("scalar");
        }
        for (index, size) in self.0.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { "×" })?;
            if *size < 0 { f.write_str("?")? } else { write!(f, "{size}")? }
        }
        Ok(())
    }
}
