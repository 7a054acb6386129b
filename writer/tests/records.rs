//! Tests record framing against published test vectors, and against a simple reference reader.

use std::io::{self, Read};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use prost::Message;
use scopeboard_writer::proto::{Event, What};
use scopeboard_writer::record::{self, Cause, Damage, Next, RecordReader, masked_crc};

#[derive(Debug, Default, PartialEq)]
struct Found {
    records: Vec<(u64, Vec<u8>)>,
    damage: Vec<Damage>,
    resume: u64,
}

/// A source that returns at most `piece` bytes per read.
struct ChunkedSource<'a> {
    bytes: &'a [u8],
    piece: usize,
}

impl Read for ChunkedSource<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = buffer.len().min(self.piece);
        self.bytes.read(&mut buffer[..count])
    }
}

fn read_from(file: &[u8], start: u64, piece: usize) -> Found {
    let source = ChunkedSource { bytes: &file[start as usize..], piece };
    let mut reader = RecordReader::new(source, start..file.len() as u64);
    let mut found = Found::default();
    loop {
        match reader.read().unwrap() {
            Next::Record { offset, payload } => found.records.push((offset, payload.to_vec())),
            Next::Damage(damage) => found.damage.push(damage),
            Next::End { resume, damage } => {
                assert_eq!(reader.read().unwrap(), Next::End { resume, damage });
                found.damage.extend(damage);
                return Found { resume, ..found };
            }
        }
    }
}

fn read(file: &[u8]) -> Found {
    read_from(file, 0, usize::MAX)
}

fn framed<P: AsRef<[u8]>>(payloads: impl IntoIterator<Item = P>) -> Vec<u8> {
    let mut file = Vec::new();
    for payload in payloads {
        record::append(&mut file, payload.as_ref());
    }
    file
}

fn header(length: u64) -> Vec<u8> {
    [&length.to_le_bytes()[..], &masked_crc(&length.to_le_bytes()).to_le_bytes()].concat()
}

/// The reference reader, which tries every offset.
fn intact_records(file: &[u8]) -> Vec<(u64, Vec<u8>)> {
    let record_at = |at: usize| {
        let length = u64::from_le_bytes(*file[at..].first_chunk()?);
        let payload = file.get(at + 12..)?.get(..length as usize)?;
        file[at..].starts_with(&framed([payload])).then_some(payload)
    };
    let (mut found, mut at) = (Vec::new(), 0);
    while at < file.len() {
        let payload = record_at(at);
        found.extend(payload.map(|payload| (at as u64, payload.to_vec())));
        at += payload.map_or(1, |payload| payload.len() + 16);
    }
    found
}

#[test]
fn matches_what_tensorflow_writes() {
    assert_eq!(masked_crc(b"123456789"), 0xC78A_B0E5);
    assert_eq!(masked_crc(b""), 0xA282_EAD8);
    let what = Some(What::FileVersion("brain.Event:2".into()));
    assert_eq!(
        framed([Event { wall_time: 1.0, step: 0, what }.encode_to_vec()]),
        b"\x18\0\0\0\0\0\0\0\xa3\x7f\x4b\x22\x09\0\0\0\0\0\0\xf0\x3f\x1a\x0dbrain.Event:2\x86\xbf\x57\x7a"
    );
}

#[test]
fn a_file_cut_or_zeroed_from_any_byte_is_unfinished_and_resumes() {
    let file = framed([&b"one"[..], b"", &[9; 300], b"four"]);
    for cut in 0..file.len() {
        for zeros in [0, 5, 1000] {
            let mut found = read(&[&file[..cut], &vec![0; zeros]].concat());
            assert_eq!(found.damage, [], "cut at {cut} with {zeros} zeros");
            found.records.extend(read_from(&file, found.resume, 7).records);
            assert_eq!(found.records, read(&file).records);
        }
    }
}

#[test]
fn a_flipped_byte_loses_only_its_record_and_is_reported() {
    let file = framed([b"aaaa", b"bbbb", b"cccc"]);
    for at in 0..file.len() {
        let mut damaged = file.clone();
        damaged[at] ^= 0x10;
        let found = read(&damaged);
        let cause = if at % 20 < 12 { Cause::HeaderChecksum } else { Cause::PayloadChecksum };
        assert_eq!(found.damage, [Damage { offset: at as u64 / 20 * 20, bytes: 20, cause }]);
        assert_eq!(found.records.len(), 2);
    }
}

#[test]
fn damage_ends_where_a_half_written_record_begins() {
    let mut file = framed([b"aaaa", b"bbbb"]);
    file[13] ^= 1;
    let cause = Cause::PayloadChecksum;
    assert_eq!(read(&file[..35]).damage, [Damage { offset: 0, bytes: 20, cause }]);
}

#[test]
fn a_length_is_not_trusted_even_with_a_good_checksum() {
    for (length, cause) in [(u64::MAX, Cause::TooLong), (1 << 30, Cause::CutShort)] {
        let found = read(&[header(length), framed([b"after"])].concat());
        assert_eq!(found.damage, [Damage { offset: 0, bytes: 12, cause }]);
        assert_eq!(found.records, [(12, b"after".to_vec())]);
    }
}

#[test]
fn overlapping_long_records_are_not_all_checked() {
    let long = framed([[1; 300]]);
    let found = read(&[header(60_000).repeat(10_000), framed([b"short"]), long].concat());
    assert_eq!(found.records, [(120_000, b"short".to_vec())]);
    assert_eq!(found.damage.last().unwrap().cause, Cause::Unchecked);
}

#[test]
fn records_longer_than_the_buffer_are_read() {
    let payloads = [vec![1; 100_000], vec![2; 1_000_000], vec![3; 10]];
    let file = [vec![0xAB; 300_000], framed(&payloads)].concat();
    let found = read_from(&file, 0, 50_000);
    assert!(found.records.iter().map(|(_, payload)| payload).eq(&payloads));
    assert_eq!(found.damage, [Damage { offset: 0, bytes: 300_000, cause: Cause::HeaderChecksum }]);
}

#[test]
fn a_source_that_shrank_ends_without_an_error() {
    let file = framed([b"aaaa"]);
    let mut reader = RecordReader::new(file.as_slice(), 0..1000);
    assert_eq!(reader.read().unwrap(), Next::Record { offset: 0, payload: b"aaaa" });
    assert_eq!(reader.read().unwrap(), Next::End { resume: 20, damage: None });
}

fn piece() -> impl Strategy<Value = Vec<u8>> {
    let bytes = || prop::collection::vec(any::<u8>(), 0..400);
    prop_oneof![
        4 => bytes().prop_map(|payload| framed([payload])),
        1 => bytes().prop_map(|payload| framed([framed([payload])])),
        1 => (bytes(), 0..16usize).prop_map(|(payload, cut)| {
            framed([&payload])[..payload.len() + cut].to_vec()
        }),
        1 => bytes(),
        1 => (0..100usize).prop_map(|count| vec![0; count]),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn finds_every_intact_record_and_accounts_for_the_rest(
        pieces in prop::collection::vec(piece(), 0..12),
        trickle in 1..500usize,
    ) {
        let file = pieces.concat();
        let found = read_from(&file, 0, trickle);
        prop_assert_eq!(&found.records, &intact_records(&file));
        prop_assert_eq!(&found, &read(&file));

        let in_records: usize = found.records.iter().map(|(_, payload)| payload.len() + 16).sum();
        let settled = found.damage.iter().filter(|damage| damage.offset < found.resume);
        prop_assert_eq!(in_records as u64 + settled.map(|d| d.bytes).sum::<u64>(), found.resume);
    }
}
