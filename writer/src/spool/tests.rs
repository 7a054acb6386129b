use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// A fake disk: its content and its capacity in bytes. Writes block while a test holds the lock.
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

fn quarter_of_queue(queue: &mut Vec<u8>) {
    queue.extend_from_slice(&[7; QUEUE_LIMIT / 4]);
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
    #[test]
    fn the_file_is_a_prefix_of_the_accepted_records_whenever_the_disk_fills(
        script in prop::collection::vec((0..60_usize, 0..40_usize, any::<bool>()), 1..20),
        recovers: bool,
    ) {
        let (disk, mut accepted, mut ends) = (Disk::default(), Vec::new(), Vec::new());
        let mut spool = Spool::new(disk.clone(), OnFailure::Report).unwrap();
        for (room, len, flush) in script {
            disk.make_room(room);
            let payload = vec![len as u8; len];
            match spool.push(|queue| queue.extend(&payload)) {
                Ok(()) => {
                    record::append(&mut accepted, &payload);
                    ends.push(accepted.len());
                }
                Err(error) => prop_assert_eq!(error.kind(), io::ErrorKind::StorageFull),
            }
            if flush {
                prop_assert_eq!(spool.flush().is_ok(), disk.content() == accepted);
            }
        }
        disk.make_room(if recovers { QUEUE_LIMIT } else { 0 });
        let (lost, content) = (spool.close().map_or(0, |loss| loss.records), disk.content());
        prop_assert!(accepted.starts_with(&content) && (content == accepted || !recovers));
        prop_assert_eq!(lost as usize, ends.iter().filter(|&&end| end > content.len()).count());
    }
}

#[test]
fn dropping_begins_when_the_queue_is_full_and_ends_when_there_is_room() {
    let disk = Disk::default();
    disk.make_room(5);
    let mut spool = Spool::new(disk.clone(), OnFailure::Drop).unwrap();
    spool.push(quarter_of_queue).unwrap();
    spool.flush().unwrap();
    (0..10).for_each(|_| spool.push(quarter_of_queue).unwrap());
    assert_eq!(spool.dropped(), 6);

    disk.make_room(2 * QUEUE_LIMIT);
    spool.flush().unwrap();
    spool.push(quarter_of_queue).unwrap();
    let loss = spool.close().unwrap();
    assert_eq!((loss.records, loss.cause.kind()), (6, io::ErrorKind::StorageFull));
    assert_eq!(records_past(&disk.content(), 0), 6);
}

#[test]
fn a_slow_disk_makes_callers_wait_and_loses_nothing() {
    for on_failure in [OnFailure::Report, OnFailure::Drop] {
        let (disk, pushed) = (Disk::default(), AtomicUsize::new(0));
        disk.make_room(100 * QUEUE_LIMIT);
        let mut spool = Spool::new(disk.clone(), on_failure).unwrap();
        thread::scope(|scope| {
            let _stalled = disk.0.lock().unwrap();
            scope.spawn(|| {
                for _ in 0..32 {
                    spool.push(quarter_of_queue).unwrap();
                    pushed.fetch_add(1, Ordering::SeqCst);
                }
            });
            while pushed.load(Ordering::SeqCst) < 4 {
                thread::yield_now();
            }
            thread::sleep(5 * BATCH_DELAY);
            assert!(pushed.load(Ordering::SeqCst) <= 8, "more than a batch and a queue are held");
        });
        assert!(spool.close().is_none());
        assert_eq!(records_past(&disk.content(), 0), 32);
    }
}
