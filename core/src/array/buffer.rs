//! Typed storage, and the macros that pick a Rust type for a dtype.

use crate::{DType, ErrorKind, Result};

/// The elements of an array, row-major.
#[derive(Clone, PartialEq)]
pub enum Buffer {
    F32(Vec<f32>),
    F64(Vec<f64>),
    I32(Vec<i32>),
    I64(Vec<i64>),
    Bool(Vec<bool>),
    String(Vec<Vec<u8>>),
}

/// A Rust type that an [`Array`](crate::Array) can hold: `f32`, `f64`, `i32`, `i64`, `bool`, or
/// `Vec<u8>` for a string.
pub trait Element: Stored {}

pub trait Stored: Clone + Default + PartialEq + Send + Sync + 'static {
    const DTYPE: DType;
    fn wrap(values: Vec<Self>) -> Buffer;
    fn view(buffer: &Buffer) -> Option<&[Self]>;
    fn view_mut(buffer: &mut Buffer) -> Option<&mut Vec<Self>>;
}

macro_rules! elements {
    ($($variant:ident: $type:ty),*) => {
        $(impl Element for $type {}

        impl Stored for $type {
            const DTYPE: DType = DType::$variant;

            fn wrap(values: Vec<Self>) -> Buffer {
                Buffer::$variant(values)
            }

            fn view(buffer: &Buffer) -> Option<&[Self]> {
                if let Buffer::$variant(values) = buffer { Some(values) } else { None }
            }

            fn view_mut(buffer: &mut Buffer) -> Option<&mut Vec<Self>> {
                if let Buffer::$variant(values) = buffer { Some(values) } else { None }
            }
        })*

        impl Buffer {
            pub(crate) fn dtype(&self) -> DType {
                match self {
                    $(Self::$variant(_) => DType::$variant,)*
                }
            }

            pub(crate) fn len(&self) -> usize {
                match self {
                    $(Self::$variant(values) => values.len(),)*
                }
            }
        }
    };
}

elements!(F32: f32, F64: f64, I32: i32, I64: i64, Bool: bool, String: Vec<u8>);

/// `len` default values, or an error where `vec!` would abort.
pub(crate) fn allocate<T: Stored>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    if values.try_reserve_exact(len).is_err() {
        return Err(ErrorKind::TooLarge(format!("no memory for {len} {} values", T::DTYPE)).into());
    }
    values.resize(len, T::default());
    Ok(values)
}

/// Evaluates `$body` with `$T` as the Rust type of `$dtype`, which is one of those listed.
macro_rules! with_type_among {
    ($dtype:expr, [$($variant:ident: $type:ty),*], $T:ident => $body:expr) => {
        match $dtype {
            $($crate::DType::$variant => {
                type $T = $type;
                $body
            })*
            #[allow(unreachable_patterns)]
            other => unreachable!("the op's signature admits no {other}"),
        }
    };
}

macro_rules! with_float {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::array::with_type_among!($dtype, [F32: f32, F64: f64], $T => $body)
    };
}

macro_rules! with_number {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::array::with_type_among!($dtype, [F32: f32, F64: f64, I32: i32, I64: i64], $T => $body)
    };
}

macro_rules! with_any {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::array::with_type_among!(
            $dtype,
            [F32: f32, F64: f64, I32: i32, I64: i64, Bool: bool, String: Vec<u8>],
            $T => $body
        )
    };
}

pub(crate) use {with_any, with_float, with_number, with_type_among};
