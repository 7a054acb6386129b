//! The server, and `board` as a replacement for `tensorboard`.

mod buckets;
mod clients;
mod flags;
mod guards;
mod media;
mod notebook;
mod routes;
mod scalars;

use scopeboard_tests::{Server, board, fixture};

fn serve(case: &str, flags: &[&str]) -> Server {
    Server::spawn(board().args(["serve", "--port", "0", "--logdir"]).arg(fixture(case)).args(flags))
}

fn steps(end: i64) -> Vec<i64> {
    (0..end).collect()
}
