//! Sessions, feeds, fetches and random streams.

use std::collections::BTreeMap;

use rayon::prelude::*;
use scopeboard_core::*;

use crate::support::*;

#[test]
fn b20_a_session_runs_one_graph_as_it_grows() -> Result<()> {
    let session = fresh();
    fails(session.run("anything"), &["anything"]);
    fails(session.run(Vec::<Tensor>::new()), &["graph is empty"]);
    assert_eq!(session.run(constant(1))?, 1);
    assert_eq!(session.run(constant(2))?, 2);
    let other = Graph::new();
    assert_eq!(Session::with_graph(&other).run(other.as_default(|| constant(3)))?, 3);
    Ok(())
}

#[test]
fn b21_a_closed_session_refuses_to_run() {
    let session = fresh();
    session.close();
    session.close();
    fails(session.run(constant(1)), &["Attempted to use a closed Session"]);
}

#[test]
fn b22_eval_and_run_use_the_default_session() -> Result<()> {
    let session = fresh();
    let v = variable(4);
    fails(v.eval(), &["No default session is registered"]);
    session.as_default(|| {
        v.initializer().run()?;
        fails(Session::new().as_default(|| v.eval()), &["uninitialized"]);
        v.eval().map(|value| assert_eq!(value, 4))
    })?;
    fails(v.initializer().run(), &["No default session is registered"]);
    Ok(())
}

#[test]
fn b23_results_have_the_structure_of_the_fetches() -> Result<()> {
    let session = fresh();
    let (a, b, nothing) = (constant(1).named("a"), constant(2), no_op());
    let map = BTreeMap::from([("both", vec![&a, &b]), ("none", vec![])]);
    let (one, ((), [two]), map, named) =
        session.run((&a, (&nothing, [&b]), map, ["a:0", "NoOp"]))?;
    assert_eq!([one, two], [1, 2]);
    assert!(map["both"] == [1, 2] && map["none"].is_empty());
    assert!(matches!(named, [Some(one), None] if one == 1));
    for name in ["missing:0", "missing", "a:1", "a:x"] {
        assert!(matches!(fails(session.run(name), &[name]).kind(), ErrorKind::NotFound(_)));
    }
    Ok(())
}

#[test]
fn b24_only_what_is_needed_runs_and_only_once() -> Result<()> {
    let session = fresh();
    let v = variable(0);
    let (wanted, _other, _unfed) = (v.assign(&v + 1), v.assign(100), anything());
    initialise(&session)?;
    assert_eq!(session.run(&wanted)?, 1);
    assert_eq!(session.run(&v)?, 1);
    let bump = v.assign_add(1);
    assert_eq!(session.run([&bump, &(&bump + &bump)])?, [2, 4]);
    Ok(())
}

#[test]
fn b25_a_placeholder_has_a_dtype_and_a_possibly_unknown_shape() -> Result<()> {
    let session = fresh();
    let free = placeholder(DType::I64, Shape::UNKNOWN);
    assert_eq!((free.dtype()?, free.shape()?.rank()), (DType::I64, None));
    assert_eq!(session.feed(&free, 7).run(free.rank())?, 0);
    assert_eq!(session.feed(&free, [[[7]]]).run(free.rank())?, 3);
    assert_eq!(placeholder(DType::F32, [ANY, 3]).shape()?.dims(), Some(&[None, Some(3)][..]));
    Ok(())
}

#[test]
fn b26_an_unfed_placeholder_is_named_and_the_session_stays_usable() -> Result<()> {
    let session = fresh();
    let z = placeholder(DType::F32, [ANY, 3]).named("z");
    let sum = z.sum();
    fails(
        session.run(&sum),
        &["You must feed a value for placeholder tensor 'z'", "float32", "(?, 3)"],
    );
    assert_eq!(session.feed(&z, [[1, 2, 3]]).run(&sum)?, 6);
    Ok(())
}

