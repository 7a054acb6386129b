"""Exits, forks, pickles and ranks, each in a real process."""

import gc
import os
import pickle
import signal
import threading

import pytest

from scopeboard import SummaryWriter


def steps(points, tag):
    return sorted(step for name, step, _ in points if name == tag)


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("pass", 0),
        ("raise SystemExit(3)", 3),
        ("1 / 0", 1),
        ("os.kill(os.getpid(), signal.SIGINT); signal.pause()", -signal.SIGINT),
    ],
)
def test_every_event_is_written_at_exit(ending, status, script, scalars, tmp_path):
    code = f"""
        import atexit, ctypes, os, signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        atexit.register(lambda: [writer.add_scalar("a", 1, n) for n in (1000, 1001)])
        writer = SummaryWriter("log")
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(writer))
        for step in range(1000):
            writer.add_scalar("a", 1, step)
        writer.add_scalars("b", {{"c": 1}})
        {ending}
    """
    script(code, status)
    assert steps(scalars(tmp_path / "log"), "a") == list(range(1002))
    assert scalars(tmp_path / "log/b_c") == [("b", 0, 1)]


def test_garbage_collection_writes_and_frees_everything(tmp_path, scalars):
    gc.collect()
    files = len(os.listdir("/dev/fd"))
    for step in range(20):
        writer = SummaryWriter(tmp_path)
        writer.cycle = writer if step % 2 else None
        writer.add_scalar("a", 1, step)
    del writer
    gc.collect()
    assert steps(scalars(tmp_path), "a") == list(range(20))
    assert len(os.listdir("/dev/fd")) <= files


def test_a_pickled_writer_goes_on_in_its_own_files(tmp_path, scalars):
    with SummaryWriter(tmp_path, purge_step=0) as writer:
        writer.add_scalars("a", {"b": 1}, 1)
        copy = pickle.loads(pickle.dumps(writer))
    copy.add_scalars("a", {"b": 1}, 2)
    assert steps(scalars(tmp_path / "a_b"), "a") == [1, 2]
    assert [len(points) for points in copy.scalar_dict.values()] == [2]


def test_threads_log_while_another_closes(tmp_path, scalars):
    writer = SummaryWriter(tmp_path)

    def log(tag):
        for step in range(2000):
            writer.add_scalar(tag, 1, step)

    threads = [threading.Thread(target=log, args=[tag]) for tag in "abc"]
    for thread in threads:
        thread.start()
    for thread in threads:
        while thread.is_alive():
            writer.close()
            thread.join(0.002)
    writer.close()
    points = scalars(tmp_path)
    assert all(steps(points, tag) == list(range(2000)) for tag in "abc")


def test_forks_of_a_busy_writer_neither_hang_nor_write_twice(script, scalars, tmp_path):
    script("""
        import os, sys, threading
        writer = SummaryWriter("log", purge_step=0, system_metrics=True)
        def log():
            for step in range(10_000):
                writer.add_scalar("parent", 1, step)
                if step % 2500 == 0:
                    writer.add_text("text", "x" * 70_000)
        thread = threading.Thread(target=log)
        thread.start()
        for step in range(12):
            writer.add_scalar("queued", 1, step)
            if not (child := os.fork()):
                if step % 2:
                    writer.add_scalar("child", 1, step)
                    writer.add_scalar("child", 1, step + 100)
                [os._exit, sys.exit, lambda _: (writer.close(), os._exit(0))][step % 3](0)
            assert os.waitpid(child, 0)[1] == 0
        thread.join()
    """)
    points = scalars(tmp_path / "log")
    assert steps(points, "parent") == list(range(10_000))
    assert steps(points, "queued") == list(range(12))
    assert steps(points, "child") == [*range(1, 12, 2), *range(101, 112, 2)]
    assert len(list((tmp_path / "log").iterdir())) == 7


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_log_with_a_copy_or_their_own_writer(method, script, scalars, tmp_path):
    script(f"""
        import multiprocessing
        kept = []
        def own():
            kept.append(SummaryWriter("log"))
            for step in range(3):
                kept[0].add_scalar("own", 1, step)
        if __name__ == "__main__":
            context = multiprocessing.get_context("{method}")
            writer = SummaryWriter("log", system_metrics=True)
            writer.add_scalar("parent", 1, 0)
            with context.Pool(2) as pool:
                pool.starmap(writer.add_scalar, [("copy", 1, n) for n in range(6)])
            worker = context.Process(target=own)
            worker.start()
            worker.join()
    """)
    points = scalars(tmp_path / "log")
    assert [len(steps(points, tag)) for tag in ("parent", "copy", "own")] == [1, 6, 3]


