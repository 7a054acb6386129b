//! The folds of a model, on small op graphs that are written as text.

use foldhash::HashMap;
use proptest::prelude::*;

use super::{Folding, Kind, NodeId};
use crate::ops::{Edge, Module, Op, OpGraph, Role, Shape, Weight};
use crate::{Graph, View};

/// Each op is `path/name Type input…`. An input that begins with `w` is a new weight, and one that
/// begins with `0` is a literal.
fn graph_of(text: &str, whole_model: bool) -> Graph {
    let mut graph = OpGraph { whole_model, ..OpGraph::default() };
    let mut ids = HashMap::default();
    for line in text.split(';').filter(|line| !line.trim().is_empty()) {
        let words: Vec<&str> = line.split_whitespace().collect();
        let scope = words[0].rsplit_once('/').map_or("", |(scope, _)| scope);
        let module = graph.modules.add_path(scope.split('/'), |_| Module::default()).unwrap();
        let role = match words[1] {
            "Input" => Role::Input,
            "Output" => Role::Output,
            _ => Role::Compute,
        };
        let (name, op_type, terminal) = (words[0].into(), words[1].into(), role != Role::Compute);
        let op = graph.ops.add_node(Op { name, op_type, module, role, terminal, ..Op::default() });
        for &input in &words[2..] {
            let source = ids.get(input).copied().unwrap_or_else(|| {
                if input.starts_with('0') {
                    let literal = Op { role: Role::Argument, value: input.into(), ..Op::default() };
                    return graph.ops.add_node(Op { module, ..literal });
                }
                assert!(input.starts_with('w'), "{input}");
                let weights =
                    vec![Weight { shape: Some(Shape::new(vec![8, 8])), ..Weight::default() }];
                graph.ops.add_node(Op {
                    name: input.into(),
                    role: Role::Weight,
                    module,
                    weights,
                    ..Op::default()
                })
            });
            graph.ops.add_edge(source, op, Edge::default());
        }
        ids.insert(words[0], op);
    }
    Graph::new(graph)
}

fn auxiliary_ops(text: &str) -> String {
    let Graph { tree, .. } = graph_of(text, true);
    let nodes = tree.subtree(NodeId::ROOT).into_iter().map(|node| &tree[node]);
    let found = nodes.filter(|node| node.auxiliary.is_some() && matches!(node.kind, Kind::Op(_)));
    let mut ids: Vec<&str> = found.map(|node| &*node.id).collect();
    ids.sort_unstable();
    ids.join(" ")
}

fn visible_ids(graph: &Graph, view: &View) -> Vec<String> {
    let visible = graph.show(view);
    (1..visible.items.len()).map(|item| visible.id(item).to_owned()).collect()
}

