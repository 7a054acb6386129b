//! Arrays, which are the values that are fed, computed and fetched.

mod buffer;
mod codec;
mod data;
mod display;
mod elementary;
mod number;
mod storage;

use std::borrow::Cow;
use std::sync::Arc;

pub use buffer::Element;
pub(crate) use buffer::{
    Buffer, Stored, allocate, with_any, with_float, with_number, with_type_among,
};
pub use data::Data;
pub(crate) use data::{Literal, ToLiteral};
pub(crate) use number::{Number, Real};
pub(crate) use storage::{Pending, Storage};

use crate::error::{invalid, require};
use crate::shape::Sizes;
use crate::{DType, Error, ErrorKind, Result, Shape};

/// An immutable array of any rank and dtype. Cloning shares the elements.
///
/// An array prints like a NumPy array, and compares equal to Rust data of the same shape and
/// values.
///
/// ```
/// use scopeboard_core::Array;
///
/// let array = Array::new([2, 2], vec![1.5_f32, 2.0, 3.0, 4.0])?;
/// assert_eq!(array, [[1.5, 2.0], [3.0, 4.0]]);
/// assert_eq!(array.to_string(), "[[1.5 2]\n [3 4]]");
/// assert_eq!(array.as_slice::<f32>()?[0], 1.5);
/// # Ok::<(), scopeboard_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Array {
    sizes: Sizes,
    storage: Storage,
}

impl Array {
    /// Takes `values`, in row-major order, without copying them. The dtype is that of `T`.
    pub fn new<T: Element>(shape: impl AsRef<[usize]>, values: Vec<T>) -> Result<Self> {
        let (sizes, count) = (shape.as_ref(), values.len());
        let shape = Shape::from(sizes);
        shape.check_limits()?;
        require!(shape.elements() == Some(count), "{count} values cannot have shape {shape}");
        Ok(Self::from_parts(sizes, values))
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.storage.dtype()
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.sizes
    }

    /// The elements in row-major order. `T` must be the array's own type.
    pub fn as_slice<T: Element>(&self) -> Result<&[T]> {
        T::view(self.buffer()).ok_or_else(|| self.cannot_convert(T::DTYPE))
    }

