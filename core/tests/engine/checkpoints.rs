//! Saving and restoring.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::Result;
use safetensors::SafeTensors;
use scopeboard_core::*;

use crate::support::*;

fn files(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.collect();
    names.sort();
    names
}

#[test]
fn b42_a_checkpoint_is_one_file_named_after_the_step() -> Result<()> {
    let (session, folder) = (fresh(), tempfile::tempdir()?);
    let (w, step, prefix) =
        (variable([1.0, 2.0]).named("w"), global_step(), folder.path().join("model"));
    let train = Optimizer::gradient_descent(0).global_step(&step).minimize(&w.sum())?;
    let mut saver = Saver::new()?;
    initialise(&session)?;
    for iteration in 0..=2000 {
        let ((), step) = session.run((&train, &step))?;
        if iteration % 1000 == 0 {
            let saved = saver.save_at_step(&session, &prefix, step.scalar::<i64>()?)?;
            assert_eq!(saved, folder.path().join(format!("model-{}", iteration + 1)));
        }
    }
    assert_eq!(saver.save(&session, &prefix)?, prefix);
    let expected = [
        "checkpoint",
        "model-1.safetensors",
        "model-1001.safetensors",
        "model-2001.safetensors",
        "model.safetensors",
    ];
    assert_eq!(files(folder.path()), expected);

    let bytes = fs::read(folder.path().join("model.safetensors"))?;
    assert_eq!(
        SafeTensors::deserialize(&bytes)?.tensor("w")?.data(),
        [1_f32, 2.0].map(f32::to_le_bytes).concat()
    );
    assert_eq!(
        SafeTensors::read_metadata(&bytes)?.1.metadata().as_ref().unwrap()["format_version"],
        "1"
    );
    Ok(())
}

#[test]
fn b43_a_saver_keeps_its_own_last_checkpoints() -> Result<()> {
    let (session, temp) = (fresh(), tempfile::tempdir()?);
    let (folder, _v) = (temp.path(), variable(1));
    initialise(&session)?;
    assert_eq!(latest_checkpoint(folder)?, None);
    Saver::new()?.save(&session, folder.join("other"))?;
    let mut saver = Saver::new()?;
    for step in (1..=6001).step_by(1000) {
        saver.save_at_step(&session, folder.join("model"), step)?;
    }
    let kept = [2001, 3001, 4001, 5001, 6001];
    assert_eq!(files(folder)[1..6], kept.map(|step| format!("model-{step}.safetensors")));
    assert_eq!(files(folder)[6..], ["other.safetensors"]);
    let all = kept.map(|step| format!("all_model_checkpoint_paths: \"model-{step}\"\n")).concat();
    assert_eq!(
        fs::read_to_string(folder.join("checkpoint"))?,
        format!("model_checkpoint_path: \"model-6001\"\n{all}")
    );

    let lowest = saver.max_to_keep(1).save_at_step(&session, folder.join("a \"b\""), 0)?;
    assert_eq!((latest_checkpoint(folder)?, files(folder).len()), (Some(lowest), 3));
    Ok(())
}

#[test]
fn b44_restore_sets_variables_of_every_dtype_by_name() -> Result<()> {
    let build = |initial: i32| {
        let numbers = [DType::F32, DType::F64, DType::I32, DType::I64]
            .map(|dtype| constant_as([[initial, 2]], dtype));
        let others = [
            constant([initial > 0]),
            constant([format!("é{initial}"), String::new()]),
            zeros([0, 2]),
        ];
        numbers.into_iter().chain(others).map(variable).chain([global_step()]).collect::<Vec<_>>()
    };
    let (session, folder) = (fresh(), tempfile::tempdir()?);
    let variables = build(1);
    initialise(&session)?;
    session.run(global_step().assign(42))?;
    let (saved, path) =
        (session.run(&variables)?, Saver::new()?.save(&session, folder.path().join("model"))?);

    let (session, variables) = (fresh(), build(0));
    Saver::new()?.restore(&session, path)?;
    assert_eq!(session.run(&variables)?, saved);
    Ok(())
}

#[test]
fn b44_saving_fails_clearly() -> Result<()> {
    let (session, folder) = (fresh(), tempfile::tempdir()?);
    fails(Saver::new(), &["No variables to save"]);
    let _v = variable(1).named("v");
    fails(Saver::new()?.save(&session, folder.path().join("model")), &["uninitialized value v"]);
    initialise(&session)?;
    fails(
        Saver::new()?.save(&session, folder.path().join("missing/model")),
        &["Parent directory", "missing"],
    );
    fails(Saver::new()?.save(&session, folder.path().join("")), &["file name"]);
    assert_eq!(files(folder.path()), [""; 0]);
    Ok(())
}

