//! Reverse-mode differentiation. Gradients are ordinary nodes, so they can be differentiated again.

mod layout;
mod lookup;
mod loops;
mod math;
mod nn;
mod order;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::iter;
use std::panic::Location;

use crate::build::{add_op, node};
use crate::graph::{FrameId, NodeId, Output};
use crate::op::{Flow, Op};
use crate::{DType, ErrorKind, Graph, Operation, Result, Tensor, add_n, current_scope};
use order::{Item, backward_order, nodes_between};

/// A gradient for each input of a node. Missing entries at the end mean `None`.
type Gradients = Vec<Option<Tensor>>;

/// Adds the nodes that compute d sum(`y`) / dx for each of `xs`, in the scope `gradients`.
///
/// An x that `y` does not depend on gets `None`. Gradients are dense, even through a `gather`.
///
/// ```
/// use scopeboard_core::{Session, constant, gradients};
///
/// let x = constant(3.0);
/// let slope = gradients(&x.pow(3), [&x])?.remove(0).unwrap();
/// let curvature = gradients(&slope, [&x])?.remove(0).unwrap();
/// assert_eq!(Session::new().run([slope, curvature])?, [27, 18]);
/// # Ok::<(), scopeboard_core::Error>(())
/// ```
///
/// # Errors
///
/// Fails if `y` or an x carries a build error, if the tensors belong to different graphs, if one
/// is inside a `while_loop` and the other outside, or if `y` comes from a gradient through a loop.
#[track_caller]
pub fn gradients(
    y: &Tensor,
    xs: impl IntoIterator<Item = impl AsRef<Tensor>>,
) -> Result<Vec<Option<Tensor>>> {
    differentiate(y, &xs.into_iter().map(|x| x.as_ref().clone()).collect::<Vec<_>>())
}

#[track_caller]
fn differentiate(y: &Tensor, xs: &[Tensor]) -> Result<Gradients> {
    let operations: Vec<&Operation> = [y].into_iter().chain(xs).map(Tensor::operation).collect();
    Operation::require_one_graph(&operations)?;
    let (graph, end) = (y.graph(), y.id()?);
    let starts = xs.iter().map(|x| x.id()).collect::<Result<Vec<_>>>()?;
    let between = nodes_between(&graph.lock(), &starts, end)?;
    let nodes: Vec<NodeId> = between.iter().copied().collect();
    let (terms, root) = (HashMap::new(), String::new());
    let mut pass = Pass { graph, starts: starts.iter().copied().collect(), between, terms, root };
    if !pass.wants(end) {
        return Ok(vec![None; xs.len()]);
    }
    let _scope = graph.enter_composite("gradients", Location::caller());
    pass.terms.insert(end, vec![y.ones_like().check()?]);
    pass.root = current_scope();
    let frame = graph.lock()[end.node].frame;
    pass.propagate_all(frame, &nodes)?;
    starts.into_iter().map(|x| pass.total(x).map(Tensor::check).transpose()).collect()
}

struct Pass<'a> {
    graph: &'a Graph,
    starts: HashSet<Output>,
    between: BTreeSet<NodeId>,
    /// The contribution of each consumer to a tensor's gradient.
    terms: HashMap<Output, Vec<Tensor>>,
    /// The scope of all the new nodes.
    root: String,
}

impl Pass<'_> {
    fn wants(&self, output: Output) -> bool {
        self.graph.lock().spec(output).dtype.is_float()
            && (self.between.contains(&output.node) || self.starts.contains(&output))
    }

    fn total(&mut self, output: Output) -> Option<Tensor> {
        let terms = self.terms.get_mut(&output)?;
        if terms.len() > 1 {
            *terms = vec![add_n(&*terms)];
        }
        terms.first().cloned()
    }

    fn contribute(&mut self, to: Output, gradient: Tensor) -> Result<()> {
        if self.wants(to) {
            let shape = self.graph.lock().spec(to).shape.clone();
            self.terms.entry(to).or_default().push(gradient.with_shape(shape).check()?);
        }
        Ok(())
    }

    fn propagate_all(&mut self, frame: FrameId, nodes: &[NodeId]) -> Result<()> {
        let order = backward_order(&self.graph.lock(), frame, nodes)?;
        order.into_iter().try_for_each(|item| match item {
            Item::Node(id) => {
                self.propagate(id).map_err(|error| self.graph.lock()[id].annotate_error(error))
            }
            Item::Loop(inner, nodes) => self.propagate_loop(inner, &nodes),
        })
    }

    fn propagate(&mut self, id: NodeId) -> Result<()> {
        let (op, edges, count) = {
            let node = &self.graph.lock()[id];
            (node.op.clone(), node.inputs.clone(), node.outputs.len())
        };
        let incoming: Gradients = (0..count).map(|index| self.total(id.output(index))).collect();
        if incoming.iter().all(Option::is_none) {
            return Ok(());
        }
        let (graph, root) = (self.graph, self.root.clone());
        let _scope = graph.enter(Location::caller(), move |data, scope| {
            scope.prefix = data.claim_derived_scope(&format!("{root}{}_grad", data[id].name));
            Ok(())
        });
        let inputs = edges.iter().map(|&input| Tensor::new(self.graph, input)).collect();
        let outputs = (0..count).map(|index| Tensor::new(self.graph, id.output(index))).collect();
        let wanted = edges.iter().map(|&input| self.wants(input)).collect();
        let gradients = Backward { inputs, outputs, incoming, wanted }.through(&op)?;
        let mut given =
            iter::zip(edges, gradients).filter_map(|(input, gradient)| Some((input, gradient?)));
        given.try_for_each(|(input, gradient)| self.contribute(input, gradient))
    }
}

