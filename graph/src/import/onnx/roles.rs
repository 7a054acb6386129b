//! Decides which items are weights and arguments, and what to call those beside their consumers.

use super::describe;
use super::element::Element;
use super::flat::{Flat, Kind};
use crate::ops::Role;

/// A tensor with a generated name and more elements than this is a weight, whatever its type.
const MAX_ARGUMENT: u64 = 16;

/// Operators whose result is still the weight that they take first.
const ALIASES: [&str; 8] = [
    "Identity",
    "Cast",
    "QuantizeLinear",
    "DequantizeLinear",
    "Transpose",
    "Reshape",
    "Squeeze",
    "Unsqueeze",
];

/// The items that take an item's outputs.
#[derive(Clone, Copy, Default)]
pub(super) struct Uses {
    pub count: usize,
    /// The first consumer, and which of its inputs this is.
    pub first: Option<(usize, usize)>,
    /// It is a result of the model or of a body.
    pub is_result: bool,
}

/// Each field is indexed by item.
pub(super) struct Roles {
    pub roles: Vec<Role>,
    pub uses: Vec<Uses>,
    /// It depends on the values of an input, and not only on sizes.
    pub in_flow: Vec<bool>,
}

impl Roles {
    pub(super) fn new(flat: &Flat<'_>, flow: &[usize]) -> Self {
        let mut uses = vec![Uses::default(); flat.items.len()];
        for &item in flow {
            let frames = &flat.frames[flat.items[item].calls.clone()];
            let taken = |slot| frames.first().is_some_and(|frame| frame.takes.contains(&slot));
            for (slot, port) in flat.items[item].inputs.iter().enumerate() {
                if let Some(port) = port.filter(|_| !taken(slot)) {
                    uses[port.item()].count += 1;
                    uses[port.item()].first.get_or_insert((item, slot));
                }
            }
        }
        for result in flat.frames.iter().flat_map(|frame| &frame.results).flatten() {
            uses[result.item()].is_result = true;
        }
        let mut this = Self {
            roles: vec![Role::Compute; flat.items.len()],
            uses,
            in_flow: vec![false; flow.len()],
        };
        for &item in flow {
            this.in_flow[item] = match flat.items[item].kind {
                Kind::Input(_) => true,
                _ if matches!(flat.items[item].op_type, "Shape" | "Size") => false,
                _ => flat.edges(item).any(|port| this.in_flow[port.item()]),
            };
            this.roles[item] = this.classify(flat, item);
        }
        this
    }

    pub(super) fn is_embedded(&self, item: usize) -> bool {
        matches!(self.roles[item], Role::Weight | Role::Argument)
    }

    fn classify(&self, flat: &Flat<'_>, index: usize) -> Role {
        let item = &flat.items[index];
        match item.kind {
            Kind::Input(_) => Role::Input,
            Kind::Output(_) => Role::Output,
            _ if !item.calls.is_empty() => Role::Call,
            _ if self.is_weight(flat, index) => Role::Weight,
            Kind::Initializer(_) => Role::Argument,
            _ if item.op_type == "Constant" => Role::Argument,
            _ if ALIASES.contains(&item.op_type)
                && !self.uses[index].is_result
                && item.sources().all(|source| self.is_embedded(source)) =>
            {
                item.source(0).map_or(Role::Compute, |source| self.roles[source])
            }
            _ => Role::Compute,
        }
    }

    fn is_weight(&self, flat: &Flat<'_>, item: usize) -> bool {
        let Some(tensor) = flat.tensor(item) else { return false };
        let name = flat.value_name(item);
        let consumer = self.uses[item].first.map_or("", |(item, _)| flat.items[item].op_type);
        match tensor.element {
            _ if self.quantisation_part(flat, item).is_some() => false,
            _ if name.contains('.') && own_name(name).is_some() => true,
            Element::INT64 | Element::BOOL | Element::STRING => false,
            _ if tensor.elements() > MAX_ARGUMENT => true,
            Element::INT32 => matches!(consumer, "DequantizeLinear" | "QLinearConv" | "QGemm"),
            _ if tensor.elements() <= 1 => false,
            // Such as the mean of each colour, or the scales of a `Resize`.
            _ if flat.items[item].node().is_some() => {
                is_layer(consumer) || consumer.contains("Norm")
            }
            _ => !matches!(consumer, "Sub" | "Div" | "Where" | "Resize" | "Upsample" | "OneHot"),
        }
    }

