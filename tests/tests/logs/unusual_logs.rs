//! Cases that occur in real logs but not in the fixtures.

use std::process::Command;

use prost::Message;
use scopeboard_tests::log::Log;
use scopeboard_tests::{board, stdout_of};
use scopeboard_writer::proto::*;
use scopeboard_writer::record;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::support::{export, inspect};

/// One run, whose files are named `tfevents.0`, `tfevents.1` and so on.
fn run_of(files: impl IntoIterator<Item = Log>) -> TempDir {
    let temp = tempdir().unwrap();
    for (index, log) in files.into_iter().enumerate() {
        log.append_to(temp.path().join(format!("tfevents.{index}")));
    }
    temp
}

/// The exported steps, with the superseded ones in brackets.
fn marked(run: &TempDir, flags: &[&str]) -> String {
    let step = |row: &Value| match row["superseded"].as_bool().unwrap() {
        true => format!("[{}]", row["step"]),
        false => row["step"].to_string(),
    };
    export(run.path(), flags).iter().map(step).collect::<Vec<_>>().join(" ")
}

fn tensor(tag: &str, plugin: Option<&str>, tensor: TensorProto) -> SummaryValue {
    let metadata = plugin.map(|name| SummaryMetadata {
        plugin_data: Some(PluginData { plugin_name: name.into(), content: Vec::new() }),
        ..Default::default()
    });
    SummaryValue {
        tag: tag.into(),
        metadata,
        payload: Some(Payload::Tensor(tensor)),
        ..Default::default()
    }
}

fn floats(values: &[f32]) -> TensorProto {
    let tensor_shape = Some(TensorShapeProto::new([values.len() as i64]));
    TensorProto {
        dtype: data_type::FLOAT,
        tensor_shape,
        float_val: values.into(),
        ..Default::default()
    }
}

fn graph(names: &[&str]) -> GraphDef {
    let node = names.iter().map(|&name| NodeDef { name: name.into(), ..Default::default() });
    GraphDef { node: node.collect(), ..Default::default() }
}

#[test]
fn files_need_no_version_record() {
    let run =
        run_of([Log::default().curve(0.0, "loss", 0..4), Log::default().curve(10.0, "loss", 2..5)]);
    assert_eq!(marked(&run, &[]), "0 1 [2] [3] 2 3 4");
    assert_eq!(marked(&run, &["--purge_orphaned_data", "False"]), "0 1 2 3 2 3 4");
}

#[test]
fn files_are_ordered_by_age_and_not_by_name() {
    let newer = Log::new(10.0).graph(10.0, &graph(&["new"])).curve(10.0, "loss", 1..3);
    let older = Log::new(0.0).graph(0.0, &graph(&["old"])).curve(0.0, "loss", 0..3);
    let run = run_of([newer, older]);
    assert_eq!(marked(&run, &[]), "0 [1] [2] 1 2");
    assert_eq!(inspect(run.path())["runs"]["."]["graph"]["top_level"], json!(["new"]));
}

#[test]
fn a_graph_may_be_only_in_a_meta_graph() {
    let meta = MetaGraphDef { graph_def: graph(&["a/x", "a/y", "b"]).encode_to_vec() };
    let run = run_of([Log::new(0.0).event(0.0, 0, What::MetaGraphDef(meta.encode_to_vec()))]);
    let expected = json!({"nodes": 3, "edges": 0, "functions": 0, "top_level": ["a", "b"]});
    assert_eq!(inspect(run.path())["runs"]["."]["graph"], expected);
}

#[test]
fn an_undecodable_graph_does_not_affect_other_data() {
    let run = run_of([Log::new(0.0).event(0.0, 0, What::GraphDef(vec![0xff; 9])).curve(
        0.0,
        "loss",
        0..2,
    )]);
    let found = inspect(run.path());
    assert_eq!(found["runs"]["."]["scalars"], json!({"loss": 2}));
    assert!(found["problems"][0]["message"].as_str().unwrap().contains("graph cannot be read"));
}

