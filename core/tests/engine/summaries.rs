//! Histograms, images, text, norms, and the search for the first value that is not finite.

use prost::Message;
use scopeboard_core::summary::Summary;
use scopeboard_core::*;
use scopeboard_writer::proto::{self, Payload};

use crate::support::*;

fn decoded(summary: &[u8]) -> Vec<(String, Payload)> {
    let values = proto::Summary::decode(summary).unwrap().value;
    values.into_iter().map(|value| (value.tag, value.payload.unwrap())).collect()
}

fn scalars(session: &Session, summary: &Summary) -> Result<Vec<(String, f32)>> {
    let scalar = |(tag, payload)| match payload {
        Payload::SimpleValue(value) => (tag, value),
        other => panic!("{other:?}"),
    };
    Ok(decoded(&session.run(summary)?).into_iter().map(scalar).collect())
}

#[test]
fn every_kind_is_tagged_by_its_node_and_survives_an_export() -> Result<()> {
    let session = fresh();
    name_scope("s", || {
        summary::histogram("values", [1.0, 3.0, f64::NAN]);
        summary::image("pictures", ones([5, 2, 4, 3]), 2);
        summary::text("table", [["a", "b"]]);
    });
    let merged = summary::merge_all();
    let imported = Session::with_graph(&Graph::import(&session.graph().export()?)?);
    let bytes = session.run(&merged)?;
    assert_eq!(imported.run("MergeSummary:0")?.unwrap().scalar::<Vec<u8>>()?, bytes);

    let (tags, payloads): (Vec<_>, Vec<_>) = decoded(&bytes).into_iter().unzip();
    assert_eq!(tags, ["s/values", "s/values/non_finite", "s/pictures", "s/table"]);
    let [Payload::Histo(histogram), _, Payload::Tensor(images), Payload::Tensor(text)] =
        &payloads[..]
    else {
        panic!("{payloads:?}")
    };
    assert_eq!((histogram.min, histogram.max, histogram.num), (1.0, 3.0, 2.0));
    assert_eq!(
        (&images.string_val[..2], images.string_val.len()),
        (&[b"4".into(), b"2".into()][..], 4)
    );
    assert_eq!(text.string_val, [b"a", b"b"]);
    Ok(())
}

#[test]
fn an_image_is_scaled_to_its_largest_magnitude() -> Result<()> {
    let session = fresh();
    for (values, levels) in
        [([0.0, 2.0, 8.0], [0, 64, 255]), ([-4.0, 0.0, 2.0], [0, 128, 191]), ([0.0; 3], [0; 3])]
    {
        let ours = summary::image("x", constant(values).reshape([1, 1, 3, 1]), 1);
        let expected = writer::summary::images("x", [writer::Image::hwc(&levels, [1, 3, 1])])?;
        assert_eq!(Some(decoded(&session.run(ours)?).remove(0).1), expected.payload);
    }
    Ok(())
}

#[test]
fn an_invalid_summary_input_names_the_cause() {
    let session = fresh();
    fails(session.run(summary::image("x", zeros([28, 28]), 1)), &["rank 4", "(28, 28)"]);
    fails(session.run(summary::image("x", zeros([1, 3, 8, 8]), 1)), &["channels", "(1, 3, 8, 8)"]);
    fails(session.run(summary::image("x", zeros([1, 0, 8, 1]), 0)), &["at least one"]);
    fails(session.run(summary::text("x", 1.5)), &["float32", "string"]);
    fails(session.run(summary::histogram("x", "text")), &["HistogramSummary", "string"]);
    fails(session.run(summary::norms(&no_op())), &["not an optimizer's step"]);
}

