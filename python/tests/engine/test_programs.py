"""Each program prints what it printed under TensorFlow, and builds nodes of the same names."""

import json
import re
import runpy
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RECORD = runpy.run_path(str(HERE / "record.py"))
FLOAT = re.compile(r"(?<![\w/:])(-?\d+\.\d*(?:e[-+]?\d+)?|-?\d+e[-+]?\d+|nan|inf)")


def test_there_are_twenty_programs():
    assert len(list(HERE.glob("programs/*.py"))) == 20


@pytest.mark.parametrize("program", RECORD["PROGRAMS"], ids=lambda path: path.stem)
def test_a_program_does_what_it_does_under_tensorflow(program):
    expected = json.loads((HERE / "recorded" / f"{program.stem}.json").read_text())
    found = RECORD["in_new_process"](program)
    assert found["nodes"] == expected["nodes"]
    for line, wanted in zip(found["output"], expected["output"], strict=True):
        # NumPy pads numbers by their lengths.
        parts, others = (FLOAT.split(text) for text in (line, wanted))
        assert "".join(parts[::2]).replace(" ", "") == "".join(others[::2]).replace(
            " ", ""
        )
        numbers = pytest.approx(
            list(map(float, others[1::2])), rel=1e-4, abs=1e-5, nan_ok=True
        )
        assert list(map(float, parts[1::2])) == numbers, wanted