#[test]
fn b44_a_failed_restore_names_the_cause_and_changes_nothing() -> Result<()> {
    let (session, folder) = (fresh(), tempfile::tempdir()?);
    let _ = [variable(1.0).named("a"), variable([1.0, 2.0]).named("b")];
    initialise(&session)?;
    let good = Saver::new()?.save(&session, folder.path().join("model"))?;
    let bytes = fs::read(folder.path().join("model.safetensors"))?;
    let version = bytes.windows(4).position(|window| window == b":\"1\"").unwrap() + 2;
    fs::write(folder.path().join("cut.safetensors"), &bytes[..bytes.len() - 1])?;
    fs::write(
        folder.path().join("newer.safetensors"),
        [&bytes[..version], b"2", &bytes[version + 1..]].concat(),
    )?;

    let attempt = |path: &Path, second: &dyn Fn() -> Variable, causes: &[&str]| -> Result<()> {
        let session = fresh();
        let (a, _) = (variable(7.0).named("a"), second());
        initialise(&session)?;
        fails(Saver::new()?.restore(&session, path), causes);
        assert_eq!(session.run(&a)?, 7);
        Ok(())
    };
    attempt(&good, &|| variable(0.0).named("c"), &["Key c not found"])?;
    attempt(&good, &|| variable([0.0]).named("b"), &["'b'", "(1,)", "(2,)"])?;
    attempt(&good, &|| variable([0, 0]).named("b"), &["'b'", "int32", "float32"])?;
    for (name, cause) in
        [("absent", "absent.safetensors"), ("cut", "not a whole"), ("newer", "version 2")]
    {
        attempt(&folder.path().join(name), &|| variable([0.0, 0.0]).named("b"), &[cause])?;
    }
    Ok(())
}

#[test]
fn resumed_training_equals_uninterrupted_training() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let train = |resume: bool, steps: usize| -> Result<Vec<Array>> {
        let session = fresh();
        session.graph().set_seed(3);
        let w = variable(random_normal([4, 3], 0, 1, None));
        let loss =
            random_normal([8, 4], 0, 1, None).dropout(0.5, None).matmul(&w).tanh().square().mean();
        let step = Optimizer::adam(0.1).global_step(&global_step()).minimize(&loss)?;
        let mut saver = Saver::new()?;
        match latest_checkpoint(&folder)?.filter(|_| resume) {
            Some(checkpoint) => saver.restore(&session, checkpoint)?,
            None => initialise(&session)?,
        }
        (0..steps).try_for_each(|_| session.run(&step))?;
        saver.save(&session, folder.path().join("model"))?;
        Ok(session.run(global_variables())?)
    };
    let unbroken = train(false, 10)?;
    assert_ne!(train(false, 4)?, unbroken);
    assert_eq!(train(true, 6)?, unbroken);
    Ok(())
}

/// Runs itself as a child process that saves in a loop, and kills the child during a write.
#[test]
fn a_process_killed_while_saving_leaves_a_usable_checkpoint() -> Result<()> {
    const FOLDER: &str = "SAVE_FOREVER_IN";
    let session = fresh();
    let (v, step) = (variable(zeros([1 << 16])), global_step());
    let advance = group([v.assign_add(ones([1 << 16])), step.assign_add(1)]);
    let mut saver = Saver::new()?.max_to_keep(1);
    if let Some(folder) = env::var_os(FOLDER) {
        initialise(&session)?;
        for count in 1..100_000 {
            session.run(&advance)?;
            saver.save_at_step(&session, Path::new(&folder).join("model"), count)?;
        }
    }
    let (start, mut interrupted) = (Instant::now(), 0);
    let partial_bytes = |folder: &Path| {
        let partial = files(folder).into_iter().find(|name| name.starts_with(".partial"))?;
        Some(fs::metadata(folder.join(partial)).ok()?.len())
    };
    let in_time = || start.elapsed() < Duration::from_secs(120);
    while interrupted < 3 {
        let temp = tempfile::tempdir()?;
        let (folder, this_test) = (temp.path(), "checkpoints::a_process_killed_while_saving");
        let mut child = Command::new(env::current_exe()?)
            .arg(this_test)
            .env(FOLDER, folder)
            .stdout(Stdio::null())
            .spawn()?;
        while in_time() && !(folder.join("checkpoint").exists() && partial_bytes(folder) > Some(0))
        {
        }
        child.kill()?;
        child.wait()?;
        assert!(in_time(), "the child was never caught saving");
        let left_behind = partial_bytes(folder) > Some(0);

        saver.restore(&session, latest_checkpoint(folder)?.unwrap())?;
        let count = session.run(&step)?.scalar::<i64>()?;
        assert!(count > 0 && session.run([v.min(), v.max()])? == [count; 2]);
        if left_behind {
            Saver::new()?.save(&session, folder.join("next"))?;
            assert_eq!(partial_bytes(folder), None, "the next save clears up");
            interrupted += 1;
        }
    }
    Ok(())
}