/// A node and the gradients of its outputs. At least one output has a gradient.
struct Backward {
    inputs: Vec<Tensor>,
    outputs: Vec<Tensor>,
    incoming: Gradients,
    /// Which inputs need a gradient.
    wanted: Vec<bool>,
}

/// The gradients of the listed inputs. Each gradient is built only if it is needed.
macro_rules! wanted {
    ($node:expr; $($input:literal => $gradient:expr),+ $(,)?) => {{
        let mut gradients = vec![None; $node.inputs.len()];
        $(if $node.wanted[$input] {
            gradients[$input] = Some($gradient);
        })+
        gradients
    }};
}

use wanted;

impl Backward {
    fn through(&self, op: &Op) -> Result<Gradients> {
        match op {
            Op::Math(op) => math::gradients(*op, self),
            Op::Layout(op) => layout::gradients(op, self),
            Op::Lookup(op) => lookup::gradients(*op, self),
            Op::Nn(op) => Ok(nn::gradients(*op, self)),
            Op::Flow(op) => self.through_flow(op),
            Op::Const { .. }
            | Op::Placeholder { .. }
            | Op::Random { .. }
            | Op::State(_)
            | Op::Summary(_) => Ok(Vec::new()),
        }
    }

    /// The gradient of an output, which is zeros if nothing used it.
    fn gradient_of(&self, output: usize) -> Tensor {
        self.incoming[output].clone().unwrap_or_else(|| self.outputs[output].zeros_like())
    }

    fn all_incoming(&self) -> Vec<Tensor> {
        (0..self.outputs.len()).map(|output| self.gradient_of(output)).collect()
    }

    /// The gradient of each input that needs a gradient.
    fn each(&self, mut gradient: impl FnMut(usize) -> Tensor) -> Gradients {
        self.wanted
            .iter()
            .enumerate()
            .map(|(input, wanted)| wanted.then(|| gradient(input)))
            .collect()
    }

    fn through_flow(&self, op: &Flow) -> Result<Gradients> {
        Ok(match op {
            Flow::NoOp | Flow::StopGradient | Flow::LoopCond | Flow::Assert => Vec::new(),
            Flow::Identity | Flow::IdentityN | Flow::PlaceholderWithDefault { .. } => {
                self.incoming.clone()
            }
            // The zeros for the branch that was not taken are dead, like that branch's gradient.
            Flow::Switch { .. } => {
                wanted!(self; 0 => node!(Flow::Merge, self.gradient_of(0), self.gradient_of(1)))
            }
            Flow::Merge => self.each(|input| {
                let inputs = vec![self.gradient_of(0).into(), self.outputs[1].equal(input).into()];
                add_op(Flow::Switch { by_ref: false }.into(), inputs).output(1)
            }),
            // A whole loop is differentiated in `loops`, so only a `y` inside a loop leads here.
            Flow::Enter { .. } | Flow::Exit | Flow::NextIteration => {
                let what = "a gradient from inside a while loop to a tensor outside it";
                return Err(ErrorKind::Unsupported(what.into()).into());
            }
            Flow::TapePush { .. } | Flow::TapePop { .. } => {
                return Err(ErrorKind::Unsupported(
                    "a second derivative through a while loop".into(),
                )
                .into());
            }
        })
    }
}

/// Shapes are computed as int32, but a graph may give them as int64.
fn as_i32(ints: &Tensor) -> Tensor {
    if ints.spec().is_some_and(|spec| spec.dtype == DType::I32) {
        ints.clone()
    } else {
        ints.cast(DType::I32)
    }
}

/// Reshapes `gradient` to the shape of `x`, which has the same number of elements.
fn reshape_like(gradient: Tensor, x: &Tensor) -> Tensor {
    match x.known_shape().sizes() {
        Some(_) if gradient.known_shape() == x.known_shape() => gradient,
        Some(sizes) => gradient.reshape(&sizes[..]),
        None => gradient.reshape(x.dynamic_shape()),
    }
}
