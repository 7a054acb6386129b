//! Where an array's elements are.
//!
//! Only a running session has arrays that are not on the host. Their dtype is float32 or bool, so
//! shape rules can always read integers.

use std::sync::{Arc, OnceLock};

use super::{Array, Buffer};
use crate::DType;
use crate::device::Recipe;
use crate::gpu::Memory;
use crate::shape::Sizes;

#[derive(Clone)]
pub(crate) enum Storage {
    Host(Arc<Buffer>),
    Pending(Arc<Pending>),
    #[cfg_attr(not(feature = "gpu"), expect(dead_code))]
    Gpu(Arc<Memory>),
}

/// A result of a chain of element-wise ops. It has a value or a recipe once the chain has run.
pub(crate) struct Pending {
    pub dtype: DType,
    pub len: usize,
    pub value: OnceLock<Array>,
    pub recipe: OnceLock<Recipe>,
}

impl Pending {
    pub(crate) fn new(dtype: DType, len: usize) -> Arc<Self> {
        Arc::new(Self { dtype, len, value: OnceLock::new(), recipe: OnceLock::new() })
    }
}

impl Storage {
    #[inline]
    pub(super) fn dtype(&self) -> DType {
        match self {
            Self::Host(buffer) => buffer.dtype(),
            Self::Pending(pending) => pending.dtype,
            Self::Gpu(memory) => memory.dtype,
        }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Host(buffer) => buffer.len(),
            Self::Pending(pending) => pending.len,
            Self::Gpu(memory) => memory.len,
        }
    }

    /// Arrays that share their elements have the same address.
    pub(crate) fn address(&self) -> *const () {
        match self {
            Self::Host(buffer) => Arc::as_ptr(buffer).cast(),
            Self::Pending(pending) => Arc::as_ptr(pending).cast(),
            Self::Gpu(memory) => Arc::as_ptr(memory).cast(),
        }
    }
}

const ON_HOST: &str = "an array is brought to the host before its elements are used";

impl Array {
    pub(crate) fn stored(sizes: &[usize], storage: Storage) -> Self {
        Self { sizes: Sizes::from_slice(sizes), storage }
    }

    pub(crate) fn storage(&self) -> &Storage {
        &self.storage
    }

    #[inline]
    pub(crate) fn is_on_host(&self) -> bool {
        matches!(self.storage, Storage::Host(_))
    }

    pub(crate) fn is_shared(&self) -> bool {
        let owners = match &self.storage {
            Storage::Host(buffer) => Arc::strong_count(buffer),
            Storage::Pending(pending) => Arc::strong_count(pending),
            Storage::Gpu(memory) => Arc::strong_count(memory),
        };
        owners > 1
    }

    /// If this is a pending array that has a value, it becomes the computed array.
    pub(crate) fn settle(&mut self) {
        if let Storage::Pending(pending) = &self.storage
            && let Some(value) = pending.value.get()
        {
            self.storage = value.storage.clone();
        }
    }

    pub(crate) fn into_unshared_buffer(self) -> Option<Buffer> {
        if let Storage::Host(buffer) = self.storage { Arc::into_inner(buffer) } else { None }
    }

    #[inline]
    pub(super) fn buffer(&self) -> &Buffer {
        let Storage::Host(buffer) = &self.storage else { unreachable!("{ON_HOST}") };
        buffer
    }

    #[inline]
    pub(super) fn buffer_mut(&mut self) -> &mut Buffer {
        let Storage::Host(buffer) = &mut self.storage else { unreachable!("{ON_HOST}") };
        Arc::make_mut(buffer)
    }
}
