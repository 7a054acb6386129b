//! What each op cost in one step of training.

use foldhash::HashMap;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub micros: u64,
    pub bytes: u64,
}

pub struct Profile {
    /// The tag under which the measurements were logged.
    pub(crate) name: String,
    devices: Vec<String>,
    /// By op name, with the index of the device that ran it.
    costs: HashMap<String, (Cost, usize)>,
}

impl Profile {
    pub(crate) fn new(name: &str) -> Self {
        Self { name: name.into(), devices: Vec::new(), costs: HashMap::default() }
    }

    /// Adds the ops that one device ran. The costs of an op that ran several times add up.
    pub(crate) fn add_device(&mut self, device: String, ops: impl Iterator<Item = (String, Cost)>) {
        for (op, cost) in ops {
            let (total, _) = self.costs.entry(op).or_insert((Cost::default(), self.devices.len()));
            total.micros = total.micros.saturating_add(cost.micros);
            total.bytes = total.bytes.saturating_add(cost.bytes);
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
