//! The shape of a tensor.

use std::fmt;
use std::sync::Arc;

use super::weight::DType;
use crate::text::shorten;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    /// The size of each dimension. A negative size is unknown.
    pub sizes: Vec<i64>,
    /// The names of unknown sizes, such as `batch`, by dimension. Empty if none has a name.
    pub symbols: Box<[Option<Arc<str>>]>,
}

impl Shape {
    pub(crate) fn new(sizes: Vec<i64>) -> Self {
        Self { sizes, symbols: Box::default() }
    }

    /// The number of elements, with an unknown size taken as 1.
    pub(crate) fn elements(&self) -> u64 {
        let sizes = self.sizes.iter().map(|&size| u64::try_from(size).unwrap_or(1));
        sizes.fold(1, u64::saturating_mul)
    }
}

/// Such as `2×8 float32`.
pub(crate) fn describe_tensor(shape: Option<&Shape>, dtype: DType) -> String {
    let shape = shape.map(|shape| shorten(&shape.to_string(), 40)).unwrap_or_default();
    format!("{shape} {dtype}").trim().into()
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.sizes.is_empty() {
            return f.write_str("scalar");
        }
        for (index, size) in self.sizes.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { "×" })?;
            match self.symbols.get(index) {
                _ if *size >= 0 => write!(f, "{size}")?,
                Some(Some(symbol)) => f.write_str(symbol)?,
                _ => f.write_str("?")?,
            }
        }
        Ok(())
    }
}
