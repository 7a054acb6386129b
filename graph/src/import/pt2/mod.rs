//! Reads what `torch.export.save` writes: a zip archive with the graph as JSON, and the weights'
//! bytes. The pickles in it are never opened.

mod argument;
mod builder;
mod nodes;
mod schema;
mod scopes;
mod sizes;
mod subgraphs;
mod weights;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::archive::Archive;
use super::dotted;
use super::keras::quote_non_finite;
use crate::Error;
use crate::ops::{OpGraph, Role};
use crate::text::{count, shorten};
use builder::{Builder, Values};
use schema::{GraphModule, Program};

/// Where PyTorch 2.7 and earlier put the program.
const OLD_PROGRAM: &str = "serialized_exported_program.json";

const PICKLED_WEIGHTS: &str = "This version of PyTorch keeps an export's weights in a pickle, which is \
    not read. The count of parameters may miss unused ones, or have tied ones twice.";

/// The folder and the name in `archive/models/model.json`.
fn program_path(entry: &str) -> Option<(&str, &str)> {
    let (root, name) = entry.strip_suffix(".json")?.rsplit_once("models/")?;
    (!name.contains('/')).then_some((root, name))
}

/// The entry of the program to draw, if the archive is an export.
pub(super) fn find_program(entries: &[String]) -> Option<String> {
    let is_export = entries.iter().any(|entry| entry.ends_with("archive_format"));
    let programs = entries.iter().filter(|&entry| {
        entry.ends_with(OLD_PROGRAM) || (is_export && program_path(entry).is_some())
    });
    programs.min_by_key(|entry| !entry.ends_with("/model.json")).cloned()
}

pub(super) fn import(archive: &mut Archive<'_>, entry: &str) -> Result<OpGraph, Error> {
    let Program { graph_module: module } = parse(&archive.read(entry)?)?;
    let mut builder = Builder::default();
    let mut values = Values::default();
    for spec in &module.signature.input_specs {
        let names = spec.user_input.iter().flat_map(|input| input.arg.values());
        for name in names {
            values.insert(name, builder.add_terminal(name, Role::Input, &module.graph, name));
        }
    }
    let stored = weights::locate(archive, program_path(entry))?;
    let owned = weights::add(&module, &stored, &mut builder.graph, &mut values);
    builder.add_nodes(&module.graph, &mut values, &scopes::Context::default())?;
    for (name, value) in outputs(&module) {
        let output = builder.add_terminal(&name, Role::Output, &module.graph, value);
        builder.connect(values.get(value), output.op);
    }

    let Builder { mut graph, mut scopes, dangling, .. } = builder;
    for (op, full_names) in owned {
        scopes.place_weight(&mut graph, op, &full_names)?;
    }
    graph.notes.extend(dangling.note("Left out", "input", "naming no node"));
    if !archive.names.iter().any(|entry| entry.ends_with("_weights_config.json")) {
        graph.notes.push(PICKLED_WEIGHTS.into());
    }
    let programs = archive.names.iter().filter_map(|entry| program_path(entry)).count();
    if let (2.., Some((_, name))) = (programs, program_path(entry)) {
        let (programs, name) = (count(programs, "program"), shorten(name, 60));
        graph.notes.push(format!("The file holds {programs}. This is \"{name}\"."));
    }
    graph.format = "a PyTorch export";
    graph.tag_rules = dotted::tag_rules();
    graph.stem = Some(dotted::stem);
    Ok(graph)
}

fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, Error> {
    let parsed = serde_json::from_slice(json);
    parsed.or_else(|_| serde_json::from_slice(&quote_non_finite(json))).map_err(|cause| {
        Error::invalid("the file is not a valid export of PyTorch 2.3 or later", cause)
    })
}

/// The label and the value of each output. A dictionary's items are labelled with their keys.
fn outputs(module: &GraphModule) -> Vec<(String, &str)> {
    let specs = module.signature.output_specs.iter().filter_map(|spec| spec.user_output.as_ref());
    let values: Vec<Option<&str>> = specs.map(|output| output.arg.values().next()).collect();
    let keys = output_keys(module).filter(|keys| keys.len() == values.len());
    let label = |index: usize| match &keys {
        Some(keys) => keys[index].replace('/', "_"),
        None if values.len() == 1 => "output".into(),
        None => format!("output_{index}"),
    };
    values.iter().enumerate().filter_map(|(index, value)| Some((label(index), (*value)?))).collect()
}

/// The structure of the result is JSON in a string, and so are the keys within it.
fn output_keys(module: &GraphModule) -> Option<Vec<String>> {
    let signature = module.module_call_graph.first()?.signature.as_ref()?;
    let structure: Value = serde_json::from_str(&signature.out_spec).ok()?;
    serde_json::from_str(structure[1]["context"].as_str()?).ok()
}
