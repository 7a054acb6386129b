//! Reverse-mode differentiation. Gradients are ordinary nodes, so they can be differentiated again.

mod layout;
mod lookup;
mod math;
mod nn;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::panic::Location;

use crate::build::{add_op, node};
use crate::graph::{GraphData, NodeId, Output};
use crate::op::{Flow, Op};
use crate::{DType, ErrorKind, Graph, Operation, Result, Tensor, add_n, current_scope};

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
/// Fails if `y` or an x carries a build error, if the tensors belong to different graphs, or if a
/// path goes through a `while_loop`.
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
    let between = nodes_between(&graph.lock(), &starts, end);
    let mut pass =
        Pass { graph, starts: starts.iter().copied().collect(), between, terms: HashMap::new() };
    if !pass.wants(&graph.lock(), end) {
        return Ok(vec![None; xs.len()]);
    }
    let _scope = graph.enter_composite("gradients", Location::caller());
    pass.terms.insert(end, vec![y.ones_like().check()?]);
    let root = current_scope();
    while let Some(id) = pass.between.pop_last() {
        pass.propagate(id, &root).map_err(|error| graph.lock()[id].annotate_error(error))?;
    }
    starts.into_iter().map(|x| pass.total(x).map(Tensor::check).transpose()).collect()
}

/// The nodes on a path of float tensors from any of `starts` to `end`.
fn nodes_between(graph: &GraphData, starts: &[Output], end: Output) -> BTreeSet<NodeId> {
    let mut consumers: HashMap<Output, Vec<NodeId>> = HashMap::new();
    let (mut seen, mut pending) = (HashSet::from([end.node]), vec![end.node]);
    while let Some(id) = pending.pop() {
        for &input in graph[id].inputs.iter().filter(|&&input| graph.spec(input).dtype.is_float()) {
            consumers.entry(input).or_default().push(id);
            pending.extend(seen.insert(input.node).then_some(input.node));
        }
    }
    let (mut between, mut pending) = (BTreeSet::new(), starts.to_vec());
    while let Some(output) = pending.pop() {
        for id in consumers.remove(&output).unwrap_or_default() {
            if between.insert(id) {
                pending.extend((0..graph[id].outputs.len()).map(|index| id.output(index)));
            }
        }
    }
    between
}

struct Pass<'a> {
    graph: &'a Graph,
    starts: HashSet<Output>,
    /// The nodes still to visit, last first.
    between: BTreeSet<NodeId>,
    /// The contribution of each consumer to a tensor's gradient.
    terms: HashMap<Output, Vec<Tensor>>,
}

impl Pass<'_> {
    fn wants(&self, graph: &GraphData, output: Output) -> bool {
        graph.spec(output).dtype.is_float()
            && (self.between.contains(&output.node) || self.starts.contains(&output))
    }

    fn total(&mut self, output: Output) -> Option<Tensor> {
        let terms = self.terms.get_mut(&output)?;
        if terms.len() > 1 {
            *terms = vec![add_n(&*terms)];
        }
        terms.first().cloned()
    }

    fn propagate(&mut self, id: NodeId, root: &str) -> Result<()> {
        let (op, edges, wanted, count) = {
            let graph = self.graph.lock();
            let wanted = graph[id].inputs.iter().map(|&input| self.wants(&graph, input)).collect();
            (graph[id].op.clone(), graph[id].inputs.clone(), wanted, graph[id].outputs.len())
        };
        let incoming: Gradients = (0..count).map(|index| self.total(id.output(index))).collect();
        if incoming.iter().all(Option::is_none) {
            return Ok(());
        }
        let _scope = self.graph.enter(Location::caller(), |data, scope| {
            scope.prefix = data.claim_derived_scope(&format!("{root}{}_grad", data[id].name));
            Ok(())
        });
        let inputs: Vec<Tensor> =
            edges.iter().map(|&input| Tensor::new(self.graph, input)).collect();
        let outputs = (0..count).map(|index| Tensor::new(self.graph, id.output(index))).collect();
        let backward = Backward { inputs, outputs, incoming, wanted };
        for (position, gradient) in backward.through(&op)?.into_iter().enumerate() {
            if let Some(gradient) = gradient.filter(|_| backward.wanted[position]) {
                let gradient =
                    gradient.with_shape(backward.inputs[position].known_shape()).check()?;
                self.terms.entry(edges[position]).or_default().push(gradient);
            }
        }
        Ok(())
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
            Flow::NoOp | Flow::StopGradient | Flow::LoopCond => Vec::new(),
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
            Flow::Enter { .. } | Flow::Exit | Flow::NextIteration => {
                return Err(ErrorKind::Unsupported("a gradient through a while loop".into()).into());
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
