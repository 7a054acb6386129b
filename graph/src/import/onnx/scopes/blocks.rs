//! Cuts a graph that has no modules into blocks, at the tensors that all of the flow passes through.

use std::ops::Range;

use super::Scopes;
use super::paths::Segment;
use crate::Error;
use crate::hash::hash;
use crate::import::onnx::roles::is_layer;
use crate::ops::{ModuleId, Role};

/// A graph with no more nodes than this is readable as it is.
const MIN_NODES: usize = 24;
/// A layer with more nodes than this, and than a sixth of the graph, is cut again.
const MAX_LAYER: usize = 60;
/// The most layers in a block that repeats.
const MAX_PERIOD: usize = 8;
/// A pattern that comes fewer times than this is taken for chance.
const MIN_TURNS: usize = 3;

/// A core, which is one major node or one residual branch, and the minor nodes after it. Its
/// numbers are positions in the flow.
struct Layer {
    nodes: Range<usize>,
    core_end: usize,
}

impl Scopes<'_> {
    /// Acts only if nearly all of `nodes` are in one module.
    pub(super) fn cut_into_blocks(&mut self, nodes: &[usize]) -> Result<(), Error> {
        let Some(module) = nodes.get(nodes.len() / 2).and_then(|&item| self.placed[item]) else {
            return Ok(());
        };
        let members: Vec<usize> =
            nodes.iter().copied().filter(|&item| self.placed[item] == Some(module)).collect();
        if members.len() <= MIN_NODES || 10 * members.len() < 9 * nodes.len() {
            return Ok(());
        }
        let (trunk, side): (Vec<_>, Vec<usize>) =
            members.iter().partition(|&&one| self.roles.in_flow[one]);
        let layers = self.layers(&trunk);
        if layers.len() < 2 {
            return Ok(());
        }
        let signature = |layer: &Layer| {
            let core = trunk[layer.nodes.start..layer.core_end].iter();
            core.map(|&item| hash(self.flat.items[item].op_type)).fold(0, u64::wrapping_add)
        };
        let signatures: Vec<u64> = layers.iter().map(signature).collect();
        for (number, block) in blocks(&layers, &signatures).into_iter().enumerate() {
            let parts: Vec<&[usize]> = block.into_iter().map(|nodes| &trunk[nodes]).collect();
            self.add_block(module, number, &parts)?;
        }
        side.iter().for_each(|&item| self.placed[item] = None);
        self.place_by_neighbours(&members, module, false);
        Ok(())
    }

    fn layers(&self, trunk: &[usize]) -> Vec<Layer> {
        let Some(&first) = trunk.iter().min() else { return Vec::new() };
        // Indexed by item, from `first` on.
        let mut positions = vec![None; trunk.iter().max().map_or(0, |last| last + 1 - first)];
        (0..).zip(trunk).for_each(|(position, item)| positions[item - first] = Some(position));
        let position_of =
            |item: usize| -> Option<usize> { *positions.get(item.checked_sub(first)?)? };
        let mut last_use: Vec<usize> = (0..trunk.len()).collect();
        for (position, &item) in trunk.iter().enumerate() {
            for source in self.flat.items[item].sources().filter_map(position_of) {
                last_use[source] = last_use[source].max(position);
            }
        }
        let major: Vec<bool> = trunk.iter().map(|&item| self.is_major(item)).collect();
        // A mask or a skip connection spans many layers, so ever shorter edges are ignored.
        let mut span = trunk.len();
        loop {
            let layers = cut(&last_use, &major, span);
            let largest = layers.iter().map(|layer| layer.nodes.len()).max().unwrap_or(0);
            if largest <= MAX_LAYER.max(trunk.len() / 6) || span <= MAX_LAYER / 2 {
                return layers;
            }
            span = span * 2 / 3;
        }
    }

    fn is_major(&self, item: usize) -> bool {
        let op_type = self.flat.items[item].op_type;
        let table = self.flat.items[item].source(0).map(|source| self.roles.roles[source]);
        is_layer(op_type) || op_type == "Gather" && table == Some(Role::Weight)
    }

    fn add_block(
        &mut self,
        parent: ModuleId,
        number: usize,
        layers: &[&[usize]],
    ) -> Result<(), Error> {
        let class = if let [only] = layers { self.class(only) } else { String::new() };
        let block = Segment { name: &format!("block_{number}"), class: &class, call: 0 };
        let block = self.child(parent, &block)?;
        for (number, nodes) in layers.iter().enumerate() {
            let layer =
                Segment { name: &format!("part_{number}"), class: &self.class(nodes), call: 0 };
            let module = if layers.len() > 1 && nodes.len() > 1 {
                self.child(block, &layer)?
            } else {
                block
            };
            nodes.iter().for_each(|&item| self.placed[item] = Some(module));
        }
        Ok(())
    }

    /// Says what a layer holds, such as `Conv, Relu` or `3 Conv`.
    fn class(&self, nodes: &[usize]) -> String {
        let op_type = |&item: &usize| self.flat.items[item].op_type;
        let majors: Vec<&str> =
            nodes.iter().filter(|&&item| self.is_major(item)).map(op_type).collect();
        let has_softmax = nodes.iter().any(|item| op_type(item) == "Softmax");
        match majors[..] {
            _ if nodes.len() <= 3 => nodes.iter().map(op_type).collect::<Vec<_>>().join(", "),
            [_, _, ..] if has_softmax && majors.contains(&"MatMul") => "attention".into(),
            [] => String::new(),
            [only] => only.into(),
            [first, ..] => {
                format!("{} {first}", majors.iter().filter(|&&one| one == first).count())
            }
        }
    }
}

