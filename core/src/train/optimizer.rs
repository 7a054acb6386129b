//! Gradient descent, momentum and Adam.

use std::panic::Location;

use crate::build::{add_node, node};
use crate::graph::VariableUpdate;
use crate::op::{Flow, Lookup, Math, Op, State};
use crate::{
    Array, DType, ErrorKind, Graph, Operand, Operation, Result, Tensor, Variable, concat,
    control_dependencies, fill, gradients, name_scope, s,
};

/// Builds the operation for one training step.
///
/// Each setting may be a number or a scalar tensor, such as a decaying learning rate. Momentum and
/// Adam add variables, so build the initialiser after the training step.
///
/// ```
/// use scopeboard_core::{Optimizer, Session, global_variables_initializer, variable};
///
/// let x = variable(0.0);
/// let train = Optimizer::gradient_descent(0.5).minimize(&(&x - 3).square())?;
///
/// let session = Session::new();
/// session.run(global_variables_initializer())?;
/// session.run(&train)?;
/// assert_eq!(session.run(&x)?, 3.0);
/// # Ok::<(), scopeboard_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "an optimizer does nothing until `minimize` is called"]
pub struct Optimizer {
    rule: Rule,
    /// Each setting, with the name of its constant. The learning rate is first.
    settings: Vec<(&'static str, Operand)>,
    global_step: Option<Variable>,
}

#[derive(Clone, Copy, Debug)]
enum Rule {
    GradientDescent,
    Momentum { nesterov: bool },
    Adam,
}

impl Optimizer {
    /// `v -= rate * g`
    pub fn gradient_descent(rate: impl Into<Operand>) -> Self {
        Self::new(Rule::GradientDescent, rate.into(), [])
    }

    /// `a = momentum * a + g`, then `v -= rate * a`. For an embedding, only the rows in use change.
    pub fn momentum(rate: impl Into<Operand>, momentum: impl Into<Operand>) -> Self {
        Self::new(Rule::Momentum { nesterov: false }, rate.into(), [("momentum", momentum.into())])
    }

    /// Like [`momentum`](Self::momentum), but `v -= rate * (g + momentum * a)`.
    pub fn nesterov(rate: impl Into<Operand>, momentum: impl Into<Operand>) -> Self {
        Self::new(Rule::Momentum { nesterov: true }, rate.into(), [("momentum", momentum.into())])
    }

    /// Adam, with betas of 0.9 and 0.999 and an epsilon of 1e-8.
    pub fn adam(rate: impl Into<Operand>) -> Self {
        Self::adam_with(rate, 0.9, 0.999, 1e-8)
    }

    /// Adam, with explicit betas and epsilon.
    pub fn adam_with(
        rate: impl Into<Operand>,
        beta1: impl Into<Operand>,
        beta2: impl Into<Operand>,
        epsilon: impl Into<Operand>,
    ) -> Self {
        Self::new(
            Rule::Adam,
            rate.into(),
            [("beta1", beta1.into()), ("beta2", beta2.into()), ("epsilon", epsilon.into())],
        )
    }