    /// The elements in row-major order, converted to `T`. Integers convert to floats, and to any
    /// integer type that they fit. Floats convert to the other float type.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        Ok(self.converted(T::DTYPE)?.values().to_vec())
    }

    /// The only element, converted as by [`to_vec`](Self::to_vec).
    pub fn scalar<T: Element>(&self) -> Result<T> {
        Ok(self.single()?.converted(T::DTYPE)?.values::<T>()[0].clone())
    }

    /// The only element of a string array, which must be UTF-8.
    pub fn text(&self) -> Result<&str> {
        let bytes = &self.single()?.as_slice::<Vec<u8>>()?[0];
        str::from_utf8(bytes).map_err(|error| invalid!("the string is not UTF-8: {error}"))
    }

    fn single(&self) -> Result<&Self> {
        require!(self.len() == 1, "expected one element, but the shape is {}", self.static_shape());
        Ok(self)
    }

    pub(crate) fn from_parts<T: Stored>(sizes: &[usize], values: Vec<T>) -> Self {
        debug_assert_eq!(sizes.iter().product::<usize>(), values.len());
        Self { sizes: Sizes::from_slice(sizes), storage: Storage::Host(Arc::new(T::wrap(values))) }
    }

    pub(crate) fn from_scalar<T: Stored>(value: T) -> Self {
        Self::from_parts(&[], vec![value])
    }

    /// Integers that are known to fit `dtype`.
    pub(crate) fn from_ints(dtype: DType, sizes: &[usize], values: &[i64]) -> Self {
        match dtype {
            DType::I32 => Self::from_parts(sizes, values.iter().map(|&n| n as i32).collect()),
            _ => Self::from_parts(sizes, values.to_vec()),
        }
    }

    pub(crate) fn zeros(dtype: DType, sizes: &[usize]) -> Result<Self> {
        let len = sizes.iter().product();
        with_any!(dtype, T => Ok(Self::from_parts(sizes, allocate::<T>(len)?)))
    }

    pub(crate) fn len(&self) -> usize {
        self.storage.len()
    }

    pub(crate) fn static_shape(&self) -> Shape {
        Shape::from(self.shape())
    }

    pub(crate) fn values<T: Stored>(&self) -> &[T] {
        T::view(self.buffer()).expect("dtypes are checked when a node is built")
    }

    /// The elements, copied first if another array shares them.
    pub(crate) fn values_mut<T: Stored>(&mut self) -> &mut [T] {
        T::view_mut(self.buffer_mut()).expect("dtypes are checked when a node is built")
    }

    pub(crate) fn is_finite(&self) -> bool {
        !self.any_float(|x| !x.is_finite(), |x| !x.is_finite())
    }

    pub(crate) fn has_nan(&self) -> bool {
        self.any_float(f32::is_nan, f64::is_nan)
    }

    /// Uses a fold, since a search that stops early does not vectorise.
    fn any_float(&self, single: impl Fn(f32) -> bool, double: impl Fn(f64) -> bool) -> bool {
        match self.buffer() {
            Buffer::F32(values) => values.iter().fold(false, |any, &x| any | single(x)),
            Buffer::F64(values) => values.iter().fold(false, |any, &x| any | double(x)),
            _ => false,
        }
    }

    /// The elements of an int32 or int64 array.
    pub(crate) fn ints(&self) -> Cow<'_, [i64]> {
        match self.buffer() {
            Buffer::I32(values) => values.iter().map(|&n| i64::from(n)).collect(),
            _ => Cow::Borrowed(self.values()),
        }
    }

    /// The same elements in another shape of the same size.
    pub(crate) fn reshaped(&self, sizes: &[usize]) -> Self {
        self.clone().into_shape(sizes)
    }

    pub(crate) fn into_shape(self, sizes: &[usize]) -> Self {
        debug_assert_eq!(sizes.iter().product::<usize>(), self.len());
        Self { sizes: Sizes::from_slice(sizes), ..self }
    }

    /// Pads the elements to `shape` by repeating the last element.
    pub(crate) fn padded_to(&self, shape: &Shape) -> Result<Self> {
        shape.check_limits()?;
        let sizes =
            shape.sizes().ok_or_else(|| invalid!("a constant cannot have shape {shape}"))?;
        let (given, len) = (self.len(), sizes.iter().product());
        if given == len {
            return Ok(self.reshaped(&sizes));
        }
        require!(given < len, "Too many elements: {given} values for shape {shape}");
        with_any!(self.dtype(), T => {
            let (values, mut padded) = (self.values::<T>(), allocate::<T>(len)?);
            padded[..given].clone_from_slice(values);
            padded[given..].fill(values.last().cloned().unwrap_or_default());
            Ok(Self::from_parts(&sizes, padded))
        })
    }

    /// Converts as the Cast op does: floats truncate and integers wrap.
    pub(crate) fn cast(&self, to: DType) -> Result<Self> {
        match (self.dtype(), to) {
            (from, to) if from == to => Ok(self.clone()),
            _ if self.len() == 0 => Self::zeros(to, &self.sizes),
            (DType::String, _) | (_, DType::String) => Err(self.cannot_convert(to)),
            (DType::Bool, _) => with_number!(to, T => self.map(|&x: &bool| T::from_i64(x.into()))),
            (from, DType::Bool) => with_number!(from, T => self.map(|&x: &T| x != T::ZERO)),
            (from, to) => {
                with_number!(from, T => with_number!(to, U => self.cast_numbers::<T, U>()))
            }
        }
    }

    fn cast_numbers<T: Number, U: Number>(&self) -> Result<Self> {
        let float = T::DTYPE.is_float();
        self.map(|x: &T| if float { U::from_f64(x.as_f64()) } else { U::from_i64(x.as_i64()) })
    }

    pub(crate) fn map<T: Stored, U: Stored>(&self, f: impl Fn(&T) -> U) -> Result<Self> {
        let mut results = allocate::<U>(self.len())?;
        results.iter_mut().zip(self.values()).for_each(|(result, x)| *result = f(x));
        Ok(Self::from_parts(&self.sizes, results))
    }

    /// The conversion for literals, which may lose only floating-point precision.
    pub(crate) fn converted(&self, to: DType) -> Result<Self> {
        let fits = match (self.dtype(), to) {
            (DType::I64, DType::I32) => {
                self.values().iter().all(|&n: &i64| i32::try_from(n).is_ok())
            }
            (from, to) if from.is_integer() => to.is_number(),
            (from, to) => from == to || (from.is_float() && to.is_float()),
        };
        if fits || self.len() == 0 { self.cast(to) } else { Err(self.cannot_convert(to)) }
    }

    /// The conversion for feeds, which may also truncate floats. An integer must still fit.
    pub(crate) fn fed_as(&self, to: DType) -> Result<Self> {
        if self.dtype().is_integer() && to.is_integer() {
            self.converted(to)
        } else {
            self.cast(to)
        }
    }

    fn cannot_convert(&self, to: DType) -> Error {
        ErrorKind::Conversion { from: self.dtype(), to }.into()
    }
}

/// Rust data is first converted to the array's dtype. Another `Array` must have that dtype.
impl<T: Data> PartialEq<T> for Array {
    fn eq(&self, other: &T) -> bool {
        let Ok(Literal { array, typed }) = other.literal() else { return false };
        let other = if typed { Ok(array) } else { array.converted(self.dtype()) };
        other.is_ok_and(|other| self.sizes == other.sizes && self.buffer() == other.buffer())
    }
}
