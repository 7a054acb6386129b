//! One call on the source, made with no lock held.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use crate::ingest::cursor::{Cursor, News};
use crate::ingest::decode::Plan;
use crate::source::{Entry, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct JobId(pub u64);

pub(super) struct Job {
    pub id: JobId,
    pub path: Arc<Path>,
    /// A file's cursor, or `None` to list a folder.
    pub cursor: Option<Box<Cursor>>,
    /// Set whenever the source answers, which tells a long read from a hang.
    pub pulse: Arc<AtomicBool>,
}

pub(super) struct Done {
    pub job: Job,
    pub result: io::Result<Outcome>,
    pub took: Duration,
}

pub(super) enum Outcome {
    Listed(Vec<Entry>),
    Looked(Option<News>),
}

impl Job {
    pub fn run(mut self, source: &dyn Source, plan: Plan) -> Done {
        let started = Instant::now();
        let result = match &mut self.cursor {
            Some(cursor) => cursor.look(source, &self.path, plan, &self.pulse).map(Outcome::Looked),
            None => source.list(&self.path).map(Outcome::Listed),
        };
        Done { job: self, result, took: started.elapsed() }
    }
}
