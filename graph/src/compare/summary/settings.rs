//! Tells how an op's type, attributes and outputs changed, unless that follows from a
//! change upstream.

use std::collections::BTreeMap;

use petgraph::visit::EdgeRef;

use super::Summariser;
use super::notes::Topic;
use super::places::{Place, is_weight};
use super::values::{arrow, changed_sizes};
use super::weights::{describe_axis, describe_frozen};
use crate::compare::unknowns::{goes_without_saying, shapes_differ};
use crate::import::op_kinds::{self, Axis, is_dtype, output_axis};
use crate::import::under_common_name;
use crate::ops::{Granularity, Op, OpId, Purpose, Role};
use crate::program::exact_attributes;

/// What differs at an op, or reaches it from upstream.
#[derive(Clone, Copy, Default)]
pub(super) struct Effects {
    pub shape: bool,
    pub dtype: bool,
}

impl<'a> Summariser<'a> {
    /// The op's sources must have been compared.
    pub(super) fn compare_ops(&mut self, ids: [OpId; 2]) {
        let ([old, new], b) = (self.sides, ids[1]);
        let ops = self.ops(ids);
        let mut upstream = Effects::default();
        for input in new.program.inputs(b) {
            let effects = self.effects[input.source.index()];
            upstream.shape |= effects.shape;
            upstream.dtype |= effects.dtype;
        }
        let mut sources = old.program.inputs(ids[0]).iter();
        if sources.any(|input| old.partner(input.source).is_none()) {
            upstream = Effects { shape: true, dtype: true };
        }
        let owner = new.owners.get(&b).map(|op| self.effects[op.index()]).unwrap_or_default();
        upstream =
            Effects { shape: upstream.shape || owner.shape, dtype: upstream.dtype || owner.dtype };

        let told = self.told;
        let mut dtypes =
            (ops[0].dtypes != ops[1].dtypes).then(|| ops.map(|op| op.dtypes.join(", ")));
        dtypes = dtypes.filter(|dtypes| !dtypes.contains(&String::new()));
        if ops[0].op_type != ops[1].op_type {
            let labels = [old.label(ids[0]), new.label(b)];
            let is_labelled = ops[1].anonymous && labels[0] != labels[1];
            let [a, now] = if is_labelled { labels } else { ops.map(|op| &*op.op_type) };
            self.tell(b, Topic::Type, format!("{a} → {now}"));
        } else if old.program.expressions[ids[0].index()].text
            != new.program.expressions[b.index()].text
        {
            let values = self.compare_attributes(ids, upstream, &mut dtypes);
            // The limits of a random initializer depend on the variable's shape and dtype.
            if !owner.shape && !owner.dtype {
                self.compare_literals(ids, &values, upstream);
            }
        }
        if ops[1].purpose == Purpose::Housekeeping {
            return;
        }
        // An op has the dtype of its inputs, but a layer has its own.
        let follows = upstream.dtype && new.graph.granularity == Granularity::Op;
        if let (Some([a, now]), false) = (&dtypes, follows) {
            let says_weights = new.weights(b).iter().any(|weight| !weight.dtype.is_empty());
            if !says_weights {
                self.tell(b, Topic::Storage, format!("dtype {a} → {now}"));
            }
        }
        if ops[0].device != ops[1].device {
            let [a, now] = ops.map(|op| if op.device.is_empty() { "any" } else { &op.device });
            self.tell(b, Topic::Setting, format!("device {a} → {now}"));
        }
        self.compare_inputs(ids);

        let is_explained = upstream.shape || self.told > told;
        let is_reshaped = shapes_differ(ops);
        let has_weights = new.weights(b).iter().any(|weight| weight.shape.is_some());
        if !has_weights
            && !self.compare_widths(ids, self.told > told)
            && is_reshaped
            && !is_explained
        {
            let [a, now] = ops.map(|op| Some(op.describe_shapes()).filter(|text| !text.is_empty()));
            let [a, now] = [a, now].map(|shapes| shapes.unwrap_or("unknown".into()));
            self.sizes.extend(changed_sizes(ops));
            self.tell(b, Topic::Size, format!("{}shape {a} → {now}", self.subject(b)));
        }
        let is_unknown = ops[1].shape(0).is_none_or(|shape| shape.sizes.len() <= 1);
        let has_dtypes = !ops[1].dtypes.is_empty();
        self.effects[b.index()] = Effects {
            shape: is_reshaped || (is_unknown && is_explained) || weights_differ(ops),
            dtype: dtypes.is_some() || (upstream.dtype && !has_dtypes),
        };
    }

