"""What `read` does to the process. Each test runs in a process of its own."""

import socket
import subprocess
import sys
import textwrap

import boto3
import pytest
from moto.server import ThreadedMotoServer

import scopeboard

PRELUDE = """
import os, signal, sys, threading, time, scopeboard

def threads():
    return len(os.listdir("/proc/self/task"))

def wait_for_threads(count):
    while threads() != count:
        time.sleep(0.01)
"""


def run(script, *arguments, **options):
    command = [
        sys.executable,
        "-c",
        PRELUDE + textwrap.dedent(script),
        *map(str, arguments),
    ]
    return subprocess.check_output(command, text=True, timeout=120, **options)


def test_nothing_is_left_behind_and_a_forked_child_can_read(fixtures):
    script = """
        import pandas, numpy
        before = threads(), os.listdir("/proc/self/fd")
        logs = scopeboard.read(sys.argv[1])
        frames = logs.scalars(), logs.table()
        wait_for_threads(before[0])
        assert os.listdir("/proc/self/fd") == before[1]
        if os.fork() == 0:
            signal.alarm(100)
            for one in logs, scopeboard.read(sys.argv[1]):
                print(one.scalars().equals(frames[0]), one.table().equals(frames[1]))
        else:
            os.wait()
    """
    assert run(script, fixtures / "trackers").split() == ["True"] * 4


def test_without_pandas_the_message_says_what_to_install(fixtures, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    logs = scopeboard.read(fixtures / "logs/sb3")
    for method in logs.scalars, logs.table:
        with pytest.raises(ImportError, match="pip install pandas"):
            method()


def use_bucket_server(monkeypatch, port):
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


def test_other_threads_run_and_ctrl_c_stops_a_read_that_hangs(monkeypatch):
    script = """
        import socket
        silent = socket.socket(fileno=int(sys.argv[1]))

        def interrupt():
            global connection
            connection = silent.accept()
            os.kill(os.getpid(), signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt).start()
        try:
            scopeboard.read("s3://logs")
        except KeyboardInterrupt as stop:
            print("interrupted", stop.__context__)
    """
    with socket.create_server(("127.0.0.1", 0)) as silent:
        use_bucket_server(monkeypatch, silent.getsockname()[1])
        assert (
            run(script, silent.fileno(), pass_fds=[silent.fileno()])
            == "interrupted None\n"
        )


def test_a_bucket(fixtures, monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        use_bucket_server(monkeypatch, server.get_host_and_port()[1])
        root = fixtures / "logs/sb3"
        client = boto3.client("s3", region_name="us-east-1")
        client.create_bucket(Bucket="logs")
        for file in root.rglob("*tfevents*"):
            client.upload_file(file, "logs", f"runs/{file.relative_to(root)}")
        script = """
            before = threads()
            logs = scopeboard.read("s3://logs/runs")
            wait_for_threads(before)
            print(logs.scalars().to_csv(), end="")
        """
        assert run(script) == scopeboard.read(root).scalars().to_csv()
    finally:
        server.stop()
