//! What PyTorch's exports and our recordings have in common.

use crate::ops::{DType, Module, ModuleId, Modules, Op, Role, TypeDisplay, Weight};
use crate::{Error, MAX_DEPTH};

/// The name of each op repeats its module's path, so a longer path would multiply the graph's size.
const MAX_PATH: usize = 2048;

pub(super) fn add_child(
    modules: &mut Modules,
    parent: ModuleId,
    name: &str,
    about: Module,
) -> Result<ModuleId, Error> {
    let length = |id| modules.place(id).name.len();
    if modules.lineage(parent).map(length).sum::<usize>() + name.len() > MAX_PATH {
        return Err(Error::Unsupported(format!("a module's path has over {MAX_PATH} characters")));
    }
    match modules.lineage(parent).count() + 1 {
        depth if depth > MAX_DEPTH => Err(Error::TooDeep(depth)),
        _ => Ok(modules.add_child(parent, name, about)),
    }
}

/// The full name of an op in `module`, which begins with the id of the module's scope.
pub(super) fn name_in(modules: &Modules, module: ModuleId, name: &str) -> String {
    let scope = |id| match modules.place(id) {
        place if place.call == 0 => format!("{}/", place.name),
        place => format!("{} #{}/", place.name, place.call + 1),
    };
    let scopes: Vec<String> = modules.lineage(module).map(scope).collect();
    scopes.iter().rev().map(String::as_str).chain([name]).collect()
}

/// The element types, each with its number in an export.
pub(super) fn dtypes() -> impl Iterator<Item = (u64, DType)> {
    const FIRST: &str = "uint8 int8 int16 int32 int64 float16 float32 float64 complex32 complex64 \
        complex128 bool bfloat16";
    const FROM_28: &str = "uint16 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz \
        float8_e8m0fnu uint32 uint64";
    (1..).zip(FIRST.split(' ')).chain((28..).zip(FROM_28.split(' ')))
}

/// The op for a parameter or a buffer, which has no name and no module yet.
pub(super) fn weight_op(weight: Weight) -> Op {
    Op {
        op_type: if weight.buffer { "buffer" } else { "parameter" }.into(),
        type_display: TypeDisplay::Hidden,
        role: Role::Weight,
        shapes: vec![weight.shape.clone()],
        dtypes: vec![weight.dtype],
        weights: vec![weight],
        uncounted: true,
        ..Op::default()
    }
}
