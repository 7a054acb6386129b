//! The scalar fast path agrees with prost, and a file decodes the same however it is split.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use prost::Message;
use scopeboard_writer::proto::*;
use scopeboard_writer::record;

use super::decoder::Decoder;
use super::ranges::decode;
use crate::contents::Contents;
use crate::format::Budget;
use crate::types::Kind;

/// Everything that `contents` holds, apart from how its points are packed.
fn describe(mut contents: Contents) -> String {
    let tags = contents.tags.clone();
    contents.resolve_untyped(|tag| tags[tag].kind.clone());
    let Contents { first_time, attempts, graphs, settings, damage, damaged_tail, .. } = &contents;
    let attempts =
        attempts.iter().filter(|attempt| attempt.span.is_some() || !attempt.scalars.is_empty());
    let attempts: Vec<_> = attempts
        .map(|attempt| {
            let points = attempt
                .scalars
                .iter()
                .map(|(tag, column)| (tag, column.iter().collect::<Vec<_>>()));
            (attempt.marker, attempt.span, points.collect::<Vec<_>>(), &attempt.items)
        })
        .collect();
    format!(
        "{first_time:?} {attempts:?} {tags:?} {graphs:?} {settings:?} {damage:?} {damaged_tail:?}"
    )
}

fn value() -> impl Strategy<Value = SummaryValue> {
    let tensor = (0..4, any::<bool>(), prop::num::f32::ANY, prop::num::f64::ANY).prop_map(
        |(form, shaped, single, double)| {
            let mut tensor = TensorProto {
                dtype: if form < 2 { data_type::FLOAT } else { data_type::DOUBLE },
                tensor_shape: shaped.then(TensorShapeProto::default),
                ..Default::default()
            };
            match form {
                0 => tensor.float_val = vec![single],
                1 => tensor.tensor_content = single.to_le_bytes().into(),
                2 => tensor.double_val = vec![double],
                _ => tensor.tensor_content = double.to_le_bytes().into(),
            }
            Payload::Tensor(tensor)
        },
    );
    let plugin = prop::sample::select(vec!["scalars", "scalars", "scalars", "", "text"]);
    let simple = prop::num::f32::ANY.prop_map(|number| (Payload::SimpleValue(number), ""));
    ("a|b|é|x{200}", prop_oneof![simple, (tensor, plugin)]).prop_map(|(tag, (payload, plugin))| {
        let plugin_data = Some(PluginData { plugin_name: plugin.into(), content: Vec::new() });
        let metadata =
            (!plugin.is_empty()).then(|| SummaryMetadata { plugin_data, ..Default::default() });
        SummaryValue { tag, metadata, payload: Some(payload), ..Default::default() }
    })
}

fn summary_event() -> impl Strategy<Value = Vec<u8>> {
    let step = prop_oneof![3 => 0..300i64, 1 => any::<i64>()];
    (1.0..2e9, step, prop::collection::vec(value(), 1..4)).prop_map(|(wall_time, step, value)| {
        Event { wall_time, step, what: Some(What::Summary(Summary { value })) }.encode_to_vec()
    })
}

fn framed(payload: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    record::append(&mut bytes, payload);
    bytes
}

fn file_piece() -> impl Strategy<Value = Vec<u8>> {
    let event = |what| framed(&Event { wall_time: 1.0, step: 3, what: Some(what) }.encode_to_vec());
    prop_oneof![
        30 => summary_event().prop_map(|payload| framed(&payload)),
        2 => Just(event(What::FileVersion("brain.Event:2".into()))),
        2 => Just(event(What::SessionLog(SessionLog { status: SessionLog::START }))),
        // A range that begins inside this record takes the ones that it holds for real.
        3 => summary_event().prop_map(move |inner| event(What::GraphDef(framed(&inner).repeat(3)))),
        2 => Just(framed(b"\xff")),
        1 => prop::collection::vec(any::<u8>(), 1..50),
    ]
}

