//! safetensors and GGUF, and the statistics of stored weights.

use std::fs;

use crate::files::*;
use crate::support::{fixture, open, outline};

#[test]
fn a_gguf_file_is_a_tree_with_a_stack_and_no_edges() {
    let graph = open(&fixture("tensors/llama.gguf")).unwrap();
    assert_eq!(top_level(&graph), ["blk.[0-5]", "output_norm", "token_embd"]);
    assert_eq!(parameters(&graph), 40 * 32 + 6 * (32 + 4 * 32) + 32);
    let outline = outline(&graph);
    assert!(outline.contains("weight (Q8_0 4×32)") && !outline.contains("<-"), "{outline}");
}

#[test]
fn safetensors_count_every_tensor() {
    let graph = open(&fixture("st_a/model.safetensors")).unwrap();
    assert_eq!(parameters(&graph), 30_592);
    assert!(outline(&graph).starts_with("transformer/ (28 tensors · 30.6k params)\n  wte/"));
}

#[test]
fn any_shard_or_the_index_opens_the_whole_model() {
    for name in ["model.safetensors.index.json", "model-00002-of-00003.safetensors"] {
        let path = fixture("tensors/shards").join(name);
        assert_eq!(parameters(&open(&path).unwrap()), expected("tensors")["shards"]);
        assert_eq!(statistics(&path, "model/norm")[0].mean, Some(1.0));
    }
    let whole = outline(&open(&fixture("tensors/llama.gguf")).unwrap());
    for name in ["split-00001-of-00002.gguf", "split-00002-of-00002.gguf"] {
        let path = fixture("tensors").join(name);
        assert_eq!(outline(&open(&path).unwrap()), whole);
        assert_eq!(statistics(&path, "blk.1/attn_norm")[0].mean, Some(1.0));
        assert_eq!(statistics(&path, "output_norm/weight")[0].mean, Some(7.0));
    }
}

#[test]
fn a_missing_or_damaged_shard_is_named() {
    let folder = copy_of("tensors/shards");
    let index = folder.path().join("model.safetensors.index.json");
    let shard = |number| folder.path().join(format!("model-0000{number}-of-00003.safetensors"));
    let graph = open(&index).unwrap();
    fs::remove_file(shard(3)).unwrap();
    let note = "1 missing shard of the model: \"model-00003-of-00003.safetensors\"";
    assert!(outline(&open(&index).unwrap()).contains(note));
    assert!(outline(&open(&shard(1)).unwrap()).contains(note));
    let rows = graph.weight_statistics("model/norm", &disk(&index));
    assert!(rows[0].problem.as_ref().unwrap().ends_with("00003.safetensors, which is missing."));

    fs::write(shard(2), "version https://git-lfs.github.com/spec/v1\n").unwrap();
    assert!(error(&index).starts_with("model-00002-of-00003.safetensors: the file is a Git LFS"));
    [1, 2].into_iter().for_each(|number| fs::remove_file(shard(number)).unwrap());
    assert!(error(&index).starts_with("the shards that the file lists are missing"));
    fs::write(&index, r#"{"weight_map": {"w": "../outside.safetensors"}}"#).unwrap();
    assert!(error(&index).ends_with("it is outside the model's folder"));
}

#[test]
fn statistics_of_every_type_agree_with_numpy() {
    for file in ["dtypes.safetensors", "quantised.gguf"] {
        for (dtype, wanted) in expected("tensors")[file].as_object().unwrap() {
            let [row] = &statistics(&fixture("tensors").join(file), dtype)[..] else { panic!() };
            assert_eq!((&row.name, &row.dtype), (dtype, dtype));
            assert!(wanted["shape"].as_str().is_none_or(|shape| shape == row.shape));
            if ["IQ1", "IQ2", "IQ3"].iter().any(|family| dtype.starts_with(family)) {
                assert_eq!(row.problem.as_deref(), Some("Values of this type cannot be read."));
                continue;
            }
            let number = |key: &str| wanted[key].as_f64().unwrap();
            let tolerance = 1e-7 * number("max").max(-number("min"));
            for (key, found) in [("min", row.min), ("max", row.max), ("mean", row.mean)] {
                assert!((found.unwrap() - number(key)).abs() <= tolerance, "{key} of {row:?}");
            }
            let counts = [row.nans as f64, row.infinities as f64];
            assert_eq!(counts, ["nans", "infinities"].map(number), "{dtype}");
        }
    }
}

#[test]
fn a_scope_has_only_the_weights_that_are_directly_in_it() {
    let path = fixture("st_a/model.safetensors");
    let rows = statistics(&path, "transformer/ln_f");
    assert_eq!(rows.iter().map(|row| &row.name).collect::<Vec<_>>(), ["weight", "bias"]);
    let graph = open(&path).unwrap();
    let ids = ["transformer/ln_f", "transformer", "no such node"];
    assert_eq!(ids.map(|id| graph.has_stored_weights(id)), [true, false, false]);
}
