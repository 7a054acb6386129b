//! Caches built graphs, up to a total size.

use std::convert::Infallible;
use std::sync::Arc;

use scopeboard_graph::{Error, Graph};
use scopeboard_reader::Run;

use super::Choice;
use crate::query::media::Logged;
use crate::query::profile::{self, ProfileCache};
use crate::query::sized_cache::SizedCache;

const CAPACITY_BYTES: u64 = 256 << 20;

pub type Loaded = Result<Arc<Graph>, Arc<Error>>;

pub struct GraphCache(SizedCache<Key, Loaded>);

/// Holds the [versions](Choice::version) of the graphs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Graph(u64),
    Comparison(u64, u64),
    /// With the version of a trace.
    Profiled(u64, u64),
}

impl Default for GraphCache {
    fn default() -> Self {
        Self::new(CAPACITY_BYTES)
    }
}

impl GraphCache {
    fn new(capacity: u64) -> Self {
        Self(SizedCache::new(capacity))
    }

    /// This blocks.
    pub fn load(&self, run: &Run, choice: &Choice) -> Loaded {
        self.get_or_build(Key::Graph(choice.version()), || Ok(choice.load(run)?.into()))
    }

    /// The graph with the costs that a trace shows. This blocks.
    pub fn load_profiled(
        &self,
        run: &Run,
        choice: &Choice,
        trace: &Logged,
        profiles: &ProfileCache,
    ) -> Loaded {
        self.get_or_build(Key::Profiled(choice.version(), trace.version()), || {
            Ok(profile::put_on_graph(choice.load(run)?, trace, profiles)?.into())
        })
    }

    /// Both graphs in one: see [`Graph::compare`]. This blocks.
    pub fn compare(&self, [a, b]: [(&Run, &Choice); 2]) -> Loaded {
        self.get_or_build(Key::Comparison(a.1.version(), b.1.version()), || {
            Ok(Graph::compare(&*self.load(a.0, a.1)?, &*self.load(b.0, b.1)?).into())
        })
    }

    /// A read error is inserted and then removed. That way the requests that were waiting share
    /// the error, and do not each repeat a read that may time out.
    fn get_or_build(&self, key: Key, build: impl FnOnce() -> Loaded) -> Loaded {
        let Ok(loaded) = self.0.get_or_build(&key, || {
            let loaded = build();
            let bytes = loaded.as_ref().map_or(0, |graph| graph.estimated_bytes());
            Ok::<_, Infallible>((loaded, bytes))
        });
        if is_read_error(&loaded) {
            self.0.remove_if(&key, is_read_error);
        }
        loaded
    }
}

fn is_read_error(loaded: &Loaded) -> bool {
    loaded.as_ref().is_err_and(|error| matches!(**error, Error::Read(_)))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::sync::mpsc;
    use std::time::Duration;
    use std::{io, thread};

    use super::*;

    fn graph() -> Loaded {
        Ok(Graph::from_tags(["a.weight", "b.weight"].into_iter())?.into())
    }

    fn is_cached(cache: &GraphCache, version: u64) -> bool {
        let mut cached = true;
        let _ = cache.get_or_build(Key::Graph(version), || {
            cached = false;
            graph()
        });
        cached
    }

    #[test]
    fn concurrent_requests_build_once() {
        let (cache, builds) = (GraphCache::default(), AtomicUsize::new(0));
        let build = || {
            builds.fetch_add(1, Ordering::Relaxed);
            thread::sleep(Duration::from_millis(20));
            graph()
        };
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| cache.get_or_build(Key::Graph(1), build));
            }
        });
        assert_eq!(builds.into_inner(), 1);
    }

    #[test]
    fn a_stuck_build_delays_no_other_graph() {
        let cache = &GraphCache::default();
        let (started, has_started) = mpsc::channel();
        thread::scope(|scope| {
            let (_release, released) = mpsc::channel::<()>();
            scope.spawn(move || {
                cache.get_or_build(Key::Graph(1), || {
                    started.send(()).unwrap();
                    released.recv().unwrap_err();
                    graph()
                })
            });
            has_started.recv().unwrap();
            assert!(cache.get_or_build(Key::Graph(2), graph).is_ok());
        });
    }

    #[test]
    fn read_errors_are_retried_and_other_errors_are_not() {
        let cache = GraphCache::default();
        let errors = [Error::Read(io::ErrorKind::TimedOut.into()), Error::TooDeep(300)];
        for (error, version) in errors.into_iter().zip(0..) {
            assert!(cache.get_or_build(Key::Graph(version), || Err(error.into())).is_err());
        }
        assert_eq!([0, 1].map(|version| is_cached(&cache, version)), [false, true]);
    }

    #[test]
    fn the_latest_graphs_are_kept_even_if_each_exceeds_the_capacity() {
        let cache = GraphCache::new(640);
        assert!(graph().unwrap().estimated_bytes() > 640);
        for first in (0..30).step_by(2) {
            let latest = [first, first + 1];
            assert_eq!(latest.map(|version| is_cached(&cache, version)), [false; 2]);
            assert_eq!(latest.map(|version| is_cached(&cache, version)), [true; 2], "{first}");
            assert!(cache.0.count() <= 4);
        }
    }
}
