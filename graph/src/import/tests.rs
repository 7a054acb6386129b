//! Tests the model format interface with a format that no other code knows.

use std::cell::Cell;
use std::io;
use std::ops::Range;

use bytes::Bytes;

use super::*;
use crate::View;
use crate::ops::{Attribute, AttributeValue, Edge, Module, Op, OpGraph, Shape, TagRules, Weight};

/// `TOY`, the header's length in four digits, the header, and then weights. The header has a line
/// for each op of a chain: its name, its dotted module path, its type, and its width.
const TOY: ModelFormat =
    ModelFormat { recognises: |_, head| head.starts_with(b"TOY"), import: import_toy };

fn import_toy(file: &dyn ModelFile) -> Result<OpGraph, Error> {
    let text = |range| -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&file.read(range).map_err(Error::Read)?).into())
    };
    let number =
        |text: &str| text.parse::<i64>().map_err(|cause| Error::invalid("not a toy", cause));
    let tag_rules = TagRules { dotted: true, ..TagRules::default() };
    let mut graph = OpGraph { tag_rules, ..OpGraph::default() };
    let mut previous = None;
    for line in text(7..7 + number(&text(3..7)?)? as u64)?.lines() {
        let [name, path, op_type, width] = line.split(' ').collect::<Vec<_>>()[..] else {
            return Err(Error::invalid("not a toy", line));
        };
        let describe = |_: &str| Module { class: "Block".into(), ..Module::default() };
        let value = AttributeValue::Text(width.into());
        let shape = Some(Shape::new(vec![number(width)?]));
        let op = graph.ops.add_node(Op {
            name: name.into(),
            op_type: op_type.into(),
            module: graph.modules.add_path(path.split('.'), describe)?,
            label: Some(op_type.to_lowercase().into()),
            anonymous: true,
            attributes: vec![Attribute { name: "width".into(), value, internal: false }],
            weights: vec![Weight {
                name: "bias".into(),
                shape: shape.clone(),
                ..Weight::default()
            }],
            shapes: vec![shape],
            ..Op::default()
        });
        if let Some(previous) = previous.replace(op) {
            graph.ops.add_edge(previous, op, Edge::default());
        }
    }
    Ok(graph)
}

/// A file that counts the bytes read from it.
struct Counted {
    file: InMemory<'static>,
    read: Cell<u64>,
}

impl ModelFile for Counted {
    fn name(&self) -> &str {
        self.file.name()
    }

    fn size(&self) -> u64 {
        self.file.size()
    }

    fn read(&self, range: Range<u64>) -> io::Result<Bytes> {
        self.file.read(range).inspect(|bytes| self.read.update(|sum| sum + bytes.len() as u64))
    }
}

fn file(name: &'static str, bytes: impl Into<Bytes>) -> Counted {
    Counted { file: InMemory { name, bytes: bytes.into() }, read: Cell::new(0) }
}

fn toy_file(header: &str) -> Counted {
    file("model.toy", format!("TOY{:04}{header}{}", header.len(), "w".repeat(1 << 20)))
}

fn import(file: &dyn ModelFile) -> Result<Graph, Error> {
    import_any(&[GRAPH_DEF, KERAS_JSON, TOY], file)
}

const MODEL: &str = "n1 encoder.0 Gemm 8\nn2 encoder.1 Gemm 4\nn3 head Softmax 2";

#[test]
fn a_new_format_is_folded_by_its_module_paths() {
    let graph = import(&toy_file(MODEL)).unwrap();
    let mut outline = Vec::new();
    graph.show(&View { all: true, ..View::default() }).write_outline(&mut outline).unwrap();
    let expected = "\
encoder/ (Block · 2 ops · 12 params)
  0/ (Block · 1 op · 8 params)
    gemm (Gemm · bias)
  1/ (Block · 1 op · 4 params)
    gemm (Gemm · bias)
      <- ../0/gemm (8)
head/ (Block · 1 op · 2 params)
  softmax (Softmax · bias)
    <- ../encoder/1/gemm (4)
";
    assert_eq!(String::from_utf8(outline).unwrap(), expected);
    assert_eq!(graph.details("n2").unwrap().attributes, [("width".into(), "4".into())]);
    assert_eq!(graph.matcher().attach("norm/encoder.1.bias").unwrap().node, "encoder/1");
}

#[test]
fn a_new_format_is_compared_without_its_generated_names() {
    let edited = "n7 encoder.0 Gemm 8\nn8 encoder.1 Gemm 6\nn9 head Softmax 2\nn10 tail.0 Log 2";
    let [a, b] = [MODEL, edited].map(|header| import(&toy_file(header)).unwrap());
    let changes = |a, b| -> Vec<String> {
        let changes = Graph::compare(a, b).changes().into_iter();
        changes.map(|one| format!("{} {}", one.change.word(), one.name)).collect()
    };
    assert_eq!(changes(&a, &b), ["added tail", "changed encoder/1/Gemm"]);
    assert_eq!(changes(&b, &a), ["removed tail", "changed encoder/1/Gemm"]);
}

#[test]
fn a_format_can_leave_the_weights_unread() {
    let file = toy_file(MODEL);
    import(&file).unwrap();
    assert!(file.read.get() < 2 * HEAD_BYTES, "{}", file.read.get());
}

#[test]
fn foreign_truncated_and_too_deep_files_give_errors() {
    let message = |file: Counted| import(&file).err().unwrap().to_string();
    assert!(message(file("a.xyz", "\x01\x02")).starts_with("the file is in no model format"));
    assert!(message(file("cut.toy", "TOY9999n1")).starts_with("cannot read the graph"));
    assert_eq!(message(toy_file("n1")), "not a toy: n1");
    assert!(message(toy_file(&format!("n {}m Op 1", "m.".repeat(299)))).contains("300 deep"));
}

#[test]
fn the_registered_formats_recognise_their_files() {
    let keras = file("model.json", r#"{"class_name": "Dense", "config": {"name": "d"}}"#);
    assert!(Graph::from_file(&keras).unwrap().details("d").is_some());
    let graph_def = file("model.pb", &b"\x0a\x03\x0a\x01n"[..]);
    assert!(Graph::from_file(&graph_def).unwrap().details("n").is_some());
}
