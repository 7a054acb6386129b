//! Streams one weight's bytes, and sums up its values.

use std::io::ErrorKind;

use super::WeightStatistics;
use super::elements::Codec;
use crate::import::ModelFile;
use crate::ops::{Encoding, Weight};
use crate::text::shorten;

/// Large, since a read may be a request to a server.
const READ_BYTES: u64 = 8 << 20;
/// Small, so that decoded values stay in the processor's cache.
const DECODED_VALUES: usize = 4096;
/// Independent sums, which the compiler turns into vector instructions.
const LANES: usize = 8;
const NO_ARRAY: &str = "The file does not hold its values, or not as a plain array.";

/// The statistics of the values, or else a sentence that says what is wrong.
pub(super) fn read(weight: &Weight, model: &dyn ModelFile) -> Result<WeightStatistics, String> {
    let location = weight.location.as_ref().ok_or(weight.unreadable.unwrap_or(NO_ARRAY))?;
    let codec = Codec::of(weight.dtype).ok_or("Values of this type cannot be read.")?;
    let name = shorten(location.file.as_deref().unwrap_or(model.name()), 100);
    let failed = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => format!("Its values are in {name}, which is missing."),
        ErrorKind::UnexpectedEof => format!("Its values are past the end of {name}."),
        _ => format!("Cannot read {name}: {error}."),
    };
    let other = location.file.as_ref().map(|path| model.open_relative(path));
    let other = other.transpose().map_err(failed)?;
    let file = other.as_deref().unwrap_or(model);
    let (mut at, end) = (location.bytes.start, location.bytes.end);
    if end > file.size() {
        return Err(failed(ErrorKind::UnexpectedEof.into()));
    }

    let expected = weight.shape.as_ref().map(|shape| shape.elements());
    let mut summary = Summary::new(codec, expected.unwrap_or(u64::MAX));
    let mut varints = Varints::default();
    let step = READ_BYTES - READ_BYTES % codec.bytes as u64;
    while at < end && summary.wanted > 0 {
        let bytes = file.read(at..end.min(at.saturating_add(step))).map_err(failed)?;
        at = at.saturating_add(step);
        match location.encoding {
            Encoding::LittleEndian => summary.add_bytes(&bytes),
            Encoding::Varints => summary.add_bytes(&varints.unpack(&bytes, codec.bytes)),
        }
    }
    if expected.is_some() && summary.wanted > 0 {
        return Err("The file holds fewer values than the shape needs.".into());
    }
    Ok(summary.finish())
}

/// The varint that a block ended in.
#[derive(Default)]
struct Varints {
    number: u64,
    shift: u32,
}

impl Varints {
    /// The low `width` bytes of each number, which is how an array would hold the element.
    fn unpack(&mut self, bytes: &[u8], width: usize) -> Vec<u8> {
        let mut array = Vec::new();
        for &byte in bytes {
            self.number |= u64::from(byte & 0x7f).unbounded_shl(self.shift);
            self.shift = self.shift.saturating_add(7);
            if byte < 0x80 {
                array.extend(std::mem::take(self).number.to_le_bytes().iter().take(width));
            }
        }
        array
    }
}

struct Summary {
    codec: Codec,
    /// How many values are still to come. The last byte of a packed tensor may have spare bits.
    wanted: u64,
    min: f64,
    max: f64,
    sum: f64,
    finite: usize,
    nans: usize,
    infinities: usize,
}

impl Summary {
    fn new(codec: Codec, wanted: u64) -> Self {
        let (min, max) = (f64::INFINITY, f64::NEG_INFINITY);
        Self { codec, wanted, min, max, sum: 0.0, finite: 0, nans: 0, infinities: 0 }
    }

