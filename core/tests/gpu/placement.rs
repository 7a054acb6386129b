//! Where ops run, and what a program sees of that.

use prost::Message;
use scopeboard_core::writer::GraphSource;
use scopeboard_core::writer::proto::GraphDef;
use scopeboard_core::*;

use crate::support::*;

const CPU: &str = "/device:CPU:0";
const GPU: &str = "/device:GPU:0";

fn device_of(session: &Session, name: &str) -> Result<&'static str> {
    session.device_of(session.graph().operation(name)?)
}

/// A model with most kinds of layer, its loss, and a step of `optimizer`.
fn model(optimizer: Optimizer) -> Result<(Tensor, Operation)> {
    Graph::current().set_seed(1);
    let ids = constant([[0, 1, 2, 1], [3, 3, 0, 2]]);
    let x = layers::layer_norm("norm", &layers::embedding("words", &ids, 4, 8));
    let x = layers::attention("attention", &x, &x, 2, true).gelu();
    let x = layers::batch_norm("batch", &x, true);
    let x = x.dropout(placeholder_with_default(0.25, ()), 3);
    let loss = layers::dense("output", &x, 4).sparse_softmax_cross_entropy(&ids).mean();
    Ok((loss.clone(), optimizer.minimize(&loss)?))
}

#[test]
fn a_model_trains_under_a_gpu_scope_without_soft_placement_as_on_the_cpu() -> Result<()> {
    let optimizers = [
        Optimizer::gradient_descent(0.1),
        Optimizer::nesterov(0.1, 0.9),
        Optimizer::adam_with(0.01, 0.9, 0.999, 1e-3).weight_decay(0.1).clip_norm(0.5),
        Optimizer::rms_prop(0.01),
    ];
    for optimizer in optimizers {
        let losses = |spec| -> Result<Vec<f64>> {
            let session = fresh();
            let (loss, train) = device(spec, || model(optimizer.clone()))?;
            initialise(&session)?;
            assert_eq!(session.device_of(&loss)?, spec);
            (0..5).map(|_| session.run((&loss, &train))?.0.scalar()).collect()
        };
        assert_close(&Array::new([5], losses(GPU)?)?, &losses(CPU)?, 1e-4);
    }
    Ok(())
}

#[test]
fn gradients_and_slots_follow_a_model_to_the_gpu() -> Result<()> {
    let session = fresh();
    let x = placeholder(DType::F32, [ANY, 3]).named("x");
    let loss = device(GPU, || layers::dense("layer", &x, 2).square().mean());
    let train = Optimizer::adam(0.1).global_step(&global_step()).minimize(&loss)?;
    let _ = (device(CPU, || loss.sqrt()).named("pinned"), summary::scalar("loss", &loss));
    for name in [
        "gradients/Mean_grad/BroadcastTo",
        "gradients/layer/MatMul_grad/MatMul",
        "layer/kernel/Adam_1",
        "Adam/update_layer/bias/ApplyAdam",
    ] {
        assert_eq!(device_of(&session, name)?, GPU, "{name}");
    }
    for name in ["x", "global_step", "pinned", "loss"] {
        assert_eq!(device_of(&session, name)?, CPU, "{name}");
    }
    initialise(&session)?;
    let before = session.devices()?[1].ops_run;
    session.feed(&x, [[1, 2, 3]]).run(&train)?;
    // At least two products, the bias and its gradient, three ops for the loss's gradient, and two updates.
    assert!(session.devices()?[1].ops_run - before >= 9);
    Ok(())
}

#[test]
fn what_has_no_kernel_is_an_error_or_with_soft_placement_runs_on_the_cpu() -> Result<()> {
    let cases = [
        ((|| constant("a") + "b") as fn() -> Tensor, "ab"),
        (|| constant_as(2, DType::F64) * 3, "6"),
        (|| constant(2_i64) * 3, "6"),
        (|| while_loop([1.0], |[x]| x.less(5), |[x]| [x * 2])[0].clone(), "8"),
    ];
    for (build, expected) in cases {
        let (session, y) = (fresh(), device("/gpu:0", build));
        let error =
            fails(session.run(&y), &["no supported kernel for GPU devices", GPU, "placement.rs"]);
        assert!(matches!(error.kind(), ErrorKind::NoGpuKernel { .. }));
        let session = session.soft_placement(true);
        assert_eq!(
            (session.run(&y)?.to_string().as_str(), session.device_of(&y)?),
            (expected, CPU)
        );
    }
    Ok(())
}

#[test]
fn a_loop_and_its_gradient_keep_their_values_on_the_gpu() -> Result<()> {
    let session = fresh().soft_placement(true);
    let (w, y) = device(GPU, || {
        let (w, start) = (variable([1.5, 2.0]), [Operand::from(0), [1.0, 1.0].into()]);
        let [_, y] =
            while_loop(start, |[i, _]| i.less(3), |[i, y]| [i + 1, (y * &w).named("step")]);
        (w, y)
    });
    let slope = gradients(&y, [&w])?.remove(0).unwrap();
    initialise(&session)?;
    assert_eq!(session.run([y, slope])?, [[3.375, 8.0], [6.75, 12.0]]);
    assert_eq!(device_of(&session, "while/step")?, GPU);
    Ok(())
}