    fn new<const N: usize>(
        rule: Rule,
        rate: Operand,
        others: [(&'static str, Operand); N],
    ) -> Self {
        Self {
            rule,
            settings: [("learning_rate", rate)].into_iter().chain(others).collect(),
            global_step: None,
        }
    }

    /// Adds 1 to `step` after each update. See [`global_step`](crate::global_step).
    pub fn global_step(self, step: &Variable) -> Self {
        Self { global_step: Some(step.clone()), ..self }
    }

    /// An operation that updates every trainable variable that `loss` depends on.
    #[track_caller]
    pub fn minimize(self, loss: &Tensor) -> Result<Operation> {
        self.minimize_over(loss, &loss.graph().variables(|parts| parts.trainable))
    }

    /// Like [`minimize`](Self::minimize), for these variables only.
    #[track_caller]
    pub fn minimize_over<'a>(
        self,
        loss: &Tensor,
        variables: impl IntoIterator<Item = &'a Variable>,
    ) -> Result<Operation> {
        let variables: Vec<&Variable> = variables.into_iter().collect();
        let gradients = gradients(loss, &variables)?;
        self.apply_gradients(
            gradients
                .into_iter()
                .zip(variables)
                .filter_map(|(gradient, variable)| Some((gradient?, variable))),
        )
    }

    /// An operation that applies these gradients, which come from [`gradients`] and may have been
    /// clipped.
    #[track_caller]
    pub fn apply_gradients<'a>(
        self,
        pairs: impl IntoIterator<Item = (Tensor, &'a Variable)>,
    ) -> Result<Operation> {
        self.apply(&pairs.into_iter().collect::<Vec<_>>())
    }

    #[track_caller]
    fn apply(self, pairs: &[(Tensor, &Variable)]) -> Result<Operation> {
        let (graph, caller) =
            (pairs.first().ok_or(ErrorKind::NoGradients)?.1.graph(), Location::caller());
        let _caller = graph.attribute_to(caller);
        let slots =
            pairs.iter().map(|(_, variable)| self.slots(variable)).collect::<Result<Vec<_>>>()?;
        let powers = self.powers(graph)?;

        let _scope = graph.enter_composite(self.rule.name(), caller);
        let setting = |(name, setting): (_, Operand)| {
            setting.into_tensor(name, Some(pairs[0].1.dtype()?)).check()
        };
        let settings = self.settings.into_iter().map(setting).collect::<Result<Vec<_>>>()?;
        let mut pending = Vec::new();
        for ((gradient, variable), slots) in pairs.iter().zip(&slots) {
            let rows =
                if let Rule::Adam = self.rule { None } else { used_rows(gradient, variable)? };
            let (powers, settings) = (&powers, &settings);
            pending.push(Update { variable, slots, gradient, rows, powers, settings });
        }
        let updates = control_dependencies(all_gradients(&pending), || {
            let build = |update: &Update| {
                let name = format!("update_{}", update.variable.operation().name()?);
                name_scope(&name, || update.build(self.rule))
            };
            pending.iter().map(build).collect::<Result<Vec<_>>>()
        })?;
        let counters = control_dependencies(&updates, || -> Result<Vec<Tensor>> {
            let decay = |(power, beta): (&Variable, _)| {
                Ok(power.assign(power * converted(beta, DType::F32)?))
            };
            let step = self.global_step.iter().map(|step| Ok(step.assign_add(1)));
            powers.iter().zip(&settings[1..]).map(decay).chain(step).collect()
        })?;
        let everything: Vec<Operation> = updates.iter().chain(&counters).map(Into::into).collect();
        let step = add_node("NoOp", Flow::NoOp.into(), Vec::new(), &everything).named_after_scope();
        let record = |((gradient, variable), updated): (&(Tensor, &Variable), &Tensor)| {
            Ok(VariableUpdate {
                variable: variable.id()?,
                gradient: gradient.id()?,
                updated: updated.id()?,
            })
        };
        let (id, records) =
            (step.id()?, pairs.iter().zip(&updates).map(record).collect::<Result<_>>()?);
        graph.lock().steps.insert(id, records);
        Ok(step)
    }

    /// The optimizer's own state for one variable, such as `v/Adam` and `v/Adam_1`.
    fn slots(&self, variable: &Variable) -> Result<Vec<Variable>> {
        let count = match self.rule {
            Rule::GradientDescent => 0,
            Rule::Momentum { .. } => 1,
            Rule::Adam => 2,
        };
        let (name, zero) =
            (variable.operation().name()? + "/", Array::zeros(variable.dtype()?, &[])?);
        let zeros = || fill(variable.dynamic_shape(), &zero).named("zeros").into();
        let shaped = variable.shape()?.sizes().is_some();
        let slot = |_| {
            Variable::build(variable.graph(), self.rule.name(), shaped, zeros)
                .trainable(false)
                .check()
        };
        name_scope(&name, || (0..count).map(slot).collect())
    }

    /// Adam's `beta1_power` and `beta2_power`, which are float32 whatever the model's dtype.
    fn powers(&self, graph: &Graph) -> Result<Vec<Variable>> {
        let betas = if let Rule::Adam = self.rule { &self.settings[1..3] } else { &[] };
        let power = |(name, beta): &(&str, Operand)| {
            let initial = || match beta.tensor() {
                Some(beta) => beta.cast(DType::F32).into(),
                None => beta.clone().into_tensor("initial_value", Some(DType::F32)).into(),
            };
            Variable::build(graph, &format!("{name}_power"), true, initial).trainable(false).check()
        };
        betas.iter().map(power).collect()
    }
}

impl Rule {
    fn name(self) -> &'static str {
        match self {
            Self::GradientDescent => "GradientDescent",
            Self::Momentum { .. } => "Momentum",
            Self::Adam => "Adam",
        }
    }
}

fn converted(tensor: &Tensor, dtype: DType) -> Result<Tensor> {
    Ok(if tensor.dtype()? == dtype { tensor.clone() } else { tensor.cast(dtype) })
}

/// The inputs of one variable's update.
struct Update<'a> {
    variable: &'a Variable,
    slots: &'a [Variable],
    gradient: &'a Tensor,
    /// The result of [`used_rows`], if the rule supports sparse updates.
    rows: Option<(Tensor, Tensor)>,
    powers: &'a [Variable],
    settings: &'a [Tensor],
}

