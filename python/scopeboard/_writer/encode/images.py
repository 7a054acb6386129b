"""Turns arrays into the 8-bit pixels of an image or a video."""

from __future__ import annotations

import numpy as np

from ... import _native
from ..arguments import as_positive, as_text
from ..arrays import Array, as_array, contiguous

_GRID_COLUMNS = 8


def picture(value: object, dataformats: object) -> Array:
    """Contiguous pixels in the layout HWC. A batch becomes a grid."""
    batch = pixels(value, dataformats, "NHWC")
    return contiguous(grid(batch, min(len(batch), _GRID_COLUMNS)), np.uint8)


def video(tag: str, value: object, dataformats: object, fps: object) -> bytes:
    clips = rgb(pixels(value, dataformats, "NTHWC"))
    # The grid is that of PyTorch's writer: each side is a power of two.
    rows = 2 ** ((len(clips).bit_length() - 1) // 2)
    columns = 2 ** (len(clips) - 1).bit_length() // rows
    frames = contiguous(grid(clips, columns, rows), np.uint8)
    return _native.encode_video(tag, frames, as_positive(fps, "fps"))


def pixels(value: object, dataformats: object, axes: str) -> Array:
    """Bytes in the layout `axes`, with a size of 1 for each axis that `value` lacks."""
    given = as_text(dataformats, "dataformats").upper()
    if not {"H", "W"} <= set(given) <= set(axes) or len(set(given)) < len(given):
        raise ValueError(
            f"dataformats must have H, W and other letters of {axes}, each once, "
            f"not {given!r:.20}"
        )
    array = as_array(value, "the image")
    if array.ndim != len(given) or not array.size:
        raise ValueError(
            f"the shape {array.shape} is no image of dataformats {given!r}"
        )
    missing = "".join(axis for axis in axes if axis not in given)
    padded = array.reshape(array.shape + (1,) * len(missing))
    ordered: Array = padded.transpose([(given + missing).index(axis) for axis in axes])
    if (channels := ordered.shape[-1]) > 4:
        raise ValueError(
            f"the shape {array.shape} has {channels} channels with dataformats "
            f"{given!r}, and an image has 1 to 4"
        )
    levels = _levels(ordered)
    return rgb(levels) if channels == 1 else levels


def rgb(levels: Array) -> Array:
    """Drops alpha, and repeats grey."""
    return levels[..., :3] if levels.shape[-1] >= 3 else levels[..., :1].repeat(3, -1)


def grid(batch: Array, columns: int, rows: int | None = None) -> Array:
    """Lays the first axis out in rows. The last three axes are HWC."""
    count, *frames, height, width, channels = batch.shape
    rows = rows or -(-count // columns)
    if rows * columns == 1:
        only: Array = batch[0]
        return only
    sheet = np.zeros((*frames, rows * height, columns * width, channels), np.uint8)
    for index, image in enumerate(batch):
        top, left = index // columns * height, index % columns * width
        sheet[..., top : top + height, left : left + width, :] = image
    return sheet


def _levels(array: Array) -> Array:
    if array.dtype == np.uint8:
        return array
    with np.errstate(all="ignore"):
        scaled = np.multiply(array, 255, dtype=np.float32)
    # Unlike `clip`, `fmax` turns NaN into 0.
    clipped: Array = np.fmin(np.fmax(scaled, 0, out=scaled), 255, out=scaled)
    return clipped.astype(np.uint8)
