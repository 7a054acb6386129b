//! The role of a run in its trial, which decides what the run's tags are called there.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use crate::types::Tag;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PartKind {
    /// The run in the training's own folder.
    Main,
    /// Keras's `train` or `validation`. Its `epoch_loss` is the trial's `train/epoch_loss`.
    Split(Arc<str>),
    /// One key of `add_scalars`. The tag `Loss` with the key `val` is the trial's `Loss/val`.
    ScalarKey(Arc<str>),
    /// What a second logger recorded of the training, without the scalars that it only repeats.
    OtherLogger { format: &'static str, repeated: Arc<BTreeSet<Tag>> },
    /// A child folder that holds only embeddings or traces.
    Attachments,
    /// The final results that `add_hparams` wrote.
    Results,
    /// A derived series, which belongs to no run.
    Derived(Tag),
}

impl PartKind {
    /// The trial's name for a tag that this part logged.
    pub fn metric<'a>(&self, tag: &'a str) -> Cow<'a, str> {
        match self {
            Self::Split(split) => format!("{split}/{tag}").into(),
            Self::ScalarKey(key) => format!("{tag}/{key}").into(),
            Self::Main
            | Self::OtherLogger { .. }
            | Self::Attachments
            | Self::Results
            | Self::Derived(_) => tag.into(),
        }
    }

    /// The inverse of [`metric`](Self::metric).
    pub fn tag<'a>(&self, metric: &'a str) -> Option<&'a str> {
        match self {
            Self::Split(split) => metric.strip_prefix(&**split)?.strip_prefix('/'),
            Self::ScalarKey(key) => metric.strip_suffix(&**key)?.strip_suffix('/'),
            Self::Main
            | Self::OtherLogger { .. }
            | Self::Attachments
            | Self::Results
            | Self::Derived(_) => Some(metric),
        }
    }

    pub fn is_derived(&self) -> bool {
        matches!(self, Self::Derived(_))
    }

    pub fn is_other_logger(&self) -> bool {
        matches!(self, Self::OtherLogger { .. })
    }

    pub(crate) fn repeats(&self, tag: &str) -> bool {
        matches!(self, Self::OtherLogger { repeated, .. } if repeated.contains(tag))
    }

    /// The role of a run that has the role `inner` for a run with this role.
    pub(crate) fn containing(&self, inner: Self) -> Self {
        match (self, inner) {
            (Self::Split(outer), Self::Split(inner)) => {
                Self::Split(format!("{outer}/{inner}").into())
            }
            (Self::Split(split), Self::ScalarKey(key)) => {
                Self::ScalarKey(format!("{split}/{key}").into())
            }
            (_, Self::Main) => self.clone(),
            (_, inner) => inner,
        }
    }
}