#[test]
fn a_tag_may_hold_several_kinds() {
    let histogram = SummaryValue {
        tag: "w".into(),
        payload: Some(Payload::Histo(HistogramProto::default())),
        ..Default::default()
    };
    let log = Log::new(0.0).value(0.0, 0, histogram).curve(1.0, "w", 0..3).value(
        5.0,
        3,
        tensor("w", Some("scalars"), floats(&[1.0, 2.0])),
    );
    let found = &inspect(run_of([log]).path())["runs"]["."];
    assert_eq!(found["scalars"], json!({"w": 3}));
    assert_eq!(found["histograms"], json!({"w": 1}));
    assert_eq!(found["other"], json!({"scalars": {"w": 1}}));
}

#[test]
fn a_value_inherits_the_plugin_of_its_tags_first_value_across_files() {
    let value = |plugin| tensor("x", plugin, floats(&[1.0]));
    let first = Log::new(0.0).value(0.0, 0, value(Some("scalars"))).value(1.0, 1, value(None));
    let reopened = Log::new(2.0).value(2.0, 2, value(None)).scalar(3.0, 3, "x", 1.0).value(
        4.0,
        4,
        value(None),
    );
    let run = run_of([reopened.value(5.0, 0, tensor("nameless", None, floats(&[1.0]))), first]);
    assert_eq!(marked(&run, &[]), "0 1 2 3 4");
    assert_eq!(inspect(run.path())["runs"]["."]["other"], json!({"": {"nameless": 1}}));
}

#[test]
fn a_run_may_have_thousands_of_files() {
    // Each file begins at the last step of the previous file.
    let run = run_of((0..3000).map(|i| {
        let time = 10.0 * i as f64;
        Log::new(time).start(time, 2 * i).curve(time, "loss", 2 * i..2 * i + 3)
    }));
    let rows = export(run.path(), &[]);
    assert_eq!(rows.len(), 9000);
    let kept = rows.iter().filter(|row| row["superseded"] == false);
    assert!(kept.map(|row| row["step"].as_i64().unwrap()).eq(0..=6000));
}

#[test]
fn ranks_that_write_one_tag_at_once_all_keep_their_points() {
    let run = run_of([0.0, 0.1, 0.2].map(|time| Log::new(time).curve(time, "loss", 0..3)));
    assert_eq!(marked(&run, &[]), "0 1 2 0 1 2 0 1 2");
}

#[test]
fn narrowing_the_tags_does_not_change_what_is_superseded() {
    let first = Log::new(0.0).curve(0.0, "loss", 0..4).curve(0.0, "val", [1, 3]);
    let run = run_of([first, Log::new(10.0).start(10.0, 2).curve(10.0, "loss", 2..3)]);
    assert_eq!(marked(&run, &["--tag=val"]), "1 [3]");
}

#[test]
fn a_record_that_is_not_an_event_is_reported_and_skipped() {
    let mut log = Log::new(0.0).curve(0.0, "loss", 0..1);
    let offset = log.0.len();
    (0..2).for_each(|_| record::append(&mut log.0, b"\xffjunk"));
    let run = run_of([log.scalar(f64::NAN, 1, "loss", 1.0).curve(2.0, "loss", 2..3)]);
    assert_eq!(marked(&run, &[]), "0 1 2");
    let problems = &inspect(run.path())["problems"];
    assert_eq!(problems.as_array().unwrap().len(), 1);
    assert_eq!((&problems[0]["offset"], &problems[0]["bytes"]), (&json!(offset), &json!(42)));
}

#[test]
fn a_record_of_a_million_empty_values_or_nodes_takes_little_memory() {
    let empty_fields = b"\x0a\x00".repeat(1_000_000);
    let mut log = Log::new(0.0).event(0.0, 0, What::GraphDef(empty_fields.clone()));
    let mut summary = vec![0x2a];
    prost::encode_length_delimiter(empty_fields.len(), &mut summary).unwrap();
    record::append(&mut log.0, &[summary, empty_fields].concat());
    let run = run_of([log]);
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -d 64000 && exec "$@""#, "sh"]).arg(board().get_program());
    let table = stdout_of(command.args(["inspect", "--threads=1"]).arg(run.path()));
    assert!(table.contains("1,000,000 nodes"), "{table}");
}
