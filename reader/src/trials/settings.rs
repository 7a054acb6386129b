//! Merges a trial's settings from its logs and the files beside them.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use crate::contents::{CompanionFile, Settings, flatten, is_same_setting};
use crate::format::settings::text;
use crate::run::Run;

/// Each record of hyperparameters is limited in size, but a log can have any number of them.
const MAX_LOGGED: usize = 100_000;

/// The settings in these runs' logs. A later run overrides an earlier one.
pub(super) fn logged<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Settings {
    let mut all = Settings::new();
    for run in runs {
        run.settings_texts().for_each(|(tag, logged)| all.extend(text::parse(tag, logged)));
        for (name, value) in run.hparams() {
            // Past the limit, the settings that fit are kept.
            if all.len() < MAX_LOGGED || all.contains_key(name) {
                let _ = flatten(name, value.clone(), &mut all);
            }
        }
    }
    all
}

/// The hyperparameters of each of the run's files that has any.
pub(super) fn records(run: &Run) -> impl Iterator<Item = &Settings> {
    run.files.values().map(|file| &file.settings).filter(|settings| !settings.is_empty())
}

/// Whether [`logged`] would only copy the run's one record.
pub(super) fn are_as_logged(run: &Run) -> bool {
    let is_flat = |all: &Settings| all.len() <= MAX_LOGGED && !all.values().any(Value::is_object);
    records(run).count() <= 1 && records(run).all(is_flat) && run.settings_texts().next().is_none()
}

/// Adds `files` to the `logged` settings. A later file overrides an earlier one.
///
/// Where both have a setting, the log is right, since the program may have changed the value. But
/// a log holds integers and booleans as floats and lists as text, so the file's form is preferred.
pub(super) fn merged(mut logged: Settings, files: &[Arc<CompanionFile>]) -> Settings {
    // The Hugging Face Trainer logs the model's `config.json` as text, long before it saves the file.
    let has_model_config = logged.contains_key("model_config.transformers_version");
    let is_repeat = |file: &&Arc<CompanionFile>| {
        has_model_config && file.settings.contains_key("transformers_version")
    };
    let mut all = Settings::new();
    for file in files.iter().filter(|file| !is_repeat(file)) {
        for (name, value) in &file.settings {
            if !(is_unresolved(value) && all.contains_key(name)) {
                all.insert(name.clone(), value.clone());
            }
        }
    }
    if all.is_empty() {
        return logged;
    }
    for (name, value) in std::mem::take(&mut logged) {
        // Lightning joins nested keys with a slash.
        let name =
            Some(name.replace('/', ".")).filter(|name| all.contains_key(name)).unwrap_or(name);
        if !all.get(&name).is_some_and(|exact| is_logged_form(&value, exact)) {
            logged.insert(name, value);
        }
    }
    all.extend(logged);
    all
}

/// Whether this is one of Hydra's `${…}` references.
fn is_unresolved(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains("${"))
}

fn is_logged_form(logged: &Value, exact: &Value) -> bool {
    match (logged, exact) {
        (Value::String(text), Value::Array(_)) => {
            text.starts_with(['[', '(']) && !exact.to_string().contains("${")
        }
        (Value::String(text), Value::Null) => text == "None",
        (Value::Number(number), Value::Bool(flag)) => number.as_f64() == Some(f64::from(*flag)),
        (Value::Number(number), Value::String(digits)) => number.as_f64() == digits.parse().ok(),
        _ => is_same_setting(logged, exact),
    }
}

/// Whether a setting says where, when or on what machine a training ran, and not what it did.
pub fn is_bookkeeping(name: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let outputs = "out|output|outputs|log|logs|logging|logger|save|saving|run|exp|experiment|\
            result|results|work|tb|tensorboard|default_root|cache|checkpoints?|ckpts?|snapshot";
        let names = [
            &format!(
                "({outputs})_?(dir|directory|folder|root)|(out|output|log|save|run|exp)_?path"
            ),
            "(run|job|slurm_job|trial)_id|(run|job)_name|hub_model_id|uuid|pid|wandb_[a-z_]*",
            "host|hostname|port|master_(addr|port)|dist_url|device|gpu|gpu_id|(local|global)_rank",
            "date|time|datetime|timestamp|start_time|resume|resume_from|resume_from_checkpoint",
        ];
        let pattern = format!(r"(?i-u)(^|[./])({})$|(^|[./])wandb[./]", names.join("|"));
        Regex::new(&pattern).expect("it is valid")
    });
    PATTERN.is_match(name)
}

/// Whether two launches with these values of a setting must be two trainings: they have other
/// seeds, or name other models or data. A path does not count, since it may be a checkpoint's.
pub(super) fn rules_out_resume(name: &str, values: [&Value; 2]) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let subjects = "model|arch|architecture|backbone|dataset|task|env|algo|algorithm";
        let pattern = format!(r"(?i-u)(^|[./_])seed$|(^|[./])({subjects})([./_](name|id|type))?$");
        Regex::new(&pattern).expect("it is valid")
    });
    let is_path = |value: &Value| value.as_str().is_some_and(|text| text.contains('/'));
    PATTERN.is_match(name) && !values.into_iter().any(is_path)
}
