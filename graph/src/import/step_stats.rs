//! Reads the step statistics in a `RunMetadata`.

use prost::Message;
use scopeboard_writer::proto::RunMetadata;

use crate::profile::{Cost, Profile};

/// `None` if the bytes do not decode, or if no op was measured, as in the statistics that PyTorch
/// logs with each graph. `name` is the tag under which they were logged.
pub fn step_stats(name: &str, run_metadata: &[u8]) -> Option<Profile> {
    let devices = RunMetadata::decode(run_metadata).ok()?.step_stats?.dev_stats;
    let amount = |logged: i64| u64::try_from(logged).unwrap_or(0);
    let mut profile = Profile::new(name);
    // A GPU's streams repeat what the GPU's own entry has.
    for device in devices.into_iter().filter(|stats| !stats.device.contains("/stream:")) {
        let costs = device.node_stats.into_iter().map(|op| {
            let allocations = op.memory.iter().map(|memory| amount(memory.total_bytes));
            let bytes = allocations.fold(0, u64::saturating_add);
            (
                op.node_name,
                Cost { nanoseconds: amount(op.all_end_rel_micros).saturating_mul(1000), bytes },
            )
        });
        profile.add_device(device.device, costs);
    }
    (!profile.is_empty()).then_some(profile)
}
