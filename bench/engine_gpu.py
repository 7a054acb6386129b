"""Steps per second of the engine and PyTorch on a GPU, and of the engine on all cores.

    cargo build --release -p scopeboard-core --features gpu --example speed
    python bench/engine_gpu.py target/release/examples/speed

The Python needs a PyTorch that can use the GPU.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

GRAPHS = Path(__file__).parent.parent / "tests/fixtures/engine/speed"
MODELS = [
    "mlp",
    "cnn",
    "transformer",
    "transformer-evaluation",
    "large_mlp",
    "large_cnn",
]


def rates(*command: str | Path) -> list[float]:
    lines = subprocess.check_output(command, text=True).splitlines()
    return [float(line.split()[1]) for line in lines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the example `speed`")
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--torch-device", default="cuda")
    args = parser.parse_intermixed_args()
    common = ["--windows=3", *args.models]
    script = Path(__file__).with_name("engine_torch.py")
    columns = [
        rates(args.program, f"--threads={os.cpu_count()}", GRAPHS, *common),
        rates(sys.executable, script, f"--device={args.torch_device}", *common),
        rates(args.program, "--device=/gpu:0", GRAPHS, *common),
    ]
    titles = ["engine, CPU", "PyTorch, GPU", "engine, GPU"]
    print(f"{'steps/s':24}", *(f"{title:>13}" for title in titles), " ratios")
    for model, cpu, torch, gpu in zip(args.models, *columns, strict=True):
        figures = (f"{rate:13.1f}" for rate in (cpu, torch, gpu))
        print(f"{model:24}", *figures, f"{gpu / cpu:7.1f}{gpu / torch:6.2f}")


if __name__ == "__main__":
    main()
