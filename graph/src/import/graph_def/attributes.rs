//! Turns encoded `AttrValue`s into shapes, short text and fingerprints.

use scopeboard_writer::proto::{Attr, AttrList, TensorProto, TensorShapeProto, data_type};

use super::{exact, wire};
use crate::hash::hash;
use crate::import::names::{is_internal_attribute, without_numbers};
use crate::ops::{Attribute, AttributeValue, MAX_TEXT, Op, Shape};
use crate::text::{count, shorten};

const MAX_ITEMS: usize = 16;
/// The longest value that is written beside an op.
const MAX_BRIEF: usize = 18;

pub(super) const TYPE_NAMES: &str = "invalid float32 float64 int32 uint8 int16 int8 string complex64 int64 \
    bool qint8 quint8 qint32 bfloat16 qint16 quint16 uint16 complex128 float16 resource variant \
    uint32 uint64";

pub(crate) fn attribute(entry: &wire::Entry) -> Attribute {
    Attribute {
        name: entry.key.as_str().into(),
        value: AttributeValue::Encoded(entry.value.clone(), exact::decoder(&entry.key)),
        internal: is_internal_attribute(&entry.key),
    }
}

pub(crate) fn shape(shape: &TensorShapeProto) -> Option<Shape> {
    (!shape.unknown_rank).then(|| Shape::new(shape.dim.iter().map(|dim| dim.size).collect()))
}

/// The contents of an `_output_shapes` attribute.
pub(crate) fn shapes(attr: Option<Attr>) -> Vec<Option<Shape>> {
    let Some(Attr::List(list)) = attr else { return Vec::new() };
    list.shape.iter().map(shape).collect()
}

/// A small tensor's value, and a larger one's shape.
pub(crate) fn brief(tensor: &TensorProto) -> String {
    let Some(shape) = tensor_shape(tensor) else { return type_name(tensor.dtype) };
    if shape.sizes.is_empty() {
        let value = elements(tensor, 1).pop();
        return value.map_or_else(|| type_name(tensor.dtype), |value| shorten(&value, MAX_BRIEF));
    }
    let few = shape.sizes.len() == 1 && shape.elements() <= 6;
    let text = few.then(|| format!("[{}]", elements(tensor, shape.elements() as usize).join(", ")));
    let text = text.filter(|text| text.chars().count() <= MAX_BRIEF);
    text.unwrap_or_else(|| shorten(&format!("{} {shape}", type_name(tensor.dtype)), 24))
}

pub(super) fn describe(bytes: &[u8]) -> String {
    match wire::decode(bytes) {
        None => String::new(),
        Some(Attr::List(items)) => describe_list(&items),
        Some(Attr::S(bytes)) => quoted(&bytes),
        Some(Attr::I(number)) => number.to_string(),
        Some(Attr::F(number)) => format!("{number:?}"),
        Some(Attr::B(flag)) => flag.to_string(),
        Some(Attr::Type(dtype)) => type_name(dtype),
        Some(Attr::Shape(dims)) => describe_shape(&dims),
        Some(Attr::Tensor(tensor)) => describe_tensor(&tensor),
        Some(Attr::Placeholder(name)) => shorten(&name, MAX_TEXT),
        Some(Attr::Func(func)) => shorten(&func.name, MAX_TEXT),
    }
}

/// Strings may hold the names of ops, so their counters are ignored.
pub(super) fn fingerprint(bytes: &[u8]) -> u64 {
    let Some(texts) = texts(bytes) else { return hash(bytes) };
    let texts = texts.iter().map(|text| without_numbers(&String::from_utf8_lossy(text)));
    let mut texts: Vec<String> = texts.collect();
    // A saver lists its variables in the order of their names, which the counters affect.
    texts.sort_unstable();
    hash(texts)
}

/// The strings or function names in a value, if it has any.
pub(super) fn texts(bytes: &[u8]) -> Option<Vec<Vec<u8>>> {
    let texts = match wire::decode(bytes)? {
        Attr::S(text) => vec![text],
        Attr::Func(function) => vec![function.name.into()],
        Attr::Tensor(tensor) => tensor.string_val,
        Attr::List(list) => {
            list.s.into_iter().chain(list.func.into_iter().map(|f| f.name.into())).collect()
        }
        _ => return None,
    };
    (!texts.is_empty()).then_some(texts)
}

/// The value of a constant that is one string.
pub(crate) fn sole_string(constant: &Op) -> Option<String> {
    let [text] = texts(constant.attribute("value")?.bytes())?.try_into().ok()?;
    String::from_utf8(text).ok()
}