/// A control dependency that makes the updates wait for all gradients. One variable's gradient may
/// read another variable, and TensorFlow, running our exported graph, could otherwise update that
/// variable first.
fn all_gradients(updates: &[Update]) -> Option<Operation> {
    let needed =
        |update: &Update| update.rows.as_ref().map_or(update.gradient, |(_, rows)| rows).into();
    let gradients: Vec<Operation> = updates.iter().map(needed).collect();
    (gradients.len() > 1)
        .then(|| add_node("gradients_ready", Flow::NoOp.into(), Vec::new(), &gradients))
}

impl Update<'_> {
    fn build(&self, rule: Rule) -> Result<Tensor> {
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
            (Rule::Adam, _) => {
                let state = [variable, &slots[0], &slots[1]].map(Operand::from);
                let inputs =
                    state.into_iter().chain(scalars.iter().chain([gradient]).map(Operand::from));
                crate::build::add_op(State::Adam { nesterov: false }.into(), inputs.collect())
                    .output(0)
            }
        }
        .check()
    }
}

/// If a gradient comes only from embedding lookups, returns the indices and a gradient row for each
/// index.
fn used_rows(gradient: &Tensor, variable: &Variable) -> Result<Option<(Tensor, Tensor)>> {
    let op = |tensor: &Tensor| tensor.operation().read(|_, node| node.op.clone());
    let terms = if let Op::Math(Math::AddN) = op(gradient)? {
        gradient.operation().inputs()?
    } else {
        vec![gradient.clone()]
    };
    for term in &terms {
        if !matches!(op(term)?, Op::Lookup(Lookup::SegmentSum)) {
            return Ok(None);
        }
    }
    let (mut all_indices, mut all_rows) = (Vec::new(), Vec::new());
    for term in terms {
        let inputs = term.operation().inputs()?;
        let indices = converted(&inputs[1], DType::I64)?.reshape([-1]);
        let shape = concat([indices.dynamic_shape(), variable.dynamic_shape().at(s![1..])], 0);
        all_rows.push(inputs[0].reshape(shape));
        all_indices.push(indices);
    }
    Ok(Some((concat(all_indices, 0), concat(all_rows, 0))))
}
