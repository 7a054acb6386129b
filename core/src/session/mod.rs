//! A session plans each distinct request once, runs the plan, and stores the variables.

mod execute;
mod fetch;
mod interrupt;
mod placement;
mod plan;
mod reads;
mod schedule;
mod store;
mod watch;

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use scopeboard_writer::GraphSource;

pub use fetch::{Feed, Fetch};
use interrupt::Interrupt;
pub use placement::DeviceInfo;
use placement::Placement;
use plan::{Plan, Request};
pub(crate) use store::Store;

use crate::graph::{Output, Restore};
use crate::kernel::{Pool, Threads};
use crate::{Array, Data, ErrorKind, Graph, Result};

/// The cache of plans is cleared when it reaches this size.
const MAX_CACHED_PLANS: usize = 256;

/// Runs one graph, and owns all of the graph's state: the variables and the random streams.
///
/// ```
/// use scopeboard_core::{DType, Session, Shape, placeholder};
///
/// let x = placeholder(DType::F32, Shape::UNKNOWN);
/// let (double, total) = (&x * 2, x.sum());
///
/// let session = Session::new();
/// let (double, total) = session.feed(&x, [1, 2]).run((&double, &total))?;
/// assert_eq!(double, [2, 4]);
/// assert_eq!(total.scalar::<f32>()?, 3.0);
/// # Ok::<(), scopeboard_core::Error>(())
/// ```
///
/// Threads may share a session. Their runs execute one at a time. Dropping the session frees its
/// state.
pub struct Session(Arc<Shared>);

struct Shared {
    graph: Graph,
    /// `None` once closed.
    state: Mutex<Option<State>>,
}

#[derive(Default)]
struct State {
    plans: HashMap<Request, Plan>,
    store: Store,
    pool: Option<Arc<Pool>>,
    placement: Placement,
    interrupt: Option<Interrupt>,
}

thread_local! {
    static DEFAULT: RefCell<Option<Arc<Shared>>> = const { RefCell::new(None) };
}

impl Session {
    /// A session for the default graph. The session can also run nodes that are added later.
    pub fn new() -> Self {
        Self::with_graph(&Graph::current())
    }

    /// A session for this graph.
    pub fn with_graph(graph: &Graph) -> Self {
        let state = State { pool: Threads::pool(None), ..State::default() };
        Self(Arc::new(Shared { graph: graph.clone(), state: Mutex::new(Some(state)) }))
    }

    /// The maximum number of threads that one op uses. The default is one thread per core.
    #[must_use]
    pub fn threads(self, count: usize) -> Self {
        self.lock().iter_mut().for_each(|state| state.pool = Threads::pool(Some(count)));
        self
    }

    /// The graph that the session runs.
    pub fn graph(&self) -> &Graph {
        &self.0.graph
    }

    /// Computes `fetch`. Only the nodes that `fetch` depends on run, and each runs once.
    pub fn run<F: Fetch>(&self, fetch: F) -> Result<F::Output> {
        self.prepare().run(fetch)
    }

