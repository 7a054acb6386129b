//! Rust values as arrays.

use super::{Array, Stored};
use crate::error::require;
use crate::shape::Sizes;
use crate::{DType, Result};

/// Rust data that can be a constant or a feed: a number, `bool` or string; nested arrays, slices
/// and vectors of those; an [`Array`]; or `()`, the empty list that is a scalar's shape.
///
/// Data that is combined with a tensor takes that tensor's dtype if possible. Otherwise `i64` is
/// int64, other integers are int32 unless they are too large, and all floats are float32, because
/// Rust infers `f64` for `0.5`. An [`Array`] keeps its dtype, including float64.
pub trait Data: ToLiteral {}

impl<T: ToLiteral> Data for T {}

pub trait ToLiteral {
    fn literal(&self) -> Result<Literal>;
}

#[derive(Clone, Debug)]
pub struct Literal {
    pub(crate) array: Array,
    /// Whether the user chose the array's dtype. If not, the dtype was chosen only to represent the
    /// values exactly.
    pub(crate) typed: bool,
}

impl Literal {
    /// The dtype to use when the context does not require a specific dtype.
    pub(crate) fn default_dtype(&self) -> DType {
        match self.array.dtype() {
            DType::F64 if !self.typed => DType::F32,
            dtype => dtype,
        }
    }
}

impl ToLiteral for Array {
    fn literal(&self) -> Result<Literal> {
        Ok(Literal { array: self.clone(), typed: true })
    }
}

impl ToLiteral for &Array {
    fn literal(&self) -> Result<Literal> {
        (*self).literal()
    }
}

impl ToLiteral for () {
    fn literal(&self) -> Result<Literal> {
        [0; 0].literal()
    }
}

impl<T: Nested> ToLiteral for T {
    fn literal(&self) -> Result<Literal> {
        let (mut sizes, mut values) = (Sizes::new(), Vec::new());
        T::measure(Some(self), &mut sizes);
        require!(self.flatten(&sizes, &mut values), "the lists are ragged: their lengths differ");
        let array = Array::from_parts(&sizes, values);
        let narrowed = T::NARROWS.then(|| array.converted(DType::I32).ok()).flatten();
        Ok(Literal { array: narrowed.unwrap_or(array), typed: false })
    }
}

/// A scalar, or nested lists of scalars.
pub trait Nested {
    type Leaf: Stored;
    /// Whether the values are int32 if they fit.
    const NARROWS: bool;

    /// Appends the length of the first list at each level of nesting. An empty list has no first
    /// item.
    fn measure(first: Option<&Self>, sizes: &mut Sizes);
    /// Appends the scalars, and returns whether every list had the length given in `sizes`.
    fn flatten(&self, sizes: &[usize], values: &mut Vec<Self::Leaf>) -> bool;
}

macro_rules! leaves {
    ($($type:ty => $leaf:ty, $narrows:literal, $convert:expr;)*) => {$(
        impl Nested for $type {
            type Leaf = $leaf;
            const NARROWS: bool = $narrows;

            fn measure(_: Option<&Self>, _: &mut Sizes) {}

            #[inline]
            fn flatten(&self, _: &[usize], values: &mut Vec<$leaf>) -> bool {
                values.push($convert(self));
                true
            }
        }
    )*};
}

leaves! {
    f32 => f32, false, f32::clone;
    f64 => f64, false, f64::clone;
    i32 => i32, false, i32::clone;
    i64 => i64, false, i64::clone;
    bool => bool, false, bool::clone;
    u8 => i32, false, |&n: &u8| i32::from(n);
    u32 => i64, true, |&n: &u32| i64::from(n);
    usize => i64, true, |&n: &usize| n as isize as i64;
    str => Vec<u8>, false, |text: &str| text.as_bytes().to_vec();
    String => Vec<u8>, false, |text: &String| text.as_bytes().to_vec();
}

impl<T: Nested + ?Sized> Nested for &T {
    type Leaf = T::Leaf;
    const NARROWS: bool = T::NARROWS;

    fn measure(first: Option<&Self>, sizes: &mut Sizes) {
        T::measure(first.copied(), sizes);
    }

    fn flatten(&self, sizes: &[usize], values: &mut Vec<T::Leaf>) -> bool {
        T::flatten(self, sizes, values)
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $type:ty, $empty_len:expr;)*) => {$(
        impl<T: Nested, $($generics)*> Nested for $type {
            type Leaf = T::Leaf;
            const NARROWS: bool = T::NARROWS;

            fn measure(first: Option<&Self>, sizes: &mut Sizes) {
                sizes.push(first.map_or($empty_len, |list| list.len()));
                T::measure(first.and_then(|list| list.first()), sizes);
            }

            fn flatten(&self, sizes: &[usize], values: &mut Vec<T::Leaf>) -> bool {
                values.reserve(self.len());
                self.len() == sizes[0] && self.iter().all(|item| item.flatten(&sizes[1..], values))
            }
        }
    )*};
}

lists! {
    [] [T], 0;
    [] Vec<T>, 0;
    [const N: usize] [T; N], N;
}
