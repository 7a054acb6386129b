//! Decides which device runs each node.
//!
//! A node runs where it asks to. A node that asks for nothing follows its inputs to the GPU, so the
//! gradients of a model run where the model does. An update runs where its variable is.

use std::collections::BTreeSet;
use std::iter;

use super::Session;
use crate::device::{Devices, Place, Support};
use crate::gpu::Gpu;
use crate::graph::{Device, GraphData, Node, NodeId, Wanted};
use crate::op::{Layout, Op};
use crate::{DType, Error, ErrorKind, Operation, Result};

#[derive(Clone, Default)]
pub(super) struct Settings {
    pub soft: bool,
    pub log: bool,
    pub hides_gpu: bool,
    /// The device of the nodes that ask for none.
    pub default: String,
}

#[derive(Default)]
pub(super) struct Placement {
    pub settings: Settings,
    /// The device of each node that has been placed.
    pub places: Vec<Place>,
    /// Whether any node asks for a device, and whether any is on the GPU.
    pub has_requests: bool,
    uses_gpu: bool,
    has_warned: bool,
}

/// A device that a session can use.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Such as `/job:localhost/replica:0/task:0/device:GPU:0`.
    pub name: &'static str,
    /// For a GPU, its model and its graphics API.
    pub description: String,
    /// How many times the session has computed an op on the device.
    pub ops_run: u64,
}

impl Placement {
    /// Places the nodes that were added since the last call.
    pub(super) fn extend(&mut self, graph: &GraphData, devices: &mut Devices) -> Result<()> {
        let first = self.places.len();
        if first == graph.nodes.len() {
            return Ok(());
        }
        let default = self.default_place(devices)?;
        for node in &graph.nodes[first..] {
            self.check(graph, node, devices).map_err(|error| node.annotate_error(error))?;
        }
        if self.uses_gpu {
            self.places = place_all(graph, default);
        }
        self.places.resize(graph.nodes.len(), Place::Cpu);
        if self.settings.log {
            for (node, place) in iter::zip(&graph.nodes, &self.places).skip(first) {
                eprintln!("{}: ({}): {}", node.name, node.op.name(), place.name());
            }
        }
        Ok(())
    }

    fn default_place(&mut self, devices: &mut Devices) -> Result<Option<Place>> {
        let device = Device::default().with(&self.settings.default)?;
        match device.wanted() {
            Wanted::On(Place::Gpu) => self.open_gpu(devices)?,
            Wanted::Absent => return Err(self.unavailable(&device, devices)),
            _ => return Ok(None),
        }
        (self.has_requests, self.uses_gpu) = (true, true);
        Ok(Some(Place::Gpu))
    }

    fn check(&mut self, graph: &GraphData, node: &Node, devices: &mut Devices) -> Result<()> {
        let (wanted, soft) = (node.device.wanted(), self.settings.soft);
        self.has_requests |= wanted != Wanted::Anywhere;
        match wanted {
            Wanted::Absent if !soft => Err(self.unavailable(&node.device, devices)),
            Wanted::On(Place::Gpu) if !self.has_warned => match self.open_gpu(devices) {
                Ok(()) if !soft && support(graph, node) == Support::None => {
                    let specs =
                        node.inputs.iter().map(|&input| graph.spec(input)).chain(&node.outputs);
                    let dtypes = BTreeSet::from_iter(specs.map(|spec| spec.dtype.to_string()));
                    let (requested, dtypes) =
                        (node.device.to_string(), Vec::from_iter(dtypes).join(" and "));
                    Err(ErrorKind::NoGpuKernel { requested, dtypes }.into())
                }
                Ok(()) => {
                    self.uses_gpu = true;
                    Ok(())
                }
                Err(cause) if soft => {
                    if cfg!(feature = "gpu") && !self.settings.hides_gpu {
                        eprintln!("warning: soft placement runs /gpu:0 on the CPU, since {cause}");
                    }
                    self.has_warned = true;
                    Ok(())
                }
                Err(cause) => {
                    let requested = node.device.to_string();
                    let available = Place::Cpu.name().into();
                    Err(Error::from(ErrorKind::DeviceUnavailable { requested, available })
                        .because(cause))
                }
            },
            _ => Ok(()),
        }
    }

    fn open_gpu(&self, devices: &mut Devices) -> Result<()> {
        if self.settings.hides_gpu {
            return Err(ErrorKind::Gpu("the session's configuration turns it off".into()).into());
        }
        if devices.gpu.is_none() {
            devices.gpu = Some(Box::new(Gpu::open()?));
        }
        Ok(())
    }

    fn list(&self, devices: &mut Devices) -> Vec<DeviceInfo> {
        let gpu = self.open_gpu(devices).ok().and(devices.gpu.as_ref());
        let gpu = gpu.map(|gpu| (Place::Gpu, gpu.description()));
        let info = |(place, description): (Place, _)| DeviceInfo {
            name: place.name(),
            description,
            ops_run: devices.ops_run[place as usize],
        };
        [(Place::Cpu, "CPU".to_owned())].into_iter().chain(gpu).map(info).collect()
    }

