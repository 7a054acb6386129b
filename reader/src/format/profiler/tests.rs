use std::io::Write;

use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::parse;

fn op(name: &str, ts: &str) -> String {
    format!(
        r#"{{"ph": "X", "cat": "cpu_op", "name": "{name}", "pid": 1, "tid": 1, "ts": {ts}, "dur": 0.5, "args": {{}}}}"#
    )
}

fn trace_of(events: &[String]) -> String {
    format!("{{\"schemaVersion\": 1, \"traceEvents\": [\n{}\n]}}", events.join(",\n"))
}

#[test]
fn times_are_exact_to_the_nanosecond() {
    let json = trace_of(&[op("a", "7849500623426.063"), op("a", "1700000000000001")]);
    let spans = parse(json.as_bytes()).unwrap().spans;
    assert_eq!([spans[0].start, spans[0].end], [7_849_500_623_426_063, 7_849_500_623_426_563]);
    assert_eq!(spans[1].start, 1_700_000_000_000_001_000);
}

#[test]
fn an_event_that_is_not_json_costs_only_itself() {
    let json = trace_of(&[op("a", "1"), op(r"C:\Users", "2"), op("b", "nan"), op("c", "4")]);
    let trace = parse(json.as_bytes()).unwrap();
    assert!(trace.activities.iter().map(|activity| &*activity.name).eq(["a", "c"]));
    assert_eq!(trace.notes, ["Events that are not valid JSON are left out: 2."]);
}

#[test]
fn a_file_cut_at_any_byte_gives_its_whole_events_and_says_so() {
    let json = trace_of(&[op("a", "1"), op("b", "2")]);
    for length in 0..json.len() - 1 {
        let whole = json[..length].matches("}}").count();
        match parse(&json.as_bytes()[..length]) {
            Ok(trace) => assert_eq!((trace.spans.len(), trace.notes.len()), (whole, 1), "{length}"),
            Err(_) => assert_eq!(whole, 0, "{length}"),
        }
    }
}

#[test]
fn a_gzipped_file_that_is_cut_gives_its_start() {
    let events = Vec::from_iter((0..5000).map(|time| op("a", &time.to_string())));
    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(trace_of(&events).as_bytes()).unwrap();
    let bytes = gzip.finish().unwrap();
    let trace = parse(MultiGzDecoder::new(&bytes[..bytes.len() / 2])).unwrap();
    assert!((1000..4000).contains(&trace.spans.len()) && trace.notes[0].contains("cut short"));
}

#[test]
fn an_event_may_lie_across_two_blocks() {
    let events = Vec::from_iter((0..40).map(|time| op(&"x".repeat(500_001), &time.to_string())));
    let trace = parse(trace_of(&events).as_bytes()).unwrap();
    assert_eq!((trace.spans.len(), trace.notes.len()), (40, 0));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..<_>::default() })]

    #[test]
    fn a_changed_byte_costs_at_most_two_events(at: prop::sample::Index, byte: u8) {
        let mut json = trace_of(&Vec::from_iter((0..6).map(|time| op("a", &time.to_string())))).into_bytes();
        let list = json.iter().position(|&byte| byte == b'[').unwrap() + 1;
        let at = list + at.index(json.len() - list);
        json[at] = if byte == b']' { 0 } else { byte };
        prop_assert!(parse(&json[..]).unwrap().spans.len() >= 4);
    }
}
