//! Element types.

use std::fmt;

use scopeboard_writer::proto::data_type;

use crate::{ErrorKind, Result};

/// The type of a tensor's elements. Tensors are never promoted from one type to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DType {
    /// `float32`
    F32,
    /// `float64`
    F64,
    /// `int32`
    I32,
    /// `int64`
    I64,
    /// `bool`
    Bool,
    /// `string`: any bytes, of any length.
    String,
}

impl DType {
    pub(crate) const ALL: [Self; 6] =
        [Self::F32, Self::F64, Self::I32, Self::I64, Self::Bool, Self::String];

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self, Self::I32 | Self::I64)
    }

    pub(crate) fn is_number(self) -> bool {
        self.is_float() || self.is_integer()
    }

    /// The value of TensorFlow's `DataType` enum for this type.
    pub(crate) fn code(self) -> i32 {
        match self {
            Self::F32 => data_type::FLOAT,
            Self::F64 => data_type::DOUBLE,
            Self::I32 => data_type::INT32,
            Self::I64 => data_type::INT64,
            Self::Bool => data_type::BOOL,
            Self::String => data_type::STRING,
        }
    }

    pub(crate) fn from_code(code: i32) -> Result<Self> {
        let dtype = Self::ALL.into_iter().find(|dtype| dtype.code() == code);
        dtype.ok_or_else(|| ErrorKind::Unsupported(format!("the DataType numbered {code}")).into())
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::F32 => "float32",
            Self::F64 => "float64",
            Self::I32 => "int32",
            Self::I64 => "int64",
            Self::Bool => "bool",
            Self::String => "string",
        })
    }
}
