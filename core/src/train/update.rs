//! The nodes that update one variable.

use crate::build::{add_node, add_op, node};
use crate::op::{Flow, State};
use crate::{DType, Operand, Operation, Result, Tensor, Variable, control_dependencies};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Rule {
    GradientDescent,
    Momentum {
        nesterov: bool,
    },
    Adam,
    RmsProp,
    /// With the first value of the sums of squares.
    Adagrad(f64),
    Adadelta,
}

impl Rule {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::GradientDescent => "GradientDescent",
            Self::Momentum { .. } => "Momentum",
            Self::Adam => "Adam",
            Self::RmsProp => "RMSProp",
            Self::Adagrad(_) => "Adagrad",
            Self::Adadelta => "Adadelta",
        }
    }

    /// The initial value of each variable that the rule keeps beside a trained one.
    pub(super) fn slots(self) -> Vec<f64> {
        match self {
            Self::GradientDescent => vec![],
            Self::Momentum { .. } => vec![0.0],
            Self::Adam | Self::Adadelta => vec![0.0, 0.0],
            Self::RmsProp => vec![1.0, 0.0],
            Self::Adagrad(start) => vec![start],
        }
    }

    /// Whether the rule can leave alone the rows of an embedding that a batch did not use.
    pub(super) fn is_sparse(self) -> bool {
        !matches!(self, Self::Adam | Self::Adagrad(_))
    }
}

pub(super) fn converted(tensor: &Tensor, dtype: DType) -> Result<Tensor> {
    Ok(if tensor.dtype()? == dtype { tensor.clone() } else { tensor.cast(dtype) })
}

/// The inputs of one variable's update.
pub(super) struct Update<'a> {
    pub variable: &'a Variable,
    pub slots: &'a [Variable],
    pub gradient: &'a Tensor,
    /// The result of [`used_rows`](super::rows::used_rows), if the rule supports sparse updates.
    pub rows: Option<(Tensor, Tensor)>,
    pub powers: &'a [Variable],
    pub settings: &'a [Tensor],
}

/// A control dependency that makes the updates wait for all gradients. One variable's gradient may
/// read another variable, and TensorFlow, running our exported graph, could otherwise update that
/// variable first.
pub(super) fn all_gradients(updates: &[Update]) -> Option<Operation> {
    let needed =
        |update: &Update| update.rows.as_ref().map_or(update.gradient, |(_, rows)| rows).into();
    let gradients: Vec<Operation> = updates.iter().map(needed).collect();
    (gradients.len() > 1)
        .then(|| add_node("gradients_ready", Flow::NoOp.into(), Vec::new(), &gradients))
}

impl Update<'_> {
    /// Takes `share` of its value from the variable, once the gradient no longer needs that value.
    pub(super) fn decay(&self, share: &Tensor) -> Result<Tensor> {
        let share = converted(share, self.variable.dtype()?)?;
        let inputs = vec![self.variable.into(), (self.variable * share).into()];
        add_node("weight_decay", State::AssignSub.into(), inputs, &[self.gradient.into()])
            .output(0)
            .check()
    }

    pub(super) fn build(&self, rule: Rule) -> Result<Tensor> {
        let Self { variable, slots, gradient, .. } = *self;
        let scalars = self.powers.iter().map(AsRef::as_ref).chain(self.settings);
        let scalars = scalars
            .map(|scalar| converted(scalar, variable.dtype()?))
            .collect::<Result<Vec<_>>>()?;
        match (rule, &self.rows) {
            (Rule::GradientDescent, None) => {
                node!(State::GradientDescent, variable, &scalars[0], gradient)
            }
            (Rule::GradientDescent, Some((indices, rows))) => {
                variable.scatter_sub(indices, rows * &scalars[0])
            }
            (Rule::Momentum { nesterov }, None) => {
                node!(
                    State::Momentum { nesterov },
                    variable,
                    &slots[0],
                    &scalars[0],
                    gradient,
                    &scalars[1]
                )
            }
            (Rule::Momentum { nesterov }, Some((indices, rows))) => {
                let (distinct, places) = indices.unique();
                let sums = rows.segment_sum(places, distinct.size());
                node!(
                    State::SparseMomentum { nesterov },
                    variable,
                    &slots[0],
                    &scalars[0],
                    sums,
                    distinct,
                    &scalars[1]
                )
            }
            (Rule::Adagrad(_), _) => variable.assign_sub(
                gradient * &scalars[0] * slots[0].assign_add(gradient.square()).rsqrt(),
            ),
            (Rule::Adadelta, _) | (Rule::RmsProp, Some(_)) => self.averaged(rule, &scalars),
            (Rule::Adam | Rule::RmsProp, _) => {
                let op = if let Rule::Adam = rule {
                    State::Adam { nesterov: false }
                } else {
                    State::RmsProp
                };
                let state = [variable, &slots[0], &slots[1]].map(Operand::from);
                let inputs =
                    state.into_iter().chain(scalars.iter().chain([gradient]).map(Operand::from));
                add_op(op.into(), inputs.collect()).output(0)
            }
        }
        .check()
    }

    /// The rules that have no op, on the rows in use or else on the whole variable.
    fn averaged(&self, rule: Rule, settings: &[Tensor]) -> Tensor {
        let (gradient, used) =
            self.rows.as_ref().map_or((self.gradient.clone(), None), |(indices, rows)| {
                let (distinct, places) = indices.unique();
                (rows.segment_sum(places, distinct.size()), Some(distinct))
            });
        let [first, second] = [0, 1].map(|k| {
            used.as_ref()
                .map_or_else(|| self.slots[k].read_value(), |rows| self.slots[k].gather(rows, 0))
        });
        let subtract = |variable: &Variable, amount: Tensor| match &used {
            Some(rows) => variable.scatter_sub(rows, amount),
            None => variable.assign_sub(amount),
        };
        let (rate, decay, epsilon) = (&settings[0], &settings[1], &settings[settings.len() - 1]);
        let average = |old: &Tensor, x: &Tensor| old * decay + x.square() * (1 - decay);
        let square = average(&first, &gradient);
        let direction = gradient * (&square + epsilon).rsqrt();
        let (step, kept) = if let Rule::RmsProp = rule {
            let velocity = &second * &settings[2] + direction * rate;
            (velocity.clone(), velocity)
        } else {
            let change = (&second + epsilon).sqrt() * direction;
            (&change * rate, average(&second, &change))
        };
        let slots =
            [subtract(&self.slots[0], first - square), subtract(&self.slots[1], second - kept)];
        control_dependencies(slots, || subtract(self.variable, step))
    }
}
