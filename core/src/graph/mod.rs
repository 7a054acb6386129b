//! Graphs: nodes in order of creation, their names, and the scopes that they are built in.

mod add;
mod device;
mod export;
mod frames;
mod import;
mod names;
mod region;
mod scope;
mod tape;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::ThreadId;

pub(crate) use add::Input;
pub(crate) use device::{Device, Wanted};
pub(crate) use frames::FrameId;
use frames::Frames;
use names::Names;
use region::Region;
pub(crate) use region::{Gate, RegionId};
pub(crate) use scope::Scope;

use crate::error::Caller;
use crate::op::{Flow, Op, Spec, Specs};
use crate::{Error, ErrorKind, Operation, Result, Tensor};

/// A dataflow graph. Building a graph computes nothing: a [`Session`](crate::Session) runs the
/// graph.
///
/// An op is added to the graph of its inputs. An op with no tensor inputs is added to the thread's
/// default graph, so a program with one graph never has to name it. Clones refer to the same graph.
///
/// ```
/// use scopeboard_core::{Graph, constant};
///
/// let graph = Graph::new();
/// let two = graph.as_default(|| constant(2));
/// assert_eq!((&two + &two).graph(), &graph);
/// assert_eq!(graph.operations().len(), 2);
/// ```
#[derive(Clone, Default)]
pub struct Graph(Arc<Mutex<GraphData>>);

/// An index into [`GraphData::nodes`]. A node comes after its inputs, except for a loop's back
/// edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodeId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Output {
    pub(crate) node: NodeId,
    pub(crate) index: usize,
}

pub(crate) struct Node {
    pub name: String,
    pub op: Op,
    pub inputs: Vec<Output>,
    pub controls: Vec<NodeId>,
    pub outputs: Specs,
    pub device: Device,
    pub region: RegionId,
    /// The loop in which the outputs are.
    pub frame: FrameId,
    pub caller: Option<Caller>,
}

/// The nodes that belong to a VariableV2. An imported variable may have none of them.
#[derive(Clone, Copy, Default)]
pub(crate) struct VariableParts {
    pub initializer: Option<NodeId>,
    pub read: Option<NodeId>,
    pub trainable: bool,
}

/// What a training step does to one variable.
#[derive(Clone, Copy)]
pub(crate) struct VariableUpdate {
    pub variable: Output,
    pub gradient: Output,
    pub updated: Output,
}

#[derive(Default)]
pub(crate) struct GraphData {
    pub nodes: Vec<Node>,
    pub variables: BTreeMap<NodeId, VariableParts>,
    /// The variables that `get_variable` made, by the name that was asked for.
    pub shared_variables: HashMap<String, NodeId>,
    /// Summaries that failed to build are kept, so that `merge_all` fails too.
    pub summaries: Vec<Result<NodeId>>,
    /// The operations that optimizers have built.
    pub steps: HashMap<NodeId, Vec<VariableUpdate>>,
    pub global_step: Option<NodeId>,
    /// The graph's seed, and the number of unseeded random ops built since it was set.
    pub seed: Option<(i64, i64)>,
    names: Names,
    frames: Frames,
    regions: Vec<Region>,
    scopes: HashMap<ThreadId, Arc<Scope>>,
    /// Build errors that have not been returned to the program yet.
    pub unreported: Vec<Error>,
    pub finalized: bool,
}

thread_local! {
    static DEFAULT: RefCell<Graph> = RefCell::default();
}

/// Calls its function on drop, including when the user's closure panics.
pub(crate) struct Restore<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for Restore<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

/// Replaces this thread's default graph with an empty graph. Tensors of the old graph stay usable.
pub fn reset_default_graph() {
    DEFAULT.set(Graph::new());
}

impl Graph {
    /// An empty graph.
    pub fn new() -> Self {
        Self::default()
    }

    /// This thread's default graph.
    pub fn current() -> Self {
        DEFAULT.with_borrow(Self::clone)
    }

