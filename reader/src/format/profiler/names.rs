//! What PyTorch's categories and names mean.

use crate::contents::trace::{Level, ModuleName, Purpose};

/// PyTorch leaves these out of its own tables.
const IGNORED: [&str; 6] = [
    "profiler::_record_function_enter",
    "profiler::_record_function_enter_new",
    "profiler::_record_function_exit",
    "aten::is_leaf",
    "aten::output_nr",
    "aten::_version",
];

/// `None` for a span that is not the program's work. PyTorch 1 writes the capitalised categories.
pub(super) fn level(category: &str, name: &str) -> Option<Level> {
    Some(match category {
        _ if IGNORED.contains(&name) => return None,
        "cpu_op" | "Operator" | "" => Level::Op,
        "user_annotation" => Level::Annotation,
        "python_function" => Level::Python,
        "kernel" | "Kernel" | "gpu_memcpy" | "Memcpy" | "gpu_memset" | "Memset" => Level::Kernel,
        "gpu_user_annotation" => Level::DeviceAnnotation,
        "Runtime" => Level::Runtime,
        _ if category.ends_with("_runtime") || category.ends_with("_driver") => Level::Runtime,
        _ => return None,
    })
}

pub(super) fn purpose(name: &str, level: Level) -> Purpose {
    let step = name.strip_prefix("ProfilerStep#").and_then(|number| number.parse().ok());
    match (step, module(name)) {
        _ if level.is_on_device() => Purpose::Other,
        (Some(step), _) => Purpose::Step(step),
        (_, Some(module)) => Purpose::Module(module),
        _ if level == Level::Python => Purpose::Other,
        _ if name.starts_with("enumerate(DataLoader)") || name.ends_with("_dataloader_next") => {
            Purpose::Data
        }
        _ if name.starts_with("autograd::engine::evaluate_function") => Purpose::Backward,
        _ if name.starts_with("Optimizer.") => Purpose::Optimizer,
        _ => Purpose::Other,
    }
}

/// `with_stack` writes `nn.Module: CLASS_NUMBER`. Lightning writes `[pl][module]CLASS: PATH`, and
/// Scopeboard's `watch` writes `[module]CLASS: PATH`.
fn module(name: &str) -> Option<ModuleName> {
    if let Some(label) = name.strip_prefix("nn.Module: ") {
        let class = label.rsplit_once('_').map_or(label, |(class, _)| class);
        return Some(ModuleName { class: class.into(), path: None, label: label.into() });
    }
    let rest = name.strip_prefix("[pl]").unwrap_or(name).strip_prefix("[module]")?;
    let (class, path) = rest.split_once(':')?;
    let (class, path) = (class.rsplit('.').next()?, path.trim());
    let label = if path.is_empty() { class } else { path };
    Some(ModuleName { class: class.into(), path: Some(path.into()), label: label.into() })
}