#[test]
fn the_fast_path_takes_what_the_common_writers_write() {
    let values: [&[u8]; 4] = [
        b"\x42\x0a\x08\x01\x12\0\x2a\x04\0\0\0\x3f",
        b"\x15\0\0\0\x3f",
        b"\x42\x0a\x08\x01\x12\0\x22\x04\0\0\0\x3f\x4a\x0b\x0a\x09\x0a\x07scalars",
        b"\x42\x08\x08\x01\x2a\x04\0\0\0\x3f\x4a\x0b\x0a\x09\x0a\x07scalars",
    ];
    for value in values {
        let length = value.len() as u8 + 6;
        let head = [
            &b"\x09\0\0\0\0\0\0\0\x40\x10\x03\x2a"[..],
            &[length + 2, 0x0a, length],
            b"\x0a\x04loss",
        ];
        let mut decoder = Decoder::default();
        assert!(decoder.add_scalars(&[&head.concat(), value].concat()).is_some());
        assert_eq!(decoder.finish().attempts[0].scalars["loss"].last().value, 0.5);
    }
}

#[test]
fn numbers_with_no_metadata_take_no_more_than_their_column() {
    let event = |step, plugin: Option<&str>| {
        let tensor =
            TensorProto { dtype: data_type::INT32, int_val: vec![7], ..Default::default() };
        let plugin_data =
            plugin.map(|name| PluginData { plugin_name: name.into(), content: vec![] });
        let value = SummaryValue {
            tag: "loss".into(),
            metadata: plugin.map(|_| SummaryMetadata { plugin_data, ..Default::default() }),
            payload: Some(Payload::Tensor(tensor)),
            ..Default::default()
        };
        let what = Some(What::Summary(Summary { value: vec![value] }));
        framed(&Event { wall_time: 1.0, step, what }.encode_to_vec())
    };
    let events = (0..500).map(|step| event(step, (step == 3).then_some("scalars")));
    let file = events.flatten().collect::<Vec<_>>();
    let budget = Budget { threads: 4, bytes_per_thread: file.len() as u64 / 3 };
    let mut contents = decode(&file, 0, file.len() as u64, budget).unwrap().contents;
    let attempt = &contents.attempts[0];
    assert_eq!(attempt.untyped["loss"].numbers, [0..3, 4..500]);
    assert!(attempt.scalars["loss"].iter().map(|point| point.step.0).eq(0..500));
    assert!(!contents.has_misplaced(|_| Kind::Scalars));

    contents.resolve_untyped(|_| Kind::Text);
    let attempt = &contents.attempts[0];
    assert!(attempt.scalars["loss"].iter().map(|point| point.step.0).eq([3]));
    assert_eq!(attempt.items[&(Kind::Text, "loss".into())].len(), 499);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_fast_path_agrees_with_prost(
        events in prop::collection::vec((summary_event(), prop::option::weighted(0.3, any::<(Index, u8)>())), 1..8),
    ) {
        let (mut fast, mut general) = (Decoder::default(), Decoder::default());
        for (mut payload, mutation) in events {
            if let Some((at, byte)) = mutation {
                *at.get_mut(&mut payload) = byte;
            }
            fast.add(0, &payload);
            general.add_general(0, &payload);
        }
        prop_assert_eq!(describe(fast.finish()), describe(general.finish()));
    }

    #[test]
    fn ranges_join_up_to_the_whole(
        pieces in prop::collection::vec(file_piece(), 0..25),
        threads in 1..5usize,
        bytes_per_thread in 1..600u64,
    ) {
        let file = pieces.concat();
        let len = file.len() as u64;
        let whole = decode(&file, 0, len, Budget { threads: 1, bytes_per_thread: u64::MAX }).unwrap();
        let (mut joined, mut resume, mut finished) = (Contents::default(), 0, false);
        while !finished {
            let part = decode(&file, resume, len, Budget { threads, bytes_per_thread }).unwrap();
            (resume, finished) = (part.resume, part.finished);
            joined.append(part.contents);
        }
        prop_assert_eq!(resume, whole.resume);
        prop_assert_eq!(describe(joined), describe(whole.contents));
    }
}