    /// Makes this the thread's default graph while `build` runs.
    pub fn as_default<T>(&self, build: impl FnOnce() -> T) -> T {
        let previous = DEFAULT.replace(self.clone());
        let _restore = Restore(|| DEFAULT.set(previous.clone()));
        build()
    }

    /// Makes adding a node an error, which catches a training loop that keeps adding nodes.
    pub fn finalize(&self) {
        self.lock().finalized = true;
    }

    /// Seeds every random op built from now on. Each op gets its own stream.
    pub fn set_seed(&self, seed: i64) {
        self.lock().seed = Some((seed, 0));
    }

    /// Every node, in order of creation.
    pub fn operations(&self) -> Vec<Operation> {
        let count = self.lock().nodes.len();
        (0..count).map(|id| Operation::new(self, Ok(NodeId(id)))).collect()
    }

    /// The node with this name.
    pub fn operation(&self, name: &str) -> Result<Operation> {
        let node = self.lock().find_node(name)?;
        Ok(Operation::new(self, Ok(node)))
    }

    /// The tensor with this name, such as `add:0`.
    pub fn tensor(&self, name: &str) -> Result<Tensor> {
        let output = self.lock().find_tensor(name)?;
        Ok(Tensor::new(self, output))
    }

    /// User code never runs under this lock. Lock order: a session's lock first, then this lock.
    pub(crate) fn lock(&self) -> MutexGuard<'_, GraphData> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl PartialEq for Graph {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Graph {}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nodes = self.lock().nodes.len();
        f.debug_struct("Graph").field("nodes", &nodes).finish_non_exhaustive()
    }
}

impl NodeId {
    pub(crate) fn output(self, index: usize) -> Output {
        Output { node: self, index }
    }
}

impl Node {
    /// The nodes that this node depends on, through data or control edges.
    pub(crate) fn sources(&self) -> impl Iterator<Item = NodeId> {
        self.inputs.iter().map(|input| input.node).chain(self.controls.iter().copied())
    }

    /// Attaches this node's name, op and source line to `error`.
    pub(crate) fn annotate_error(&self, error: Error) -> Error {
        error.at(&self.name, self.op.name()).called_from(self.caller)
    }

    /// Whether this node is a constant Enter, whose value is used by every iteration of a loop.
    pub(crate) fn is_loop_constant(&self) -> bool {
        matches!(self.op, Op::Flow(Flow::Enter { constant: true, .. }))
    }
}

impl std::ops::Index<NodeId> for GraphData {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

impl GraphData {
    pub(crate) fn spec(&self, output: Output) -> &Spec {
        &self[output.node].outputs[output.index]
    }

    pub(crate) fn spec_mut(&mut self, output: Output) -> &mut Spec {
        &mut self.nodes[output.node.0].outputs[output.index]
    }

    pub(crate) fn tensor_name(&self, output: Output) -> String {
        format!("{}:{}", self[output.node].name, output.index)
    }

    pub(crate) fn find_node(&self, name: &str) -> Result<NodeId> {
        self.names.node(name).ok_or_else(|| ErrorKind::NotFound(name.into()).into())
    }

    pub(crate) fn find_tensor(&self, name: &str) -> Result<Output> {
        let Some((node, index)) = name.rsplit_once(':') else {
            self.find_node(name)?;
            return Err(crate::error::invalid!(
                "'{name}' is an operation; its first tensor is '{name}:0'"
            ));
        };
        let output =
            self.names.node(node).zip(index.parse().ok()).map(|(node, index)| node.output(index));
        let output = output.filter(|output| output.index < self[output.node].outputs.len());
        output.ok_or_else(|| ErrorKind::NotFound(name.into()).into())
    }

    /// Stores a build error, so that exporting fails until the error has been returned to the
    /// program.
    pub(crate) fn defer(&mut self, error: Error) -> Error {
        if !self.unreported.iter().rev().take(1).any(|last| last.is(&error)) {
            self.unreported.push(error.clone());
        }
        error
    }

    /// Records that `error` is being returned to the program.
    pub(crate) fn report(&mut self, error: &Error) -> Error {
        self.unreported.retain(|other| !other.is(error));
        error.clone()
    }
}
