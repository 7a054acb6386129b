//! What each op cost in one step, from a `RunMetadata`'s step statistics.

use foldhash::HashMap;
use scopeboard_writer::proto::StepStats;

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub micros: u64,
    pub bytes: u64,
}

pub struct Profile {
    /// The tag under which it was logged.
    pub name: String,
    devices: Vec<String>,
    /// By op name, with the index of the device that ran it.
    costs: HashMap<String, (Cost, usize)>,
}

impl Profile {
    /// None if no op was measured, as in the profile that PyTorch logs with each graph.
    pub fn new(name: &str, stats: StepStats) -> Option<Self> {
        let mut profile =
            Self { name: name.into(), devices: Vec::new(), costs: HashMap::default() };
        // A GPU's streams repeat what its own entry has.
        for device in stats.dev_stats.into_iter().filter(|stats| !stats.device.contains("/stream:"))
        {
            for op in device.node_stats {
                let (cost, _) = profile
                    .costs
                    .entry(op.node_name)
                    .or_insert((Cost::default(), profile.devices.len()));
                let amount = |logged: i64| u64::try_from(logged).unwrap_or(0);
                // An op in a loop is listed once for each turn.
                cost.micros = cost.micros.saturating_add(amount(op.all_end_rel_micros));
                let allocations = op.memory.iter().map(|memory| amount(memory.total_bytes));
                cost.bytes = allocations.fold(cost.bytes, u64::saturating_add);
            }
            profile.devices.push(device.device);
        }
        (!profile.costs.is_empty()).then_some(profile)
    }

    pub fn cost(&self, op: &str) -> Option<Cost> {
        self.costs.get(op).map(|&(cost, _)| cost)
    }

    pub fn device(&self, op: &str) -> Option<&str> {
        self.costs.get(op).map(|&(_, device)| &*self.devices[device])
    }
}
