//! Bad and extreme input gives an error or a result, never a panic.

use proptest::prelude::*;
use proptest::sample::Index as Pick;
use proptest::test_runner::{Config, RngSeed};
use prost::Message;
use scopeboard_core::*;
use scopeboard_writer::proto::{Attr, AttrValue, GraphDef, NodeDef};

use crate::support::*;

#[test]
fn a_chain_of_100_000_nodes_builds_differentiates_and_runs() -> Result<()> {
    let session = fresh();
    let (x, one) = (placeholder(DType::F32, ()), constant(1.0));
    let y = (0..50_000).fold(x.clone(), |y, _| -(y + &one));
    let slope = gradients(&y, [&x])?.remove(0).unwrap();
    assert_eq!(session.feed(&x, 3).run([y, slope])?, [3, 1]);
    Ok(())
}

#[test]
fn a_gradient_ignores_a_loop_that_is_not_on_its_path() -> Result<()> {
    let session = fresh();
    let (x, scale) = (constant(2.0), constant(3.0));
    let [power] = while_loop([1.0], |[p]| p.less(10), |[p]| [p * &x]);
    assert_eq!(session.run(gradients(&(power * &scale), [&scale])?)?[0].clone().unwrap(), 16);
    Ok(())
}

#[test]
fn oversized_shapes_are_rejected_when_built_or_run() {
    let session = fresh();
    let (one, sizes) = (constant([[1.0]]), placeholder(DType::I64, [2]));
    let grow = |sizes: &Tensor| {
        let pads = stack([sizes, sizes], 1);
        [
            fill(sizes, 0.0),
            one.tile(sizes),
            one.broadcast_to(sizes),
            one.pad(pads),
            one.reshape(sizes),
            random_normal(sizes, 0, 1, 1),
        ]
    };
    for absurd in [[1 << 30, 1 << 30], [i64::MAX, 2], [i64::MIN, -2], [1 << 40, 0]] {
        assert!(grow(&constant(absurd)).into_iter().all(|tensor| session.run(tensor).is_err()));
        assert!(
            grow(&sizes).iter().all(|tensor| session.feed(&sizes, absurd).run(tensor).is_err())
        );
    }
    let tall = zeros([1 << 20, 1]);
    let refused = [
        zeros([1 << 30, 1 << 30]),
        constant_shaped(0, DType::F32, [1 << 40, 1 << 40]),
        placeholder(DType::F32, vec![1; 1000]),
        &tall + tall.transpose(),
        tall.matmul_transposed(&tall, [false, true]),
        range(0.0, 1e30, 1.0),
        range(i64::MIN, i64::MAX, 1),
        constant([0; 8]).one_hot(i32::MAX),
        dynamic_stitch([([i32::MAX], [[1, 2]])]),
        zeros([0]).split(usize::MAX, 0).remove(0),
    ];
    for tensor in refused {
        let error = session.run(tensor).unwrap_err().to_string();
        assert!(error.contains("too large") || error.contains("limit"), "{error}");
    }
}

/// A graph with most families of ops, and their gradients.
fn varied_graph() -> GraphDef {
    fresh();
    let w = variable(truncated_normal([2, 2, 1, 2], 0, 1, 1)).named("w");
    let x = ones([1, 4, 4, 1]).conv2d(&w, 1, Padding::Same).bias_add([1, 2]).max_pool(
        2,
        2,
        Padding::Valid,
    );
    let rows = x
        .avg_pool(2, 1, Padding::Same)
        .reshape([-1, 2])
        .tile([1, 2])
        .at(s![1.., ..])
        .gather([0, 2], 0);
    let rows = concat(rows.pad([[0, 0], [1, 1]]).split(2, 1), 1).transpose().slice([0, 0], [2, -1]);
    let rows = SparseTensor::new([[0, 1]], [2.0], [2, 2])
        .matmul(stack(rows.unstack(2, 0), 1).matmul(&rows));
    let loss = cond(
        rows.max().greater(0),
        || rows.sparse_softmax_cross_entropy([0, 1]).mean(),
        || rows.prod(),
    );
    let train = Optimizer::adam(0.1).minimize(&loss).unwrap();
    group([train, summary::scalar("loss", &loss).tensor().into()]).named("train");
    global_variables_initializer();
    GraphDef::decode(&Graph::current().export().unwrap()[..]).unwrap()
}