/// Cuts after each node that no edge passes, except edges that are longer than `span`.
fn cut(last_use: &[usize], major: &[bool], span: usize) -> Vec<Layer> {
    let has_major = major.contains(&true);
    let mut layers: Vec<Layer> = Vec::new();
    let (mut start, mut reach, mut is_started) = (0, 0, false);
    for (position, &last) in last_use.iter().enumerate() {
        if reach <= position {
            let piece = start..position + 1;
            let leads =
                if has_major { major[piece.clone()].contains(&true) } else { piece.len() > 1 };
            match layers.last_mut() {
                Some(layer) if !leads || !is_started => layer.nodes.end = piece.end,
                _ => layers.push(Layer { core_end: piece.end, nodes: piece }),
            }
            (start, is_started) = (position + 1, is_started || leads);
        }
        if last - position <= span {
            reach = reach.max(last);
        }
    }
    layers
}

/// Groups layers into blocks: each turn of a pattern that repeats, and each other layer alone.
fn blocks(layers: &[Layer], signatures: &[u64]) -> Vec<Vec<Range<usize>>> {
    let (mut blocks, mut start) = (Vec::<Vec<_>>::new(), 0);
    while start < layers.len() {
        let rest = &signatures[start..];
        let runs = (1..=MAX_PERIOD).rev().map(|period| {
            (period, rest.chunks_exact(period).take_while(|turn| *turn == &rest[..period]).count())
        });
        let runs = runs.filter(|&(_, turns)| turns >= MIN_TURNS);
        let (period, turns) =
            runs.max_by_key(|(period, turns)| period * (turns - 1)).unwrap_or((1, 1));
        let run = &layers[start..start + period * turns];
        blocks.extend(
            run.chunks(period).map(|turn| turn.iter().map(|it| it.nodes.clone()).collect()),
        );
        // What only the last turn has after it, such as a final pooling, is not part of the pattern.
        if let (Some(usual), Some(last)) = (run.iter().nth_back(period), blocks.last_mut())
            && last[period - 1].len() > usual.nodes.len()
        {
            let tail = last[period - 1].start + usual.nodes.len()..last[period - 1].end;
            last[period - 1].end = tail.start;
            blocks.push(vec![tail]);
        }
        start += run.len();
    }
    blocks
}
