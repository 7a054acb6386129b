//! A linear function whose ops are grouped in the scope `output`. Usage: `scopes [LOGDIR]`.

use scopeboard_core::*;

fn main() -> Result<()> {
    let logdir = std::env::args_os().nth(1).unwrap_or("log".into());

    let weight = variable(2.0).named("weight");
    let bias = variable(1.0).named("bias");
    let input = placeholder(DType::F32, ()).named("input");
    let output = name_scope("output", || &weight * &input + &bias);

    let session = Session::new();
    session.run(global_variables_initializer())?;
    println!("{}", session.feed(&input, 3).run(&output)?);
    Ok(FileWriter::with_graph(logdir, &session)?.close()?)
}
