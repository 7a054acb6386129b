import json
import time
from collections import Counter

import pytest

from scopeboard import SummaryWriter
from scopeboard._writer.system import sampler


def test_only_the_visible_gpus_are_logged(script, compile_library, scalars, tmp_path):
    compile_library("fake_nvml.c", "libnvidia-ml.so.1")
    memory_by_setting = {
        None: [1, 2, 3],
        "2, 0": [3, 1],
        "": [],
        "1,-1,0": [2],
        "1,7,0": [2],
        "GPU-30,MIG-1": [3, 4],
        "GPU-": [],
    }
    code = f"""
        import os, time
        os.environ.pop("CUDA_VISIBLE_DEVICES", None)
        ballast = b"x" * 2**27
        for index, setting in enumerate({list(memory_by_setting)}):
            if setting is not None:
                os.environ["CUDA_VISIBLE_DEVICES"] = setting
            SummaryWriter(str(index), system_metrics=True).add_scalar("loss", 1, 9)
    """
    script(code, LD_LIBRARY_PATH=str(tmp_path))
    for index, memory in enumerate(memory_by_setting.values()):
        values = {tag: value for tag, _, value in scalars(tmp_path / str(index))}
        found = {t: x for t, x in values.items() if "gpu" in t and t.endswith("_gib")}
        assert found == {f"system/gpu{n}/memory_gib": x for n, x in enumerate(memory)}

    last = {tag: value for tag, step, value in scalars(tmp_path / "1") if step == 9}
    names = [
        "utilization_percent",
        "memory_percent",
        "power_watts",
        "temperature_celsius",
    ]
    assert [last[f"system/gpu0/{name}"] for name in names] == [30, 37.5, 250.5, 61]
    assert 0.125 < last["system/process_memory_gib"] < 0.25
    assert 0 < last["system/memory_percent"] < 100
    assert last["system/process_cpu_percent"] > 0


@pytest.mark.parametrize("folders", [["a", "a"], ["a/version_0", "a/version_1"]])
def test_a_resumed_training_is_read_as_without_them(
    folders, tmp_path, monkeypatch, board, scalars
):
    monkeypatch.setattr(sampler, "_FIRST_PAUSE", 0.001)
    monkeypatch.setattr(sampler, "_LONGEST_PAUSE", 0.001)

    def train(root, system_metrics):
        for folder, steps in zip(folders, [range(30), range(20, 40)], strict=True):
            with SummaryWriter(root / folder, system_metrics=system_metrics) as writer:
                writer.add_scalar("parameters", 5, 0)
                for step in steps:
                    while system_metrics and not writer._shared.on_scalar:
                        time.sleep(0.001)
                    writer.add_scalar("train/loss", 1 / (1 + step), step)
        findings = json.loads(board("check", root, "--json"))["findings"]
        trials = json.loads(board("inspect", root, "--json"))["trials"]
        return [f["message"] for f in findings], [trial["runs"] for trial in trials]

    findings, trials = train(tmp_path / "with", True)
    assert (findings, trials) == train(tmp_path / "without", False)
    assert len(trials) == len(findings) == 1
    points = scalars(tmp_path / "with" / folders[0])
    counts = Counter(tag for tag, *_ in points)
    assert 10 < counts["system/process_cpu_percent"] < counts["train/loss"]
    assert all(step > 0 for tag, step, _ in points if tag.startswith("system/"))