fn import_and_run(graph: &GraphDef) -> Result<()> {
    let session = Session::with_graph(&Graph::import(&graph.encode_to_vec())?);
    session.run("init")?;
    session.run("train")?;
    gradients(&session.graph().tensor("cond/Merge:0")?, [session.graph().tensor("w:0")?])
        .and_then(|found| session.run(found))?;
    Ok(())
}

#[test]
fn a_malformed_graph_is_refused_with_its_cause() {
    let good = varied_graph();
    import_and_run(&good).unwrap();
    let set = |node: &mut NodeDef, name: &str, value| {
        drop(node.attr.insert(name.into(), AttrValue { value: Some(value) }))
    };
    let broken = |edit: &dyn Fn(&mut NodeDef), causes: &[&str]| {
        let mut graph = good.clone();
        edit(graph.node.iter_mut().find(|node| node.name == "Conv2D").unwrap());
        fails(import_and_run(&graph), causes);
    };
    broken(&|node| node.op = "Conv9D".into(), &["unknown op 'Conv9D'", "'Conv2D'"]);
    broken(&|node| node.name = "w".into(), &["two nodes", "'w'"]);
    broken(&|node| node.input[0] = "nowhere".into(), &["'nowhere'"]);
    broken(&|node| node.input[0] = "w:3".into(), &["'w:3'"]);
    broken(&|node| node.input[0] = "BiasAdd".into(), &["cycle"]);
    broken(&|node| node.input[0] = "Reshape/shape".into(), &["int32"]);
    broken(&|node| node.input.truncate(1), &["expected 2 inputs"]);
    broken(&|node| node.attr.clear(), &["'strides' is missing"]);
    broken(&|node| set(node, "padding", Attr::I(1)), &["'padding' has the wrong type"]);
    broken(
        &|node| set(node, "data_format", Attr::S("NCHW".into())),
        &["'data_format'", "not supported"],
    );
    fails(Graph::import(b"\xFF\xFF\xFF"), &["malformed"]);
}

fn damage(graph: &mut GraphDef, (kind, target, source, number): (u8, Pick, Pick, i32)) {
    let other = source.get(&graph.node).clone();
    let node = target.get_mut(&mut graph.node);
    // A range that starts there would be within the limits, and would allocate 8 GiB.
    let number = if node.name.contains("range") { number.max(-3) } else { number };
    let attrs = node.attr.values_mut().filter_map(|attr| attr.value.as_mut());
    match kind {
        0 => (node.op, node.attr) = (other.op, other.attr),
        1 => node.input.push(format!("^{}", other.name)),
        2 | 3 if !node.input.is_empty() => *source.get_mut(&mut node.input) = other.name,
        _ => attrs.for_each(|attr| match attr {
            Attr::I(value) => *value = number.into(),
            Attr::B(flag) => *flag = !*flag,
            Attr::List(list) if list.i.len() == 4 => list.i[1] = number.into(),
            Attr::Tensor(tensor) if tensor.tensor_content.len() >= 4 => {
                tensor.tensor_content[..4].copy_from_slice(&number.to_le_bytes())
            }
            Attr::Tensor(tensor) => tensor.int_val.fill(number),
            _ => {}
        }),
    }
}

#[test]
fn a_damaged_graph_never_panics() {
    let good = varied_graph();
    let config = Config {
        cases: 64,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(1),
        ..Config::default()
    };
    let edit =
        (0..8_u8, any::<Pick>(), any::<Pick>(), prop_oneof![4 => -3..6, 1 => Just(i32::MIN)]);
    proptest!(config, |(edits in prop::collection::vec(edit, 1..4))| {
        let mut graph = good.clone();
        edits.into_iter().for_each(|edit| damage(&mut graph, edit));
        if let Err(error) = import_and_run(&graph) {
            prop_assert!(!error.to_string().is_empty());
        }
    });
}
