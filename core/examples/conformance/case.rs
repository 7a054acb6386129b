//! Replays one case.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use scopeboard_core::{Array, Error, ErrorKind, Graph, Run, Session, gradients};
use serde::Deserialize;

use crate::tensor::Recorded;

type Feeds = BTreeMap<String, Recorded>;

#[derive(Deserialize)]
struct Case {
    graph: PathBuf,
    steps: Vec<Step>,
    gradients: Vec<Gradient>,
}

#[derive(Deserialize)]
struct Step {
    feeds: Feeds,
    fetches: Vec<String>,
    targets: Vec<String>,
    repeat: usize,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Expect(Vec<Recorded>),
    Error(String),
}

#[derive(Deserialize)]
struct Gradient {
    y: String,
    xs: Vec<String>,
    feeds: Feeds,
    expect: Vec<Recorded>,
}

pub struct Runner {
    pub on_gpu: bool,
    /// On the CPU and on the GPU, if it is used.
    pub ops_run: [u64; 2],
}

impl Runner {
    pub fn check(&mut self, path: &Path, exact: bool) -> Result<()> {
        let case: Case = serde_json::from_slice(&fs::read(path)?)?;
        let graph_path = path.with_file_name(&case.graph);
        let graph_def = fs::read(&graph_path).with_context(|| graph_path.display().to_string())?;
        let session = Session::with_graph(&Graph::import(&graph_def).context("import")?);
        if !self.on_gpu {
            return case.check(&session, exact);
        }
        let session = session.default_device("/gpu:0").soft_placement(!case.needs_hard_placement());
        let outcome = case.check(&session, exact);
        for (total, device) in self.ops_run.iter_mut().zip(session.devices()?) {
            *total += device.ops_run;
        }
        outcome
    }
}

impl Case {
    fn check(&self, session: &Session, exact: bool) -> Result<()> {
        for (index, step) in self.steps.iter().enumerate() {
            step.check(session, exact).with_context(|| format!("step {index}"))?;
        }
        for (index, gradient) in self.gradients.iter().enumerate() {
            gradient
                .check(session, exact)
                .with_context(|| format!("gradient {index} of {}", gradient.y))?;
        }
        Ok(())
    }

    /// Whether the case expects the error that soft placement prevents.
    fn needs_hard_placement(&self) -> bool {
        let expects = |step: &Step| matches!(&step.outcome, Outcome::Error(kind) if kind == "device_unavailable");
        self.steps.iter().any(expects)
    }
}

fn fed<'a>(session: &'a Session, feeds: &Feeds) -> Result<Run<'a>> {
    feeds
        .iter()
        .try_fold(session.prepare(), |run, (name, value)| Ok(run.feed(name, value.to_array()?)))
}

fn compare(names: &[String], actual: &[Array], expected: &[Recorded], exact: bool) -> Result<()> {
    ensure!(
        actual.len() == expected.len(),
        "got {} results for {} expected",
        actual.len(),
        expected.len()
    );
    let mut results = names.iter().zip(actual).zip(expected);
    results.try_for_each(|((name, actual), expected)| {
        expected.check(actual, exact).context(name.clone())
    })
}

impl Step {
    fn check(&self, session: &Session, exact: bool) -> Result<()> {
        let feeds = fed(session, &self.feeds)?;
        let run =
            |_, _| feeds.clone().run((&self.fetches, &self.targets)).map(|(values, _)| values);
        match ((0..self.repeat).try_fold(Vec::new(), run), &self.outcome) {
            (Ok(values), Outcome::Expect(expected)) => compare(
                &self.fetches,
                &values.into_iter().flatten().collect::<Vec<_>>(),
                expected,
                exact,
            ),
            (Err(error), Outcome::Error(kind)) if kind_of(&error) == kind => Ok(()),
            (Err(error), Outcome::Error(kind)) => {
                bail!("expected the error {kind}, but got: {error}")
            }
            (Ok(_), Outcome::Error(kind)) => {
                bail!("expected the error {kind}, but the run succeeded")
            }
            (Err(error), Outcome::Expect(_)) => Err(error.into()),
        }
    }
}

impl Gradient {
    fn check(&self, session: &Session, exact: bool) -> Result<()> {
        let graph = session.graph();
        let xs = self.xs.iter().map(|x| graph.tensor(x)).collect::<Result<Vec<_>, _>>()?;
        let gradients: Option<Vec<_>> =
            gradients(&graph.tensor(&self.y)?, xs)?.into_iter().collect();
        let values = fed(session, &self.feeds)?.run(gradients.context("an x has no gradient")?)?;
        compare(&self.xs, &values, &self.expect, exact)
    }
}

fn kind_of(error: &Error) -> &'static str {
    match error.kind() {
        ErrorKind::UnfedPlaceholder { .. } => "unfed_placeholder",
        ErrorKind::FeedShape { .. } => "feed_shape",
        ErrorKind::Uninitialized(_) => "uninitialized_variable",
        ErrorKind::NotFound(_) => "not_found",
        ErrorKind::DeviceUnavailable { .. } => "device_unavailable",
        ErrorKind::InvalidArgument(_)
        | ErrorKind::ShapeMismatch { .. }
        | ErrorKind::TooLarge(_) => "invalid_argument",
        _ => "other",
    }
}
