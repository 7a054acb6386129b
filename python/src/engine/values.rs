//! Converts arrays, operands and attributes.

use numpy::{Element, PyArray1, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use scopeboard_core::{ANY, Array, DType, Graph, Operand, Result, Shape, bindings};
use scopeboard_writer::proto::{Attr, AttrList, AttrValue, TensorShapeProto};

use super::refused;

/// A node, and one of its outputs.
pub(super) type TensorId = (usize, usize);
pub(super) type Dims = Option<Vec<Option<usize>>>;

/// A NumPy array in C order, or a shape with a flat list of strings.
pub(super) struct Value(pub Array);

impl<'py> FromPyObject<'_, 'py> for Value {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        fn copy<T: Element + scopeboard_core::Element>(
            value: &Bound<PyAny>,
        ) -> Option<PyResult<Array>> {
            let array = value.cast::<PyArrayDyn<T>>().ok()?;
            Some(
                array
                    .to_vec()
                    .map_err(Into::into)
                    .and_then(|values| Array::new(array.shape(), values).map_err(refused)),
            )
        }
        let copies = [copy::<f32>, copy::<f64>, copy::<i32>, copy::<i64>, copy::<bool>];
        let array = copies.into_iter().find_map(|copy| copy(&value)).unwrap_or_else(|| {
            let (shape, strings): (Vec<usize>, Vec<Vec<u8>>) = value.extract()?;
            Array::new(shape, strings).map_err(refused)
        });
        array.map(Self)
    }
}

pub(super) fn to_numpy<'py>(py: Python<'py>, array: &Array) -> PyResult<Bound<'py, PyAny>> {
    fn copy<'py, T: Element + scopeboard_core::Element>(
        py: Python<'py>,
        array: &Array,
    ) -> PyResult<Bound<'py, PyAny>> {
        let flat = PyArray1::from_slice(py, array.as_slice::<T>().map_err(refused)?);
        flat.call_method1(pyo3::intern!(py, "reshape"), (array.shape(),))
    }
    match array.dtype() {
        DType::F32 => copy::<f32>(py, array),
        DType::F64 => copy::<f64>(py, array),
        DType::I32 => copy::<i32>(py, array),
        DType::I64 => copy::<i64>(py, array),
        DType::Bool => copy::<bool>(py, array),
        _ => {
            let strings = array.as_slice::<Vec<u8>>().map_err(refused)?.iter();
            let flat = PyArray1::from_iter(
                py,
                strings.map(|text| PyBytes::new(py, text).into_any().unbind()),
            );
            flat.call_method1("reshape", (array.shape(),))
        }
    }
}

#[derive(FromPyObject)]
pub(super) enum Input {
    /// With whether the program chose its dtype.
    Literal(Value, bool),
    Tensor(usize, usize),
}

impl Input {
    pub(super) fn operand(self, graph: &Graph) -> Result<Operand> {
        match self {
            Self::Literal(Value(array), typed) => Ok(bindings::literal(array, typed)),
            Self::Tensor(node, output) => {
                bindings::tensor_at(graph, (node, output)).map(Into::into)
            }
        }
    }
}

pub(super) fn operands(graph: &Graph, inputs: Vec<Input>) -> Result<Vec<Operand>> {
    inputs.into_iter().map(|input| input.operand(graph)).collect()
}

pub(super) fn shape(dims: Dims) -> Shape {
    dims.map_or(Shape::UNKNOWN, |dims| {
        Vec::from_iter(dims.into_iter().map(|dim| dim.unwrap_or(ANY))).into()
    })
}

#[derive(FromPyObject)]
pub(super) enum Attribute {
    Flag(bool),
    Integer(i64),
    Number(f32),
    Text(String),
    DType {
        #[pyo3(attribute("as_datatype_enum"))]
        code: i32,
    },
    Shape {
        #[pyo3(attribute("_sizes"))]
        dims: Dims,
    },
    Integers(Vec<i64>),
}

impl From<Attribute> for AttrValue {
    fn from(attribute: Attribute) -> Self {
        let value = match attribute {
            Attribute::Flag(flag) => Attr::B(flag),
            Attribute::Integer(number) => Attr::I(number),
            Attribute::Number(number) => Attr::F(number),
            Attribute::Text(text) => Attr::S(text.into()),
            Attribute::DType { code } => Attr::Type(code),
            Attribute::Shape { dims: None } => {
                Attr::Shape(TensorShapeProto { dim: Vec::new(), unknown_rank: true })
            }
            Attribute::Shape { dims: Some(dims) } => Attr::Shape(TensorShapeProto::new(
                dims.into_iter().map(|dim| dim.map_or(-1, |size| size as i64)),
            )),
            Attribute::Integers(i) => Attr::List(AttrList { i, ..Default::default() }),
        };
        Self { value: Some(value) }
    }
}
