"""Renders Matplotlib figures."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _native
from ..arrays import Array
from ..errors import naming, wrong_type
from .images import picture


def image(tag: str, figures: Sequence[Any]) -> bytes:
    rendered = [_render(figure) for figure in figures]
    if len({pixels.shape for pixels in rendered}) != 1:
        raise ValueError("a list must have one or more figures, all of one size")
    return _native.encode_image(tag, picture(np.stack(rendered), "NHWC"))


def close_if(tag: object, close: object, figures: Sequence[Any]) -> None:
    """Only `pyplot` keeps figures open, so it is not imported for this."""
    with naming(tag):
        if close and (pyplot := sys.modules.get("matplotlib.pyplot")):
            for figure in filter(_is_figure, figures):
                pyplot.close(figure)


def _is_figure(value: object) -> bool:
    return isinstance(
        value, getattr(sys.modules.get("matplotlib.figure"), "Figure", ())
    )


def _render(figure: Any) -> Array:
    if not _is_figure(figure):
        raise wrong_type("figure", "a Matplotlib figure", figure)
    from matplotlib.backends import backend_agg

    own_canvas = figure.canvas
    canvas: Any = backend_agg.FigureCanvasAgg(figure)
    try:
        canvas.draw()
        return np.asarray(canvas.buffer_rgba())[..., :3]
    finally:
        figure.set_canvas(own_canvas)
