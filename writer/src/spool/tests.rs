use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// Holds as many bytes as its capacity says. Writing waits while a test holds its lock.
#[derive(Clone, Default)]
struct Disk(Arc<Mutex<(Vec<u8>, usize)>>);

impl Disk {
    fn make_room(&self, bytes: usize) {
        self.0.lock().unwrap().1 += bytes;
    }

    fn content(&self) -> Vec<u8> {
        self.0.lock().unwrap().0.clone()
    }
}

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (content, capacity) = &mut *self.0.lock().unwrap();
        let count = bytes.len().min(*capacity - content.len());
        content.extend_from_slice(&bytes[..count]);
        if count == 0 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(count) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn quarter(queue: &mut Vec<u8>) {
    queue.extend_from_slice(&[7; FULL / 4]);
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
    #[test]
    fn whenever_the_disk_fills_the_file_is_the_records_that_were_taken(
        script in prop::collection::vec((0..60_usize, 0..40_usize, any::<bool>()), 1..20),
        recovers: bool,
    ) {
        let (disk, mut taken, mut ends) = (Disk::default(), Vec::new(), Vec::new());
        let mut spool = Spool::new(disk.clone(), OnFailure::Report).unwrap();
        for (room, len, flush) in script {
            disk.make_room(room);
            let payload = vec![len as u8; len];
            match spool.push(|queue| queue.extend(&payload)) {
                Ok(()) => {
                    record::append(&mut taken, &payload);
                    ends.push(taken.len());
                }
                Err(error) => prop_assert_eq!(error.kind(), io::ErrorKind::StorageFull),
            }
            if flush {
                prop_assert_eq!(spool.flush().is_ok(), disk.content() == taken);
            }
        }
        disk.make_room(if recovers { FULL } else { 0 });
        let (lost, content) = (spool.close().map_or(0, |loss| loss.records), disk.content());
        prop_assert!(taken.starts_with(&content) && (content == taken || !recovers));
        prop_assert_eq!(lost as usize, ends.iter().filter(|&&end| end > content.len()).count());
    }
}

#[test]
fn dropping_begins_when_the_queue_is_full_and_ends_when_there_is_room() {
    let disk = Disk::default();
    disk.make_room(5);
    let mut spool = Spool::new(disk.clone(), OnFailure::Drop).unwrap();
    spool.push(quarter).unwrap();
    spool.flush().unwrap();
    (0..10).for_each(|_| spool.push(quarter).unwrap());
    assert_eq!(spool.dropped(), 6);

    disk.make_room(2 * FULL);
    spool.flush().unwrap();
    spool.push(quarter).unwrap();
    let loss = spool.close().unwrap();
    assert_eq!((loss.records, loss.cause.kind()), (6, io::ErrorKind::StorageFull));
    assert_eq!(records_past(&disk.content(), 0), 6);
}

#[test]
fn a_slow_disk_makes_callers_wait_and_loses_nothing() {
    for on_failure in [OnFailure::Report, OnFailure::Drop] {
        let (disk, pushed) = (Disk::default(), AtomicUsize::new(0));
        disk.make_room(100 * FULL);
        let mut spool = Spool::new(disk.clone(), on_failure).unwrap();
        thread::scope(|scope| {
            let _stalled = disk.0.lock().unwrap();
            scope.spawn(|| {
                for _ in 0..32 {
                    spool.push(quarter).unwrap();
                    pushed.fetch_add(1, Ordering::SeqCst);
                }
            });
            while pushed.load(Ordering::SeqCst) < 4 {
                thread::yield_now();
            }
            thread::sleep(5 * LINGER);
            assert!(pushed.load(Ordering::SeqCst) <= 8, "more than a batch and a queue are held");
        });
        assert!(spool.close().is_none());
        assert_eq!(records_past(&disk.content(), 0), 32);
    }
}
