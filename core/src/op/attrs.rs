//! Converts between ops and the attributes of a NodeDef. Both directions use the same list of
//! fields.

use std::collections::BTreeMap;
use std::iter;

use scopeboard_writer::proto::{Attr, AttrList, AttrValue, NodeDef};

use super::{Distribution, Flow, Layout, Lookup, Math, Nn, Op, Padding, State, Summary, Type};
use crate::error::malformed;
use crate::shape::size_from;
use crate::{Array, DType, Error, ErrorKind, Result, Shape};

type Attrs = BTreeMap<String, AttrValue>;

impl Op {
    pub(crate) fn from_node(node: &NodeDef) -> Result<Self> {
        let unknown = || ErrorKind::UnknownOp { node: node.name.clone(), op: node.op.clone() };
        let mut op = Self::named(&node.op).ok_or_else(unknown)?;
        let name = op.name();
        op.read(&node.attr).map_err(|error| error.at(&node.name, name))?;
        Ok(op)
    }

    fn read(&mut self, attrs: &Attrs) -> Result<()> {
        refuse_unsupported(attrs)?;
        for Binding { name, required, field } in self.fields() {
            match attrs.get(name).and_then(|attr| attr.value.as_ref()) {
                Some(attr) => field
                    .read(attr)
                    .ok_or_else(|| malformed!("attribute '{name}' has the wrong type"))??,
                None if required => return Err(malformed!("attribute '{name}' is missing")),
                None => {}
            }
        }
        Ok(())
    }

    /// The op's own attributes, and the attributes that TensorFlow requires for the types and
    /// number of inputs.
    pub(crate) fn to_attrs(&self, inputs: &[DType]) -> Attrs {
        let mut attrs = Attrs::new();
        let mut set =
            |name: &str, attr| attrs.insert(name.to_owned(), AttrValue { value: Some(attr) });
        for Binding { name, field, .. } in self.clone().fields() {
            set(name, field.write());
        }
        if let Self::Const { value } = self {
            set("dtype", value.dtype().write());
        }
        let args = self.bind(inputs.len()).expect("a node has as many inputs as its op takes");
        for (arg, dtype) in iter::zip(&args, inputs) {
            if let Type::Attr(name, _) = arg.dtype {
                set(name, dtype.write());
            }
        }
        match args.iter().find(|arg| arg.list) {
            Some(list) if list.dtype == Type::Mixed => {
                let listed = iter::zip(&args, inputs).filter(|(arg, _)| arg.list);
                let r#type = listed.map(|(_, dtype)| dtype.code()).collect();
                set("T", Attr::List(AttrList { r#type, ..Default::default() }))
            }
            Some(list) => set("N", args.iter().filter(|arg| arg.name == list.name).count().write()),
            None => None,
        };
        attrs
    }

    fn fields(&mut self) -> Vec<Binding<'_>> {
        match self {
            Self::Const { value } => vec![required("value", value)],
            Self::Placeholder { dtype, shape } | Self::State(State::Variable { dtype, shape }) => {
                vec![required("dtype", dtype), optional("shape", shape)]
            }
            Self::Random { distribution, dtype, seed, seed2 } => {
                let dtype = match distribution {
                    Distribution::Multinomial => optional("output_dtype", dtype),
                    _ => required("dtype", dtype),
                };
                vec![dtype, optional("seed", seed), optional("seed2", seed2)]
            }
            Self::Math(op) => math(op),
            Self::Layout(op) => layout(op),
            Self::Lookup(op) => lookup(op),
            Self::Nn(Nn::LeakyRelu { alpha } | Nn::LeakyReluGrad { alpha }) => {
                vec![optional("alpha", alpha)]
            }
            Self::Nn(Nn::TopK { dtype }) => vec![optional("index_type", dtype)],
            Self::Nn(Nn::Conv(_, window)) => {
                vec![
                    required("strides", &mut window.strides),
                    required("padding", &mut window.padding),
                ]
            }
            Self::Nn(Nn::Pool(_, window)) => vec![
                required("ksize", &mut window.size),
                required("strides", &mut window.strides),
                required("padding", &mut window.padding),
            ],
            Self::State(State::Assign { validate_shape }) => {
                vec![optional("validate_shape", validate_shape)]
            }
            Self::State(
                State::Momentum { nesterov }
                | State::SparseMomentum { nesterov }
                | State::Adam { nesterov },
            ) => vec![optional("use_nesterov", nesterov)],
            Self::Flow(Flow::PlaceholderWithDefault { shape }) => vec![required("shape", shape)],
            Self::Flow(Flow::Enter { frame, constant, .. }) => {
                vec![required("frame_name", frame), optional("is_constant", constant)]
            }
            Self::Flow(Flow::TapePush { tape }) => vec![required("tape", tape)],
            Self::Flow(Flow::TapePop { tape, dtype, shape }) => {
                vec![required("tape", tape), required("dtype", dtype), required("shape", shape)]
            }
            Self::Summary(Summary::Image { max_images }) => {
                vec![optional("max_images", max_images)]
            }
            Self::Nn(_) | Self::State(_) | Self::Flow(_) | Self::Summary(_) => Vec::new(),
        }
    }
}

fn math(op: &mut Math) -> Vec<Binding<'_>> {
    match op {
        Math::Cast { to } => vec![required("DstT", to)],
        Math::Reduce { keep_dims, .. } => vec![optional("keep_dims", keep_dims)],
        Math::Extreme { dtype, .. } => vec![optional("output_type", dtype)],
        Math::Cumsum { exclusive, reverse } => {
            vec![optional("exclusive", exclusive), optional("reverse", reverse)]
        }
        Math::MatMul { transpose_a, transpose_b, batched } => {
            let (a, b) = if *batched { ("adj_x", "adj_y") } else { ("transpose_a", "transpose_b") };
            vec![optional(a, transpose_a), optional(b, transpose_b)]
        }
        _ => Vec::new(),
    }
}

fn layout(op: &mut Layout) -> Vec<Binding<'_>> {
    match op {
        Layout::Shape { dtype } | Layout::ShapeN { dtype } | Layout::Size { dtype } => {
            vec![optional("out_type", dtype)]
        }
        Layout::Squeeze { axes } => vec![optional("squeeze_dims", axes)],
        Layout::Split { count } => vec![required("num_split", count)],
        Layout::Pack { axis } => vec![optional("axis", axis)],
        Layout::Unpack { count, axis } => vec![required("num", count), optional("axis", axis)],
        Layout::StridedSlice(masks) | Layout::StridedSliceGrad(masks) => vec![
            optional("begin_mask", &mut masks.begin),
            optional("end_mask", &mut masks.end),
            optional("ellipsis_mask", &mut masks.ellipsis),
            optional("new_axis_mask", &mut masks.new_axis),
            optional("shrink_axis_mask", &mut masks.shrink),
        ],
        _ => Vec::new(),
    }
}

