//! Encodes summaries.

use std::collections::HashSet;
use std::iter;

use prost::Message;
use scopeboard_writer::proto::{self, Payload, SummaryMetadata, SummaryValue};
use scopeboard_writer::{Image, summary};

use crate::array::{Number, with_float, with_number};
use crate::error::{invalid, require};
use crate::op::Summary;
use crate::{Array, DType, Result};

pub(super) fn compute(op: Summary, inputs: &[Array]) -> Result<Array> {
    let tags = || inputs[0].values::<Vec<u8>>().iter().map(|tag| String::from_utf8_lossy(tag));
    let tag = || tags().next().expect("the tag is a scalar");
    let value = match op {
        Summary::Scalar => iter::zip(tags(), inputs[1].cast(DType::F32)?.values())
            .map(|(tag, &value)| summary::scalar(&tag, value))
            .collect(),
        Summary::Histogram => with_number!(inputs[1].dtype(), T => {
            summary::histogram(&tag(), inputs[1].values::<T>().iter().map(|x| x.as_f64()))
        }),
        Summary::Image { max_images } => {
            vec![with_float!(inputs[1].dtype(), T => images::<T>(&tag(), &inputs[1], max_images)?)]
        }
        Summary::Tensor => vec![tensor(&tag(), &inputs[1], &inputs[2])?],
        Summary::Merge => merge(inputs)?,
    };
    Ok(Array::from_scalar(proto::Summary { value }.encode_to_vec()))
}

/// As in TensorFlow, each image's largest magnitude is white, and 0 is black, or grey if any value is negative.
fn images<T: Number + scopeboard_writer::Number>(
    tag: &str,
    batch: &Array,
    count: usize,
) -> Result<SummaryValue> {
    let shape: [usize; 3] = batch.shape()[1..].try_into().expect("a batch of images has rank 4");
    let images = batch.values::<T>().chunks(shape.iter().product::<usize>().max(1)).take(count);
    let images = images.map(|pixels| {
        let finite = pixels.iter().map(|x| x.as_f64()).filter(|x| x.is_finite());
        let white = finite.clone().fold(f32::MIN_POSITIVE.into(), |white, x| x.abs().max(white));
        let black = if finite.clone().any(|x| x < 0.0) { -white } else { 0.0 };
        Image::hwc(pixels, shape).range(black, white)
    });
    Ok(summary::images(tag, images)?)
}

fn tensor(tag: &str, value: &Array, metadata: &Array) -> Result<SummaryValue> {
    let metadata = SummaryMetadata::decode(&metadata.values::<Vec<u8>>()[0][..])
        .map_err(|error| invalid!("the metadata is not a SummaryMetadata: {error}"))?;
    let payload = Some(Payload::Tensor(value.to_proto()));
    Ok(SummaryValue { tag: tag.into(), metadata: Some(metadata), payload, ..Default::default() })
}

fn merge(inputs: &[Array]) -> Result<Vec<SummaryValue>> {
    let mut merged = proto::Summary::default();
    for encoded in inputs.iter().flat_map(Array::values::<Vec<u8>>) {
        merged
            .merge(&encoded[..])
            .map_err(|error| invalid!("an input is not a summary: {error}"))?;
    }
    let mut tags = HashSet::new();
    for value in &merged.value {
        require!(tags.insert(&value.tag), "the tag '{}' occurs twice", value.tag);
    }
    Ok(merged.value)
}
