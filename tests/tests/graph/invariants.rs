//! Invariants of every drawing, checked from its JSON alone.

use std::collections::{HashMap, HashSet};

use scopeboard_tests::fixture;
use serde_json::Value;

use crate::support::{Drawn, Edge, FIXTURES, Node, drawn_by_command};

#[track_caller]
pub fn check(drawn: &Drawn) {
    let nodes: HashMap<&str, &Node> = drawn.nodes.iter().map(|node| (&*node.id, node)).collect();
    assert_eq!(nodes.len(), drawn.nodes.len(), "ids are unique");
    let mut families: HashMap<Option<&str>, Vec<&Node>> = HashMap::new();
    for node in &drawn.nodes {
        families.entry(node.parent.as_deref()).or_default().push(node);
        check_label(node);
        let (x, y, width, height) = match node.parent.as_deref().map(|parent| nodes[parent]) {
            Some(parent) => (parent.x, parent.y, parent.width, parent.height),
            None => (0, 0, drawn.width, drawn.height),
        };
        let inside = node.x > x
            && node.y > y
            && node.x + node.width < x + width
            && node.y + node.height < y + height;
        assert!(inside, "{node:?} lies inside its parent");
    }
    for node in &drawn.nodes {
        let children = families.get(&Some(&*node.id));
        assert_eq!(children.is_some(), node.open, "{node:?} shows children if it is open");
        let ops = children.map(|children| children.iter().map(|child| child.ops).sum());
        assert_eq!(ops.unwrap_or(node.ops), node.ops, "the children of {node:?} account for it");
    }
    for siblings in families.values() {
        for (index, a) in siblings.iter().enumerate() {
            for b in &siblings[..index] {
                assert!(
                    !meets(b, [a.x, a.y], [a.x + a.width, a.y + a.height]),
                    "{a:?} overlaps {b:?}"
                );
            }
        }
    }
    drawn.edges.iter().for_each(|edge| check_edge(edge, &nodes, &families));
}

/// Whether the box with these corners reaches into the node.
fn meets(node: &Node, [x0, y0]: [i64; 2], [x1, y1]: [i64; 2]) -> bool {
    x0.min(x1) < node.x + node.width
        && x0.max(x1) > node.x
        && y0.min(y1) < node.y + node.height
        && y0.max(y1) > node.y
}

/// A rough floor, at 13 pixels to the em. The browser tests measure real text.
fn check_label(node: &Node) {
    let least: i64 =
        node.label.chars().map(|c| if c >= '\u{3000}' && c.is_alphabetic() { 13 } else { 4 }).sum();
    assert!(!node.label.is_empty() && least < node.width, "the label of {node:?} fits");
}

/// Any curve between two of an edge's points stays within their box, so that box must be clear.
fn check_edge(
    edge: &Edge,
    nodes: &HashMap<&str, &Node>,
    families: &HashMap<Option<&str>, Vec<&Node>>,
) {
    let ends = [(&edge.from, edge.points[0]), (&edge.to, edge.points[edge.points.len() - 1])];
    let mut around: HashSet<Option<&str>> = HashSet::new();
    for (id, [x, y]) in ends {
        let node = nodes[&**id];
        let on_border = (node.x..=node.x + node.width).contains(&x)
            && [node.y, node.y + node.height].contains(&y);
        assert!(on_border && !node.open, "{edge:?} ends at the closed node {node:?}");
        let parents =
            std::iter::successors(Some(node), |node| Some(nodes[node.parent.as_deref()?]));
        around.extend(parents.map(|node| node.parent.as_deref()));
    }
    let others = around.iter().flat_map(|parent| &families[parent]);
    for other in others.filter(|other| !around.contains(&Some(&*other.id))) {
        let crossed = edge.points.windows(2).any(|step| meets(other, step[0], step[1]));
        assert!(!crossed, "{edge:?} runs through {other:?}");
    }
}

#[test]
fn hold_on_every_fixture() {
    for (case, run) in FIXTURES {
        let expected = std::fs::read(fixture(case).join("expected.json")).unwrap();
        let expected: Value = serde_json::from_slice(&expected).unwrap();
        for args in [&["--run", run][..], &["--run", run, "--expand-all"]] {
            let drawn = drawn_by_command(&fixture(case), args);
            let ops: usize = drawn.nodes.iter().filter(|n| n.parent.is_none()).map(|n| n.ops).sum();
            // The Keras model, which has no GraphDef, has seven layers.
            assert_eq!(
                ops as u64,
                expected["runs"][run]["graph"]["nodes"].as_u64().unwrap_or(7),
                "{case}"
            );
            assert!(drawn.notes.iter().all(|note| !note.contains("long edge")), "{case}");
        }
    }
}
