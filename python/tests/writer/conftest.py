import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_file_loader import (
    LegacyEventFileLoader,
)


def _events(path):
    return list(LegacyEventFileLoader(str(path)).Load())


@pytest.fixture(scope="session")
def events():
    """The events of a folder's files by TensorBoard's reader, without their headers."""

    def read(folder):
        found = [e for f in sorted(Path(folder).glob("*tfevents*")) for e in _events(f)]
        return [event for event in found if not event.HasField("file_version")]

    return read


@pytest.fixture(scope="session")
def scalars(events):
    """The `(tag, step, value)` of each scalar in a folder."""
    return lambda folder: [
        (value.tag, event.step, value.simple_value)
        for event in events(folder)
        for value in event.summary.value
        if value.HasField("simple_value")
    ]


@pytest.fixture
def script(tmp_path):
    """Runs Python code as a program in `tmp_path`, and checks its exit status."""

    def run(code, status=0, options=(), **variables):
        path = tmp_path / "script.py"
        path.write_text(
            "from scopeboard import SummaryWriter\n" + textwrap.dedent(code)
        )
        done = subprocess.run(
            [sys.executable, *options, path],
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def compile_library(tmp_path):
    """Builds a C file of this folder as a shared library in `tmp_path`."""

    def build(source, name):
        command = ["cc", "-shared", "-fPIC", "-o", tmp_path / name]
        subprocess.run([*command, Path(__file__).with_name(source), "-ldl"], check=True)
        return str(tmp_path / name)

    return build