#[test]
fn norms_describe_the_step_that_they_run_with() -> Result<()> {
    let session = fresh();
    let w = name_scope("layer", || variable([3.0, 4.0]).named("w"));
    let (b, table) = (variable(0.0).named("b"), variable([[6.0], [8.0]]).named("table"));
    let idle = variable(0.0).named("idle");
    let loss = w.square().sum() + &b * 2 + table.gather([1, 1], 0).sum() + &idle * 0;
    let train = Optimizer::gradient_descent(0.25).minimize(&loss)?;
    let norms = name_scope("elsewhere", || summary::norms(&train));
    initialise(&session)?;

    let expected = [
        ("layer/w", [5.0, 10.0, 0.5]),
        ("b", [0.0, 2.0, 1.0]),
        ("table", [10.0, 2.0, 0.05]),
        ("idle", [0.0; 3]),
    ];
    let tagged = |(name, values): (&str, [f32; 3])| {
        let kinds = ["weight_norm", "gradient_norm", "update_ratio"];
        kinds.map(|kind| format!("{kind}/{name}")).into_iter().zip(values)
    };
    assert_eq!(scalars(&session, &norms)?, Vec::from_iter(expected.into_iter().flat_map(tagged)));
    assert_eq!(session.run(&w)?, [1.5, 2.0]);
    session.run((&norms, &train))?;
    assert_eq!(session.run(&w)?, [0.75, 1.0]);
    fails(session.run(summary::merge_all()), &["no summaries"]);
    Ok(())
}

#[test]
fn norms_are_correct_when_the_square_is_outside_float32_range() -> Result<()> {
    let session = fresh();
    let w = variable(1e30);
    let norms = summary::norms(&Optimizer::adam(0.1).minimize(&(&w * 1e-30))?);
    initialise(&session)?;
    assert!(scalars(&session, &norms)?.iter().map(|point| point.1).eq([1e30, 1e-30, 0.0]));
    Ok(())
}

/// The op that `report_non_finite` returns, after `x` is fed to the graph that `build` makes.
fn first_non_finite_op<F: Fetch>(x: f32, build: impl FnOnce(&Tensor) -> F) -> Option<String> {
    let (session, folder) = (fresh().watch_non_finite(true), tempfile::tempdir().unwrap());
    let input = placeholder(DType::F32, ()).named("x");
    let fetch = build(&input);
    initialise(&session).unwrap();
    session.feed(&input, x).run(&fetch).unwrap();
    let writer = FileWriter::new(&folder).unwrap();
    let found = session.report_non_finite(&writer, 0).unwrap().map(|op| op.name().unwrap());
    session.feed(&input, x).run(&fetch).unwrap();
    assert!(session.report_non_finite(&writer, 1).unwrap().is_none());
    writer.flush().unwrap();
    let log = String::from_utf8_lossy(&std::fs::read(writer.path()).unwrap()).into_owned();
    assert_eq!(log.matches("first_non_finite").count(), usize::from(found.is_some()));
    assert!(found.iter().all(|name| log.contains(name)));
    found
}

#[test]
fn watch_non_finite_reports_the_op_that_produced_the_value() {
    let descend = |loss: Tensor| Optimizer::gradient_descent(1e30).minimize(&loss).unwrap();
    let mask = [0.0, f32::NEG_INFINITY];
    for (found, expected) in [
        (first_non_finite_op(4.0, |x| x.sqrt().log()), None),
        (first_non_finite_op(-4.0, |x| x.sqrt().log()), Some("Sqrt")),
        (first_non_finite_op(100.0, |x| x.exp() * 0.0), Some("Exp")),
        (first_non_finite_op(f32::NAN, |x| x + 1), Some("x")),
        (first_non_finite_op(1.0, |x| x + constant(0.0).log()), Some("Log")),
        (first_non_finite_op(1.0, |x| (x + mask).softmax()), None),
        (first_non_finite_op(0.0, |x| x * mask), Some("mul")),
        (first_non_finite_op(-1.0, |x| cond(x.less(0), || -x, || x.sqrt())), None),
        (
            first_non_finite_op(9.0, |x| while_loop([x], |[y]| y.less(1e38), |[y]| [y.square()])),
            Some("while/Square"),
        ),
        (
            first_non_finite_op(1.0, |x| descend(variable(0.0).sqrt() * x)),
            Some("gradients/Sqrt_grad/SqrtGrad"),
        ),
        (
            first_non_finite_op(1e30, |x| descend(variable(1.0).named("w") * x)),
            Some("GradientDescent/update_w/ApplyGradientDescent"),
        ),
    ] {
        assert_eq!(found.as_deref(), expected);
    }
}

#[test]
fn watch_non_finite_is_off_by_default() -> anyhow::Result<()> {
    let (session, folder) = (fresh(), tempfile::tempdir()?);
    assert!(session.run(constant(-1.0).sqrt())?.scalar::<f32>()?.is_nan());
    assert!(session.report_non_finite(&FileWriter::new(&folder)?, 0)?.is_none());
    Ok(())
}