fn lookup(op: &mut Lookup) -> Vec<Binding<'_>> {
    match op {
        Lookup::OneHot { axis } => vec![optional("axis", axis)],
        Lookup::Unique { dtype } => vec![optional("out_idx", dtype)],
        Lookup::SparseToDense { validate } => vec![optional("validate_indices", validate)],
        Lookup::SparseMatMul { transpose_a, transpose_b } => {
            vec![optional("adjoint_a", transpose_a), optional("adjoint_b", transpose_b)]
        }
        Lookup::Gather | Lookup::SegmentSum | Lookup::DynamicStitch => Vec::new(),
    }
}

/// Rejects unsupported attributes that would change the results if they were ignored.
fn refuse_unsupported(attrs: &Attrs) -> Result<()> {
    for (name, attr) in attrs {
        let refused = match (name.as_str(), &attr.value) {
            ("data_format", Some(Attr::S(format))) => format != b"NHWC",
            ("dilations", Some(Attr::List(list))) => list.i.iter().any(|&rate| rate != 1),
            ("batch_dims", Some(Attr::I(count))) => *count != 0,
            ("incompatible_shape_error", Some(Attr::B(strict))) => !strict,
            ("shared_name", Some(Attr::S(shared))) => !shared.is_empty(),
            _ => false,
        };
        if refused {
            return Err(unsupported(format!(
                "attribute '{name}' with a value other than its default"
            )));
        }
    }
    Ok(())
}

fn unsupported(what: String) -> Error {
    ErrorKind::Unsupported(what).into()
}

struct Binding<'a> {
    name: &'static str,
    required: bool,
    field: &'a mut dyn Field,
}

fn required<'a>(name: &'static str, field: &'a mut dyn Field) -> Binding<'a> {
    Binding { name, required: true, field }
}

fn optional<'a>(name: &'static str, field: &'a mut dyn Field) -> Binding<'a> {
    Binding { name, required: false, field }
}

trait Field {
    fn write(&self) -> Attr;
    /// Returns `None` if the attribute has a different type.
    fn read(&mut self, attr: &Attr) -> Option<Result<()>>;
}

/// `Type, AttrVariant, |field| written, |attr| read;`
macro_rules! fields {
    ($($type:ty, $variant:ident, |$field:ident| $write:expr, |$attr:ident| $read:expr;)*) => {$(
        impl Field for $type {
            fn write(&self) -> Attr {
                let $field = self;
                Attr::$variant($write)
            }

            fn read(&mut self, attr: &Attr) -> Option<Result<()>> {
                let Attr::$variant($attr) = attr else { return None };
                let value: Result<Self> = $read;
                Some(value.map(|value| *self = value))
            }
        }
    )*};
}

fields! {
    bool, B, |flag| *flag, |flag| Ok(*flag);
    i64, I, |number| *number, |number| Ok(*number);
    f32, F, |number| *number, |number| Ok(*number);
    usize, I, |count| *count as i64, |count| size_from(*count);
    String, S, |text| text.clone().into(), |bytes| Ok(String::from_utf8_lossy(bytes).into());
    DType, Type, |dtype| dtype.code(), |code| DType::from_code(*code);
    Shape, Shape, |shape| shape.to_proto(), |proto| Shape::from_proto(proto);
    Array, Tensor, |array| array.to_proto(), |proto| Array::from_proto(proto);
    Vec<i64>, List, |ints| int_list(ints), |list| Ok(list.i.clone());
    [usize; 2], List, |pair| int_list(&[1, pair[0] as i64, pair[1] as i64, 1]), |list| spatial(&list.i);
    Padding, S, |padding| padding.name().into(), |name| padding(name);
}

fn int_list(ints: &[i64]) -> AttrList {
    AttrList { i: ints.to_vec(), ..Default::default() }
}

fn spatial(nhwc: &[i64]) -> Result<[usize; 2]> {
    match *nhwc {
        [1, height, width, 1] => Ok([size_from(height)?, size_from(width)?]),
        _ => Err(unsupported(format!("a window or stride of {nhwc:?}, other than [1, h, w, 1],"))),
    }
}

fn padding(name: &[u8]) -> Result<Padding> {
    let known =
        [Padding::Same, Padding::Valid].into_iter().find(|known| known.name().as_bytes() == name);
    known.ok_or_else(|| unsupported(format!("the padding \"{}\"", name.escape_ascii())))
}
