//! The state that a session keeps between runs.

use std::collections::HashMap;

use super::watch::Watch;
use crate::device::Devices;
use crate::graph::NodeId;
use crate::kernel::Stream;
use crate::{Array, Result};

/// Plans refer to variables and streams by their position here.
#[derive(Default)]
pub(crate) struct Store {
    /// Each variable's node, and its value if it has been initialised.
    pub(super) variables: Vec<(NodeId, Option<Array>)>,
    pub(super) streams: Vec<Stream>,
    pub(super) watch: Watch,
    pub(super) devices: Devices,
    positions: HashMap<NodeId, usize>,
}

impl Store {
    pub(super) fn variable_position(&mut self, node: NodeId) -> usize {
        *self.positions.entry(node).or_insert_with(|| {
            self.variables.push((node, None));
            self.variables.len() - 1
        })
    }

    pub(super) fn stream_position(&mut self, node: NodeId, seeds: (i64, i64)) -> usize {
        *self.positions.entry(node).or_insert_with(|| {
            self.streams.push(Stream::new(seeds.0, seeds.1));
            self.streams.len() - 1
        })
    }

    pub(crate) fn variable(&mut self, node: NodeId) -> &mut Option<Array> {
        let position = self.variable_position(node);
        &mut self.variables[position].1
    }

    /// A variable's value, on the host.
    pub(crate) fn value(&mut self, node: NodeId) -> Result<Option<Array>> {
        let mut value = self.variable(node).clone();
        self.devices.bring_to_host(value.as_mut_slice())?;
        Ok(value)
    }

    pub(crate) fn stream(&mut self, node: NodeId, seeds: (i64, i64)) -> &mut Stream {
        let position = self.stream_position(node, seeds);
        &mut self.streams[position]
    }
}
