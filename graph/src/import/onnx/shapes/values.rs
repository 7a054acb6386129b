//! Computes the small integer tensors from which models build shapes.

use super::Values;
use super::call::{Call, from_front};
use super::indexing::{Cut, cuts, shape_part, span};
use super::size::Size;
use crate::import::onnx::MAX_NUMBERS;
use crate::import::onnx::element::Element;
use crate::import::onnx::model::{Numbers, Value};

/// `element` and `shape` are those of the result.
pub(super) fn compute(call: &Call<'_>, element: Element, shape: &[Size]) -> Option<Values> {
    if matches!(call.op_type, "Identity" | "Reshape" | "Squeeze" | "Unsqueeze" | "Flatten") {
        return call.input(0)?.values.clone();
    }
    if call.op_type == "Concat" && shape.len() == 1 && element == Element::FLOAT32 {
        let parts = (0..call.node.inputs.len()).map(|slot| call.floats(slot));
        return Some(Values::Floats(parts.collect::<Option<Vec<_>>>()?.concat().into()));
    }
    if !element.is_index() {
        return None;
    }
    let length =
        usize::try_from(Size::product(shape).number()?).ok().filter(|&n| n <= MAX_NUMBERS)?;
    let values = match call.op_type {
        "Shape" => shape_part(call)?.to_vec(),
        "Size" => vec![Size::product(call.shape(0)?)],
        "ReduceProd" if length == 1 => vec![Size::product(call.values(0)?)],
        "Concat" if shape.len() == 1 => {
            let parts = (0..call.node.inputs.len()).map(|slot| call.vector(slot));
            parts.collect::<Option<Vec<_>>>()?.concat()
        }
        "Gather" if call.shape(0)?.len() == 1 => {
            let all = call.values(0)?;
            let pick = |index: &Size| Some(all[from_front(index.number()?, all.len())?]);
            call.values(1)?.iter().map(pick).collect::<Option<_>>()?
        }
        "Slice" => slice(call)?,
        "Transpose" if call.ints("perm")? == [1, 0] => {
            let (all, rows) = (call.values(0)?, usize::try_from(shape.first()?.number()?).ok()?);
            (0..rows.min(length))
                .flat_map(|row| all.iter().skip(row).step_by(rows).copied())
                .collect()
        }
        "ConstantOfShape" => {
            let Value::Tensor(tensor) = call.attribute("value")? else { return None };
            let Numbers::Ints(all) = tensor.numbers.as_ref()? else { return None };
            vec![(*all.first()?).into(); length]
        }
        _ => (0..length).map(|at| elementwise(call, element, length, at)).collect::<Option<_>>()?,
    };
    Some(Values::Ints(values.into()))
}

/// Only along the first axis.
fn slice(call: &Call<'_>) -> Option<Vec<Size>> {
    let (all, shape) = (call.values(0).filter(|all| !all.is_empty())?, call.shape(0)?);
    let [Cut { axis: 0, start, end, step }] = cuts(call, shape.len())?[..] else { return None };
    let rows: Vec<&[Size]> = all.chunks(all.len() / shape[0].number()? as usize).collect();
    let step = step.number()?;
    let (first, length) = span(rows.len() as i64, start.number()?, end.number()?, step)?;
    Some((0..length).flat_map(|at| rows[(first + at * step) as usize]).copied().collect())
}

/// One element of a result that has `length` elements.
fn elementwise(call: &Call<'_>, element: Element, length: usize, at: usize) -> Option<Size> {
    let operand = |slot| match call.values(slot)? {
        &[only] => Some(only),
        all => (all.len() == length).then(|| all[at]),
    };
    let numbers = |rule: fn(i64, i64) -> Option<i64>| {
        let both = operand(0)?.number().zip(operand(1)?.number());
        Some(Size::from(both.and_then(|(a, b)| rule(a, b))))
    };
    let truth = |is_true: bool| Size::from(i64::from(is_true));
    let a = operand(0)?;
    let value = match call.op_type {
        "Cast" if element == Element::BOOL => a.number().map(|a| i64::from(a != 0)).into(),
        "Cast" | "Expand" => a,
        "Neg" => a.times(-1),
        "Not" => a.number().map(|a| i64::from(a == 0)).into(),
        "Add" => call.symbols().sum(a, operand(1)?),
        "Sub" => call.symbols().sum(a, operand(1)?.times(-1)),
        "Mul" => a.times(operand(1)?),
        "Div" if a.number().is_none() => a.over(operand(1)?),
        "Div" => numbers(i64::checked_div)?,
        "Mod" => numbers(|a, b| (a >= 0 && b > 0).then(|| a % b))?,
        "Min" if !call.has(2) => numbers(|a, b| Some(a.min(b)))?,
        "Max" if !call.has(2) => numbers(|a, b| Some(a.max(b)))?,
        "Equal" => match operand(1)? {
            b if a.is(b) => truth(true),
            b if a.is_size() && b.number().is_some_and(|b| b < 0) => truth(false),
            _ => numbers(|a, b| Some(i64::from(a == b)))?,
        },
        "Where" => match a.number() {
            Some(condition) => operand(if condition == 0 { 2 } else { 1 })?,
            None => Size::UNKNOWN,
        },
        _ => return None,
    };
    let overflows =
        element == Element::INT32 && value.number().is_some_and(|n| i32::try_from(n).is_err());
    Some(if overflows { Size::UNKNOWN } else { value })
}
