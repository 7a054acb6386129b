use std::fmt::Debug;

use prost::Message;
use scopeboard_core::*;
use scopeboard_writer::proto::{GraphDef, NodeDef};

/// Resets the default graph, and returns a session for the new graph.
pub fn fresh() -> Session {
    reset_default_graph();
    Session::new()
}

pub fn initialise(session: &Session) -> Result<()> {
    session.run(global_variables_initializer())
}

/// A float32 placeholder of any shape.
pub fn anything() -> Tensor {
    placeholder(DType::F32, Shape::UNKNOWN)
}

pub fn node_names() -> Vec<String> {
    Graph::current().operations().iter().map(|operation| operation.name().unwrap()).collect()
}

pub fn shape_of(tensor: &Tensor) -> String {
    tensor.shape().unwrap().to_string()
}

pub fn exported_node(name: &str) -> NodeDef {
    let graph = GraphDef::decode(&Graph::current().export().unwrap()[..]).unwrap();
    graph.node.into_iter().find(|node| node.name == name).unwrap()
}

/// The error, whose message must contain each of `parts`.
#[track_caller]
pub fn fails<T: Debug>(result: Result<T>, parts: &[&str]) -> Error {
    let error = result.unwrap_err();
    for part in parts {
        assert!(error.to_string().contains(part), "{part:?} is missing from: {error}");
    }
    error
}

#[track_caller]
pub fn assert_close(actual: &Array, expected: &[f64], tolerance: f64) {
    let actual = actual.to_vec::<f64>().unwrap();
    assert_eq!(actual.len(), expected.len());
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!(
            (actual - expected).abs() <= tolerance,
            "element {index}: {actual} is not {expected}"
        );
    }
}

/// Float64 values that depend only on the arguments.
pub fn noise(shape: &[usize], range: std::ops::Range<f64>, seed: i64) -> Array {
    Graph::new().as_default(|| {
        let low = constant_as(range.start, DType::F64);
        Session::new().run(random_uniform(shape, low, range.end, seed)).unwrap()
    })
}