    fn add_bytes(&mut self, bytes: &[u8]) {
        let mut values = Vec::with_capacity(DECODED_VALUES);
        for chunk in bytes.chunks(DECODED_VALUES / self.codec.values * self.codec.bytes) {
            values.clear();
            (self.codec.decode)(chunk, &mut values);
            values.truncate(self.wanted.min(DECODED_VALUES as u64) as usize);
            self.wanted -= values.len() as u64;
            if !fold(&values, 0.0, |sum, value| sum + value).is_finite() {
                self.nans += values.iter().filter(|value| value.is_nan()).count();
                self.infinities += values.iter().filter(|value| value.is_infinite()).count();
                values.retain(|value| value.is_finite());
            }
            self.min = fold(&values, self.min, |a, b| if b < a { b } else { a });
            self.max = fold(&values, self.max, |a, b| if b > a { b } else { a });
            self.sum += fold(&values, 0.0, |sum, value| sum + value);
            self.finite += values.len();
        }
    }

    fn finish(self) -> WeightStatistics {
        let finite = |value: f64| value.is_finite().then_some(value);
        WeightStatistics {
            min: finite(self.min),
            max: finite(self.max),
            mean: finite(self.sum / self.finite as f64),
            nans: self.nans,
            infinities: self.infinities,
            ..WeightStatistics::default()
        }
    }
}

/// Each lane begins with `start`, so combining `start` with itself must change nothing.
fn fold(values: &[f64], start: f64, combine: impl Fn(f64, f64) -> f64) -> f64 {
    let (rows, rest) = values.as_chunks::<LANES>();
    let mut lanes = [start; LANES];
    for row in rows {
        lanes = std::array::from_fn(|lane| combine(lanes[lane], row[lane]));
    }
    lanes.iter().chain(rest).copied().fold(start, combine)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::import::InMemory;
    use crate::ops::{DType, Location, Shape};

    fn summarise(
        (dtype, encoding): (DType, Encoding),
        elements: usize,
        bytes: Vec<u8>,
    ) -> Result<WeightStatistics, String> {
        let location = Some(Location { file: None, bytes: 0..bytes.len() as u64, encoding });
        let shape = Some(Shape::new(vec![elements as i64]));
        let weight = Weight { dtype, shape, location, ..Weight::default() };
        read(&weight, &InMemory { name: "m", bytes: bytes.into() })
    }

    #[test]
    fn the_spare_half_of_a_byte_is_no_value() {
        let row = summarise(("int4", Encoding::LittleEndian), 3, vec![0x2f, 0x75]).unwrap();
        assert_eq!([row.min, row.max, row.mean], [-1.0, 5.0, 2.0].map(Some));
    }

    #[test]
    fn a_weight_without_finite_values_has_no_range() {
        let nan = f32::NAN.to_le_bytes().to_vec();
        let row = summarise(("float32", Encoding::LittleEndian), 1, nan.clone()).unwrap();
        assert_eq!((row.min, row.mean, row.nans), (None, None, 1));
        let problem = summarise(("float32", Encoding::LittleEndian), 2, nan).unwrap_err();
        assert_eq!(problem, "The file holds fewer values than the shape needs.");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 32,
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn arrays_and_varints_agree_with_plain_arithmetic(
            values in prop::collection::vec(any::<i16>(), 1..10_000),
        ) {
            let groups = |value: i16| {
                let next = |rest: &u64| Some(rest >> 7).filter(|&it| it > 0);
                let rests = std::iter::successors(Some(value as u64), next);
                rests.map(|rest| rest as u8 & 0x7f | u8::from(rest > 0x7f) << 7)
            };
            let varints: Vec<u8> = values.iter().copied().flat_map(groups).collect();
            let array = values.iter().flat_map(|value| value.to_le_bytes()).collect();
            let sum: i64 = values.iter().map(|&value| i64::from(value)).sum();
            for (encoding, bytes) in [(Encoding::Varints, varints), (Encoding::LittleEndian, array)] {
                let row = summarise(("int16", encoding), values.len(), bytes).unwrap();
                prop_assert_eq!(row.min, values.iter().min().map(|&value| value.into()));
                prop_assert_eq!(row.max, values.iter().max().map(|&value| value.into()));
                prop_assert_eq!(row.mean, Some(sum as f64 / values.len() as f64));
            }
        }
    }
}
