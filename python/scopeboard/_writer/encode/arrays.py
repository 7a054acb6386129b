"""Audio, meshes and whole tensors."""

from __future__ import annotations

import json
from collections.abc import Mapping

import numpy as np

from ... import _native
from ..arguments import as_positive
from ..arrays import Array, as_any_array, as_array, contiguous

# The numbers of TensorFlow's `DataType`.
_DTYPES = {
    "float32": 1,
    "float64": 2,
    "int32": 3,
    "uint8": 4,
    "int16": 5,
    "int8": 6,
    "complex64": 8,
    "int64": 9,
    "bool": 10,
    "uint16": 17,
    "complex128": 18,
    "float16": 19,
    "uint32": 22,
    "uint64": 23,
}


def audio(tag: str, value: object, rate: object) -> bytes:
    given = as_array(value, "snd_tensor")
    samples = given.squeeze()
    if samples.ndim < 2:
        samples = samples.reshape(-1, 1)
    elif samples.shape[-1] != 2:
        samples = samples.T
    if samples.ndim > 2 or samples.shape[1] > 2 or not samples.size:
        raise ValueError(f"the shape {given.shape} is no mono or stereo clip")
    if samples.dtype != np.int16:
        floats = samples if samples.dtype == np.float32 else samples.astype(np.float64)
        samples = np.nan_to_num(floats).clip(-1, 1) * 32767
    frames = contiguous(samples, np.int16)
    return _native.encode_audio(tag, frames, as_positive(rate, "sample_rate"))


def mesh(tag: str, parts: Mapping[str, object], config: object) -> bytes:
    arrays = [
        None if part is None and name != "vertices" else _mesh_part(part, name)
        for name, part in parts.items()
    ]
    settings = json.dumps({} if config is None else config, sort_keys=True)
    return _native.encode_mesh(tag, arrays, settings)


def _mesh_part(value: object, name: str) -> Array:
    array = as_array(value, name)
    if array.ndim != 3:
        raise ValueError(f"{name} must have the shape (B, N, 3), not {array.shape}")
    return contiguous(array, np.float32)


def tensor(tag: str, value: object) -> bytes:
    array = as_any_array(value, "tensor")
    if array.nbytes >= 2**31:
        raise ValueError(f"a tensor of {array.nbytes} bytes is over the limit of 2 GiB")
    widest = "complex128" if array.dtype.kind == "c" else "float64"
    name = array.dtype.name if array.dtype.name in _DTYPES else widest
    content = contiguous(array, np.dtype(name).newbyteorder("<")).ravel().view(np.uint8)
    return _native.encode_tensor(tag, _DTYPES[name], array.shape, content)
