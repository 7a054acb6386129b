//! Encodes each kind of summary, in a form that both of TensorBoard's loaders read.

mod audio;
mod histogram;
mod hparams;
mod image;
mod pr_curve;
mod scalar;

pub use audio::Audio;
pub use histogram::histogram;
pub use hparams::HParams;
pub use image::{Image, images};
pub(crate) use pr_curve::pr_curve;
pub use pr_curve::pr_curve_rows;
pub use scalar::{append_scalar_event, scalar};

use crate::proto::{
    Payload, PluginData, SummaryMetadata, SummaryValue, TensorProto, TensorShapeProto, data_type,
};

/// Markdown text. A tensor of strings with one or two axes is shown as a table.
pub fn text(tag: &str, shape: &[usize], strings: Vec<Vec<u8>>) -> SummaryValue {
    for_plugin(tag, "text", Vec::new(), string_tensor(shape, strings))
}

/// A value with no metadata.
pub fn plain(tag: &str, payload: Payload) -> SummaryValue {
    SummaryValue { tag: tag.into(), payload: Some(payload), ..Default::default() }
}

/// A tensor that one of TensorBoard's plugins reads, with the plugin's own encoded `content`.
pub fn for_plugin(tag: &str, plugin: &str, content: Vec<u8>, tensor: TensorProto) -> SummaryValue {
    let plugin_data = Some(PluginData { plugin_name: plugin.into(), content });
    let metadata = Some(SummaryMetadata { plugin_data, ..Default::default() });
    SummaryValue { metadata, ..plain(tag, Payload::Tensor(tensor)) }
}

/// A tensor with no values yet.
pub fn tensor(dtype: i32, shape: &[usize]) -> TensorProto {
    let tensor_shape = Some(TensorShapeProto::new(shape.iter().map(|&size| size as i64)));
    TensorProto { dtype, tensor_shape, ..Default::default() }
}

/// A tensor of strings.
pub fn string_tensor(shape: &[usize], string_val: Vec<Vec<u8>>) -> TensorProto {
    TensorProto { string_val, ..tensor(data_type::STRING, shape) }
}

/// The lowest and highest finite values, if there are any.
fn finite_range(values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    let widen = |(low, high): (f64, f64), x: f64| (low.min(x), high.max(x));
    let none = (f64::INFINITY, f64::NEG_INFINITY);
    Some(values.filter(|x| x.is_finite()).fold(none, widen)).filter(|(low, high)| low <= high)
}

/// The first value of each plane, then the second of each, and so on.
fn interleaved<T: Copy>(planes: &[T], count: usize) -> impl Iterator<Item = T> {
    let len = planes.len() / count;
    (0..len).flat_map(move |index| (0..count).map(move |plane| planes[plane * len + index]))
}
