//! Encodes summaries.

use std::collections::HashSet;
use std::iter;

use prost::Message;
use scopeboard_writer::proto::{self, Payload, SummaryValue};

use crate::error::{invalid, require};
use crate::op::Summary;
use crate::{Array, DType, Result};

pub(super) fn compute(op: Summary, inputs: &[Array]) -> Result<Array> {
    let value = match op {
        Summary::Scalar => scalars(inputs[0].values(), inputs[1].cast(DType::F32)?.values()),
        Summary::Merge => merge(inputs)?,
    };
    Ok(Array::from_scalar(proto::Summary { value }.encode_to_vec()))
}

fn scalars(tags: &[Vec<u8>], values: &[f32]) -> Vec<SummaryValue> {
    let scalar = |(tag, &value): (&Vec<u8>, _)| SummaryValue {
        tag: String::from_utf8_lossy(tag).into(),
        payload: Some(Payload::SimpleValue(value)),
        ..Default::default()
    };
    iter::zip(tags, values).map(scalar).collect()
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
