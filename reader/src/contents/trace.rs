//! What a profiler recorded: spans of time on threads, and allocations. Times are in nanoseconds.

#[derive(Debug, Default)]
pub struct Trace {
    pub activities: Vec<Activity>,
    pub threads: Vec<Thread>,
    /// In the order of the file.
    pub spans: Vec<Span>,
    pub allocations: Vec<Allocation>,
    /// Sentences on what could not be read.
    pub notes: Vec<String>,
}

/// What the spans with one name do.
#[derive(Debug)]
pub struct Activity {
    pub name: Box<str>,
    pub level: Level,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    /// A call of a Python function.
    Python,
    /// A range that the program named.
    Annotation,
    Op,
    /// A call that the CPU makes to a device's driver.
    Runtime,
    /// A kernel, or a copy, on a device.
    Kernel,
    /// An annotation, as it lies on a device.
    DeviceAnnotation,
}

impl Level {
    pub fn is_on_device(self) -> bool {
        matches!(self, Self::Kernel | Self::DeviceAnnotation)
    }
}

#[derive(Debug, PartialEq)]
pub enum Purpose {
    /// A step of the training, with its number.
    Step(i64),
    Module(ModuleName),
    /// Waiting for the next batch.
    Data,
    /// One node of the backward pass.
    Backward,
    Optimizer,
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ModuleName {
    pub class: Box<str>,
    /// Its name in the user's code, if the trace has that. The model's own is empty.
    pub path: Option<Box<str>>,
    /// What to call it in a list.
    pub label: Box<str>,
}

#[derive(Debug)]
pub struct Thread {
    pub name: String,
    pub is_on_device: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: i64,
    /// Never before `start`.
    pub end: i64,
    pub activity: u32,
    pub thread: u32,
    /// A node of the backward pass has the number of the op that it differentiates. Earlier ops may
    /// have that number too.
    pub sequence: Option<u32>,
    /// For a kernel, the index of the span that launched it.
    pub launcher: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Allocation {
    pub time: i64,
    /// Negative if memory is freed.
    pub bytes: i64,
    pub is_on_device: bool,
}
