//! Scalars are the most frequent events, so they are encoded directly, with no allocation.

use prost::encoding::{encode_varint, encoded_len_varint};

use crate::proto::{Payload, SummaryValue};

/// Protobuf field keys: the field number times 8, plus the wire type.
const WALL_TIME: u8 = 1 << 3 | 1;
const STEP: u8 = 2 << 3;
const SUMMARY: u8 = 5 << 3 | 2;
const VALUE: u8 = 1 << 3 | 2;
const TAG: u8 = 1 << 3 | 2;
const SIMPLE_VALUE: u8 = 2 << 3 | 5;

/// One point of a curve.
pub fn scalar(tag: &str, value: f32) -> SummaryValue {
    super::plain(tag, Payload::SimpleValue(value))
}

/// Appends an `Event` that holds only [`scalar`].
pub fn append_scalar_event(out: &mut Vec<u8>, time: f64, step: i64, tag: &str, value: f32) {
    let field_len = |len: u64| 1 + encoded_len_varint(len) as u64 + len;
    let value_len = field_len(tag.len() as u64) + 1 + size_of::<f32>() as u64;
    out.push(WALL_TIME);
    out.extend_from_slice(&time.to_le_bytes());
    let numbers = [
        (STEP, step as u64),
        (SUMMARY, field_len(value_len)),
        (VALUE, value_len),
        (TAG, tag.len() as u64),
    ];
    // Protobuf omits fields that are zero. Only the step can be zero here.
    for (key, number) in numbers.into_iter().filter(|&(_, number)| number != 0) {
        out.push(key);
        encode_varint(number, out);
    }
    out.extend_from_slice(tag.as_bytes());
    out.push(SIMPLE_VALUE);
    out.extend_from_slice(&value.to_le_bytes());
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use prost::Message;

    use super::*;
    use crate::proto::{Event, Summary, What};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
        #[test]
        fn the_encoding_matches_prost(
            wall_time in 1.0..1e10,
            step in prop_oneof![-2..200_i64, any::<i64>()],
            tag in ".{1,150}",
            bits in prop_oneof![Just(0), any::<u32>()],
        ) {
            let (value, mut bytes) = (f32::from_bits(bits), Vec::new());
            append_scalar_event(&mut bytes, wall_time, step, &tag, value);
            let what = Some(What::Summary(Summary { value: vec![scalar(&tag, value)] }));
            prop_assert_eq!(bytes, Event { wall_time, step, what }.encode_to_vec());
        }
    }
}
