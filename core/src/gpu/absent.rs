//! The GPU back end's interface in a build without the feature `gpu`. No GPU can be opened.

use crate::device::Chain;
use crate::kernel::{Outputs, Stream};
use crate::op::{Distribution, Op, State};
use crate::{Array, DType, ErrorKind, Result};

pub(crate) struct Memory {
    pub dtype: DType,
    pub len: usize,
}

pub(crate) enum Gpu {}

impl Gpu {
    pub(crate) fn open() -> Result<Self> {
        Err(ErrorKind::Gpu("scopeboard-core was built without the feature `gpu`".into()).into())
    }

    pub(crate) fn description(&self) -> String {
        match *self {}
    }

    pub(crate) fn compute(
        &mut self,
        _: &Op,
        _: &[Array],
        _: DType,
        _: &[usize],
    ) -> Result<Outputs> {
        match *self {}
    }

    pub(crate) fn run_chain(&mut self, _: &Chain) -> Result<Vec<Array>> {
        match *self {}
    }

    pub(crate) fn draw(&mut self, _: Distribution, _: &mut Stream, _: &[usize]) -> Result<Array> {
        match *self {}
    }

    pub(crate) fn update(&mut self, _: &State, _: &mut [Array]) -> Result<()> {
        match *self {}
    }

    pub(crate) fn upload(&mut self, _: &Array) -> Result<Array> {
        match *self {}
    }

    pub(crate) fn download(&mut self, _: &mut [Array]) -> Result<()> {
        match *self {}
    }

    pub(crate) fn end_run(&mut self) -> Result<()> {
        match *self {}
    }
}
