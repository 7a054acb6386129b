//! Says what a file is when it is not a model that can be drawn, and what to do about it.

use infer::MatcherType;

use super::ModelFile;
use super::file_names::has_ending;
use crate::Error;

const EXPORT: &str = "Pickles are never loaded, since they can run code. Export the model with \
    torch.export.save(torch.export.export(model, example_inputs), \"model.pt2\"), or save its \
    weights with safetensors.torch.save_model(model, \"model.safetensors\")";

/// The error for a file of PyTorch's that holds a pickle. `what` has its article.
pub(super) fn pickled(what: &str) -> Error {
    Error::Unsupported(format!("the file is {what}. {EXPORT}"))
}

pub(super) fn unknown() -> Error {
    let formats = "ONNX, PyTorch export (.pt2), safetensors, GGUF, GraphDef, SavedModel or .keras";
    Error::Unsupported(format!("the file is in no model format that can be drawn: {formats}"))
}

pub(super) fn has_checkpoint_name(name: &str) -> bool {
    [".pt", ".pth", ".ckpt", ".pth.tar", "pytorch_model.bin"].iter().any(|it| has_ending(name, it))
}

/// For a file that failed to parse: what it is instead, if its first bytes tell.
pub(super) fn explain(file: &dyn ModelFile) -> Option<Error> {
    let head = super::head(file).ok()?;
    by_content(&head).or_else(|| as_text(&head))
}

/// Knows a file by a signature that no model has.
pub(super) fn by_content(head: &[u8]) -> Option<Error> {
    let what = match head {
        [] => "empty".into(),
        _ if head.starts_with(b"version https://git-lfs") => {
            "a Git LFS pointer, not the model itself. Fetch the model with `git lfs pull`".into()
        }
        _ if head.starts_with(b"/annex/objects/") => {
            "a git-annex pointer, not the model itself. Fetch the model with `git annex get`".into()
        }
        [0x80, 2..=5, ..] => return Some(pickled("a Python pickle, such as torch.save writes")),
        _ if head.starts_with(b"\x89HDF") => {
            "in HDF5. If it is a Keras model, load it and save it with model.save(\"model.keras\")"
                .into()
        }
        [_, _, _, _, b'T', b'F', b'L', b'3', ..] => {
            "a TensorFlow Lite model, which cannot be drawn. Open the model that it was converted from"
                .into()
        }
        [_, _, _, _, b'O', b'R', b'T', b'M', ..] => {
            "an ONNX Runtime model (.ort), which cannot be drawn. Open its .onnx file".into()
        }
        [_, _, _, _, b'E', b'T', b'0'..=b'9', b'0'..=b'9', ..] => {
            "an ExecuTorch program, which cannot be drawn. Save the exported model as .pt2".into()
        }
        [b'l', b'm', b'g', b'g', ..] | [b't' | b'f', b'j' | b'm', b'g', b'g', ..] => {
            "in GGML, the format before GGUF. Convert it to GGUF".into()
        }
        _ if head.starts_with(b"\x93NUMPY") => "a NumPy array, not a model".into(),
        _ if head.get(23..35) == Some(b"brain.Event:") => {
            "a TensorBoard event file, not a model. Open its folder as a logdir".into()
        }
        _ if head.len() > 16 && head.iter().all(|&byte| byte == 0) => {
            "filled with zeros at its start, as after a download that did not finish".into()
        }
        _ => common_kind(head)?,
    };
    Some(Error::Unsupported(format!("the file is {what}")))
}

fn common_kind(head: &[u8]) -> Option<String> {
    let kind = infer::get(head)?;
    let format = kind.extension().to_uppercase();
    Some(match (kind.extension(), kind.matcher_type()) {
        ("html", _) => "an HTML page, not a model. A download may have saved an error page".into(),
        ("gz", _) => "compressed with gzip. Unpack it first".into(),
        ("zip" | "tar" | "bz2" | "xz" | "zst" | "7z" | "rar", _) => {
            format!("an archive ({format}). Unpack it first")
        }
        (_, MatcherType::Image) => format!("an image ({format}), not a model"),
        _ => format!("of the type {format} ({}), not a model", kind.mime_type()),
    })
}

/// Knows a file that no format claimed, or that a binary format could not parse, as text.
pub(super) fn as_text(head: &[u8]) -> Option<Error> {
    let (text, ..) = encoding_rs::UTF_8.decode(head);
    // The head may end within a character.
    let text = text.strip_suffix(char::REPLACEMENT_CHARACTER).unwrap_or(&text).trim_start();
    let is_binary =
        |c: char| c == char::REPLACEMENT_CHARACTER || (c.is_control() && !"\t\r\n".contains(c));
    // A few letters may as well be the start of a binary file that was cut.
    if head.len() < 5 || text.chars().any(is_binary) {
        return None;
    }
    let is_protobuf = ["node {", "ir_version:", "saved_model_schema_version:"];
    let what = match text.starts_with(['{', '[']) {
        true if text.contains("\"weight_map\"") => {
            return Some(pickled("an index of PyTorch checkpoints"));
        }
        true if text.contains("\"model_type\"") || text.contains("\"architectures\"") => {
            "a model's configuration in JSON. Open the .safetensors or .onnx file beside it"
        }
        true => "JSON, not a model",
        _ if is_protobuf.iter().any(|start| text.starts_with(start)) => {
            "a protobuf in text format. Save the model in binary, as with as_text=False"
        }
        _ => "text, not a model",
    };
    Some(Error::Unsupported(format!("the file is {what}")))
}
