//! Many pages, slow readers and clients that disconnect.

use std::io::Read;

use scopeboard_tests::log::{FILE, Log};
use scopeboard_tests::{Server, eventually};
use tempfile::tempdir;

use crate::steps;

#[test]
fn stalled_or_disconnected_clients_do_not_block_other_clients() {
    let temp = tempdir().unwrap();
    Log::new(0.0).curve(0.0, "loss", 0..20_000).append_to(temp.path().join("long").join(FILE));
    let server = Server::start(temp.path()).loaded();
    let open = |target, count| {
        (0..count).map(|_| server.ask(target, "Host: localhost")).collect::<Vec<_>>()
    };
    let download = "/data/plugin/scalars/scalars?run=long&tag=loss";
    let (mut pages, mut stalled) = (open("/api/events", 100), open(download, 20));
    drop((open("/api/events", 100), open(download, 20)));

    for step in 0..3 {
        Log::default().curve(0.0, "loss", [step]).append_to(temp.path().join("live").join(FILE));
        eventually("the point is served", || server.steps("live") == steps(step + 1));
    }
    for page in &mut pages {
        let mut heard = Vec::new();
        eventually("the page hears of it", || {
            let mut chunk = [0; 1024];
            let count = page.read(&mut chunk).unwrap();
            heard.extend(&chunk[..count]);
            String::from_utf8_lossy(&heard).contains("data: changed")
        });
    }
    let mut late = String::new();
    stalled[0].read_to_string(&mut late).unwrap();
    assert!(late.ends_with("19999,19999.0]]\r\n0\r\n\r\n"), "{}", &late[late.len() - 50..]);
}
