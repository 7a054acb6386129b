"""Draws labelled boxes on an image."""

from __future__ import annotations

import numpy as np

from ... import _native
from ..arguments import as_list, as_positive
from ..arrays import Array, as_array, contiguous
from .images import picture, rgb

_RED, _BLACK = (255, 0, 0), (0, 0, 0)
_MAX_SIDE = 16384


def image(
    tag: str,
    value: object,
    dataformats: object,
    boxes: object,
    labels: object,
    rescale: object,
) -> bytes:
    corners = as_array(boxes, "box_tensor").astype(np.float64)
    if corners.size and (corners.ndim != 2 or corners.shape[1] < 4):
        raise ValueError(f"box_tensor must have the shape (N, 4), not {corners.shape}")
    count = len(corners) if corners.size else 0
    if isinstance(labels, str):
        labels = [labels]
    names = [] if labels is None else as_list(labels, "labels")
    # PyTorch's writer also leaves out labels that do not match the boxes.
    names = names if len(names) == count else [""] * count

    # The boxes are drawn after scaling, which keeps their lines and text sharp.
    scale = as_positive(rescale, "rescale")
    canvas = _scaled(rgb(picture(value, dataformats)), scale)
    for index, name in enumerate(names):
        box = corners[index, :4]
        if np.isfinite(box).all():
            _draw(canvas, (box.clip(-1e9, 1e9) * scale).astype(int).tolist(), str(name))
    return _native.encode_image(tag, contiguous(canvas, np.uint8))


def _scaled(pixels: Array, scale: float) -> Array:
    """A copy, with linear interpolation."""
    if scale == 1:
        return pixels.copy()
    if (
        not 1
        <= min(pixels.shape[:2]) * scale
        <= max(pixels.shape[:2]) * scale
        <= _MAX_SIDE
    ):
        raise ValueError(
            f"rescale={scale} does not give 1 to {_MAX_SIDE} pixels a side"
        )
    for _ in "HW":
        old, new = len(pixels), int(len(pixels) * scale)
        source = ((np.arange(new) + 0.5) * old / new - 0.5).clip(0, old - 1)
        before = source.astype(int)
        share = (source - before).astype(np.float32)[:, None, None]
        mixed = (
            pixels[before] * (1 - share)
            + pixels[(before + 1).clip(max=old - 1)] * share
        )
        pixels = mixed.round().astype(np.uint8).swapaxes(0, 1)
    return pixels


def _draw(canvas: Array, box: list[int], label: str) -> None:
    (left, right), (top, bottom) = sorted(box[0::2]), sorted(box[1::2])
    for x in left, right:
        _region(canvas, top - 1, bottom + 1, x - 1, x + 1)[:] = _RED
    for y in top, bottom:
        _region(canvas, y - 1, y + 1, left - 1, right + 1)[:] = _RED
    if label:
        rows = np.frombuffer(_native.glyphs(label), np.uint8).reshape(-1, 8).T
        ink = np.pad(np.unpackbits(rows, axis=1, bitorder="little"), 1).astype(bool)
        y, x = max(min(bottom, len(canvas)) - len(ink), 0), max(left, 0)
        plate = _region(canvas, y, y + len(ink), x, x + ink.shape[1])
        plate[:] = _RED
        plate[ink[: plate.shape[0], : plate.shape[1]]] = _BLACK


def _region(canvas: Array, top: int, bottom: int, left: int, right: int) -> Array:
    return canvas[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
