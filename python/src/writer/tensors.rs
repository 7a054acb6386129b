//! The summaries that are a tensor and the name of a plugin.

use numpy::{PyReadonlyArray1, PyReadonlyArray3, PyUntypedArrayMethods};
use prost::Message;
use pyo3::prelude::*;
use scopeboard_writer::proto::{TensorProto, data_type};
use scopeboard_writer::summary::{self, for_plugin, tensor};

use super::summary_of;

/// With `dtype`, the scalar is stored as a tensor of that type.
#[pyfunction]
pub(super) fn encode_scalar(
    tag: &str,
    value: f64,
    dtype: Option<i32>,
    display_name: String,
    description: String,
) -> Vec<u8> {
    let as_tensor = |tensor| for_plugin(tag, "scalars", Vec::new(), tensor);
    let mut scalar = match dtype {
        None => summary::scalar(tag, value as f32),
        Some(dtype @ data_type::DOUBLE) => {
            as_tensor(TensorProto { dtype, double_val: vec![value], ..Default::default() })
        }
        Some(dtype) => {
            as_tensor(TensorProto { dtype, float_val: vec![value as f32], ..Default::default() })
        }
    };
    if !(display_name.is_empty() && description.is_empty()) {
        let metadata = scalar.metadata.get_or_insert_default();
        (metadata.display_name, metadata.summary_description) = (display_name, description);
    }
    summary_of([scalar])
}

#[pyfunction]
pub(super) fn encode_text(tag: &str, text: &[u8]) -> Vec<u8> {
    summary_of([summary::text(tag, &[1], vec![text.into()])])
}

#[pyfunction]
pub(super) fn encode_table(tag: &str, json: &[u8]) -> Vec<u8> {
    let tensor = TensorProto { string_val: vec![json.into()], ..tensor(data_type::STRING, &[]) };
    summary_of([for_plugin(tag, "tables", Vec::new(), tensor)])
}

/// `rows` are those of [`summary::pr_curve_rows`].
#[pyfunction]
pub(super) fn encode_pr_curve(tag: &str, rows: Vec<f32>) -> Vec<u8> {
    summary_of([summary::pr_curve_rows(tag, rows)])
}

/// `content` holds the elements in row-major order, as little-endian bytes.
#[pyfunction]
pub(super) fn encode_tensor(
    tag: &str,
    dtype: i32,
    shape: Vec<usize>,
    content: PyReadonlyArray1<'_, u8>,
) -> PyResult<Vec<u8>> {
    let bytes = content.as_slice()?;
    Ok(content.py().detach(|| {
        let mut tensor = tensor(dtype, &shape);
        // Code that reads PyTorch's logs looks for the common types in their own fields.
        match dtype {
            data_type::FLOAT => tensor.float_val = elements(bytes, f32::from_le_bytes),
            data_type::DOUBLE => tensor.double_val = elements(bytes, f64::from_le_bytes),
            data_type::INT32 => tensor.int_val = elements(bytes, i32::from_le_bytes),
            data_type::INT64 => tensor.int64_val = elements(bytes, i64::from_le_bytes),
            data_type::BOOL => tensor.bool_val = elements(bytes, |[byte]| byte != 0),
            _ => tensor.tensor_content = bytes.into(),
        }
        summary_of([for_plugin(tag, "tensor", Vec::new(), tensor)])
    }))
}

fn elements<T, const SIZE: usize>(bytes: &[u8], decode: impl Fn([u8; SIZE]) -> T) -> Vec<T> {
    bytes.as_chunks().0.iter().copied().map(decode).collect()
}

#[derive(Message)]
struct MeshContent {
    #[prost(string, tag = "2")]
    name: String,
    #[prost(int32, tag = "3")]
    content_type: i32,
    #[prost(string, tag = "5")]
    json_config: String,
    #[prost(int32, repeated, tag = "6")]
    shape: Vec<i32>,
    /// A bit for each content type that the mesh has.
    #[prost(uint32, tag = "7")]
    components: u32,
}

/// `parts` are the vertices, the faces and the colours, whose content types are 1, 2 and 3.
#[pyfunction]
pub(super) fn encode_mesh(
    py: Python<'_>,
    tag: &str,
    parts: [Option<PyReadonlyArray3<'_, f32>>; 3],
    json_config: &str,
) -> PyResult<Vec<u8>> {
    let mut given = Vec::new();
    for ((content_type, name), part) in (1..).zip(["VERTEX", "FACE", "COLOR"]).zip(&parts) {
        if let Some(part) = part {
            given.push((content_type, name, part.shape(), part.as_slice()?));
        }
    }
    let components = given.iter().map(|&(content_type, ..)| 1_u32 << content_type).sum();
    let value = |(content_type, name, shape, values): (i32, &str, &[usize], &[f32])| {
        let content = MeshContent {
            name: tag.into(),
            content_type,
            json_config: json_config.into(),
            shape: shape.iter().map(|&size| size as i32).collect(),
            components,
        };
        let tensor = TensorProto { float_val: values.into(), ..tensor(data_type::FLOAT, shape) };
        for_plugin(&format!("{tag}_{name}"), "mesh", content.encode_to_vec(), tensor)
    };
    Ok(py.detach(|| summary_of(given.into_iter().map(value))))
}
