//! What kinds of op do, in all frameworks, as far as snapshots and comparisons need to know.

use crate::ops::Op;

pub(crate) fn saves_or_restores(op: &Op) -> bool {
    matches!(&*op.op_type, "Save" | "SaveV2" | "Restore" | "RestoreV2")
}
