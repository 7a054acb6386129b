"""For each folder of runs, count the runs with each kind of `board check` finding."""

import argparse
import json
import subprocess
from collections import defaultdict
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("board", type=Path)
    parser.add_argument("logdir", type=Path, help="with runs named KIND/SEED")
    args = parser.parse_args()
    for folder in sorted(args.logdir.iterdir()):
        checked = subprocess.run(
            [args.board, "check", "--json", folder], stdout=subprocess.PIPE, check=False
        )
        runs = defaultdict(set)
        for finding in json.loads(checked.stdout)["findings"]:
            if finding["severity"] != "note":
                for key in (finding["kind"], f"any {finding['severity']}"):
                    runs[key].add(finding["run"])
        counts = ", ".join(f"{key} {len(runs[key])}" for key in sorted(runs))
        print(f"{folder.name}, of {len(list(folder.iterdir()))}: {counts or 'nothing'}")


if __name__ == "__main__":
    main()
