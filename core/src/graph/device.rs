//! Device specifications, such as `/job:worker/device:GPU:1`.

use std::fmt;
use std::sync::Arc;

use crate::device::Place;
use crate::{ErrorKind, Result};

/// What a device specification asks of this machine.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wanted {
    Anywhere,
    On(Place),
    /// Another machine, or a second CPU or GPU.
    Absent,
}

/// A device request. The fields are shared, since most nodes have no request and the rest have only
/// a few distinct requests.
#[derive(Clone, Default)]
pub(crate) struct Device(Option<Arc<Fields>>);

#[derive(Clone, Default)]
struct Fields {
    job: Option<String>,
    replica: Option<u32>,
    task: Option<u32>,
    kind: Option<String>,
    index: Option<u32>,
}

impl Device {
    /// This device, with each field that `spec` names replaced. An empty `spec` clears them all.
    pub(crate) fn with(&self, spec: &str) -> Result<Self> {
        if spec.is_empty() {
            return Ok(Self::default());
        }
        let mut fields = self.0.as_deref().cloned().unwrap_or_default();
        let parts = spec.split('/').filter(|part| !part.is_empty());
        let parsed = parts.map(|part| fields.set(part)).collect::<Option<()>>();
        parsed.ok_or_else(|| ErrorKind::InvalidDevice(spec.into()))?;
        Ok(Self(Some(Arc::new(fields))))
    }

    pub(crate) fn wanted(&self) -> Wanted {
        let Some(fields) = self.0.as_deref() else { return Wanted::Anywhere };
        let is_first = fields.job.as_deref().is_none_or(|job| job == "localhost")
            && [fields.replica, fields.task, fields.index].iter().all(|n| n.unwrap_or(0) == 0);
        match fields.kind.as_deref() {
            None if is_first => Wanted::Anywhere,
            Some("CPU") if is_first => Wanted::On(Place::Cpu),
            Some("GPU") if is_first => Wanted::On(Place::Gpu),
            _ => Wanted::Absent,
        }
    }
}

impl Fields {
    fn set(&mut self, part: &str) -> Option<()> {
        let word = |word: &str| {
            let valid =
                !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            valid.then(|| word.to_owned())
        };
        let builtin =
            |kind: &str| ["CPU", "GPU"].into_iter().find(|known| known.eq_ignore_ascii_case(kind));
        let (kind, index) = match part.split(':').collect::<Vec<_>>()[..] {
            ["job", job] => return word(job).map(|job| self.job = Some(job)),
            ["replica", n] => return n.parse().ok().map(|n| self.replica = Some(n)),
            ["task", n] => return n.parse().ok().map(|n| self.task = Some(n)),
            ["device", kind] => (kind, "*"),
            ["device", kind, index] => (kind, index),
            [kind] => (builtin(kind)?, "*"),
            [kind, index] => (builtin(kind)?, index),
            _ => return None,
        };
        self.kind = Some(word(builtin(kind).unwrap_or(kind))?);
        if index != "*" {
            self.index = Some(index.parse().ok()?);
        }
        Some(())
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Fields { job, replica, task, kind, index }) = self.0.as_deref() else {
            return Ok(());
        };
        job.iter().try_for_each(|job| write!(f, "/job:{job}"))?;
        replica.iter().try_for_each(|replica| write!(f, "/replica:{replica}"))?;
        task.iter().try_for_each(|task| write!(f, "/task:{task}"))?;
        let index = index.map_or("*".into(), |index| index.to_string());
        kind.iter().try_for_each(|kind| write!(f, "/device:{kind}:{index}"))
    }
}
