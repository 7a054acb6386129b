//! What `torch.export.save` writes.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::files::*;
use crate::support::{fixture, open, outline};

/// Copies an archive, compressed, with each entry renamed by `rename` or left out.
fn repack(from: &Path, to: &Path, rename: fn(&str) -> Option<&str>) {
    let mut from = ZipArchive::new(File::open(from).unwrap()).unwrap();
    let mut to = ZipWriter::new(File::create(to).unwrap());
    for index in 0..from.len() {
        let (mut entry, mut bytes) = (from.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        if let Some(name) = rename(&entry.name().unwrap()) {
            to.start_file(name, SimpleFileOptions::default()).unwrap();
            to.write_all(&bytes).unwrap();
        }
    }
    to.finish().unwrap();
}

#[test]
fn parameters_are_counted_as_pytorch_counts_them() {
    let count = |name: &str| parameters(&open(&fixture(name)).unwrap());
    assert_eq!(count("gpt.pt2"), 30_592);
    assert_eq!(count("pt2/layers.pt2"), expected("pt2")["layers"]);
    assert_eq!(count("pt2/decomposed.pt2"), expected("pt2")["layers"]);
    assert_eq!(count("pt2/control.pt2"), expected("pt2")["control"]);
    assert_eq!(count("pt2/shared.pt2"), expected("pt2")["shared"]);
}

#[test]
fn modules_are_scopes_with_a_box_for_each_call() {
    let graph = open(&fixture("pt2/layers.pt2")).unwrap();
    let ids = top_level(&graph);
    for id in ["image", "conv", "relu", "relu #2", "blocks.[0-4]", "heads.a", "unused", "best"] {
        assert!(ids.contains(&id.into()), "{id} is not among {ids:?}");
    }
    let outline = outline(&graph);
    assert!(outline.contains("conv/ (Conv2d · 1 op · 112 params)\n  conv2d with weight; bias"));
    assert!(outline.contains("<- ../image (s40×3×8×8)"), "{outline}");
    assert!(outline.contains("max\n  <- add (s40×2)\nbest\n  <- max (s40)\nindex\n  <- max"));
    assert!(!outline.contains("sym_size") && !outline.contains("note:"), "{outline}");
    let attributes = graph.details("conv/conv2d").unwrap().attributes;
    let attributes: Vec<_> = attributes.iter().map(|(name, it)| format!("{name}={it}")).collect();
    assert_eq!(attributes, ["kernel_size=[3, 3]", "stride=[2, 2]", "padding=[1, 1]"]);
}

#[test]
fn control_flow_opens_like_a_scope() {
    let graph = open(&fixture("pt2/control.pt2")).unwrap();
    let outline = outline(&graph);
    for part in [
        "  true/ (1 op · 20 params)\n    linear with weight; bias\n      <- ../../x (2×4)",
        "no_grad/ (2 ops · 20 params)\n  frozen/ (Linear",
        "autocast/ (2 ops · 20 params)\n  low/ (Linear",
        "argument\n      <- ../../no_grad/(no_grad) (2×4)\n      <- sin (2×4)",
    ] {
        assert!(outline.contains(part), "{part} is not in\n{outline}");
    }
}

#[test]
fn a_write_into_a_view_reaches_the_users_of_the_whole_tensor() {
    let outline = outline(&open(&fixture("pt2/shared.pt2")).unwrap());
    assert!(outline.contains("add with second\n  <- copy (2×3)"), "{outline}");
}

#[test]
fn tags_find_their_modules() {
    for (file, tag, node) in [
        ("pt2/layers.pt2", "grad/blocks.3.0.weight", "blocks.3/0"),
        ("pt2/control.pt2", "frozen.bias", "no_grad/frozen"),
        ("st_a/model.safetensors", "transformer.h.1.ln_2.bias", "transformer/h.1/ln_2/bias"),
    ] {
        let graph = open(&fixture(file)).unwrap();
        assert_eq!(graph.matcher().attach(tag).map(|it| it.node).as_deref(), Some(node));
    }
}

#[test]
fn assertions_are_left_out() {
    assert!(!outline(&open(&fixture("gpt.pt2")).unwrap()).contains("assert"));
}

#[test]
fn weights_are_read_from_their_part_of_a_storage() {
    let path = fixture("pt2/layers.pt2");
    let range = |node| statistics(&path, node).first().map(|row| [row.min, row.max]).unwrap();
    assert_eq!(serde_json::json!(range("conv")), expected("pt2")["conv.weight"]);
    assert_eq!([range("mul"), range("add")], [[0.0, 3.0].map(Some), [4.0, 7.0].map(Some)]);
    assert_eq!(range("heads.a"), range("heads.b/linear_6"));
}

#[test]
fn ties_are_found_where_the_weights_are_in_a_pickle() {
    let folder = tempfile::tempdir().unwrap();
    let old = folder.path().join("old.pt2");
    repack(&fixture("gpt.pt2"), &old, |name| {
        name.ends_with("models/model.json").then_some("serialized_exported_program.json")
    });
    let graph = open(&old).unwrap();
    let old = outline(&graph);
    let (old, note) = old.split_once("note: ").unwrap();
    assert_eq!(old, outline(&open(&fixture("gpt.pt2")).unwrap()));
    assert!(note.contains("in a pickle"), "{note}");
    let rows = graph.weight_statistics("m/lm_head", &disk(&folder.path().join("old.pt2")));
    assert!(rows[0].problem.as_ref().unwrap().contains("in a pickle"));
}

#[test]
fn a_weight_that_is_no_plain_array_has_a_row_with_the_reason() {
    let rows = statistics(&fixture("pt2/idle.pt2"), "heads.a");
    let problem = |name| rows.iter().find(|row| row.name == name).unwrap().problem.as_deref();
    assert!(problem("weight").unwrap().contains("non-contiguous"));
    assert_eq!(problem("bias"), None);
}

#[test]
fn an_unused_module_says_so() {
    let outline = outline(&open(&fixture("pt2/idle.pt2")).unwrap());
    assert!(outline.contains("heads.b/ (unused · 9 params)"), "{outline}");
    assert_eq!(outline.matches("unused").count(), 1, "{outline}");
}

#[test]
fn a_module_or_a_weight_without_a_box_leads_to_its_user() {
    for (file, name, user) in [
        ("pt2/idle.pt2", "attention.out_proj", "attention/linear_3"),
        ("pt2/idle.pt2", "attention.out_proj.weight", "attention/linear_3"),
        ("pt2/layers.pt2", "heads.b.weight", "heads.b/linear_6"),
    ] {
        let graph = open(&fixture(file)).unwrap();
        assert_eq!(graph.search(name).matches[0].id, user);
        assert!(graph.path_to(name).unwrap().contains(&user.into()), "{name}");
        assert_eq!(graph.path_to(&format!("{name}s")), None);
    }
}