    fn unavailable(&self, requested: &Device, devices: &mut Devices) -> Error {
        let names: Vec<_> = self.list(devices).iter().map(|device| device.name).collect();
        ErrorKind::DeviceUnavailable {
            requested: requested.to_string(),
            available: names.join(", "),
        }
        .into()
    }
}

fn support(graph: &GraphData, node: &Node) -> Support {
    let inputs: Vec<DType> = node.inputs.iter().map(|&input| graph.spec(input).dtype).collect();
    let outputs: Vec<DType> = node.outputs.iter().map(|output| output.dtype).collect();
    Support::of(&node.op, &inputs, &outputs)
}

/// The variables that a node changes, with the one that it is for first.
fn changed_variables<'a>(
    graph: &'a GraphData,
    node: &'a Node,
) -> impl Iterator<Item = NodeId> + 'a {
    let args = if let Op::State(_) = node.op { node.op.signature().args } else { &[] };
    let referent = |input: NodeId| {
        let passes_on = |&id: &NodeId| {
            graph[id]
                .inputs
                .first()
                .filter(|_| graph[id].op.yields_reference())
                .map(|input| input.node)
        };
        iter::successors(Some(input), passes_on).last().unwrap_or(input)
    };
    iter::zip(args, &node.inputs)
        .filter(|(arg, _)| arg.by_ref)
        .map(move |(_, input)| referent(input.node))
}

fn place_all(graph: &GraphData, default: Option<Place>) -> Vec<Place> {
    let own = |node: &Node| match node.device.wanted() {
        Wanted::Anywhere => default,
        Wanted::On(place) => Some(place),
        Wanted::Absent => Some(Place::Cpu),
    };
    let mut requests: Vec<_> = graph.nodes.iter().map(own).collect();
    // A variable that asks for nothing goes with its update, and an optimizer's slots with it.
    for (index, node) in graph.nodes.iter().enumerate() {
        let mut request = requests[index];
        for (position, variable) in changed_variables(graph, node).enumerate() {
            requests[variable.0] = requests[variable.0].or(request);
            request = if position == 0 { requests[variable.0] } else { request };
        }
        requests[index] = request;
    }
    // Control flow runs on the CPU, but passes on data that is on the GPU.
    let (mut places, mut has_gpu_data) = (Vec::new(), Vec::new());
    for (node, request) in iter::zip(&graph.nodes, requests) {
        let follows = node.inputs.iter().any(|input| {
            has_gpu_data.get(input.node.0) == Some(&true) && !graph.spec(*input).dtype.is_integer()
        });
        let is_update = matches!(node.op, Op::State(_));
        let wanted = request.map_or(follows && !is_update, |place| place == Place::Gpu);
        let is_on_gpu = wanted && support(graph, node) == Support::Gpu;
        places.push(if is_on_gpu { Place::Gpu } else { Place::Cpu });
        has_gpu_data.push(is_on_gpu || (follows && matches!(node.op, Op::Flow(_))));
    }
    // The start of a gradient repeats one value, which is better done than uploaded.
    for (index, node) in graph.nodes.iter().enumerate().rev() {
        for input in node.inputs.iter().map(|input| input.node) {
            let repeats = matches!(
                graph[input].op,
                Op::Layout(Layout::BroadcastTo | Layout::Tile | Layout::Fill)
            );
            let is_free = repeats && own(&graph[input]).is_none();
            if is_free
                && places[index] == Place::Gpu
                && support(graph, &graph[input]) == Support::Gpu
            {
                places[input.0] = Place::Gpu;
            }
        }
    }
    places
}

/// # Devices
impl Session {
    /// Whether a node runs on the CPU if the device that it requests does not exist or has no kernel
    /// for it. By default that is an error.
    #[must_use]
    pub fn soft_placement(self, allowed: bool) -> Self {
        self.placed_with(|settings| settings.soft = allowed)
    }

    /// The device for the nodes that request none, such as `/gpu:0`. Those that it has no kernel
    /// for run on the CPU. If it does not exist, every run fails, even with soft placement.
    #[must_use]
    pub fn default_device(self, spec: &str) -> Self {
        self.placed_with(|settings| settings.default = spec.into())
    }

    /// Whether each node's device is printed to standard error when the node is placed.
    #[must_use]
    pub fn log_placement(self, log: bool) -> Self {
        self.placed_with(|settings| settings.log = log)
    }

    /// The CPU, and then the GPU if the feature `gpu` finds one.
    pub fn devices(&self) -> Result<Vec<DeviceInfo>> {
        self.with_state(|state| Ok(state.placement.list(&mut state.store.devices)))
    }

    /// The device that runs an operation, such as `/device:GPU:0`.
    pub fn device_of(&self, operation: impl Into<Operation>) -> Result<&'static str> {
        let id = operation.into().id_in(self.graph())?;
        self.with_state(|state| Ok(state.place(self.graph())?.places[id.0].short_name()))
    }

    pub(super) fn placed_with(self, edit: impl FnOnce(&mut Settings)) -> Self {
        if let Some(state) = self.lock().as_mut() {
            let mut settings = state.placement.settings.clone();
            edit(&mut settings);
            state.placement = Placement { settings, ..Placement::default() };
            state.plans.clear();
        }
        self
    }
}
