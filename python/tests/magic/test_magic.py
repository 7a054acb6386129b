import contextlib
import html
import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

import scopeboard
from scopeboard._magic import server


@pytest.fixture
def magic(tmp_path, monkeypatch):
    """Runs `%scopeboard`, and returns its output."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    # IPython replaces this module.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = InteractiveShell.instance()
    shell.run_line_magic("load_ext", "scopeboard")

    def run(line):
        with capture_output() as captured:
            shell.run_line_magic("scopeboard", line)
        return captured

    yield run
    InteractiveShell.clear_instance()
    while server._servers:
        process = server._servers.popitem()[1].process
        process.stdin.close()
        process.wait(timeout=60)


def url_of(captured):
    (output,) = captured.outputs
    return html.unescape(re.search(r'data-url="([^"]+)"', output.data["text/html"])[1])


def get(url, route="data/runs", with_token=True, host=None):
    parts = urlsplit(url)
    with contextlib.closing(
        http.client.HTTPConnection(parts.netloc, timeout=60)
    ) as connection:
        query = f"?{parts.query}" if with_token else ""
        connection.request(
            "GET", parts.path + route + query, headers={"Host": host or "localhost"}
        )
        response = connection.getresponse()
        return response.status, response.read()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_serving(url):
    try:
        return get(url)[0] == 200
    except OSError:
        return False


def test_it_takes_boards_flags_and_a_height(magic, fixtures, tmp_path):
    logdir = shutil.copytree(fixtures / "logs/tf1-mnist-cnn", tmp_path / "my runs")
    shown = magic(f"--logdir '{logdir}' --height 321 --run=train --path_prefix /a")
    assert 'data-height="321"' in shown.outputs[0].data["text/html"]
    wait_until(lambda: json.loads(get(url_of(shown))[1]) == ["train"])


def test_only_the_token_opens_it_and_no_command_line_has_the_token(magic, tmp_path):
    url = url_of(magic(f"--logdir {tmp_path}"))
    token = re.fullmatch(r"http://localhost:\d+/\?token=([0-9a-f]{32})", url)[1]
    for host in ["localhost", "hub.example.org"]:
        assert get(url, host=host)[0] == 200
        assert get(url, host=host, with_token=False)[0] == 401
    (running,) = server._servers.values()
    for name in ["cmdline", "environ"]:
        assert (
            token.encode()
            not in Path(f"/proc/{running.process.pid}/{name}").read_bytes()
        )


def test_a_server_is_reused_while_it_runs_with_the_same_flags_and_folder(
    magic, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    first = url_of(magic("--logdir runs"))
    assert url_of(magic("--height=500 --logdir runs")) == first
    (running,) = server._servers.values()
    running.process.terminate()
    running.process.wait()
    restarted = url_of(magic("--logdir runs"))
    other_flags = url_of(magic("--logdir other"))
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path / "below")
    other_folder = url_of(magic("--logdir runs"))
    assert len({first, restarted, other_flags, other_folder}) == 4
    assert is_serving(restarted)


def test_errors_are_boards_own(magic, tmp_path):
    taken = urlsplit(url_of(magic(f"--logdir {tmp_path}"))).port
    for line, message in [
        ("", "no logs were given"),
        ("--logdir runs --bogus", "unexpected argument '--bogus'"),
        (f"--logdir {tmp_path} --port {taken}", f"cannot serve on port {taken}"),
        ("--logdir runs --height tall", "--height"),
        ("--logdir 'runs", "quotation"),
    ]:
        with pytest.raises(UsageError, match=message):
            magic(line)
    assert "--logdir" in magic("--help").stdout


def test_an_installed_package_starts_its_own_board_with_no_path(tmp_path):
    site = tmp_path / "lib/site-packages"
    (site / "scopeboard-1.dist-info").mkdir(parents=True)
    (site / "scopeboard-1.dist-info/METADATA").write_text(
        "Name: scopeboard\nVersion: 1\n"
    )
    (site / "scopeboard-1.dist-info/RECORD").write_text("../../bin/board,,\n")
    (site / "scopeboard").symlink_to(Path(scopeboard.__file__).parent)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/board").symlink_to(shutil.which("board"))
    command = [
        sys.executable,
        "-m",
        "IPython",
        "--ext=scopeboard",
        "-c",
        "%scopeboard --version",
    ]
    environment = {"PYTHONPATH": str(site), "PATH": "", "IPYTHONDIR": str(tmp_path)}
    output = subprocess.check_output(command, env=environment, text=True, timeout=120)
    assert output.strip().endswith(scopeboard.__version__)


def test_the_server_survives_an_interrupt_and_ends_with_a_killed_kernel_that_has_forked(
    tmp_path,
):
    script = """
import os, signal, sys
get_ipython().run_line_magic("scopeboard", "--logdir runs")
signal.signal(signal.SIGINT, signal.SIG_IGN)
os.killpg(0, signal.SIGINT)
if os.fork():
    print("ready", flush=True)
sys.stdin.read()
os._exit(0)
"""
    with subprocess.Popen(
        [sys.executable, "-m", "IPython", "--ext=scopeboard", "-c", script],
        cwd=tmp_path,
        env={**os.environ, "IPYTHONDIR": str(tmp_path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as kernel:
        url = re.search(r"http://\S+", kernel.stdout.readline())[0]
        assert kernel.stdout.readline() == "ready\n"
        assert is_serving(url)
        kernel.send_signal(signal.SIGKILL)
        wait_until(lambda: not is_serving(url))