#[test]
fn b27_a_feed_must_fit_and_is_converted() -> Result<()> {
    let session = fresh();
    let rows = placeholder(DType::F32, [ANY, 3]).named("rows");
    assert_eq!(session.feed(&rows, Vec::<[f64; 3]>::new()).run(&rows)?.shape(), [0, 3]);
    fails(session.feed(&rows, [[0; 4]; 2]).run(&rows), &["'rows:0'", "(2, 4)", "(?, 3)"]);
    fails(session.feed(&rows, [0; 3]).run(&rows), &["'rows:0'", "(3,)", "(?, 3)"]);
    let (pair, int) = (placeholder(DType::F32, [1, 2]), placeholder(DType::I32, ()));
    fails(session.feed(&pair, [1, 2]).run(&pair), &["(2,)", "(1, 2)"]);
    assert_eq!(session.feed(&pair, [[0.1_f64, 2.0]]).run(&pair)?.as_slice::<f32>()?, [0.1, 2.0]);
    assert_eq!(session.feed(&int, 1.7).run(&int)?, 1);
    fails(session.feed(&int, "one").run(&int), &["string", "int32"]);
    fails(session.feed("rows", [[1, 2, 3]]).run(&rows), &["'rows' is an operation"]);
    Ok(())
}

#[test]
fn b28_any_tensor_can_be_fed_for_one_call() -> Result<()> {
    let session = fresh();
    let v = variable(1);
    let copy = v.identity();
    assert_eq!(session.feed(&v, 3).run(&copy)?, 3);
    initialise(&session)?;
    assert_eq!(session.feed(&v, 3).run(&copy)?, 3);
    assert_eq!(session.run([&copy, &v])?, [1, 1]);
    fails(session.feed(&v, 3).run(v.assign(5)), &["Assign", "fed"]);

    let halves = constant([1, 2]).split(2, 0);
    assert_eq!(session.feed(&halves[0], [10]).run(&halves[0] + &halves[1])?, [12]);
    Ok(())
}

#[test]
fn b37_a_seed_replays_one_stream_in_each_session() -> Result<()> {
    let first = fresh();
    let (seeded, unseeded) = (random_uniform([4], 0, 1, 7), random_uniform([4], 0, 1, None));
    let weights = variable(&seeded);
    let draws = |session: &Session| {
        [(); 2].map(|()| initialise(session).and_then(|()| session.run(&weights)).unwrap())
    };
    let [once, twice] = draws(&first);
    assert_ne!(once, twice);
    assert_eq!(draws(&Session::new()), [once, twice]);
    assert_eq!(first.run(&unseeded - &unseeded)?, [0; 4]);
    assert_ne!(Session::new().run(&unseeded)?, Session::new().run(&unseeded)?);

    Graph::current().set_seed(5);
    let pair = [random_uniform([4], 0, 1, None), random_uniform([4], 0, 1, None)];
    let [a, b] = Session::new().run(&pair)?;
    assert_ne!(a, b);
    assert_eq!(Session::new().run(&pair)?, [a, b]);
    Ok(())
}

#[test]
fn b38_seeded_values_are_those_of_tensorflow() -> Result<()> {
    let session = fresh();
    assert_eq!(session.run(random_uniform([3], 0, 1, 1))?, [0.2390374, 0.92039955, 0.050512433]);
    let [a, b] = session.run([random_normal([6], 0, 1, 1), random_normal([6], 0, 1, 1)])?;
    assert_close(&a, &[-0.8113182, 1.4845988, 0.06532937, -2.4427042, 0.0992484, 0.5912243], 1e-6);
    assert_eq!(a, b);
    assert_close(&session.run(random_uniform([1], -1, 3, 1))?, &[0.2390374 * 4.0 - 1.0], 1e-6);
    assert_close(&session.run(random_normal([1], 10, 2, 1))?, &[10.0 - 0.8113182 * 2.0], 1e-5);
    Ok(())
}

#[test]
fn threads_share_a_session_also_from_inside_rayon() -> Result<()> {
    let session = fresh();
    let v = variable(zeros([100_000]));
    let bump = group([v.assign_add(ones([100_000]))]);
    initialise(&session)?;
    (0..16).into_par_iter().try_for_each(|_| session.run(&bump))?;
    std::thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(|| session.run(&bump)))
            .map(|thread| thread.join().unwrap().unwrap())
    });
    assert_eq!(session.run([v.min(), v.max()])?, [20, 20]);
    Ok(())
}
