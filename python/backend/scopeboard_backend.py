"""Maturin's build backend, but it builds `board` first, for `python/build.rs` to put in the wheel.

The program and the native module then share one build of their dependencies.
"""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from typing import Any

import maturin
from maturin import (
    build_sdist,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    # Maturin may install Rust, or be told another target. `build.rs` then builds `board` itself.
    if shutil.which("cargo") and not maturin.get_maturin_pep517_args(config_settings):
        os.environ.setdefault("CARGO_PROFILE_RELEASE_STRIP", "symbols")
        os.environ["SCOPEBOARD_BUILT_BOARD"] = build_board()
    return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)


def build_board() -> str:
    # With both packages, the dependencies get the features that Maturin's build will ask for.
    packages = ["--package=scopeboard", "--package=scopeboard-python"]
    flags = [
        "--bin=board",
        "--release",
        "--locked",
        "--message-format=json-render-diagnostics",
    ]
    output = subprocess.check_output(["cargo", "build", *packages, *flags])
    messages = (json.loads(line) for line in output.splitlines())
    return next(
        str(message["executable"]) for message in messages if message.get("executable")
    )
