"""Starts `board` for a notebook, or finds the one that is running."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

# A proxy passes on a host name that we cannot know, so the token does the work of the host check.
# `board` draws the token itself, which keeps it out of every command line and environment.
DEFAULT_FLAGS = ("--token", "--allow_host=*", "--port=0")
LISTENING = re.compile(r"Scopeboard \S+ at (http://\S+) ")


@dataclass
class NotServing(Exception):
    output: str
    has_failed: bool = True


@dataclass(frozen=True)
class _Server:
    process: subprocess.Popen[str]
    url: str


_servers: dict[tuple[str, ...], _Server] = {}


def serve(flags: list[str]) -> str:
    """The URL, with its token, of a server with these flags in the working directory."""
    key = (os.getcwd(), *flags)
    if key not in _servers or _servers[key].process.poll() is not None:
        _servers[key] = _start(flags)
    return _servers[key].url


def _start(flags: list[str]) -> _Server:
    process = subprocess.Popen(
        [_find_board(), *DEFAULT_FLAGS, *flags],
        env={**os.environ, "SCOPEBOARD_STOP_WITH_PARENT": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        # Jupyter interrupts a cell by a signal to the kernel's whole process group.
        start_new_session=True,
    )
    assert process.stdin and process.stdout
    lines: list[str] = []
    try:
        # Later output is dropped, since a full pipe would block the server.
        with process.stdout:
            for line in process.stdout:
                if found := LISTENING.match(line):
                    print("".join(lines), end="")
                    return _Server(process, found[1])
                lines.append(line)
    except BaseException:
        process.kill()
        process.wait()
        raise
    process.stdin.close()
    status = process.wait()
    raise NotServing(
        "".join(lines).strip() or f"board ended with status {status}", status != 0
    )


def _find_board() -> str:
    """The program of this package's own wheel, whose environment may not be on the PATH."""
    site = str(Path(__file__).parents[2])
    for wheel in metadata.distributions(name="scopeboard", path=[site]):
        for file in wheel.files or []:
            if file.name in ("board", "board.exe") and (
                own := shutil.which(str(file.locate()))
            ):
                return own
    if on_path := shutil.which("board"):
        return on_path
    raise NotServing(
        "cannot find the program `board`: install Scopeboard again, with pip"
    )
