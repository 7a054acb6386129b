import os
import subprocess
import sys
from pathlib import Path


def test_only_the_first_rank_draws_and_training_goes_on(read, tmp_path):
    script = Path(__file__).with_name("ranks.py")
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    environment = os.environ | {
        "GLOO_SOCKET_IFNAME": loopback,
        "CUDA_VISIBLE_DEVICES": "",
    }
    command = [sys.executable, script, tmp_path]
    subprocess.run(command, env=environment, check=True, timeout=300)

    graph = read((tmp_path / "ddp").read_bytes())
    assert graph.header["modules"] == ["", "body", "body.0", "body.1", "body.2"]
    assert graph.parameters == 20 + 8 + 10
    assert graph["output/output"].shapes == [[3, 6]]
    assert "x" in graph.leaves(graph.one("cat").name)

    assert "FSDP" in (tmp_path / "refusal").read_text()
    graph = read((tmp_path / "fsdp").read_bytes())
    assert graph.parameters == 20 + 10
    assert graph.kinds == ["linear", "linear"]
    assert len(graph.leaves("output/output")) == 5
