import os
import signal
import subprocess
from pathlib import Path

import pytest

os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1", OMP_NUM_THREADS="1")

# A shell's background job ignores Ctrl-C, and the scripts that tests start would too.
signal.signal(signal.SIGINT, signal.default_int_handler)

ROOT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))

# For the scripts that tests start, and for the package to find `board`.
os.environ["PYTHONPATH"] = str(ROOT / "python")
os.environ["PATH"] = f"{TARGET / 'debug'}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(scope="session", autouse=True)
def data_folder(tmp_path_factory):
    """Keeps workspaces out of the user's data folder."""
    folder = tmp_path_factory.mktemp("data")
    os.environ.update(XDG_DATA_HOME=str(folder), APPDATA=str(folder))
    os.environ.update(SCOPEBOARD_CACHE_DIR=str(folder / "cache"))
    return folder


@pytest.fixture(scope="session")
def fixtures():
    return ROOT / "tests" / "fixtures"


@pytest.fixture(scope="session")
def board():
    """Runs `board` with these arguments, checks its exit status, and returns its output."""

    def run(*arguments, status=0):
        command = ["board", *map(str, arguments)]
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=120, check=False
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run
