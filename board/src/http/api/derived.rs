//! What the editor of derived series asks while the user types.

use scopeboard_reader::{FUNCTIONS, Function, Mistake, Workspace};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::route::{Answer, Api, NoParameters, Reply};
use crate::http::App;
use crate::query::derived::{Coverage, coverage, invalid_name};

pub(super) fn add(api: Api) -> Api {
    api.get("derived/functions", functions).post("derived/check", check)
}

#[derive(Serialize, TS)]
struct ExpressionFunction {
    name: &'static str,
    description: &'static str,
}

fn functions(_: &App, _: NoParameters) -> Reply<Vec<ExpressionFunction>> {
    let describe = |Function { name, description, .. }| ExpressionFunction { name, description };
    Ok(Answer::json(FUNCTIONS.map(describe).into()))
}

#[derive(Deserialize, TS)]
struct Definition {
    name: String,
    expression: String,
}

#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct DefinitionCheck {
    invalid_name: Option<String>,
    mistake: Option<ShownMistake>,
    coverage: Coverage,
}

#[derive(Serialize, TS)]
struct ShownMistake {
    message: String,
    /// The expression before the mistake, within it, and after it.
    pieces: Vec<String>,
}

fn check(app: &App, Definition { name, expression }: Definition) -> Reply<DefinitionCheck> {
    let mut workspace = Workspace::clone(&app.store.workspace());
    workspace.derived.insert(name.clone(), expression.clone());
    let mut answer = DefinitionCheck { invalid_name: invalid_name(&name), ..Default::default() };
    match coverage(&app.store.trials(), &workspace, &name) {
        Ok(coverage) => answer.coverage = coverage,
        Err(Mistake { message, place }) => {
            let ranges = [0..place.start, place.clone(), place.end..expression.len()];
            let pieces = ranges.map(|range| expression[range].to_owned()).into();
            answer.mistake = Some(ShownMistake { message, pieces });
        }
    }
    Ok(Answer::json(answer))
}
