//! Colours the visible nodes, and says in a legend what the colours mean.
//!
//! A colour is a translucent tint, so that it suits a light page and a dark one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::picture::{Legend, Paint, Swatch, Tint};

use super::ops::Op;
use super::text::{self, shorten};
use super::tree::{Kind, Node, NodeId};
use super::view::{Colouring, Visible};
use super::{ChangeKind, Graph};

/// The most entries in a legend, not counting "other".
const MAX_ENTRIES: usize = 10;
const PALETTE: [u32; MAX_ENTRIES] = [
    0x2f7df6, 0x10b981, 0xf5a50b, 0x9b5cf6, 0xec4899, 0x06c3e0, 0x8fc412, 0xf4541d, 0x9a6a3a,
    0x2433b8,
];
const CLASS_OPACITY: u8 = 26;
/// An open scope keeps a faint tint.
const OPEN_OPACITY: u8 = 6;
const HEAT: u32 = 0xf0522c;
const OTHER: u32 = 0x8a93a3;

impl Colouring {
    /// The colourings for which the graph has data.
    pub fn available(graph: &Graph) -> Vec<Self> {
        let has_devices = graph.ops.ops.node_indices().any(|op| !graph.device(op).is_empty());
        let all = [
            (Self::Changes, !graph.op_changes.is_empty()),
            (Self::Structure, true),
            (Self::OpType, true),
            (Self::Device, has_devices),
            (Self::Parameters, graph.tree[NodeId::ROOT].totals.parameters > 0),
            (Self::MultiplyAdds, graph.tree[NodeId::ROOT].totals.multiply_adds > 0),
            (Self::Time, graph.profile.is_some()),
            (Self::Memory, graph.profile.is_some()),
        ];
        all.into_iter().filter_map(|(colouring, has)| has.then_some(colouring)).collect()
    }

    /// A paint for each item.
    pub(crate) fn paint(self, visible: &Visible<'_>) -> (Vec<Paint>, Legend) {
        let graph = visible.graph;
        let at_step = |what: &str| match &graph.profile {
            Some(profile) => format!("{what} in {}", shorten(&profile.name, 30)),
            None => format!("{what}: no step statistics"),
        };
        // An open scope shows the costs of what is in it, and gets no colour for the rest.
        let is_shown = |&(node, _): &(NodeId, _)| {
            graph.tree[node].kind != Kind::Scope
                || graph.tree[node].own_op.is_some()
                || !visible.items[visible.item_of(node)].open
        };
        let costs = || graph.costs().filter(is_shown);
        let totals = || {
            let closed = visible.items.iter().filter(|item| !item.open);
            closed.map(|item| (item.node, graph.tree[item.node].totals))
        };
        match self {
            Self::Changes => by_change(visible),
            Self::Structure => by_structure(visible),
            Self::OpType => by_category(visible, "Op type", |_, op| &op.op_type),
            Self::Device => by_category(visible, "Device", |id, _| graph.device(id)),
            Self::Parameters => {
                let amounts = totals().map(|(node, totals)| (node, totals.parameters));
                by_amount(visible, "Parameters".into(), amounts, text::parameters)
            }
            Self::MultiplyAdds => {
                let amounts = totals().map(|(node, totals)| (node, totals.multiply_adds));
                by_amount(visible, "Multiply-adds".into(), amounts, text::multiply_adds)
            }
            Self::Time => {
                let amounts = costs().map(|(node, cost)| (node, cost.nanoseconds));
                by_amount(visible, at_step("Time"), amounts, text::duration)
            }
            Self::Memory => {
                let amounts = costs().map(|(node, cost)| (node, cost.bytes));
                by_amount(visible, at_step("Memory"), amounts, text::bytes)
            }
        }
    }
}

/// Past the end of the palette, hues are a golden angle apart, so that no colour repeats.
fn class_colour(number: usize) -> u32 {
    if let Some(&rgb) = PALETTE.get(number) {
        return rgb;
    }
    let hue = (215.0 + 137.508 * number as f64) % 360.0;
    let lightness = [0.54, 0.42, 0.64][number / 8 % 3];
    let amplitude = 0.8 * f64::min(lightness, 1.0 - lightness);
    [0.0, 8.0, 4.0].into_iter().fold(0, |rgb, phase| {
        let k = (phase + hue / 30.0) % 12.0;
        let channel = lightness - amplitude * (k - 3.0).min(9.0 - k).clamp(-1.0, 1.0);
        rgb << 8 | (channel * 255.0).round() as u32
    })
}

fn swatch(rgb: u32, text: &str) -> Swatch {
    Swatch { tint: Tint { rgb, opacity: CLASS_OPACITY }, text: shorten(text, 44) }
}

fn by_change(visible: &Visible<'_>) -> (Vec<Paint>, Legend) {
    let colour = |kind| match kind {
        ChangeKind::Added => 0x10b981,
        ChangeKind::Removed => 0xef3b4a,
        ChangeKind::Changed => 0xf5a50b,
    };
    let change_kinds = visible.graph.change_kinds();
    let paints = visible.items.iter().map(|item| {
        let opacity = if item.open { OPEN_OPACITY } else { CLASS_OPACITY };
        let tint = change_kinds[item.node.index()].map(|kind| Tint { rgb: colour(kind), opacity });
        Paint { tint, ..Paint::default() }
    });
    let entries = [ChangeKind::Added, ChangeKind::Removed, ChangeKind::Changed]
        .map(|kind| swatch(colour(kind), kind.word()));
    (paints.collect(), Legend { title: "Changes".into(), entries: entries.into() })
}

