"""Train and label the corpus. A training that is already there is not run again."""

import argparse
import contextlib
import json
import logging
import os
import shutil
import time
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args
from unittest.mock import patch

from halves import plans
from labels import Measurements, label
from plan import Half, Plan
from trainers import train


def measure(plan: Plan, half: Path) -> Measurements:
    record = half / "measurements" / f"{plan.name}.json"
    planned = json.loads(json.dumps(asdict(plan)))
    if record.exists() and (saved := json.loads(record.read_text()))["plan"] == planned:
        return Measurements(**saved["measured"])
    folder = half / plan.name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    started = time.process_time()
    # The trainers would log absolute paths and the name of this machine.
    with contextlib.chdir(folder), patch("socket.gethostname", lambda: "host"):
        measured = train(plan)
    seconds = round(time.process_time() - started, 2)
    save(record, {"plan": planned, "measured": asdict(measured), "seconds": seconds})
    print(half.name, plan.name, f"{seconds} s", flush=True)
    return measured


def save(path: Path, value: object) -> None:
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(value, indent=1) + "\n")
    partial.replace(path)


def describe(plan: Plan, measured: Measurements) -> dict[str, Any]:
    skill = measured.held_out_skill
    return asdict(label(measured)) | {
        "library": plan.library,
        "task": plan.task,
        "interval": plan.interval,
        "recipe": plan.recipe,
        "skill": {"first": skill[0], "best": max(skill), "last": skill[-1]},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets the folders tune and test")
    parser.add_argument("--half", choices=get_args(Half), help="only this half")
    parser.add_argument("--draw", type=int, default=0, help="another set of seeds")
    args = parser.parse_args()
    os.environ["HF_HUB_OFFLINE"] = "1"
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    for name in [args.half] if args.half else get_args(Half):
        half = args.folder.resolve() / name
        (half / "measurements").mkdir(parents=True, exist_ok=True)
        labels = {p.name: describe(p, measure(p, half)) for p in plans(name, args.draw)}
        save(half / "labels.json", labels)


if __name__ == "__main__":
    main()
