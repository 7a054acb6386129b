"""`%scopeboard`: the live page in a notebook's cell."""

import argparse
import os
import shlex

from IPython.core.error import UsageError
from IPython.display import display

from .frame import Frame
from .server import NotServing, serve

DEFAULT_HEIGHT = 800


def scopeboard(line: str) -> None:
    """Shows live curves and graphs: `%scopeboard --logdir runs [--height 800]`.

    It takes the flags of `board`, which `%scopeboard --help` lists. With the same flags again,
    it shows the same server. The server ends with the kernel.
    """
    height, flags = _parse(line)
    try:
        url = serve(flags)
    except NotServing as ended:
        if ended.has_failed:
            raise UsageError(ended.output.removeprefix("error: ")) from None
        print(ended.output)
    else:
        display(Frame(url, height))  # type: ignore[no-untyped-call]


def _parse(line: str) -> tuple[int, list[str]]:
    parser = argparse.ArgumentParser(
        add_help=False, allow_abbrev=False, exit_on_error=False
    )
    parser.add_argument("--height", type=int, default=DEFAULT_HEIGHT)
    try:
        words = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
        own, flags = parser.parse_known_args(words)
    except (ValueError, argparse.ArgumentError) as error:
        raise UsageError(str(error)) from None
    if own.height <= 0:
        raise UsageError("--height must be a number of pixels above 0")
    return own.height, flags[1:] if flags[:1] == ["serve"] else flags
