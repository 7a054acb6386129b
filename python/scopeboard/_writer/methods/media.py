"""Images, video, audio, text, tables, meshes and tensors. NumPy is imported when it is needed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ... import _native
from ..arguments import as_text
from ..base import WriterBase


class MediaMethods(WriterBase):
    def add_image(
        self,
        tag: str,
        img_tensor: Any,
        global_step: int | None = None,
        walltime: float | None = None,
        dataformats: str = "CHW",
    ) -> None:
        """Logs an image. Values range from 0 to 1, or to 255 for `uint8`.

        `dataformats` names the axes: H, W, and if it has them C and N.
        """
        from ..encode import images

        self._log(
            tag,
            global_step,
            walltime,
            lambda tag: _native.encode_image(
                tag, images.picture(img_tensor, dataformats)
            ),
        )

    def add_images(
        self,
        tag: str,
        img_tensor: Any,
        global_step: int | None = None,
        walltime: float | None = None,
        dataformats: str = "NCHW",
    ) -> None:
        """Logs a batch or a list of images, as a grid with eight in a row."""
        is_list = isinstance(img_tensor, list | tuple) and isinstance(dataformats, str)
        if is_list and "N" not in dataformats.upper():
            dataformats = "N" + dataformats
        MediaMethods.add_image(
            self, tag, img_tensor, global_step, walltime, dataformats
        )

    def add_image_with_boxes(
        self,
        tag: str,
        img_tensor: Any,
        box_tensor: Any,
        global_step: int | None = None,
        walltime: float | None = None,
        rescale: float | str = 1,
        dataformats: str | Sequence[str] | None = "CHW",
        labels: Sequence[str] | None = None,
    ) -> None:
        """Logs an image with a box for each row `(xmin, ymin, xmax, ymax)`, in pixels."""
        from ..encode import boxes

        # tensorboardX has `dataformats` and `labels` in these positions.
        if isinstance(rescale, str):
            if not (isinstance(dataformats, str) and dataformats == "CHW"):
                labels = dataformats
            dataformats = rescale
            rescale = 1
        self._log(
            tag,
            global_step,
            walltime,
            lambda tag: boxes.image(
                tag, img_tensor, dataformats, box_tensor, labels, rescale
            ),
        )

    def add_figure(
        self,
        tag: str,
        figure: Any,
        global_step: int | None = None,
        close: bool = True,
        walltime: float | None = None,
    ) -> None:
        """Logs a Matplotlib figure, or a list of figures, as an image."""
        from ..encode import figures

        listed = list(figure) if isinstance(figure, list | tuple) else [figure]
        self._log(tag, global_step, walltime, lambda tag: figures.image(tag, listed))
        figures.close_if(tag, close, listed)

    def add_video(
        self,
        tag: str,
        vid_tensor: Any,
        global_step: int | None = None,
        fps: float = 4,
        walltime: float | None = None,
        dataformats: str = "NTCHW",
    ) -> None:
        """Logs a batch of clips, side by side in one animated GIF."""
        from ..encode import images

        self._log(
            tag,
            global_step,
            walltime,
            lambda tag: images.video(tag, vid_tensor, dataformats, fps),
        )

    def add_audio(
        self,
        tag: str,
        snd_tensor: Any,
        global_step: int | None = None,
        sample_rate: int = 44100,
        walltime: float | None = None,
    ) -> None:
        """Logs a mono or stereo clip. Values range from -1 to 1, or over all of `int16`."""
        from ..encode import arrays

        self._log(
            tag,
            global_step,
            walltime,
            lambda tag: arrays.audio(tag, snd_tensor, sample_rate),
        )

    def add_text(
        self,
        tag: str,
        text_string: str,
        global_step: int | None = None,
        walltime: float | None = None,
    ) -> None:
        """Logs Markdown, under the tag `TAG/text_summary`."""

        def encode(tag: str) -> bytes:
            text = as_text(text_string, "text_string").encode(errors="replace")
            return _native.encode_text(f"{tag}/text_summary", text)

        self._log(tag, global_step, walltime, encode)

    def add_table(
        self,
        tag: str,
        data: Any,
        global_step: int | None = None,
        walltime: float | None = None,
        *,
        columns: Sequence[str] | None = None,
    ) -> None:
        """Logs a table, such as prompts with a model's answers.

        `data` is a list of dicts, a dict of lists, a pandas frame, or a list of rows
        under `columns`.
        """
        from ..encode import tables

        self._log(
            tag, global_step, walltime, lambda tag: tables.table(tag, data, columns)
        )

    def add_mesh(
        self,
        tag: str,
        vertices: Any,
        colors: Any = None,
        faces: Any = None,
        config_dict: Mapping[str, Any] | None = None,
        global_step: int | None = None,
        walltime: float | None = None,
    ) -> None:
        """Logs meshes or point clouds. Each array has the shape `(batch, count, 3)`."""
        from ..encode import arrays

        parts = {"vertices": vertices, "faces": faces, "colors": colors}
        self._log(
            tag, global_step, walltime, lambda tag: arrays.mesh(tag, parts, config_dict)
        )

    def add_tensor(
        self,
        tag: str,
        tensor: Any,
        global_step: int | None = None,
        walltime: float | None = None,
    ) -> None:
        """Logs every element of a tensor."""
        from ..encode import arrays

        self._log(tag, global_step, walltime, lambda tag: arrays.tensor(tag, tensor))