def test_a_data_loader_and_a_gloo_job(script, scalars, events, tmp_path):
    script(
        """
        import contextlib, torch, torch.distributed as dist
        from torch.distributed.tensor import DTensor, Partial
        class Items(torch.utils.data.Dataset):
            def __len__(self):
                return 4
            def __getitem__(self, index):
                first.add_scalar("item", dist.get_rank(), index)
                return index
        class Summed(torch.nn.Linear):
            def forward(self, x):
                dist.all_reduce(x)
                return super().forward(x)
        def train(rank):
            global first
            early = SummaryWriter("early")
            dist.init_process_group("gloo", store=dist.FileStore("store", 2), rank=rank, world_size=2)
            first, every = SummaryWriter(f"first/{rank}"), SummaryWriter("every", all_ranks=True)
            for writer in early, first, every, inherited:
                writer.add_scalar("rank", rank)
                writer.add_scalar("rank", rank)
            model = torch.nn.parallel.DistributedDataParallel(Summed(2, 2))
            first.add_graph(model, torch.ones(1, 2))
            model(torch.ones(1, 2)).sum().backward()
            assert len(list(torch.utils.data.DataLoader(Items(), num_workers=2))) == 4
            mesh = dist.init_device_mesh("cpu", (2,))
            first.add_scalar("replica", DTensor.from_local(torch.ones(()), mesh))
            with contextlib.suppress(ValueError):
                first.add_scalar("part", DTensor.from_local(torch.ones(()), mesh, [Partial()]))
            dist.destroy_process_group()
            first.add_scalar("after", rank)
        inherited = SummaryWriter("inherited")
        torch.multiprocessing.start_processes(train, nprocs=2, start_method="fork")
        """,
        GLOO_SOCKET_IFNAME="lo",
        OMP_NUM_THREADS="1",
    )
    for folder, ranks in (
        ("early", [0, 0]),
        ("inherited", [0, 0]),
        ("every", [0, 0, 1, 1]),
    ):
        assert sorted(rank for *_, rank in scalars(tmp_path / folder)) == ranks
    assert os.listdir(tmp_path / "first") == ["0"]
    first = scalars(tmp_path / "first/0")
    found = [steps(first, tag) for tag in ("item", "after", "replica", "part")]
    assert found == [[0, 1, 2, 3], [0], [0], []]
    assert (
        sum(event.HasField("graph_def") for event in events(tmp_path / "first/0")) == 1
    )


@pytest.mark.parametrize(
    ("variables", "writes"),
    [
        ("RANK=0 LOCAL_RANK=0", True),
        ("RANK=8 LOCAL_RANK=0", False),
        ("RANK=-1 LOCAL_RANK=-1", True),
        ("RANK=first", True),
        ("LOCAL_RANK=1 NODE_RANK=0", False),
        ("LOCAL_RANK=0 NODE_RANK=1", False),
        ("OMPI_COMM_WORLD_RANK=2 SLURM_PROCID=0", False),
        ("SLURM_PROCID=3 SLURM_NTASKS=4", False),
        ("SLURM_PROCID=1 RANK=0 LOCAL_RANK=0", True),
        ("SLURM_ARRAY_TASK_ID=7 SLURM_PROCID=0 SLURM_NTASKS=1", True),
    ],
)
def test_a_launchers_variables(variables, writes, tmp_path, monkeypatch):
    for variable in variables.split():
        monkeypatch.setenv(*variable.split("="))
    for folder, all_ranks in ("first", False), ("every", True):
        with SummaryWriter(tmp_path / folder, all_ranks=all_ranks) as writer:
            writer.add_scalars("a", {"b": 1})
            writer.add_hparams({"a": 1}, {})
            writer.add_embedding([[1.0]])
    assert sorted(os.listdir(tmp_path)) == ["every", "first"][: 1 + writes]


def test_no_other_package_is_needed(script, events, tmp_path):
    script(
        """
        with SummaryWriter(comment="_note", filename_suffix=".end") as writer:
            writer.add_scalar("s", 1)
            writer.add_text("t", "text")
            writer.add_histogram("h", [[1, 2], [3.5, 4]], bins=2)
            writer.add_hparams({"a": 1}, {"b": 2}, run_name=".")
        SummaryWriter("nothing", write_to_disk=False).add_scalars("a", {"b": 1})
        """,
        options=["-S"],
    )
    (folder,) = (tmp_path / "runs").glob("*_note")
    assert all(file.suffix == ".end" for file in folder.iterdir())
    assert events(folder)[2].summary.value[0].histo.bucket == [0, 2, 2]
    assert not (tmp_path / "nothing").exists()
