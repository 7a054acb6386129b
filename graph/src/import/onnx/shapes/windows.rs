//! Shapes of the operators on images and signals, whose first two axes are batch and channels.

use super::call::Call;
use super::size::Size;
use crate::import::onnx::model::Value;

/// How a kernel moves along one axis.
struct Window {
    /// With the gaps of its dilation.
    extent: i128,
    stride: i128,
    pads: [i128; 2],
}

/// `weight` is the shape of the weight, which gives the kernel if no attribute does.
fn window(call: &Call<'_>, axis: usize, axes: usize, weight: &[Size]) -> Option<Window> {
    let item = |name, at: usize, default: Option<i64>| {
        let all = call.ints(name)?;
        let value = if all.is_empty() { default } else { all.get(at).copied() };
        value.filter(|value| (0..=i64::from(i32::MAX)).contains(value)).map(i128::from)
    };
    let kernel = item("kernel_shape", axis, weight.get(axis + 2).and_then(|size| size.number()))?;
    Some(Window {
        extent: (kernel - 1) * item("dilations", axis, Some(1))? + 1,
        stride: item("strides", axis, Some(1)).filter(|&stride| stride > 0)?,
        pads: [item("pads", axis, Some(0))?, item("pads", axis + axes, Some(0))?],
    })
}

fn slide(call: &Call<'_>, size: Size, Window { extent, stride, pads }: Window) -> Option<Size> {
    let is_same = call.text("auto_pad").starts_with("SAME");
    if stride == 1 && (is_same || pads[0] + pads[1] == extent - 1) {
        return Some(size);
    }
    let size = i128::from(size.number()?);
    let room = Some(size + pads[0] + pads[1] - extent).filter(|&room| room >= 0);
    let steps = match (is_same, call.flag("ceil_mode")) {
        (true, _) => (size + stride - 1) / stride,
        (_, false) => room? / stride + 1,
        // A last window that would begin in the padding is dropped.
        _ => ((room? + stride - 1) / stride + 1).min((size + pads[0] + stride - 1) / stride),
    };
    Some(i64::try_from(steps).ok()?.into())
}

/// Applies `rule` to each axis after the channels.
fn spatial(
    call: &Call<'_>,
    channels: Size,
    weight: &[Size],
    rule: impl Fn(usize, Size, Window) -> Option<Size>,
) -> Option<Vec<Size>> {
    let unknown = vec![Size::UNKNOWN; weight.len()];
    let [batch, _, rest @ ..] = call.shape(0).unwrap_or(&unknown) else { return None };
    let sizes = rest.iter().enumerate().map(|(axis, &size)| {
        window(call, axis, rest.len(), weight)
            .and_then(|it| rule(axis, size, it))
            .unwrap_or(Size::UNKNOWN)
    });
    Some([*batch, channels].into_iter().chain(sizes).collect())
}

pub(super) fn conv(call: &Call<'_>, weight_slot: usize) -> Option<Vec<Size>> {
    let weight = call.shape(weight_slot)?;
    spatial(call, *weight.first()?, weight, |_, size, window| slide(call, size, window))
}

pub(super) fn pool(call: &Call<'_>) -> Option<Vec<Size>> {
    spatial(call, *call.shape(0)?.get(1)?, &[], |_, size, window| slide(call, size, window))
}

pub(super) fn conv_transpose(call: &Call<'_>) -> Option<Vec<Size>> {
    let (weight, given) = (call.shape(1)?, call.ints("output_shape")?);
    let channels = weight.get(1)?.times(call.int("group", 1)?);
    spatial(call, channels, weight, |axis, size, Window { extent, stride, pads }| {
        if !given.is_empty() {
            return (given.len() + 2 == weight.len()).then(|| given.get(axis).copied().into());
        }
        let extra = i128::from(call.ints("output_padding")?.get(axis).copied().unwrap_or(0));
        let added = match call.text("auto_pad").starts_with("SAME") {
            true => (extent + extra >= stride).then_some(0)?,
            false => extent + extra - stride - pads[0] - pads[1],
        };
        Some(call.symbols().sum(size.times(stride as i64), i64::try_from(added).ok().into()))
    })
}

pub(super) fn global_pool(call: &Call<'_>) -> Option<Vec<Size>> {
    let mut sizes = call.shape(0)?.to_vec();
    sizes.get_mut(2..)?.fill(1.into());
    Some(sizes)
}

pub(super) fn grid_sample(call: &Call<'_>) -> Option<Vec<Size>> {
    Some([call.shape(0)?.get(..2)?, call.shape(1)?.split_last()?.1.get(1..)?].concat())
}

pub(super) fn roi_align(call: &Call<'_>) -> Option<Vec<Size>> {
    let [height, width] = ["output_height", "output_width"].map(|name| call.int(name, 1).into());
    Some(vec![*call.shape(1)?.first()?, *call.shape(0)?.get(1)?, height, width])
}

/// The axes that are given, or else all of them.
fn axes_or_all(call: &Call<'_>, slot: usize, rank: usize) -> Option<Vec<usize>> {
    call.axes(slot, rank).map(|axes| if axes.is_empty() { (0..rank).collect() } else { axes })
}

pub(super) fn pad(call: &Call<'_>) -> Option<Vec<Size>> {
    let mut sizes = call.shape(0)?.to_vec();
    let (axes, pads) =
        (axes_or_all(call, 3, sizes.len())?, call.list("pads", 1).unwrap_or_default());
    for (at, &axis) in axes.iter().enumerate() {
        let [before, after] =
            [at, at + axes.len()].map(|at| *pads.get(at).unwrap_or(&Size::UNKNOWN));
        let added = call.symbols().sum(before, after);
        sizes[axis] = call.symbols().sum(sizes[axis], added);
    }
    Some(sizes)
}

pub(super) fn resize(call: &Call<'_>) -> Option<Vec<Size>> {
    let mut sizes = call.shape(0)?.to_vec();
    let scales = match call.attribute("scales") {
        Some(Value::Floats(scales)) => Some(&scales[..]),
        _ => call.floats(if call.node.inputs.len() == 2 { 1 } else { 2 }),
    };
    let scales =
        scales.filter(|_| call.text("coordinate_transformation_mode") != "tf_crop_and_resize");
    let is_exact = matches!(call.text("keep_aspect_ratio_policy"), "" | "stretch");
    let given = call.values(3).filter(|_| is_exact);
    for (at, axis) in axes_or_all(call, usize::MAX, sizes.len())?.into_iter().enumerate() {
        let size = sizes[axis];
        sizes[axis] = match (scales.and_then(|all| all.get(at)), size.number()) {
            (Some(&scale), _) if scale.fract() == 0.0 => size.times(scale as i64),
            // Runtimes multiply in single or in double precision, so both must agree.
            (Some(&scale), Some(size)) => {
                let (single, double) =
                    ((size as f32 * scale as f32) as i64, (size as f64 * scale) as i64);
                (single == double).then_some(single).into()
            }
            _ => given.and_then(|all| all.get(at).copied()).unwrap_or(Size::UNKNOWN),
        };
    }
    Some(sizes)
}