fn outline(graph: &Graph) -> String {
    let mut text = Vec::new();
    graph.show(&View::default()).write_outline(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

const SIZES: &str =
    "x Input; a MatMul x w; s Shape a; g Gather s; c Concat g; r Reshape a c; y Output r";

#[test]
fn sizes_positions_and_masks_are_auxiliary() {
    assert_eq!(auxiliary_ops(SIZES), "c g s");
    let positions =
        "x Input; s aten.sym_size.int x; p aten::arange s; e Gather w p; a Add x e; y Output a";
    assert_eq!(auxiliary_ops(positions), "p s");
    let named = "x Input; mask Input; m Cast mask; n Sub m; a MatMul x w; b Mul a n; y Output b";
    assert_eq!(auxiliary_ops(named), "m n");
    let padding = "x Input; e Gather w x; m Equal x; n Cast m; a Add e n; s Softmax a; y Output s";
    assert_eq!(auxiliary_ops(padding), "m n");
}

#[test]
fn a_real_computation_is_not_auxiliary() {
    for text in [
        "x Input; r Range; s Sin r; a Add x s; y Output a",
        "x Input; d Div x; g Greater d; c Cast g; a MatMul c w; s Softmax a; y Output s",
        "x Input; z Input; d Mul z; a MatMul x w; b Add a d; y Output b",
        "x Input; a MatMul x w; s Shape a; g Gather s; y Output g",
        "x Input; n RandomNormal; m Mul n; a MatMul x w; b Add a m; y Output b",
        "x Input; t Transpose w; e Exp t; a MatMul x e; y Output a",
    ] {
        assert_eq!(auxiliary_ops(text), "", "{text}");
    }
}

#[test]
fn folded_ops_appear_when_asked_for() {
    let graph = graph_of(SIZES, true);
    assert_eq!(visible_ids(&graph, &View::default()), ["a", "sizes", "r", "x", "y"]);
    let visible = graph.show(&View::default());
    assert_eq!(visible.bundles.iter().filter(|bundle| !bundle.hidden).count(), 3);

    let found = View { open: graph.details("g").unwrap().ancestors, ..View::default() };
    assert_eq!(visible_ids(&graph, &found), ["a", "sizes", "c", "g", "s", "r", "x", "y"]);
    for view in [View { all: true, ..View::default() }, View { auxiliary: true, ..View::default() }]
    {
        assert_eq!(visible_ids(&graph, &view), ["a", "c", "g", "r", "s", "x", "y"]);
        assert!(graph.show(&view).bundles.iter().all(|bundle| !bundle.hidden));
    }
}

#[test]
fn only_the_outline_of_a_model_file_has_folds() {
    assert!(outline(&graph_of(SIZES, true)).contains("sizes/"));
    let logged = graph_of(SIZES, false);
    assert!(visible_ids(&logged, &View::default()).contains(&"sizes".into()));
    assert!(!outline(&logged).contains("sizes") && outline(&logged).contains("g (Gather)\n  <- s"));
}

/// A chain of blocks. `extra` gives more ops for a block, in which `@` is the block's path.
fn blocks(count: usize, extra: impl Fn(usize) -> &'static str) -> Graph {
    let mut text = String::from("x Input; start Relu x;");
    let mut last = "start".to_owned();
    for index in 0..count {
        let block = format!(
            "@/a MatMul {last} w; @/b Relu @/a; @/c MatMul @/b w; @/d Add @/c {last}; {};",
            extra(index)
        );
        text += &block.replace('@', &format!("h.{index}"));
        last = format!("h.{index}/d");
    }
    graph_of(&format!("{text} y Output {last}"), true)
}

#[test]
fn three_blocks_stack_even_if_the_first_does_a_little_more() {
    let first = |graph: Graph| visible_ids(&graph, &View::default()).join(" ");
    assert_eq!(first(blocks(2, |_| "")), "h.0 h.1 start x y");
    assert_eq!(first(blocks(3, |_| "")), "h.[0-2] start x y");
    for extra in ["@/s Shape @/a; @/r Range @/s; @/m Less @/r", "@/t Cast @/a"] {
        for count in [3, 8] {
            let graph = blocks(count, |index| if index == 0 { extra } else { "" });
            assert_eq!(first(graph), format!("h.[0-{}] start x y", count - 1));
        }
    }
    let wider = blocks(3, |index| if index == 1 { "@/e MatMul @/a w" } else { "" });
    assert_eq!(first(wider), "h.0 h.1 h.2 start x y");
}

#[test]
fn a_block_that_computes_something_else_is_in_no_stack() {
    for (usual, odd) in [
        ("@/e Gelu @/a", "@/e Relu @/a"),
        ("@/e Gelu @/a", ""),
        ("@/e Gelu @/a", "@/e Gelu @/b"),
        ("@/e Mul @/a 0.5", "@/e Mul @/a 0.25"),
    ] {
        for (count, at) in [(4, 0), (4, 2), (4, 3), (9, 0), (9, 5), (9, 8)] {
            let Graph { tree, .. } = blocks(count, |index| if index == at { odd } else { usual });
            let block = tree.find(&format!("h.{at}")).unwrap();
            assert_eq!(tree[block].parent, NodeId::ROOT, "{odd} in block {at} of {count}");
        }
    }
    let Graph { tree, .. } = blocks(4, |index| if index == 2 { "@/t Cast @/a" } else { "" });
    assert_eq!(tree[tree.find("h.2").unwrap()].parent, NodeId::ROOT);
}

#[test]
fn a_flat_model_is_cut_between_its_residual_blocks() {
    let name = |index: usize| "n".repeat(index + 1);
    let mut text = format!("{} Input;", name(0));
    for index in 1..=40 {
        let (last, own) = (name(index - 1), name(index));
        text += &format!(
            "{own}a MatMul {last} w; {own}b Relu {own}a; {own}c MatMul {own}b w; {own} Add {own}c {last};"
        );
    }
    let graph = graph_of(&format!("{text} y Output {}", name(40)), true);
    let visible = graph.show(&View::default());
    assert!((8..=14).contains(&visible.items.len()));
    assert!(visible.bundles.iter().all(|bundle| bundle.tensors.len() == 1));
    assert_eq!(visible.bundles.len(), visible.items.len() - 2);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: proptest::test_runner::RngSeed::Fixed(14),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_model_has_a_small_first_view_that_accounts_for_every_op(
        ops in prop::collection::vec((0..7_usize, 0..9_usize, 1..6_usize, 1..30_usize), 1..300),
        scoped in any::<bool>(),
    ) {
        const TYPES: [&str; 7] = ["MatMul", "Add", "Shape", "Range", "Gather", "Relu", "Softmax"];
        let mut names = vec!["x".to_owned()];
        let mut text = String::from("x Input;");
        for (index, &(op_type, scope, near, far)) in ops.iter().enumerate() {
            let scope = if scoped && scope > 1 { format!("m/h.{}/", index / 9) } else { String::new() };
            let [near, far] = [near, far].map(|back| &names[names.len().saturating_sub(back)]);
            let other = if op_type == 0 { "w" } else { far };
            text += &format!("{scope}n{index}x {} {near} {other};", TYPES[op_type]);
            names.push(format!("{scope}n{index}x"));
        }
        let graph = graph_of(&format!("{text} y Output {}", names[ops.len()]), true);
        let first = graph.show(&View::default());
        prop_assert!(first.items.len() <= 40, "{}", first.items.len());
        let closed = first.items.iter().filter(|item| !item.open);
        let counted: usize = closed.map(|item| graph.tree[item.node].totals.ops).sum();
        prop_assert_eq!(counted, graph.ops.ops.node_count());

        let all = graph.show(&View { all: true, ..View::default() });
        let nodes = || all.items.iter().map(|item| &graph.tree[item.node]);
        prop_assert_eq!(nodes().filter(|node| matches!(node.kind, Kind::Op(_))).count(), ops.len() + 2);
        prop_assert!(nodes().all(|node| node.folding != Folding::Auxiliary));
    }
}
