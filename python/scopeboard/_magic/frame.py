"""The output of the magic: a frame, and a script that finds the server from the browser."""

import html
import os
import uuid
from dataclasses import dataclass
from importlib import resources


@dataclass(frozen=True, repr=False)
class Frame:
    url: str
    height: int

    def __repr__(self) -> str:
        return f"Scopeboard at {self.url}"

    def _repr_html_(self) -> str:
        name = f"scopeboard-{uuid.uuid4().hex}"
        script = (
            resources.files(__package__)
            .joinpath("frame.js")
            .read_text(encoding="utf-8")
        )
        hub_prefix = html.escape(os.environ.get("JUPYTERHUB_SERVICE_PREFIX", ""))
        return (
            f'<div class="{name}" data-url="{html.escape(self.url)}" data-height="{self.height}"'
            f' data-hub-prefix="{hub_prefix}">Run this cell to see Scopeboard.</div>'
            f'<script>{{\n{script}\ndocument.querySelectorAll(".{name}").forEach(show);\n}}</script>'
        )