fn describe_list(items: &AttrList) -> String {
    let all = (items.s.iter().map(|bytes| quoted(bytes)))
        .chain(items.i.iter().map(i64::to_string))
        .chain(items.f.iter().map(|number| format!("{number:?}")))
        .chain(items.b.iter().map(bool::to_string))
        .chain(items.r#type.iter().map(|&dtype| type_name(dtype)))
        .chain(items.shape.iter().map(describe_shape))
        .chain(items.tensor.iter().map(brief))
        .chain(items.func.iter().map(|func| shorten(&func.name, MAX_TEXT)));
    let total = all.size_hint().0;
    list(&all.take(MAX_ITEMS).collect::<Vec<_>>(), total as u64)
}

fn list(shown: &[String], total: u64) -> String {
    let cut = total > shown.len() as u64;
    let rest =
        if cut { format!(", … {} in all", count(total as usize, "value")) } else { "".into() };
    format!("[{}{rest}]", shown.join(", "))
}

fn describe_shape(dims: &TensorShapeProto) -> String {
    shape(dims).map_or_else(|| "unknown".into(), |shape| shorten(&shape.to_string(), MAX_TEXT))
}

fn describe_tensor(tensor: &TensorProto) -> String {
    let dtype = type_name(tensor.dtype);
    let Some(shape) = tensor_shape(tensor) else { return dtype };
    let shown = elements(tensor, shape.elements().min(MAX_ITEMS as u64) as usize);
    let size = shorten(&shape.to_string(), MAX_TEXT);
    match &shown[..] {
        [] => format!("{dtype} {size}"),
        [value] if shape.sizes.is_empty() => format!("{dtype} {value}"),
        _ => format!("{dtype} {size} {}", list(&shown, shape.elements())),
    }
}

fn tensor_shape(tensor: &TensorProto) -> Option<Shape> {
    tensor.tensor_shape.as_ref().map_or(Some(Shape::default()), shape)
}

fn type_name(dtype: i32) -> String {
    if (data_type::REF_OFFSET..2 * data_type::REF_OFFSET).contains(&dtype) {
        return format!("{}_ref", type_name(dtype - data_type::REF_OFFSET));
    }
    let name = usize::try_from(dtype).ok().and_then(|index| TYPE_NAMES.split(' ').nth(index));
    name.map_or_else(|| format!("type {dtype}"), str::to_owned)
}

fn quoted(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => format!("\"{}\"", shorten(text, MAX_TEXT)),
        Err(_) => count(bytes.len(), "byte"),
    }
}

/// The first `wanted` elements, or none if their type is not one that is shown.
fn elements(tensor: &TensorProto, wanted: usize) -> Vec<String> {
    /// Packed bytes win over the typed list, whose last value fills the rest of the tensor.
    fn read<T: Copy + Default + std::fmt::Debug, const N: usize>(
        (packed, wanted): (&[u8], usize),
        listed: &[T],
        from_bytes: fn([u8; N]) -> T,
    ) -> Vec<String> {
        let value = |index: usize| match packed.as_chunks().0.get(index) {
            Some(&bytes) => from_bytes(bytes),
            None => listed.get(index).or(listed.last()).copied().unwrap_or_default(),
        };
        (0..wanted).map(|index| format!("{:?}", value(index))).collect()
    }
    let from = (&*tensor.tensor_content, wanted);
    match tensor.dtype {
        data_type::FLOAT => read(from, &tensor.float_val, f32::from_le_bytes),
        data_type::DOUBLE => read(from, &tensor.double_val, f64::from_le_bytes),
        data_type::INT32 => read(from, &tensor.int_val, i32::from_le_bytes),
        data_type::INT64 => read(from, &tensor.int64_val, i64::from_le_bytes),
        data_type::UINT32 => read(from, &tensor.uint32_val, u32::from_le_bytes),
        data_type::UINT64 => read(from, &tensor.uint64_val, u64::from_le_bytes),
        data_type::INT16 => read(from, &tensor.int_val, |bytes| i16::from_le_bytes(bytes).into()),
        data_type::UINT16 => read(from, &tensor.int_val, |bytes| u16::from_le_bytes(bytes).into()),
        data_type::INT8 => read(from, &tensor.int_val, |bytes| i8::from_le_bytes(bytes).into()),
        data_type::UINT8 => read(from, &tensor.int_val, |[byte]| byte.into()),
        data_type::BOOL => read(from, &tensor.bool_val, |[byte]| byte != 0),
        data_type::STRING => tensor.string_val.iter().take(wanted).map(|s| quoted(s)).collect(),
        _ => Vec::new(),
    }
}