fn by_structure(visible: &Visible<'_>) -> (Vec<Paint>, Legend) {
    let tree = &visible.graph.tree;
    let mut classes: BTreeMap<usize, Vec<&Node>> = BTreeMap::new();
    let paints = visible.items.iter().map(|item| {
        let node = &tree[item.node];
        let Some(class) = node.structure.filter(|_| !item.aside) else { return Paint::default() };
        classes.entry(class).or_default().push(node);
        let opacity = if item.open { OPEN_OPACITY } else { CLASS_OPACITY };
        Paint { tint: Some(Tint { rgb: class_colour(class), opacity }), ..Paint::default() }
    });
    let paints = paints.collect();
    if visible.graph.ops.recorded {
        classes.retain(|_, nodes| nodes.len() > 1 || nodes[0].kind == Kind::Stack);
    }
    let entries = classes.iter().take(MAX_ENTRIES).map(|(&class, nodes)| {
        let mut labels: Vec<&str> = nodes.iter().map(|node| node.title()).collect();
        labels.sort_by(|a, b| text::natural_order(a, b));
        labels.dedup();
        let more = if labels.len() > 2 { ", …" } else { "" };
        swatch(class_colour(class), &(labels[..labels.len().min(2)].join(", ") + more))
    });
    (paints, Legend { title: "Built alike".into(), entries: entries.collect() })
}

/// An op has its category's colour. A closed scope has a bar of the categories within it, and the
/// colour itself if there is only one.
fn by_category<'a>(
    visible: &Visible<'a>,
    title: &str,
    category: impl Fn(super::ops::OpId, &'a Op) -> &'a str,
) -> (Vec<Paint>, Legend) {
    let Graph { ops, tree, .. } = visible.graph;
    let drawn = ops.ops.node_indices().filter(|&op| !tree.is_embedded(op));
    let drawn: Vec<(usize, &str)> =
        drawn.map(|op| (visible.item_of(tree.node_of(op)), category(op, &ops.ops[op]))).collect();

    // Colours go first to the categories of visible ops, then hidden ops, then housekeeping.
    let mut counts_by_name: BTreeMap<&str, [usize; 3]> = BTreeMap::new();
    for &(item, name) in drawn.iter().filter(|(_, name)| !name.is_empty()) {
        let node = &tree[visible.items[item].node];
        let seen = matches!(node.kind, Kind::Op(_));
        counts_by_name.entry(name).or_default()
            [if node.housekeeping { 2 } else { usize::from(!seen) }] += 1;
    }
    let mut names: Vec<&str> = counts_by_name.keys().copied().collect();
    names.sort_by_key(|name| Reverse(counts_by_name[name]));
    names.truncate(MAX_ENTRIES);
    let colour = |slot: usize| if slot < names.len() { class_colour(slot) } else { OTHER };

    let mut counts = vec![[0; MAX_ENTRIES + 1]; visible.items.len()];
    for &(item, name) in &drawn {
        counts[item][names.iter().position(|&known| known == name).unwrap_or(MAX_ENTRIES)] += 1;
    }
    let paints = counts.iter().map(|counts| {
        let present = counts.iter().enumerate().filter(|(_, count)| **count > 0);
        let shares: Vec<(u32, usize)> =
            present.map(|(slot, &count)| (colour(slot), count)).collect();
        match shares[..] {
            [(rgb, _)] => {
                Paint { tint: Some(Tint { rgb, opacity: CLASS_OPACITY }), ..Paint::default() }
            }
            _ => Paint { shares, ..Paint::default() },
        }
    });
    let mut entries: Vec<Swatch> =
        names.iter().enumerate().map(|(slot, name)| swatch(colour(slot), name)).collect();
    if counts.iter().any(|counts| counts[MAX_ENTRIES] > 0) {
        entries.push(swatch(
            OTHER,
            if counts_by_name.len() > names.len() { "other" } else { "none given" },
        ));
    }
    (paints.collect(), Legend { title: title.into(), entries })
}

/// Shades closed nodes by the square root of their share of the largest amount, so that small
/// amounts still show.
fn by_amount(
    visible: &Visible<'_>,
    title: String,
    amounts: impl Iterator<Item = (NodeId, u64)>,
    describe: fn(u64) -> String,
) -> (Vec<Paint>, Legend) {
    let mut totals = vec![0_u64; visible.items.len()];
    for (node, amount) in amounts {
        let total = &mut totals[visible.item_of(node)];
        *total = total.saturating_add(amount);
    }
    let most = totals.iter().copied().max().unwrap_or(0);
    let tint = |amount: u64| Tint {
        rgb: HEAT,
        opacity: (4.0 + 62.0 * (amount as f64 / most as f64).sqrt()) as u8,
    };
    let paints = totals
        .iter()
        .map(|&total| Paint { tint: (total > 0).then(|| tint(total)), ..Paint::default() });
    let steps = [most, most / 2, most / 5, most / 50].into_iter().filter(|&amount| amount > 0);
    let entries = steps.map(|amount| Swatch { tint: tint(amount), text: describe(amount) });
    let none = (most == 0).then(|| swatch(OTHER, "none for any node"));
    (paints.collect(), Legend { title, entries: entries.chain(none).collect() })
}
