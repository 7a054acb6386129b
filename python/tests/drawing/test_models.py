import os
import pickle
import subprocess
import sys
from types import SimpleNamespace

import IPython
import pytest
import torch
from torch import nn

import scopeboard

SCRIPT = """
import sys, scopeboard, torch
layer = torch.nn.TransformerEncoderLayer(8, 2, 16)
drawing = scopeboard.graph(torch.nn.Sequential(layer, torch.nn.Tanh()), torch.rand(3, 1, 8))
sys.stdout.buffer.write((drawing.text(expand=True) + drawing.text(detail=True)).encode())
"""


def test_the_text_depends_on_no_process_folder_or_weight(tmp_path, capsysbinary):
    exec(SCRIPT, {})  # noqa: S102
    (tmp_path / "other.py").write_text("\n\n" + SCRIPT)
    elsewhere = subprocess.check_output(
        [sys.executable, "other.py"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONHASHSEED": "1"},
        timeout=300,
    )
    assert b"Tanh" in elsewhere
    assert capsysbinary.readouterr().out == elsewhere


def test_the_drawing_is_that_of_the_logged_graph(board, tmp_path):
    model, inputs = nn.Sequential(nn.Linear(4, 3), nn.ReLU()), torch.zeros(2, 4)
    writer = scopeboard.SummaryWriter(tmp_path)
    writer.add_graph(model, inputs)
    writer.close()
    drawing = scopeboard.graph(model, {"input": inputs})
    assert drawing.text(detail=True) == board("graph", tmp_path, "--detail")
    assert drawing.svg() == board("graph", tmp_path)


def test_a_failed_pass_raises_its_own_error_with_a_drawing(monkeypatch):
    shown = []
    monkeypatch.setattr(IPython.display, "display", shown.append)
    model = nn.Sequential(nn.Linear(4, 3), nn.Linear(5, 2), nn.Tanh())
    for shell in [None, SimpleNamespace(kernel=object())]:
        monkeypatch.setattr(IPython, "get_ipython", lambda shell=shell: shell)
        with pytest.raises(RuntimeError, match="2x3 and 5x2") as raised:
            scopeboard.graph(model, torch.zeros(2, 4))
    drawing = raised.value.drawing
    assert shown == [drawing]
    assert "2×3" in drawing.text(expand=True)
    assert "tanh(" not in drawing.text(detail=True)
    assert pickle.loads(pickle.dumps(raised.value)).drawing.text() == drawing.text()


def test_a_large_model_gives_a_bounded_output():
    def block(index):
        return nn.Sequential(*(nn.Tanh() for _ in range(index % 40)), nn.ReLU())

    model = nn.Sequential(*map(block, range(200)))
    html = scopeboard.graph(model, torch.zeros(1))._repr_html_()
    assert "cannot be opened" in html
    assert len(html) < 1_000_000


def test_names_stay_text():
    name = "<img src=x onerror=\"alert('x')\">"
    model = nn.Sequential(nn.Tanh())
    model.add_module(name, nn.Sequential(nn.Linear(1, 1), nn.ReLU()))
    html = scopeboard.graph(model, torch.zeros(1))._repr_html_()
    assert "onerror" in html
    assert "<img src=x" not in html
    assert 'onerror="' not in html


@pytest.mark.parametrize(
    ("inputs", "passed"),
    [(None, "None"), ((2, 4), "<tuple>"), (torch.ones(2, 3), "Tensor[2, 3]")],
)
def test_an_error_says_how_the_inputs_were_passed(inputs, passed):
    with pytest.raises((TypeError, RuntimeError)) as raised:
        scopeboard.graph(torch.nn.Linear(4, 1), inputs)
    note = f"The inputs were passed as Linear(input={passed})."
    assert note in raised.value.__notes__
