//! What each op cost in one step of training.

mod modules;

use std::iter::Sum;

use foldhash::HashMap;

pub use self::modules::ModuleCost;
use crate::tree::NodeId;

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub nanoseconds: u64,
    pub bytes: u64,
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            nanoseconds: a.nanoseconds.saturating_add(b.nanoseconds),
            bytes: a.bytes.saturating_add(b.bytes),
        })
    }
}

pub struct Profile {
    /// The tag under which the measurements were logged.
    pub(crate) name: String,
    devices: Vec<String>,
    /// By op name, with the index of the device that ran it.
    costs: HashMap<String, (Cost, usize)>,
    /// The costs that were measured by module. A scope has what none of its own ops is known to cost.
    pub(crate) nodes: Vec<(NodeId, Cost)>,
}

impl Profile {
    pub(crate) fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            devices: Vec::new(),
            costs: HashMap::default(),
            nodes: Vec::new(),
        }
    }

    /// Adds the ops that one device ran. The costs of an op that ran several times add up.
    pub(crate) fn add_device(&mut self, device: String, ops: impl Iterator<Item = (String, Cost)>) {
        for (op, cost) in ops {
            let (total, _) = self.costs.entry(op).or_insert((Cost::default(), self.devices.len()));
            *total = [*total, cost].into_iter().sum();
        }
        self.devices.push(device);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.costs.is_empty()
    }

    pub(crate) fn cost(&self, op: &str) -> Option<Cost> {
        self.costs.get(op).map(|&(cost, _)| cost)
    }

    pub(crate) fn device(&self, op: &str) -> Option<&str> {
        self.costs.get(op).map(|&(_, device)| &*self.devices[device])
    }
}
