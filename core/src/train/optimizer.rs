//! Builds a training step from a loss or from gradients.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::panic::Location;
use std::sync::{Arc, Mutex, PoisonError};

use super::clip_by_global_norm;
use super::rows::used_rows;
use super::settings::check_setting;
use super::update::{Rule, Update, all_gradients, converted};
use crate::build::add_node;
use crate::graph::{NodeId, VariableUpdate};
use crate::op::Flow;
use crate::{
    Array, DType, ErrorKind, Graph, Operand, Operation, Result, Tensor, Variable,
    control_dependencies, fill, gradients, name_scope,
};

/// Builds the operation for one training step.
///
/// Each setting may be a number or a scalar tensor, such as a decaying learning rate. A negative
/// rate climbs the loss. Most rules add variables, so build the initialiser after the training step.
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
    weight_decay: Option<Operand>,
    clip_norm: Option<Operand>,
    pub(crate) shared: Option<Slots>,
}

/// An optimizer's own variables, by the variable that they are for. Adam's powers are for none.
#[derive(Clone, Debug, Default)]
pub struct Slots(Arc<Mutex<HashMap<Option<NodeId>, Vec<Variable>>>>);

impl Slots {
    fn get_or_make(
        &self,
        key: Option<NodeId>,
        make: impl FnOnce() -> Result<Vec<Variable>>,
    ) -> Result<Vec<Variable>> {
        Ok(match self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => place.insert(make()?).clone(),
        })
    }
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

    /// Adam, with explicit betas and epsilon. As in TensorFlow 1, epsilon is added before the bias
    /// correction, so in the first steps it damps more than PyTorch's does.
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

    /// Adam with [`weight_decay`](Self::weight_decay).
    pub fn adamw(rate: impl Into<Operand>, weight_decay: impl Into<Operand>) -> Self {
        Self::adam(rate).weight_decay(weight_decay)
    }

    /// RMSProp, with a decay of 0.9, no momentum and an epsilon of 1e-10.
    pub fn rms_prop(rate: impl Into<Operand>) -> Self {
        Self::rms_prop_with(rate, 0.9, 0.0, 1e-10)
    }

    /// RMSProp as in TensorFlow 1: the mean square starts at 1, and epsilon is added under its root.
    /// For an embedding, only the rows in use change.
    pub fn rms_prop_with(
        rate: impl Into<Operand>,
        decay: impl Into<Operand>,
        momentum: impl Into<Operand>,
        epsilon: impl Into<Operand>,
    ) -> Self {
        Self::new(
            Rule::RmsProp,
            rate.into(),
            [("decay", decay.into()), ("momentum", momentum.into()), ("epsilon", epsilon.into())],
        )
    }

    pub(crate) fn new<const N: usize>(
        rule: Rule,
        rate: Operand,
        others: [(&'static str, Operand); N],
    ) -> Self {
        Self {
            rule,
            settings: [("learning_rate", rate)].into_iter().chain(others).collect(),
            global_step: None,
            weight_decay: None,
            clip_norm: None,
            shared: None,
        }
    }

    /// Adds 1 to `step` after each update. See [`global_step`](crate::global_step).
    pub fn global_step(self, step: &Variable) -> Self {
        Self { global_step: Some(step.clone()), ..self }
    }

    /// Before each update, `v -= rate * decay * v`, for every variable that is trained, and every
    /// row of an embedding.
    pub fn weight_decay(self, decay: impl Into<Operand>) -> Self {
        Self { weight_decay: Some(decay.into()), ..self }
    }

    /// Applies [`clip_by_global_norm`] to the gradients of each step.
    pub fn clip_norm(self, limit: impl Into<Operand>) -> Self {
        Self { clip_norm: Some(limit.into()), ..self }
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
        let caller = Location::caller();
        let decay = self.weight_decay.iter().map(|decay| ("weight_decay", decay));
        for (name, setting) in self.settings.iter().map(|(name, x)| (*name, x)).chain(decay) {
            check_setting(name, setting).map_err(|error| error.called_from(Some(caller)))?;
        }
        let (mut gradients, variables): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        if let Some(limit) = self.clip_norm.clone().filter(|_| !gradients.is_empty()) {
            gradients = clip_by_global_norm(&gradients, limit)?.0;
        }
        self.apply(&gradients.into_iter().zip(variables).collect::<Vec<_>>())
    }

    #[track_caller]
    fn apply(self, pairs: &[(Tensor, &Variable)]) -> Result<Operation> {
        let (graph, caller) =
            (pairs.first().ok_or(ErrorKind::NoGradients)?.1.graph(), Location::caller());
        let _caller = graph.attribute_to(caller);
        let slots = |variable: &Variable| match &self.shared {
            Some(known) => known.get_or_make(Some(variable.id()?.node), || self.slots(variable)),
            None => self.slots(variable),
        };
        let slots =
            pairs.iter().map(|(_, variable)| slots(variable)).collect::<Result<Vec<_>>>()?;
        let known = self.shared.clone().unwrap_or_default();
        let powers = known.get_or_make(None, || self.powers(graph))?;

        let _scope = graph.enter_composite(self.rule.name(), caller);
        let setting = |(name, setting): (_, Operand)| {
            setting.into_tensor(name, Some(pairs[0].1.dtype()?)).check()
        };
        let settings = self.settings.into_iter().map(setting).collect::<Result<Vec<_>>>()?;
        let decay = self.weight_decay.map(|decay| setting(("weight_decay", decay))).transpose()?;
        let share = decay
            .map(|decay| (converted(&settings[0], decay.dtype()?)? * decay).check())
            .transpose()?;
        let mut pending = Vec::new();
        for ((gradient, variable), slots) in pairs.iter().zip(&slots) {
            let rows = if self.rule.is_sparse() { used_rows(gradient, variable)? } else { None };
            let (powers, settings) = (&powers, &settings);
            pending.push(Update { variable, slots, gradient, rows, powers, settings });
        }
        let updates = control_dependencies(all_gradients(&pending), || {
            let build = |update: &Update| {
                let name = format!("update_{}", update.variable.operation().name()?);
                name_scope(&name, || {
                    let decayed = share.as_ref().map(|share| update.decay(share)).transpose()?;
                    control_dependencies(decayed, || update.build(self.rule))
                })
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
        let (name, dtype) = (variable.operation().name()? + "/", variable.dtype()?);
        let shaped = variable.shape()?.sizes().is_some();
        let slot = |start: f64| {
            let (label, start) = (
                match start {
                    0.0 => "zeros",
                    1.0 => "ones",
                    _ => "Fill",
                },
                Array::from_scalar(start).cast(dtype)?,
            );
            let filled = || fill(variable.dynamic_shape(), &start).named(label).into();
            Variable::build(variable.graph(), self.rule.name(), shaped, filled)
                .trainable(false)
                .check()
        };
        name_scope(&name, || self.rule.slots().into_iter().map(slot).collect())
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