#[test]
fn a_sessions_graph_has_the_devices_that_run_its_nodes() {
    let session = fresh().soft_placement(true);
    let _ =
        device("/gpu:0", || (constant(1.0).exp(), constant(1).abs(), constant("a").named("text")));
    let graph = GraphDef::decode(&session.encode_graph_def().unwrap()[..]).unwrap();
    let device = |name| graph.node.iter().find(|node| node.name == name).unwrap().device.as_str();
    assert_eq!(["Exp", "Abs", "text"].map(device), [GPU, CPU, CPU]);
    assert_eq!(exported_node("text").device, GPU);
}

#[test]
fn devices_are_listed_and_a_second_gpu_is_absent() -> Result<()> {
    let session = fresh();
    let names: Vec<_> = session.devices()?.into_iter().map(|device| device.name).collect();
    assert!(matches!(names[..], [cpu, gpu] if cpu.ends_with(CPU) && gpu.ends_with(GPU)));
    let one = constant(1.0);
    fails(session.soft_placement(true).default_device("/gpu:1").run(&one), &["GPU:1", "GPU:0]"]);
    fails(Session::new().default_device("cuda").run(&one), &["not a device"]);
    Ok(())
}

#[test]
fn a_tensor_that_does_not_fit_is_an_error_and_the_variables_survive() -> Result<()> {
    let session = fresh().default_device("/gpu:0");
    let (v, size) = (variable([1.0, 2.0]), placeholder(DType::I32, [1]));
    let total = fill(&size, v.sum()).sum();
    initialise(&session)?;
    let error = fails(session.feed(&size, [i32::MAX]).run(&total), &["out of memory", "bytes"]);
    assert!(matches!(error.kind(), ErrorKind::GpuMemory(_)));
    assert_eq!(session.feed(&size, [10]).run(&total)?, 30);
    Ok(())
}

#[test]
fn updates_in_place_change_no_result_feed_or_other_variable() -> Result<()> {
    let session = fresh().default_device("/gpu:0");
    let (x, [a, b]) = (anything(), [0, 1].map(|_| variable([0.0, 0.0])));
    let (set, double) = (group([b.assign(a.assign(&x))]), a.assign_add(&a));
    let value = Array::new([2], vec![1.0_f32, 2.0])?;
    initialise(&session)?;
    for _ in 0..2 {
        session.feed(&x, &value).run(&set)?;
        let before = session.run(&a)?;
        assert_eq!([session.run(&double)?, session.run(&double)?], [[2, 4], [4, 8]]);
        assert_eq!([before, session.run(&b)?], [[1, 2], [1, 2]]);
    }
    Ok(())
}

#[test]
fn a_checkpoint_moves_between_the_devices_and_resumes_exactly() -> Result<()> {
    let (session, folder) = (fresh().default_device("/gpu:0"), tempfile::tempdir().unwrap());
    let ((loss, train), mut saver) = (model(Optimizer::adam(0.01))?, Saver::new()?);
    initialise(&session)?;
    session.run(&train)?;
    let path = saver.save(&session, folder.path().join("model"))?;
    let next = |session: &Session| session.run(&train).and_then(|()| session.run(&loss));
    let expected = next(&session)?;
    for (resumed, tolerance) in
        [(Session::new().default_device("/gpu:0"), 0.0), (Session::new(), 1e-3)]
    {
        saver.restore(&resumed, &path)?;
        assert_close(&next(&resumed)?, &expected.to_vec()?, tolerance);
    }
    Ok(())
}

#[test]
fn the_first_non_finite_op_is_found_on_the_gpu() -> Result<()> {
    let (session, folder) =
        (fresh().default_device("/gpu:0").watch_non_finite(true), tempfile::tempdir().unwrap());
    let x = anything();
    session.feed(&x, [1, -1]).run((&x * 2).log() + 1)?;
    let found = session.report_non_finite(&FileWriter::new(&folder)?, 0)?;
    assert_eq!(found.unwrap().name()?, "Log");
    Ok(())
}

#[test]
fn sessions_on_several_threads_share_the_gpu() {
    let count = |step: f32| -> Result<()> {
        let (session, total, x) =
            (fresh().default_device("/gpu:0"), variable(zeros([300])), anything());
        let add = total.assign_add(&x).min();
        initialise(&session)?;
        for turn in 1..=100 {
            assert_eq!(session.feed(&x, vec![step; 300]).run(&add)?, turn as f32 * step);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads = [1.0, 2.0, 3.0].map(|step| scope.spawn(move || count(step)));
        threads.into_iter().for_each(|thread| thread.join().unwrap().unwrap());
    });
}

#[test]
fn a_global_step_under_a_gpu_scope_is_refused_at_the_programs_line() {
    let session = fresh();
    let step = device("/gpu:0", || {
        let step = global_step();
        step.assign_add(1)
    });
    fails(session.run(&step), &["'global_step'", file!()]);
}
