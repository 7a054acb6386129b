//! Each kind of summary contains the logged data, and invalid arguments are rejected.

use std::io::Cursor;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use prost::Message;
use scopeboard_writer::proto::{Attr, GraphDef, HParamsPluginData, HistogramProto, Json, Payload};
use scopeboard_writer::proto::{TensorProto, What};
use scopeboard_writer::{Audio, FileWriter, HParams, Image, ModelGraph, Number, Result};

use crate::support::{attempt, logged};

const NAN: f32 = f32::NAN;
const INF: f32 = f32::INFINITY;

fn tensor(log: impl FnOnce(&FileWriter) -> Result<()>) -> TensorProto {
    match logged(log).remove(0).payload {
        Some(Payload::Tensor(tensor)) => tensor,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_scalar_accepts_any_numeric_type() {
    let values = [
        logged(|writer| writer.add_scalar("x", 3_usize, 0_usize)),
        logged(|writer| writer.add_scalar("x", 3_i64, 0_u64)),
        logged(|writer| writer.add_scalar("x", [3.0_f32].first().unwrap(), 0_u32)),
        logged(|writer| writer.add_scalar("x", 3.0, 0)),
    ];
    assert!(values.iter().all(|value| value[0].payload == Some(Payload::SimpleValue(3.0))));
}

/// The histogram, and the count of values that are not finite.
fn histogram(values: &[f64]) -> (HistogramProto, f32) {
    let mut payloads = logged(|writer| writer.add_histogram("h", values, 0)).into_iter();
    match (
        payloads.next().unwrap().payload,
        payloads.next().map(|value| (value.tag, value.payload)),
    ) {
        (Some(Payload::Histo(histogram)), None) => (histogram, 0.0),
        (Some(Payload::Histo(histogram)), Some((tag, Some(Payload::SimpleValue(count))))) => {
            assert_eq!(tag, "h/non_finite");
            (histogram, count)
        }
        other => panic!("{other:?}"),
    }
}

fn any_value() -> impl Strategy<Value = f64> {
    let special =
        vec![0.0, 1.0, 1.0 + f64::EPSILON, f64::MAX, f64::MIN, 5e-324, f64::NAN, f64::INFINITY];
    prop_oneof![-1.0..1.0, prop::sample::select(special), any::<u64>().prop_map(f64::from_bits)]
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
    #[test]
    fn a_histogram_counts_each_value_in_its_own_bucket(values in prop::collection::vec(any_value(), 0..12)) {
        let (histogram, others) = histogram(&values);
        let finite: Vec<f64> = values.iter().copied().filter(|x| x.is_finite()).collect();
        prop_assert_eq!((histogram.num, others), (finite.len() as f64, (values.len() - finite.len()) as f32));
        let HistogramProto { min, max, bucket_limit: edges, bucket: counts, .. } = histogram;
        prop_assert!(edges.is_sorted_by(|a, b| a < b) && edges.len() == counts.len());
        prop_assert!(counts.first() != Some(&0.0) && counts.last() != Some(&0.0));
        prop_assert_eq!(edges.last().map(|_| min), finite.iter().copied().reduce(f64::min));
        prop_assert_eq!(edges.last().copied(), finite.iter().copied().reduce(f64::max));
        let mut total = 0.0;
        for (&edge, count) in edges.iter().zip(counts) {
            total += count;
            prop_assert_eq!(total, finite.iter().filter(|&&x| x < edge || edge == max).count() as f64);
        }
    }
}

#[test]
fn no_bucket_is_too_narrow_for_a_float32() {
    for (low, high) in (-8..0).flat_map(|low| (1..=8).map(move |high| (low, high))) {
        let values = Vec::from_iter((low * 32..=high * 32).map(|x| f64::from(x) / 32.0));
        let HistogramProto { min, bucket_limit, .. } = histogram(&values).0;
        let edges = [min].into_iter().chain(bucket_limit).map(|edge| edge as f32);
        assert!(edges.is_sorted_by(|a, b| a < b), "from {low} to {high}");
    }
}

#[test]
fn a_histogram_resolves_values_beside_an_outlier_and_far_from_zero() {
    let spread = (0..1000).map(|index| f64::from(index) / 1000.0);
    let beside_an_outlier = spread.clone().chain([1e6]).collect();
    for values in [beside_an_outlier, Vec::from_iter(spread.map(|x| 1e3 + x))] {
        let counts = histogram(&values).0.bucket;
        assert!(counts.len() < 100 && counts.iter().all(|&count| count < 220.0), "{counts:?}");
    }
}

/// The height, width and channels of a logged image, and its bytes.
fn pixels<T: Number>(image: Image<T>) -> ([usize; 3], Vec<u8>) {
    let strings = tensor(|writer| writer.add_image("i", image, 0)).string_val;
    let mut reader = png::Decoder::new(Cursor::new(&strings[2])).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut bytes).unwrap();
    assert_eq!(strings[..2], [info.width, info.height].map(|size| size.to_string().into_bytes()));
    ([info.height as usize, info.width as usize, info.color_type.samples()], bytes)
}

#[test]
fn images_accept_chw_and_hwc_and_any_range() {
    for channels in 1..=4 {
        let bytes: Vec<u8> = (0..6 * channels).map(|index| index as u8 * 11).collect();
        let planes = (0..channels).flat_map(|channel| bytes[channel..].iter().step_by(channels));
        let planes: Vec<f32> = planes.map(|&byte| f32::from(byte) / 255.0).collect();
        let expected = ([2, 3, channels], bytes.clone());
        assert_eq!(pixels(Image::hwc(&bytes, [2, 3, channels])), expected);
        assert_eq!(pixels(Image::chw(&planes, (channels, 2, 3))), expected);
    }
    let wild = Image::hwc(&[-1.0, 0.0, 3.0, NAN, INF, -INF], [1, 6, 1]);
    assert_eq!(pixels(wild).1, [0, 0, 255, 0, 255, 0]);
    assert_eq!(pixels(wild.range(-1, 1)).1, [0, 128, 255, 0, 255, 0]);
    assert_eq!(pixels(wild.normalized()).1, [0, 64, 255, 0, 255, 0]);
    assert_eq!(pixels(Image::hwc(&[true, false], [1, 2, 1])).1, [255, 0]);
    assert_eq!(pixels(Image::hwc(&[0.5; 2], [1, 2, 1]).normalized()).1, [128; 2]);
}

fn wav<T: Number>(audio: Audio<T>) -> Vec<u8> {
    match logged(|writer| writer.add_audio("a", audio, 0)).remove(0).payload {
        Some(Payload::Audio(audio)) => audio.encoded_audio_string,
        other => panic!("{other:?}"),
    }
}

#[test]
fn audio_is_a_wav_file_of_interleaved_samples() {
    let samples: [i16; 6] = [0, 32767, 16384, -32768, -32767, 0];
    let file = wav(Audio::interleaved(&samples, 2, 8000));
    // As Python's `wave` module writes it.
    let header =
        b"RIFF0\0\0\0WAVEfmt \x10\0\0\0\x01\0\x02\0@\x1f\0\0\0}\0\0\x04\0\x10\0data\x0c\0\0\0";
    assert_eq!(file, [header, samples.map(i16::to_le_bytes).as_flattened()].concat());
    assert_eq!(wav(Audio::planar(&[0.0, 0.5, -1.0, 7.0, -INF, NAN], 2, 8000.0)), file);
}

#[test]
fn a_pr_curve_counts_the_predictions_that_reach_each_threshold() {
    let (labels, predictions) = ([true, true, false, true, false], [1.0, 0.7, 0.5, NAN, 0.0]);
    let rows = tensor(|writer| writer.add_pr_curve("pr", labels, predictions, 0)).float_val;
    let column = |index: usize| Vec::from_iter(rows[index..].iter().copied().step_by(201));
    assert_eq!(column(0), [2.0, 2.0, 0.0, 1.0, 0.5, 2.0 / 3.0]);
    assert_eq!(column(100), [2.0, 1.0, 1.0, 1.0, 2.0 / 3.0, 2.0 / 3.0]);
    assert_eq!(column(140), [2.0, 0.0, 2.0, 1.0, 1.0, 2.0 / 3.0]);
    assert_eq!(column(141), [1.0, 0.0, 2.0, 2.0, 1.0, 1.0 / 3.0]);
    assert_eq!(column(200), column(141));
}

#[test]
fn hyperparameters_keep_their_digits() {
    let hparams = HParams::new().with("a", 0.1_f32).with("b", u64::MAX).with("c", -1_i64 << 60);
    let hparams = hparams.with("d", 12_usize).with("e", true).with("f", "adam");
    let metadata = logged(|writer| writer.add_hparams(&hparams)).remove(0).metadata.unwrap();
    let content = HParamsPluginData::decode(&metadata.plugin_data.unwrap().content[..]).unwrap();
    let values = content.session_start_info.unwrap().hparams.into_values();
    let text = |text: &str| Json::String(text.into());
    let (largest, large) = (text("18446744073709551615"), text("-1152921504606846976"));
    let expected =
        [Json::Number(0.1), largest, large, Json::Number(12.0), Json::Bool(true), text("adam")];
    assert_eq!(Vec::from_iter(values.filter_map(|value| value.kind)), expected);
}

#[test]
fn a_model_graph_keeps_its_edges_shapes_and_attributes() {
    let mut graph = ModelGraph::new();
    graph.node("a/sum", "Add").inputs(["x", "x"]).attr("units", 10_usize);
    graph.node("x", "Input").shape([-1, 4]);
    let Ok(What::GraphDef(bytes)) = attempt(|writer| writer.add_graph(&graph)) else { panic!() };
    let [sum, x] = &GraphDef::decode(&bytes[..]).unwrap().node[..] else { panic!() };
    assert_eq!((&*sum.name, &*sum.op, &sum.input), ("a/sum", "Add", &vec!["x".to_owned(); 2]));
    assert_eq!(sum.attr["units"].value, Some(Attr::I(10)));
    let Some(Attr::List(shapes)) = &x.attr["_output_shapes"].value else { panic!() };
    assert!(shapes.shape[0].dim.iter().map(|dim| dim.size).eq([-1, 4]));
}

#[test]
fn a_bad_argument_is_named_and_logs_nothing() {
    let image = |image: Image<f32>| attempt(|writer| writer.add_image("tag", image, 0));
    let audio = |audio: Audio<f32>| attempt(|writer| writer.add_audio("tag", audio, 0));
    let curve = |labels: &[u8], predictions: &[f32]| {
        attempt(|writer| writer.add_pr_curve("tag", labels, predictions, 0))
    };
    let graph = |name: &str, input: &str| {
        let mut graph = ModelGraph::new();
        graph.node("x", "Input");
        graph.node(name, "Relu").inputs([input]);
        attempt(|writer| writer.add_graph(&graph))
    };
    let values = &[0.0; 24];
    for (outcome, cause) in [
        (attempt(|writer| writer.add_scalar("", 1, 0)), "a tag has 1 to"),
        (attempt(|writer| writer.add_text(&"é".repeat(40_000), "", 0)), "not 80000"),
        (attempt(|writer| writer.add_histogram("tag", values, u64::MAX)), "step"),
        (image(Image::hwc(values, [3, 1, 8])), "\"tag\": an image has 1 to 4 channels, not 8"),
        (image(Image::chw(values, [3, 2, 2])), "24 values are no image of height 2, width 2 and 3"),
        (image(Image::chw(&[], [3, 0, 2])), "0 values"),
        (image(Image::chw(values, [3, usize::MAX, usize::MAX])), "24 values"),
        (image(Image::chw(values, [3, 2, 4]).range(1, 1)), "from 1 to 1"),
        (image(Image::chw(values, [3, 2, 4]).range(0, NAN)), "from 0 to NaN"),
        (audio(Audio::mono(values, 0)), "Hz, not 0"),
        (audio(Audio::mono(values, NAN)), "Hz, not NaN"),
        (audio(Audio::planar(values, 0, 8000)), "channels, not 0"),
        (audio(Audio::planar(values, 5, 8000)), "24 samples do not divide among 5"),
        (curve(&[1, 0], &[0.5]), "differ in number"),
        (curve(&[2], &[0.5]), "0 or 1, not 2"),
        (curve(&[1], &[-3.0]), "probability"),
        (graph("x", "x"), "two nodes are named \"x\""),
        (graph("y", "z"), "node \"y\" has the input \"z\""),
        (graph("nn::Relu", "x"), "colon"),
    ] {
        let message = outcome.unwrap_err();
        assert!(message.contains(cause), "{cause:?} is not in {message:?}");
    }
}
