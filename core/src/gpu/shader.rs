//! Puts a kernel together from WGSL files, its arrays and its parameters.
//!
//! In the source, the parameters are the fields of `p`. A kernel defines `run(group, thread)`, or
//! else `element(i)` if it is launched with [`Gpu::launch_each`].

use std::fmt::{Display, Write};

use smallvec::SmallVec;

use super::Gpu;
use super::adapter::unusable;
use crate::kernel::View;
use crate::{Array, Result};

/// Enough for a chain whose arrays all have views of the highest rank.
pub(super) const MAX_PARAMETER_BYTES: u64 = 4096;
/// The size of a workgroup, as in `main.wgsl`.
pub(super) const THREADS: usize = 256;
/// Mesa's software driver silently ends a thread's loops after about this many iterations.
const MAX_SOFTWARE_ITERATIONS: usize = 30_000;

/// A WGSL file.
pub(super) struct Source {
    pub name: &'static str,
    pub text: &'static str,
}

/// The file `NAME.wgsl` beside the calling file.
macro_rules! wgsl {
    ($name:literal) => {
        &$crate::gpu::shader::Source { name: $name, text: include_str!(concat!($name, ".wgsl")) }
    };
}

pub(super) use wgsl;

#[derive(Default)]
pub(super) struct Kernel {
    /// Generated code, with a comment for each file and parameter. It determines the whole source.
    code: String,
    /// Each file, with what its `$` stands for.
    files: SmallVec<[(&'static str, &'static str); 6]>,
    /// The values of the parameters.
    pub words: Vec<u32>,
    /// Each array, and whether the kernel writes it.
    pub arrays: Vec<(Array, bool)>,
    iterations: usize,
}

/// Begins the line of `code` that declares a parameter.
const FIELD: &str = "//p ";

impl Kernel {
    pub(super) fn new(source: &Source) -> Self {
        let mut kernel = Self { code: String::with_capacity(1024), ..Self::default() };
        // The launch sets it.
        kernel.size("groups", 0).word("zero", 0).include(source, "");
        kernel
    }

    pub(super) fn include(&mut self, source: &Source, name: &'static str) -> &mut Self {
        self.files.push((source.text, name));
        self.code(format_args!("// {} {name}", source.name))
    }

    pub(super) fn code(&mut self, line: impl Display) -> &mut Self {
        writeln!(self.code, "{line}").expect("a string takes any text");
        self
    }

    pub(super) fn word(&mut self, name: impl Display, value: u32) -> &mut Self {
        self.words.push(value);
        self.code(format_args!("{FIELD}{name}: u32,"))
    }

    pub(super) fn size(&mut self, name: impl Display, value: usize) -> &mut Self {
        self.word(name, value as u32)
    }

    pub(super) fn number(&mut self, name: impl Display, value: f32) -> &mut Self {
        self.words.push(value.to_bits());
        self.code(format_args!("{FIELD}{name}: f32,"))
    }

    /// An array of `f32`, or of `u32` if it holds indices. It is uploaded if it is on the host.
    pub(super) fn input(&mut self, name: impl Display, array: &Array) -> &mut Self {
        self.bind(name, array, false)
    }

    pub(super) fn output(&mut self, name: impl Display, array: &Array) -> &mut Self {
        self.bind(name, array, true)
    }

    fn bind(&mut self, name: impl Display, array: &Array, is_written: bool) -> &mut Self {
        self.arrays.push((array.clone(), is_written));
        let (binding, access) = (self.arrays.len(), if is_written { "read_write" } else { "read" });
        let element = if array.dtype().is_integer() { "u32" } else { "f32" };
        self.code(format_args!(
            "@group(0) @binding({binding}) var<storage, {access}> {name}: array<{element}>;"
        ))
    }

    /// Defines the function `name()`, which gives the only element of a float array.
    pub(super) fn scalar(&mut self, name: &str, array: &Array) -> &mut Self {
        if array.is_on_host() {
            self.number(name, array.values()[0])
                .code(format_args!("fn {name}() -> f32 {{ return p.{name}; }}"))
        } else {
            self.input(format_args!("{name}_array"), array)
                .code(format_args!("fn {name}() -> f32 {{ return {name}_array[0]; }}"))
        }
    }

    /// Defines the function `name(i)`, which gives the offset of element `i` of a view. A negative
    /// stride works because `u32` wraps.
    pub(super) fn view(&mut self, name: impl Display + Copy, view: &View) -> &mut Self {
        let view = view.simplified();
        self.word(name, view.offset as u32);
        self.code(format_args!("fn {name}(i: u32) -> u32 {{ var rest = i; var at = p.{name};"));
        for (index, axis) in view.axes.iter().enumerate().rev() {
            let (len, stride) =
                (format_args!("{name}_len{index}"), format_args!("{name}_stride{index}"));
            match (index, axis.stride) {
                (0, 0) => &mut *self,
                (0, _) => self.code(format_args!("at += rest * p.{stride};")),
                (_, 0) => self.code(format_args!("rest /= p.{len};")),
                _ => self.code(format_args!("at += rest % p.{len} * p.{stride}; rest /= p.{len};")),
            };
            self.size(len, axis.len).word(stride, axis.stride as u32);
        }
        self.code("return at; }")
    }

    /// States how many times one thread may loop, where that grows with the input.
    pub(super) fn iterations(&mut self, count: usize) -> &mut Self {
        self.iterations = count;
        self
    }

    pub(super) fn key(&self) -> &str {
        &self.code
    }

    pub(super) fn source(&self) -> String {
        let fields: String =
            self.code.lines().filter_map(|line| line.strip_prefix(FIELD)).collect();
        let files: String = self.files.iter().map(|(text, name)| text.replace('$', name)).collect();
        format!(
            "struct Parameters {{ {fields} }}\n{}{}{files}",
            include_str!("main.wgsl"),
            self.code
        )
    }
}

impl Gpu {
    /// Runs `run(group, thread)` in this many workgroups.
    pub(super) fn launch(&mut self, kernel: &mut Kernel, groups: usize) -> Result<()> {
        if groups == 0 {
            return Ok(());
        }
        if self.adapter.is_software() && kernel.iterations > MAX_SOFTWARE_ITERATIONS {
            return Err(unusable(
                "a window or row of this size is too large for a software driver",
            ));
        }
        for (array, _) in &mut kernel.arrays {
            *array = self.upload(array)?;
        }
        kernel.words[0] = groups as u32;
        self.queue.push(kernel, groups as u32)
    }

    /// Runs `element(i)` for each `i` below `count`.
    pub(super) fn launch_each(&mut self, kernel: &mut Kernel, count: usize) -> Result<()> {
        self.launch(kernel.size("count", count).include(wgsl!("each"), ""), count.div_ceil(THREADS))
    }
}
