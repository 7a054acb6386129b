//! Shapes of products, reductions, recurrent layers and attention.

use super::call::Call;
use super::size::Size;

pub(super) fn with_last(sizes: &[Size], last: Size) -> Option<Vec<Size>> {
    Some([sizes.split_last()?.1, &[last]].concat())
}

pub(super) fn matmul(call: &Call<'_>, second_slot: usize) -> Option<Vec<Size>> {
    if call.flag("transBatchA") || call.flag("transBatchB") {
        return None;
    }
    // The sizes of a batch of matrices, and the size that the product keeps.
    let parts = |slot, keeps_rows: bool| match call.shape(slot)? {
        [] => None,
        [_] => Some((&[][..], None)),
        [batch @ .., rows, columns] => {
            Some((batch, Some(if keeps_rows { *rows } else { *columns })))
        }
    };
    let (a, b) = (parts(0, !call.flag("transA"))?, parts(second_slot, call.flag("transB"))?);
    Some(call.broadcast(a.0, b.0).into_iter().chain(a.1).chain(b.1).collect())
}

pub(super) fn gemm(call: &Call<'_>, second_slot: usize) -> Option<Vec<Size>> {
    // Until opset 24, the inputs could only be matrices.
    if call.shape(0).map_or(call.opset > 24, |first| first.len() != 2) {
        return matmul(call, second_slot).filter(|_| !call.flag("transA"));
    }
    let size = |slot, is_second: bool| match call.shape(slot) {
        Some(sizes @ [_, _]) => sizes[usize::from(is_second)],
        _ => Size::UNKNOWN,
    };
    Some(vec![size(0, call.flag("transA")), size(second_slot, !call.flag("transB"))])
}

/// Only for equations with an explicit result.
pub(super) fn einsum(call: &Call<'_>) -> Option<Vec<Size>> {
    let equation = call.text("equation").replace(' ', "").replace("...", ".");
    let (terms, result) = equation.split_once("->").filter(|_| equation.is_ascii())?;
    let mut by_letter: [Option<Vec<Size>>; 128] = std::array::from_fn(|_| None);
    for (slot, term) in terms.split(',').enumerate() {
        let mut rest = call.shape(slot)?;
        let dots = (rest.len() + 1).checked_sub(term.len())?;
        for letter in term.bytes() {
            let own = rest.split_off(..if letter == b'.' { dots } else { 1 })?;
            let known = &mut by_letter[usize::from(letter)];
            *known = Some(call.broadcast(known.as_deref().unwrap_or(own), own));
        }
    }
    let sizes = result.bytes().map(|letter| by_letter[usize::from(letter)].clone());
    Some(sizes.collect::<Option<Vec<_>>>()?.concat())
}

pub(super) fn reduce(call: &Call<'_>) -> Option<Vec<Size>> {
    let (input, keeps) = (call.shape(0)?, call.int("keepdims", 1)? != 0);
    let axes = match call.op_type {
        "ArgMax" | "ArgMin" => vec![call.axis(0, input.len())?],
        _ => call.axes(1, input.len())?,
    };
    let takes_all = axes.is_empty() && !call.flag("noop_with_empty_axes");
    let size = |(axis, &size): (usize, &Size)| {
        if takes_all || axes.contains(&axis) { keeps.then_some(1.into()) } else { Some(size) }
    };
    Some(input.iter().enumerate().filter_map(size).collect())
}

/// A classifier's labels and scores, or a regressor's targets, for each row.
pub(super) fn prediction(call: &Call<'_>) -> Option<Vec<Size>> {
    let &[rows, _] = call.shape(0)? else { return None };
    Some(match (call.op_type, call.port) {
        ("TreeEnsembleRegressor", _) => vec![rows, call.count("n_targets").into()],
        ("LinearRegressor", _) => vec![rows, call.int("targets", 1).into()],
        (_, 0) => vec![rows],
        _ => vec![rows, Size::UNKNOWN],
    })
}

pub(super) fn recurrent(call: &Call<'_>) -> Option<Vec<Size>> {
    let &[first, second, _] = call.shape(0).unwrap_or(&[Size::UNKNOWN; 3]) else { return None };
    let directions = Size::from(if call.text("direction") == "bidirectional" { 2 } else { 1 });
    let hidden = call.count("hidden_size").into();
    Some(match (call.port, call.flag("layout")) {
        (0, false) => vec![first, directions, second, hidden],
        (0, true) => vec![first, second, directions, hidden],
        (_, false) => vec![directions, second, hidden],
        (_, true) => vec![first, directions, hidden],
    })
}

pub(super) fn attention(call: &Call<'_>) -> Option<Vec<Size>> {
    let (query, mut width) = (call.shape(0)?, *call.shape(2)?.last()?);
    if query.len() == 3 {
        width = width.over(call.count("kv_num_heads")?).times(call.count("q_num_heads")?);
    }
    with_last(query, width)
}

/// ONNX Runtime's kinds of attention, which may take the query, key and value packed together.
pub(super) fn fused_attention(call: &Call<'_>) -> Option<Vec<Size>> {
    let input = call.shape(0).filter(|input| input.len() == 3)?;
    let width = match call.op_type {
        "Attention" => match call.ints("qkv_hidden_sizes")? {
            &[_, _, value] => value.into(),
            _ => call.shape(1)?.last()?.over(3),
        },
        "MultiHeadAttention" => call.shape(2).filter(|value| value.len() == 3)?[2],
        _ if call.has(1) => input[2],
        _ => {
            let heads = call.count("num_heads")?;
            let packed = call.count("kv_num_heads")?.checked_mul(2)?.checked_add(heads)?;
            input[2].over(packed).times(heads)
        }
    };
    with_last(input, width)
}
