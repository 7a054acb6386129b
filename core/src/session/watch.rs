//! The optional search for the first op that produces a NaN or an infinity.

use super::Session;
use crate::graph::NodeId;
use crate::{Array, FileWriter, Operation, Result};

const TAG: &str = "first_non_finite";

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Watch {
    #[default]
    Off,
    Looking,
    Found(NodeId),
}

impl Watch {
    /// An infinity that was already in an input may be intentional, as in an attention mask.
    pub(super) fn inspect(&mut self, node: NodeId, value: &Array, inputs_were_finite: bool) {
        if *self == Self::Looking && !value.is_finite() && (inputs_were_finite || value.has_nan()) {
            *self = Self::Found(node);
        }
    }
}

impl Session {
    /// Whether runs look for the first op that outputs a NaN, or produces an infinity from finite
    /// inputs. Until such an op is found, every value is read an extra time. The default is
    /// `false`.
    ///
    /// A non-finite value does not make the run fail. Call
    /// [`report_non_finite`](Self::report_non_finite) after each step.
    ///
    /// ```
    /// use scopeboard_core::*;
    ///
    /// let x = placeholder(DType::F32, ());
    /// let loss = name_scope("loss", || x.sqrt() + 1);
    /// let session = Session::new().watch_non_finite(true);
    /// # let logdir = tempfile::tempdir()?;
    /// let writer = FileWriter::with_graph(&logdir, &session)?;
    ///
    /// session.feed(&x, -1).run(&loss)?;
    /// let culprit = session.report_non_finite(&writer, 0)?.unwrap();
    /// assert_eq!(culprit.name()?, "loss/Sqrt");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn watch_non_finite(self, watch: bool) -> Self {
        let watch = if watch { Watch::Looking } else { Watch::Off };
        self.lock().iter_mut().for_each(|state| state.store.watch = watch);
        self
    }

    /// Returns the op that [`watch_non_finite`](Self::watch_non_finite) has found, once. The op's
    /// name is logged at `step` as the text `first_non_finite`, and the page then marks the op in
    /// the graph.
    pub fn report_non_finite(
        &self,
        writer: &FileWriter,
        step: impl TryInto<i64>,
    ) -> Result<Option<Operation>> {
        self.with_store(|store| {
            let Watch::Found(node) = store.watch else { return Ok(None) };
            let culprit = Operation::new(self.graph(), Ok(node));
            writer.add_text(TAG, culprit.name()?, step)?;
            store.watch = Watch::Off;
            Ok(Some(culprit))
        })
    }
}
