//! What the op types of ONNX, PyTorch and TensorFlow do, as far as the drawing needs to know.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::ops::{Effect, Op, Role};

/// Types as [`stem`] writes them.
const EFFECTS: [(Effect, &str); 9] = [
    (Effect::ReadsSize, "shape shapen size symsize numel symnumel dim rank len"),
    (
        Effect::FillsLike,
        "zeroslike oneslike fulllike emptylike eyelike newzeros newones newfull newempty",
    ),
    (
        Effect::Fills,
        "range arange linspace zeros ones full empty eye fill constantofshape scalartensor",
    ),
    (Effect::Converts, "castlike typeas expandas viewas reshapeas"),
    (
        Effect::Elementary,
        "constant tensor identity alias clone copy contiguous detach liftfresh liftfreshcopy stopgradient \
         cast to tocopy int bool float item numtotensor scalarimplicit intimplicit \
         reshape view unsafeview flatten squeeze unsqueeze expanddims expand broadcastto tile repeat \
         repeatinterleave transpose permute t flip roll pad constantpadnd concat cat pack stack unpack unbind split chunk \
         slice stridedslice narrow select gather gathernd gatherelements index indexselect getitem \
         scatternd slicescatter indexput listconstruct listunpack tupleconstruct tupleunpack meshgrid \
         add sub rsub mul div realdiv truediv floordiv floordivide mod floormod remainder neg abs pow sqrt rsqrt \
         reciprocal exp log sin cos floor ceil round sign min max minimum maximum clip clamp diff \
         cumsum sum prod all any reducesum reduceprod reducemax reducemin \
         equal notequal eq ne less lessequal lessorequal lt le greater greaterequal greaterorequal gt ge \
         not and or xor invert logicalnot logicaland logicalor bitwisenot bitwiseand bitwiseor \
         trilu tril triu matrixbandpart asserttensormetadata",
    ),
    (Effect::Selects, "where maskedfill"),
    (Effect::Product, "matmul batchmatmul bmm baddbmm einsum outer fusedmatmul matmulinteger"),
    (Effect::Softmax, "softmax safesoftmax"),
    (
        Effect::Attention,
        "attention multiheadattention groupqueryattention scaleddotproductattention",
    ),
];

/// Words in the names of inputs and stored tensors that hold masks or positions.
const AUXILIARY_NAMES: [&str; 7] = [
    "mask",
    "position_ids",
    "cache_position",
    "position_index",
    "inv_freq",
    "cos_cache",
    "sin_cache",
];

pub(crate) fn effect_of(op_type: &str) -> Effect {
    static BY_STEM: LazyLock<HashMap<&str, Effect>> = LazyLock::new(|| {
        let stems = EFFECTS.map(|(effect, stems)| stems.split(' ').map(move |stem| (stem, effect)));
        stems.into_iter().flatten().collect()
    });
    BY_STEM.get(&*stem(op_type)).copied().unwrap_or_default()
}

/// `aten::masked_fill_`, `aten.masked_fill.Scalar` and `MaskedFillV2` all become `maskedfill`.
fn stem(op_type: &str) -> String {
    let name = op_type.rsplit("::").next().unwrap_or(op_type);
    let name = match name.split_once("aten.") {
        Some((_, overloaded)) => overloaded.split('.').next(),
        None => name.rsplit('.').next(),
    };
    let name = name.unwrap_or_default().trim_end_matches("V2").trim_end_matches("V3");
    name.replace('_', "").to_ascii_lowercase()
}

/// Whether the name or the type of an input or a stored tensor says that it holds a mask or
/// positions.
pub(crate) fn holds_mask_or_positions(op: &Op) -> bool {
    let name = if op.role == Role::Weight && !op.value.is_empty() { &op.value } else { op.label() };
    // A `mask_token` is learned.
    let is_named =
        AUXILIARY_NAMES.iter().any(|word| name.contains(word)) && !name.contains("token");
    let dtype = op.dtypes.first().or(op.weights.first().map(|weight| &weight.dtype));
    match op.role {
        Role::Weight => {
            let is_trained = op.weights.iter().any(|weight| weight.trainable == Some(true));
            (is_named && !is_trained)
                || name == "token_type_ids"
                || matches!(dtype, Some(&("bool" | "int64")))
        }
        _ => is_named || dtype == Some(&"bool"),
    }
}
