//! The server, and `board` as a replacement for `tensorboard`.

mod bucket_quirks;
mod buckets;
mod clients;
mod flags;
mod guards;
mod media;
mod notebook;
mod routes;
mod scalars;
mod stress;

use scopeboard_tests::{Server, board, fixture};

fn serve(case: &str, flags: &[&str]) -> Server {
    Server::spawn(board().args(["serve", "--port", "0", "--logdir"]).arg(fixture(case)).args(flags))
}

fn steps(end: i64) -> Vec<i64> {
    (0..end).collect()
}
