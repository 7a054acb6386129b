"""A disk that is full, or does not answer."""

import textwrap

import pytest

from scopeboard import SummaryWriter

SWITCHES = """
import ctypes
is_full, is_stuck = (ctypes.c_int.in_dll(ctypes.CDLL(None), n) for n in ("is_full", "is_stuck"))
"""


@pytest.fixture
def on_fake_disk(script, compile_library):
    library = compile_library("fake_disk.c", "fake_disk.so")
    return lambda code, **keywords: script(
        SWITCHES + textwrap.dedent(code), LD_PRELOAD=library, **keywords
    )


@pytest.mark.parametrize("at_opening", [True, False])
def test_a_full_disk_warns_once_and_recovers(
    at_opening, on_fake_disk, scalars, tmp_path
):
    code = f"""
        import numpy as np
        is_full.value = {at_opening}
        writer = SummaryWriter("log")
        is_full.value = True
        for step in range(30):
            writer.add_scalar("loss", 1, step)
            writer.add_scalars("both", {{"a": 1}}, step)
            writer.add_text("text", "x" * 200_000, step)
            writer.add_embedding(np.eye(2), global_step=step)
            writer.flush()
        writer.add_hparams({{"a": 1}}, {{}})
        writer.export_scalars_to_json("scalars.json")
        is_full.value = False
        writer.flush()
        writer.add_scalar("loss", 1, 30)
    """
    stderr = on_fake_disk(
        code, options=["-W", "error" if at_opening else "always"]
    ).stderr
    assert stderr.count("scopeboard: ") == stderr.count("No space left on device") == 1
    steps = [step for _, step, _ in scalars(tmp_path / "log")]
    assert steps == [*range(len(steps) - 1), 30] and 5 < len(steps) < 30
    assert len(scalars(tmp_path / "log/both_a")) == 30


def test_the_kernel_refuses_a_write_in_the_middle(script, scalars, tmp_path):
    code = """
        import resource
        import numpy as np
        resource.setrlimit(resource.RLIMIT_FSIZE, (1001, 1001))
        def train():
            writer = SummaryWriter("log")
            for step in range(100):
                writer.add_scalar("loss", 1, step)
        train()
        writer = SummaryWriter("embedding")
        writer.add_embedding(np.eye(2))
        writer.add_embedding(np.eye(99))
    """
    # Under the limit, Python would cache a module's bytecode cut short, and break later imports.
    stderr = script(code, options=["-B"]).stderr
    assert stderr.count("File too large") == 2
    steps = [step for _, step, _ in scalars(tmp_path / "log")]
    assert steps == list(range(len(steps))) and len(steps) > 10
    (kept,) = (tmp_path / "embedding/00000/default").iterdir()
    assert kept.read_text() == "1.0\t0.0\n0.0\t1.0\n"


def test_a_stuck_disk_blocks_neither_threads_nor_ctrl_c(
    on_fake_disk, scalars, tmp_path
):
    done = on_fake_disk("""
        import itertools, os, signal, sys, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        writer = SummaryWriter("log")
        writer.add_scalar("t" * 1000, 1, 0)
        # Another thread now runs only when this one gives up the GIL.
        sys.setswitchinterval(1000)
        def interrupted(blocking_call):
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
            try:
                blocking_call()
            except KeyboardInterrupt:
                return True
        def log():
            global step
            for step in itertools.count(1):
                writer.add_scalar("t" * 1000, 1, step)
        is_stuck.value = True
        assert interrupted(log) and interrupted(writer.flush)
        is_stuck.value = False
        print(step)
    """)
    assert [step for _, step, _ in scalars(tmp_path / "log")] == list(
        range(int(done.stdout))
    )


def test_other_errors_at_opening_are_raised(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError, match="file/log"):
        SummaryWriter(tmp_path / "file/log")


def test_the_folder_stays_when_the_program_moves(tmp_path, monkeypatch, scalars):
    monkeypatch.chdir(tmp_path)
    with SummaryWriter("log") as writer:
        monkeypatch.chdir("log")
        writer.add_scalars("a", {"b": 1})
    assert scalars(tmp_path / "log/a_b") == [("a", 0, 1)]
