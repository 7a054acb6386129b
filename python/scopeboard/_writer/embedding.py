"""The files of TensorBoard's projector, which lie beside the event file."""

from __future__ import annotations

import math
import os
import re
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from .. import _native
from .arguments import as_item, as_list
from .arrays import as_array, contiguous
from .encode.images import grid, pixels, rgb
from .encode.scalars import folder_name
from .tensors import is_tensor

_CONFIG = "projector_config.pbtxt"
_NUMBERS_PER_WRITE = 1 << 20
# Each would end a cell or a row.
_SEPARATORS = str.maketrans({"\t": r"\t", "\n": r"\n", "\r": r"\r"})


class Embedding:
    """Every argument is checked before `write` makes the first file."""

    def __init__(self, tag: str, step: int, matrix: object) -> None:
        self._matrix = as_array(matrix, "mat")
        if self._matrix.ndim != 2 or not self._matrix.size:
            shape = self._matrix.shape
            raise ValueError(
                f"mat must have a row for each point, not the shape {shape}"
            )
        escaped = re.sub(r"[%/\\]|^\.(?=\.?$)", lambda c: f"%{ord(c[0]):02x}", tag)
        self._folder = f"{step:05}/{folder_name(escaped)}"
        self._name = f"  tensor_name: {_quoted(f'{tag}:{step:05}')}\n"
        self._fields = [self._name, f"  tensor_path: {self._path('tensors.tsv')}\n"]
        rows = -(-_NUMBERS_PER_WRITE // self._matrix.shape[1])
        self._files: dict[str, Iterable[bytes]] = {
            "tensors.tsv": (
                _native.encode_rows(
                    contiguous(self._matrix[at : at + rows], np.float64)
                )
                for at in range(0, len(self._matrix), rows)
            )
        }

    def set_labels(self, metadata: object, header: object) -> None:
        if metadata is None:
            return
        labels = as_list(metadata, "metadata")
        self._check_count(len(labels), "labels")
        columns = [] if header is None else as_list(header, "metadata_header")
        if columns:
            rows = [columns, *(as_list(row, "a row of metadata") for row in labels)]
            if any(len(row) != len(columns) for row in rows):
                raise ValueError(
                    f"each row of metadata must have {len(columns)} labels"
                )
            # The projector reads the first line as a header only if it has two columns.
            rows = rows[len(columns) == 1 :]
        else:
            rows = [[label] for label in labels]
        text = "".join("\t".join(map(_cell, row)) + "\n" for row in rows)
        self._files["metadata.tsv"] = [text.encode(errors="replace")]
        self._fields.append(f"  metadata_path: {self._path('metadata.tsv')}\n")

    def set_images(self, images: object) -> None:
        if images is None:
            return
        batch = rgb(pixels(images, "NCHW", "NHWC"))
        count, height, width, _ = batch.shape
        self._check_count(count, "images")
        side = math.isqrt(count - 1) + 1
        sprite = contiguous(grid(batch, side, side), np.uint8)
        self._files["sprite.png"] = [_native.encode_png(sprite)]
        self._fields.append(
            f"  sprite {{\n    image_path: {self._path('sprite.png')}\n"
            f"    single_image_dim: {width}\n    single_image_dim: {height}\n  }}\n"
        )

    def write(self, logdir: str) -> None:
        """The configuration comes last, so it never names a file that is incomplete."""
        folder, config = Path(logdir, self._folder), Path(logdir, _CONFIG)
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self._files.items():
            _replace(folder / name, content)
        earlier = config.read_bytes() if config.exists() else b""
        entries = re.split(rb"(?m)^(?=embeddings \{)", earlier)
        kept = [entry for entry in entries if self._name.strip().encode() not in entry]
        entry = f"embeddings {{\n{''.join(self._fields)}}}\n"
        _replace(config, [*kept, entry.encode()])

    def _path(self, name: str) -> str:
        return _quoted(f"{self._folder}/{name}")

    def _check_count(self, count: int, what: str) -> None:
        if count != len(self._matrix):
            raise ValueError(f"{count} {what} for {len(self._matrix)} points")


def _cell(label: object) -> str:
    if is_tensor(label) and label.numel() == 1:
        label = as_item(label, "a label")
    return str(label).translate(_SEPARATORS)


def _quoted(text: str) -> str:
    """A string in protobuf's text format."""
    escaped = re.sub(r'["\\\x00-\x1f]', lambda c: f"\\{ord(c[0]):03o}", text)
    return f'"{escaped}"'


def _replace(path: Path, content: Iterable[bytes]) -> None:
    """If the disk fills up, an earlier file of this name is kept."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}")
    try:
        with draft.open("wb") as file:
            file.writelines(content)
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