    /// Returns the old and new values that it told.
    fn compare_attributes(
        &mut self,
        ids: [OpId; 2],
        upstream: Effects,
        dtypes: &mut Option<[String; 2]>,
    ) -> Vec<[String; 2]> {
        let (id, ops) = (ids[1], self.ops(ids));
        let mut by_name = BTreeMap::<&str, [Option<String>; 2]>::new();
        for (side, op) in ops.into_iter().enumerate() {
            for (name, value) in exact_attributes(op) {
                by_name.entry(name).or_default()[side] = Some(value);
            }
        }
        by_name.retain(|name, [a, b]| a != b && !goes_without_saying(ops, name));
        let mut told = Vec::new();
        for (name, values) in by_name {
            let values = values.map(|value| value.unwrap_or("none".into()));
            let [a, b] = &values;
            if is_dtype(a) && is_dtype(b) {
                dtypes.get_or_insert(values);
                continue;
            }
            let fact = if op_kinds::says_trainable(name) {
                (Topic::Storage, describe_frozen(b == "false").into())
            } else if op_kinds::repeats_shape(name) && ops[0].shapes != ops[1].shapes {
                continue;
            } else if self.are_sizes(id, &values)
                || (!op_kinds::names_axis(name)
                    && self.follow_heads(id, &values, name == "num_heads"))
                || (!op_kinds::names_axis(name) && self.follow_shapes(ids, &values, upstream))
            {
                self.told += 1;
                continue;
            } else {
                match ops.map(|op| under_common_name(op, name)) {
                    [Some((name @ "kernel", a)), Some((_, b))] if a != b => {
                        (Topic::Size, format!("{name} {a} → {b}"))
                    }
                    [Some((name, a)), Some((_, b))] if a != b => {
                        (Topic::Setting, format!("{}{name} {a} → {b}", self.subject(id)))
                    }
                    _ => (Topic::Setting, format!("{}{name} {}", self.subject(id), arrow(a, b))),
                }
            };
            self.tell(id, fact.0, fact.1);
            told.push(values);
        }
        told
    }

    /// In each graph, the op that gives the first operand that is neither a literal nor a weight.
    pub(super) fn data(&self, ids: [OpId; 2]) -> Option<[&'a Op; 2]> {
        let [a, b] = [0, 1].map(|side| {
            let (graph, folded) = (self.sides[side].graph, &self.sides[side].program.folded);
            let sources = graph.inputs(ids[side]).into_iter().map(|edge| edge.source());
            sources
                .filter(|op| !folded[op.index()])
                .map(|op| &graph.ops[op])
                .find(|op| !is_weight(op))
        });
        Some([a?, b?])
    }

    /// Where a graph lacks the shapes of a layer's weights, its input and output tell their change.
    fn compare_widths(&mut self, ids: [OpId; 2], is_told: bool) -> bool {
        let ops = self.ops(ids);
        let (graph, data) = (self.sides[1].graph, self.data(ids));
        let is_reshaped = |ops: [&Op; 2]| ops[0].shapes != ops[1].shapes;
        if !is_reshaped(ops) && !data.is_some_and(is_reshaped) {
            return false;
        }
        let sources: Vec<&Op> = graph.sources(ids[1]).map(|op| &graph.ops[op]).collect();
        let has_weights = sources.iter().any(|op| op.role == Role::Weight);
        let is_bare_layer = sources.len() == 1 && !is_told;
        if sources.iter().any(|op| op.parameters() > 0) || !(has_weights || is_bare_layer) {
            return false;
        }
        let widths = |of: [&Op; 2]| {
            let [a, b] = of.map(|op| op.shape(0).map(|shape| &shape.sizes));
            let (at, axis) = output_axis(ops[1], b?.len())?;
            Some((axis, [*a?.get(at)?, b?[at]])).filter(|(_, [a, b])| a != b && a.min(b) >= &0)
        };
        let is_embedding = |axis| axis == Axis::Features;
        let inputs = data.and_then(widths).filter(|&(axis, _)| has_weights && !is_embedding(axis));
        let found = inputs.map(|(_, sizes)| (Axis::Inputs, sizes)).into_iter().chain(widths(ops));
        let told = self.told;
        for (axis, sizes) in found.collect::<Vec<_>>() {
            self.sizes.insert(sizes);
            describe_axis(axis, sizes)
                .into_iter()
                .for_each(|it| self.tell(ids[1], Topic::Size, it));
        }
        self.told > told
    }

    /// The op's label and a space, if its place has other ops that could be meant.
    pub(super) fn subject(&self, op: OpId) -> String {
        let side = self.sides[1];
        let has_others = match side.place(op) {
            Place::Module(module) => side.contents[module.index()].computing > 1,
            Place::Op(_) => false,
        };
        match side.owners.get(&op) {
            Some(&variable) if side.place(op) == Place::Op(variable) => "initializer's ".into(),
            Some(&variable) => format!("{} initializer's ", side.label(variable)),
            None if has_others && side.graph.ops[op].purpose != Purpose::Housekeeping => {
                format!("{} ", side.label(op))
            }
            None => String::new(),
        }
    }
}

pub(super) fn weights_differ(ops: [&Op; 2]) -> bool {
    let [a, b] = ops.map(|op| op.weights.iter().map(|weight| &weight.shape));
    !a.eq(b)
}