    /// Whether a tensor is a scale or a zero point.
    pub(super) fn quantisation_part(&self, flat: &Flat<'_>, item: usize) -> Option<&'static str> {
        let (consumer, slot) = self.uses[item].first?;
        let (scales, zero_points): (&[usize], &[usize]) = match flat.items[consumer].op_type {
            "QuantizeLinear" | "DequantizeLinear" => (&[1], &[2]),
            "MatMulInteger" | "ConvInteger" => (&[], &[2, 3]),
            "MatMulNBits" | "DynamicQuantizeMatMul" | "GatherBlockQuantized" => (&[2], &[3]),
            "MatMulIntegerToFloat" => (&[2, 3], &[4, 5]),
            "DynamicQuantizeLSTM" => (&[8, 10], &[9, 11]),
            "QGemm" => (&[1, 4, 7], &[2, 5, 8]),
            "QLinearConv" | "QLinearMatMul" | "QLinearAdd" | "QLinearMul" => {
                (&[1, 4, 6], &[2, 5, 7])
            }
            "QLinearConcat" => return [Some("zero point"), None, Some("scale")][(slot + 2) % 3],
            other if other.starts_with("QLinear") => (&[1, 3], &[2, 4]),
            // Dynamic quantisation multiplies the scales of an input and a weight.
            "Mul" if flat.items[consumer].node()?.name.ends_with("_scales_mul") => (&[0, 1], &[]),
            _ => return None,
        };
        scales
            .contains(&slot)
            .then_some("scale")
            .or(zero_points.contains(&slot).then_some("zero point"))
    }

    /// The text beside the consumers of an embedded item. `earlier` gives that of its sources.
    pub(super) fn value<'a>(
        &self,
        flat: &Flat<'_>,
        item: usize,
        earlier: impl Fn(usize) -> &'a str,
    ) -> String {
        if self.roles[item] == Role::Weight {
            let source =
                flat.items[item].source(0).filter(|_| flat.items[item].op_type != "Identity");
            let named = own_name(flat.value_name(source.unwrap_or(item)));
            return named.unwrap_or_else(|| self.name_by_use(flat, item)).into();
        }
        match (self.quantisation_part(flat, item), flat.tensor(item)) {
            (Some(part), _) => part.into(),
            (_, Some(tensor)) => describe::tensor(tensor),
            _ => match flat.items[item].source(0) {
                Some(source) => earlier(source).into(),
                None => (flat.attributes(item).next())
                    .map(|(name, value)| describe::attribute(name, value))
                    .unwrap_or_default(),
            },
        }
    }

    /// What the consumer of a weight takes it for.
    fn name_by_use(&self, flat: &Flat<'_>, item: usize) -> &'static str {
        let Some((consumer, slot)) = self.uses[item].first else { return "weight" };
        match (flat.items[consumer].op_type, slot) {
            ("BatchNormalization", 3) => "mean",
            ("BatchNormalization", 4) => "variance",
            ("LSTM" | "GRU" | "RNN" | "DynamicQuantizeLSTM", 2) => "recurrence",
            ("LSTM" | "GRU" | "RNN" | "DynamicQuantizeLSTM" | "SkipLayerNormalization", 3) => {
                "bias"
            }
            ("SkipLayerNormalization", 2) => "weight",
            ("QLinearConv", 8) | ("QGemm", 6) | ("Add" | "QLinearAdd", _) => "bias",
            ("Where" | "Concat" | "Expand" | "Sub" | "Div", _) => "constant",
            (_, 2) => "bias",
            _ => "weight",
        }
    }
}

/// Whether an operator is a convolution, a product or the like, in any variant.
pub(super) fn is_layer(op_type: &str) -> bool {
    const PARTS: [&str; 7] = ["Conv", "Gemm", "MatMul", "Attention", "LSTM", "GRU", "RNN"];
    PARTS.iter().any(|part| op_type.contains(part))
}

/// A weight, and the items back from it to the tensor that is stored.
pub(super) fn aliases(flat: &Flat<'_>, weight: usize) -> impl Iterator<Item = usize> {
    /// More than any exporter puts between a tensor and its consumer.
    const MAX_ALIASES: usize = 5;
    std::iter::successors(Some(weight), |&item| flat.items[item].source(0)).take(MAX_ALIASES)
}

/// The last part of a tensor's name, unless an exporter made that name up.
pub(super) fn own_name(name: &str) -> Option<&str> {
    let name = name.strip_suffix("_quantized").unwrap_or(name);
    let last = name.rsplit('.').next()?;
    let is_numbered = last.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with('_');
    let is_generated = name.contains(['/', ':'])
        || !last.starts_with(char::is_alphabetic)
        || is_numbered && last == name
        || last.ends_with("_Output");
    (!is_generated).then_some(last)
}
