//! Five nodes that compute 1 * 2 + (1 + 2). Usage: `flow [LOGDIR]`.

use scopeboard_core::{FileWriter, Result, Session, constant};

fn main() -> Result<()> {
    let logdir = std::env::args_os().nth(1).unwrap_or("log".into());

    let a = constant(1).named("input_a");
    let b = constant(2).named("input_b");
    let c = (&a * &b).named("multiply_c");
    let d = (&a + &b).named("add_d");
    let e = (&c + &d).named("add_e");

    let session = Session::new();
    println!("{}", session.run(&e)?);
    Ok(FileWriter::with_graph(logdir, &session)?.close()?)
}