    /// Starts a run in which `tensor` has this value. See [`Run::feed`].
    pub fn feed(&self, tensor: impl Feed, value: impl Data) -> Run<'_> {
        self.prepare().feed(tensor, value)
    }

    /// Starts a run with no feeds yet, for a program that adds them in a loop.
    pub fn prepare(&self) -> Run<'_> {
        Run { session: self, feeds: Ok(Vec::new()) }
    }

    /// Makes this the thread's default session, and its graph the default graph, while `work` runs.
    /// [`Tensor::eval`](crate::Tensor::eval) and [`Operation::run`](crate::Operation::run) use it.
    pub fn as_default<T>(&self, work: impl FnOnce() -> T) -> T {
        let mut previous = DEFAULT.replace(Some(Arc::clone(&self.0)));
        let _restore = Restore(|| DEFAULT.set(previous.take()));
        self.graph().as_default(work)
    }

    /// Frees the session's state now. Later runs fail; closing again does nothing.
    pub fn close(&self) {
        *self.lock() = None;
    }

    pub(crate) fn current() -> Result<Self> {
        DEFAULT
            .with_borrow(Clone::clone)
            .map(Self)
            .ok_or_else(|| ErrorKind::NoDefaultSession.into())
    }

    pub(crate) fn for_bindings(self, interrupt: Interrupt, hides_gpu: bool) -> Self {
        if let Some(state) = self.lock().as_mut() {
            state.interrupt = Some(interrupt);
        }
        self.placed_with(|settings| settings.hides_gpu = hides_gpu)
    }

    /// Calls `work` with exclusive access to the variables and random streams.
    pub(crate) fn with_store<T>(&self, work: impl FnOnce(&mut Store) -> Result<T>) -> Result<T> {
        self.with_state(|state| work(&mut state.store))
    }

    fn with_state<T>(&self, work: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        work(self.lock().as_mut().ok_or(ErrorKind::SessionClosed)?)
    }

    fn lock(&self) -> MutexGuard<'_, Option<State>> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn place(&mut self, graph: &Graph) -> Result<&Placement> {
        self.placement.extend(&graph.lock(), &mut self.store.devices)?;
        Ok(&self.placement)
    }

    fn execute(
        &mut self,
        graph: &Graph,
        request: Request,
        feeds: Vec<Array>,
    ) -> Result<Vec<Array>> {
        if self.place(graph)?.places.is_empty() {
            return Err(ErrorKind::EmptyGraph.into());
        }
        let Self { plans, store, pool, placement, interrupt } = self;
        let plan = match plans.get_mut(&request) {
            Some(plan) => plan,
            None => {
                let plan = Plan::new(&graph.lock(), &request, &placement.places, store)?;
                if plans.len() == MAX_CACHED_PLANS {
                    plans.clear();
                }
                plans.entry(request.clone()).or_insert(plan)
            }
        };
        for (feed, value) in request.feeds.iter().zip(&feeds) {
            store.watch.inspect(feed.node, value, false);
        }
        // A waiting rayon thread steals other jobs, and such a job could deadlock on this session's
        // lock.
        let pool = pool.as_ref().filter(|_| rayon::current_thread_index().is_none());
        store.devices.workspace.threads.begin_run(pool);
        let run = |stop: &mut dyn FnMut() -> bool| execute::run(plan, feeds, graph, store, stop);
        // Entering the pool takes longer than a small run.
        let results = interrupt::run(
            interrupt.as_ref(),
            pool.filter(|_| plan.uses_threads).and_then(|pool| pool.get()),
            run,
        );
        plan.uses_threads = store.devices.workspace.threads.used();
        let ended = store.devices.end_run();
        results.and_then(|results| ended.map(|()| results))
    }
}

impl Default for Session {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("graph", self.graph()).finish_non_exhaustive()
    }
}

/// If any node requests a device, each node is written with the device that really runs it.
impl GraphSource for Session {
    fn encode_graph_def(&self) -> Result<Vec<u8>, Box<dyn std::error::Error + Send + Sync>> {
        let places = self.with_state(|state| {
            let placement = state.place(self.graph())?;
            Ok(if placement.has_requests { placement.places.clone() } else { Vec::new() })
        });
        // A graph that cannot be placed is worth looking at too, and its runs give the error.
        Ok(self.graph().export_placed(&places.unwrap_or_default())?)
    }
}

/// The feeds of one run of a [`Session`].
#[derive(Clone, Debug)]
#[must_use = "nothing happens until `run` is called"]
pub struct Run<'a> {
    session: &'a Session,
    feeds: Result<Vec<(Output, Array)>>,
}

impl Run<'_> {
    /// Feeds a value for any tensor. The ops that produce the tensor are not needed for it in this
    /// run.
    ///
    /// The value must be compatible with the static shape, and is cast to the tensor's dtype. An
    /// [`Array`] of that dtype is not copied.
    pub fn feed(self, tensor: impl Feed, value: impl Data) -> Self {
        let output = tensor.find(self.session.graph());
        self.with_feed(output, value.literal().map(|literal| literal.array))
    }

    fn with_feed(self, output: Result<Output>, value: Result<Array>) -> Self {
        let feeds = self.feeds.and_then(|mut feeds| {
            let (output, graph) = (output?, self.session.graph().lock());
            let (spec, node) = (graph.spec(output), &graph[output.node]);
            let value = value
                .and_then(|value| value.fed_as(spec.dtype))
                .map_err(|error| node.annotate_error(error))?;
            if !spec.shape.admits(value.shape()) {
                let (tensor, found, expected) =
                    (graph.tensor_name(output), value.static_shape(), spec.shape.clone());
                return Err(
                    node.annotate_error(ErrorKind::FeedShape { tensor, found, expected }.into())
                );
            }
            feeds.retain(|(other, _)| *other != output);
            feeds.push((output, value));
            Ok(feeds)
        });
        Self { feeds, ..self }
    }

    /// Computes `fetch` with these feeds.
    pub fn run<F: Fetch>(self, fetch: F) -> Result<F::Output> {
        let (feeds, values) = self.feeds?.into_iter().unzip();
        let mut request = Request { feeds, fetches: Vec::new(), targets: Vec::new() };
        fetch.ask(self.session.graph(), &mut request)?;
        let graph = self.session.graph();
        let results = self.session.with_state(|state| state.execute(graph, request, values))?;
        Ok(fetch.take(&mut results.into_iter()))
    }
}
