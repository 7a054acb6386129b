//! Tells how the literals that an op takes changed, unless they are sizes that had to.

use petgraph::visit::EdgeRef;

use super::Summariser;
use super::notes::Topic;
use super::settings::Effects;
use super::values::{arrow, changed_numbers, changed_sizes, numbers_agree};
use crate::import::op_kinds::{is_dtype, takes_sizes};
use crate::ops::{Op, OpId, Purpose, Role};
use crate::program::HOLE;

impl Summariser<'_> {
    /// Whether a named constant holds sizes that changed with those of the model.
    pub(super) fn are_sizes(&self, constant: OpId, values: &[String; 2]) -> bool {
        let graph = self.sides[1].graph;
        let mut users = graph.consumers(constant).peekable();
        graph.ops[constant].role == Role::Constant
            && users.peek().is_some()
            && users.all(|user| takes_sizes(&graph.ops[user]))
            && changed_numbers(values)
                .is_some_and(|all| all.iter().all(|it| self.sizes.contains(it)))
    }

    /// `attributes` has the values that were told as attributes already.
    pub(super) fn compare_literals(
        &mut self,
        ids: [OpId; 2],
        attributes: &[[String; 2]],
        upstream: Effects,
    ) {
        let sides = self.sides;
        let [old, new] = [0, 1].map(|side| {
            let inputs = sides[side].graph.inputs(ids[side]).into_iter();
            let operands = inputs.filter(|edge| !edge.weight().control).map(|edge| edge.source());
            let literal = |op: OpId| {
                let program = sides[side].program;
                program.folded[op.index()].then(|| (op, &program.expressions[op.index()].text))
            };
            operands.map(literal).collect::<Vec<_>>()
        });
        let text = |literal: &str| literal.replace(HOLE, "…");
        let subject = self.subject(ids[1]);
        if old.len() != new.len() {
            let [a, b] = [&old, &new].map(|all| {
                let texts: Vec<_> = all.iter().flatten().map(|(_, it)| text(it)).collect();
                format!("({})", texts.join(", "))
            });
            if a != b {
                self.tell(ids[1], Topic::Setting, format!("{subject}constants {a} → {b}"));
            }
            return;
        }
        // Where a literal became a tensor, the op or the weight that gives it is told.
        for ((before, a), (literal, b)) in old.into_iter().zip(new).filter_map(|(a, b)| a.zip(b)) {
            let values = [a, b].map(|literal| text(literal));
            if a == b || attributes.iter().any(|told| numbers_agree(told, &values)) {
                continue;
            }
            let rest = values.each_ref().map(|it| it.split_once(' ').filter(|it| is_dtype(it.0)));
            let is_retyped = matches!(rest, [Some((_, a)), Some((_, b))] if a == b);
            if (is_retyped && upstream.dtype)
                || self.follow_shapes(ids, &values, upstream)
                || self.follow_heads(ids[1], &values, false)
            {
                self.told += 1;
                continue;
            }
            let (op, user) = (&sides[1].graph.ops[literal], &sides[1].graph.ops[ids[1]]);
            let is_named = user.purpose == Purpose::Housekeeping;
            let name = if is_named { op.short_name().into() } else { format!("{subject}constant") };
            // A list that is worked out from sizes reads best in its short form.
            let brief = [&sides[0].graph.ops[before].value, &op.value];
            let is_brief = b.contains(HOLE) && brief[0] != brief[1];
            let [a, b] = if is_brief { brief } else { values.each_ref() };
            self.tell(ids[1], Topic::Setting, format!("{name} {}", arrow(a, b)));
        }
    }

    /// Whether a literal holds sizes that had to change, because the op's input or a layer did.
    pub(super) fn follow_shapes(
        &self,
        ids: [OpId; 2],
        values: &[String; 2],
        upstream: Effects,
    ) -> bool {
        let op = &self.sides[1].graph.ops[ids[1]];
        let Some(numbers) = changed_numbers(values).filter(|_| takes_sizes(op)) else {
            return false;
        };
        let data = self.data(ids);
        let of_input: Vec<_> = data.into_iter().flat_map(changed_sizes).collect();
        let rank = |op: &Op| op.shape(0).map(|shape| shape.sizes.len());
        let flattens = data.is_some_and(|[_, data]| rank(op).is_some() && rank(op) < rank(data));
        (flattens && upstream.shape)
            || numbers.iter().all(|pair| of_input.contains(pair) || self.sizes.contains(pair))
    }
}
