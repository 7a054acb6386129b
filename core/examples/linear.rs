//! Fits W * x + b by gradient descent, and logs the graph and the loss. Usage: `linear [LOGDIR]`.

use scopeboard_core::*;

fn main() -> Result<()> {
    let logdir = std::env::args_os().nth(1).unwrap_or("log".into());

    let x = placeholder(DType::F32, [3]).named("x");
    let y = placeholder(DType::F32, [3]).named("y");
    let (w, b, prediction) = name_scope("model", || {
        let w = variable([1.0, 3.0, 5.0]).named("W");
        let b = variable([1.0]).named("b");
        let prediction = &w * &x + &b;
        (w, b, prediction)
    });
    let loss = name_scope("squared_error", || (prediction - &y).square().sum());
    let train = name_scope("train", || Optimizer::gradient_descent(0.01).minimize(&loss))?;
    let summary = summary::scalar("loss", &loss);

    let session = Session::new();
    session.run(global_variables_initializer())?;
    let writer = FileWriter::with_graph(logdir, &session)?;
    for step in 0..1000 {
        let batch = session.feed(&x, [1, 2, 3]).feed(&y, [3, 6, 15]);
        let (summary, ()) = batch.run((&summary, &train))?;
        writer.add_summary(summary, step)?;
    }
    println!("W = {}\nb = {}", session.run(&w)?, session.run(&b)?);
    Ok(writer.close()?)
}
