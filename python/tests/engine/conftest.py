import subprocess
import sys
import textwrap

import pytest

import scopeboard.engine as tf


@pytest.fixture(autouse=True)
def new_graph():
    tf.reset_default_graph()


@pytest.fixture
def script():
    """Runs Python with `tf` imported, and returns the finished process."""

    def run(source, **options):
        source = "import scopeboard.engine as tf\n" + textwrap.dedent(source)
        done = subprocess.run(
            [sys.executable, "-c", source],
            capture_output=True,
            text=True,
            timeout=100,
            check=False,
            **options,
        )
        assert done.returncode == 0, done.stderr
        return done

    return run
