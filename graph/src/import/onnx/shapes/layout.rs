//! Shapes of the operators that rearrange a tensor's elements.

use super::call::{Call, from_front};
use super::size::Size;

pub(super) fn reshape(call: &Call<'_>) -> Option<Vec<Size>> {
    let (mut sizes, input) = (call.list("shape", 1)?, call.shape(0));
    let keeps_zero = call.flag("allowzero");
    for (axis, size) in sizes.iter_mut().enumerate().filter(|(_, size)| size.is(0) && !keeps_zero) {
        *size = input.and_then(|input| input.get(axis).copied()).unwrap_or(Size::UNKNOWN);
    }
    let open: Vec<usize> = (0..sizes.len()).filter(|&axis| !sizes[axis].is_size()).collect();
    if let (&[axis], Some(input)) = (&open[..], input) {
        sizes[axis] = 1.into();
        // Sizes that both shapes have cancel first, since a product holds only a few symbols.
        let (mut before, mut after) = (input.to_vec(), sizes.clone());
        after.retain(|size| {
            let shared = before.iter().position(|other| size.is(*other) && !size.is(0));
            shared.map(|at| before.swap_remove(at)).is_none()
        });
        sizes[axis] = Size::product(&before).over(Size::product(&after));
    }
    Some(sizes)
}

pub(super) fn flatten(call: &Call<'_>) -> Option<Vec<Size>> {
    let Some(input) = call.shape(0) else { return Some(vec![Size::UNKNOWN; 2]) };
    let axis = call.int("axis", 1)?;
    let axis =
        if axis == input.len() as i64 { input.len() } else { from_front(axis, input.len())? };
    Some(vec![Size::product(&input[..axis]), Size::product(&input[axis..])])
}

pub(super) fn squeeze(call: &Call<'_>) -> Option<Vec<Size>> {
    let input = call.shape(0)?;
    let axes = call.axes(1, input.len())?;
    if axes.is_empty() {
        let is_certain = !call.has(1) && input.iter().all(|size| size.number().is_some());
        return is_certain.then(|| input.iter().copied().filter(|size| !size.is(1)).collect());
    }
    Some((0..input.len()).filter(|axis| !axes.contains(axis)).map(|axis| input[axis]).collect())
}

pub(super) fn unsqueeze(call: &Call<'_>) -> Option<Vec<Size>> {
    let mut input = call.shape(0)?.iter().copied();
    let rank = input.len() + call.list("axes", 1)?.len();
    let axes = call.axes(1, rank)?;
    (0..rank).map(|axis| if axes.contains(&axis) { Some(1.into()) } else { input.next() }).collect()
}

pub(super) fn transpose(call: &Call<'_>) -> Option<Vec<Size>> {
    match (call.ints("perm")?, call.shape(0)) {
        ([], input) => Some(input?.iter().rev().copied().collect()),
        (order, None) => Some(vec![Size::UNKNOWN; order.len()]),
        (order, Some(input)) => {
            order.iter().map(|&axis| Some(input[from_front(axis, input.len())?])).collect()
        }
    }
}

pub(super) fn concat(call: &Call<'_>) -> Option<Vec<Size>> {
    let mut sizes = call.shape(0)?.to_vec();
    let axis = call.axis(1, sizes.len())?;
    for slot in 1..call.node.inputs.len() {
        let Some(other) = call.shape(slot) else {
            sizes[axis] = Size::UNKNOWN;
            continue;
        };
        if other.len() != sizes.len() {
            return None;
        }
        for (at, (size, &other)) in sizes.iter_mut().zip(other).enumerate() {
            if at == axis {
                *size = call.symbols().sum(*size, other);
            } else if other.number().is_some() || call.symbols().name(*size).is_none() {
                *size = other;
            }
        }
    }
    Some(sizes)
}

pub(super) fn split(call: &Call<'_>) -> Option<Vec<Size>> {
    let mut sizes = call.shape(0)?.to_vec();
    let (axis, parts) = (call.axis(0, sizes.len())?, call.node.outputs.len() as i64);
    sizes[axis] = match (call.list("split", 1), sizes[axis].number()) {
        (None, _) => Size::UNKNOWN,
        (Some(given), _) if !given.is_empty() => *given.get(call.port)?,
        (_, None) => sizes[axis].over(parts),
        (_, Some(whole)) => {
            let each = (whole as u64).div_ceil(parts as u64) as i64;
            each.min(whole - each.checked_mul(call.port as i64)?).into()
        }
    };
    Some(sizes)
}

pub(super) fn tile(call: &Call<'_>) -> Option<Vec<Size>> {
    let (input, repeats) = (call.shape(0)?, call.vector(1)?);
    let fits = input.len() == repeats.len() && !call.has(2);
    fits.then(|| input.iter().zip(repeats).map(|(size, times)| size.times(times)).collect())
}

/// `DepthToSpace` and `SpaceToDepth`.
pub(super) fn move_blocks(call: &Call<'_>) -> Option<Vec<Size>> {
    let (&[batch, channels, height, width], block) = (call.shape(0)?, call.count("blocksize")?)
    else {
        return None;
    };
    Some(match call.op_type {
        "DepthToSpace" => {
            vec![batch, channels.over(block).over(block), height.times(block), width.times(block)]
        }
        _ => vec![batch, channels.times(block).times(block), height.over(block), width.over(block)],
    })
}
