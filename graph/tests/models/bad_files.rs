//! Files that are cut, damaged, misnamed, or no models at all.

use std::cell::Cell;
use std::ops::Range;
use std::{fs, io};

use bytes::Bytes;
use proptest::prelude::*;
use scopeboard_graph::import::ModelFile;
use scopeboard_graph::{Error, Graph};

use crate::files::top_level;
use crate::support::{fixture, outline};

const MODELS: [&str; 8] = [
    "tensors/dtypes.safetensors",
    "tensors/quantised.gguf",
    "pt2/control.pt2",
    "tensorflow/frozen.pb",
    "tensorflow/module/saved_model.pb",
    "tensorflow/net.keras",
    "recorded/failed.pb",
    "tensors/shards/model.safetensors.index.json",
];

/// Some bytes, and then zeros up to `size`.
struct Memory {
    name: &'static str,
    bytes: Bytes,
    size: u64,
    read: Cell<u64>,
}

impl ModelFile for Memory {
    fn name(&self) -> &str {
        self.name.rsplit('/').next().unwrap()
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, Range { start, end }: Range<u64>) -> io::Result<Bytes> {
        assert!(start <= end && end <= self.size, "a read is outside the file");
        self.read.update(|sum| sum + end - start);
        let known = |at: u64| self.bytes.len().min(at as usize);
        let mut bytes = self.bytes[known(start)..known(end)].to_vec();
        bytes.resize((end - start) as usize, 0);
        Ok(bytes.into())
    }
}

fn memory(name: &'static str, bytes: &[u8]) -> Memory {
    Memory { name, bytes: bytes.to_vec().into(), size: bytes.len() as u64, read: Cell::new(0) }
}

fn import(name: &'static str, bytes: &[u8]) -> Result<Graph, Error> {
    Graph::from_file(&memory(name, bytes))
}

#[track_caller]
fn assert_refused(name: &'static str, bytes: &[u8], words: &str) {
    let message = import(name, bytes).err().expect(name).to_string();
    assert!(message.contains(words), "{name} of {} bytes: {message}", bytes.len());
}

fn read(name: &str) -> Vec<u8> {
    fs::read(fixture(name)).unwrap()
}

#[test]
fn a_foreign_file_is_named_for_what_it_is_whatever_its_name() {
    let events = fs::read_dir(fixture("tb/onnx_graph")).unwrap().next().unwrap().unwrap();
    for (bytes, words) in [
        (&b""[..], "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n", "git lfs pull"),
        (b"\n<!DOCTYPE html>\n<title>404</title>", "an HTML page"),
        (b"\x1f\x8b\x08\0\0\0\0\0", "gzip"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "an image (PNG)"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\x89HDF\r\n\x1a\n\0\0", "model.keras"),
        (b"\x1c\0\0\0TFL3\x14\0", "TensorFlow Lite"),
        (b"Entry not found", "is text"),
        (b"node {\n  name: \"x\"\n}\n", "text format"),
        (&[0; 100], "zeros"),
        (&read("st_a/config.json"), "configuration"),
        (&read("pt2/state.pt"), "torch.export.save"),
        (&read("pt2/legacy.pth"), "torch.export.save"),
        (&fs::read(events.path()).unwrap(), "event file"),
    ] {
        for name in ["m.onnx", "m.pt2", "m.safetensors", "m.gguf", "m.pb", "m.keras", "m"] {
            assert_refused(name, bytes, words);
        }
    }
    assert_refused("m.pth", b"\x01\x02\x03", "torch.export.save");
    assert_refused("m.pt", &read("pt2/state.pt")[..900], "torch.export.save");
}

#[test]
fn a_file_with_the_wrong_name_is_known_by_its_bytes() {
    for model in &MODELS[..7] {
        let wanted = outline(&import(model, &read(model)).unwrap());
        for name in ["model", "model.onnx", "model.pt", "model.safetensors"] {
            assert_eq!(outline(&import(name, &read(model)).unwrap()), wanted, "{model} as {name}");
        }
    }
}

#[test]
fn a_cut_file_is_said_to_be_cut() {
    for model in MODELS {
        let bytes = read(model);
        // GGUF ends with padding.
        for length in [1, 3, 20, 100, bytes.len() / 3, bytes.len() / 2, bytes.len() - 40] {
            assert_refused(model, &bytes[..length], "cut short");
        }
    }
}

#[test]
fn weights_are_not_read_to_draw() {
    const SIZE: u64 = 1 << 31;
    let header = format!(r#"{{"w":{{"dtype":"U8","shape":[{SIZE}],"data_offsets":[0,{SIZE}]}}}}"#);
    let safetensors = [&(header.len() as u64).to_le_bytes(), header.as_bytes()].concat();
    let [one, zero, size] = [1, 0, SIZE].map(u64::to_le_bytes);
    let gguf =
        [&b"GGUF\x03\0\0\0"[..], &one, &zero, &one, b"w\x01\0\0\0", &size, b"\x18\0\0\0", &zero];
    let mut gguf = gguf.concat();
    gguf.resize(gguf.len().next_multiple_of(32), 0);
    // From the inside out: the content, its tensor, the attribute's value, the attribute, the node.
    let mut frozen = Vec::new();
    for start in [
        &b"\x08\x04\x22"[..],
        b"\x42",
        b"\x0a\x05value\x12",
        b"\x0a\x01w\x12\x05Const\x2a",
        b"\x0a",
    ] {
        let mut outer = start.to_vec();
        prost::encoding::encode_varint(SIZE + frozen.len() as u64, &mut outer);
        frozen.splice(..0, outer);
    }
    for (name, head) in [("m.safetensors", safetensors), ("m.gguf", gguf), ("m.pb", frozen)] {
        let file = Memory { size: head.len() as u64 + SIZE, ..memory(name, &head) };
        let graph = Graph::from_file(&file).unwrap();
        assert!(graph.has_stored_weights("w"), "{name}");
        assert!(file.read.get() < 20_000, "{name}: {}", file.read.get());
    }
}

#[test]
fn what_a_file_merely_claims_is_refused() {
    let gguf = |tensors: u64, keys: u64| {
        [&b"GGUF\x03\0\0\0"[..], &tensors.to_le_bytes(), &keys.to_le_bytes()].concat()
    };
    assert_refused("m.gguf", &gguf(1 << 40, 0), "at most 1,000,000 nodes");
    assert_refused("m.gguf", &gguf(0, u64::MAX), "claims over 10,000,000 items");
    assert_refused("m.gguf", b"GGUF\x01\0\0\0", "version 1");
    assert_refused("m.safetensors", b"\xff\xff\xff\xff\xff\0\0\0{}", "its header has over 100 MB");
    let header = br#"{"w":{"dtype":"F32","shape":[4000000000,4000000000],"data_offsets":[0,4]}}"#;
    let file = [&(header.len() as u64).to_le_bytes()[..], header, &[0; 4]].concat();
    assert_refused("m.safetensors", &file, "do not fit its shape");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damage_gives_a_graph_or_an_error(
        model in prop::sample::select(&MODELS[..]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4),
    ) {
        let mut bytes = read(model);
        edits.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        let file = memory(model, &bytes);
        match Graph::from_file(&file) {
            Ok(graph) => top_level(&graph).iter().for_each(|id| drop(graph.weight_statistics(id, &file))),
            Err(error) => prop_assert!(!matches!(error, Error::Read(_)), "{error}"),
        }
    }
}
