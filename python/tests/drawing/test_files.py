import base64
import pickle
import re

import pytest
from IPython.core.formatters import DisplayFormatter

import scopeboard


@pytest.fixture(scope="module")
def gpt(fixtures):
    return fixtures / "models/gpt.pt2"


@pytest.mark.parametrize(
    "path",
    [
        "models/gpt_dynamo.onnx",
        "models/st_a",
        "models/tensorflow/net.keras",
        "logs/tf1-mnist-cnn/train",
    ],
)
def test_every_format_is_that_of_board_graph(board, fixtures, tmp_path, path):
    path = fixtures / path
    drawing = scopeboard.graph(path)
    assert drawing.text() == board("graph", path, "--format=text")
    assert drawing.text(detail=True) == board("graph", path, "--detail")
    assert drawing.svg() == board("graph", path)
    for extension in ["svg", "json", "txt", "html"]:
        ours, theirs = tmp_path / f"ours.{extension}", tmp_path / f"theirs.{extension}"
        drawing.save(ours)
        board("graph", path, "-o", theirs)
        assert ours.read_bytes() == theirs.read_bytes()


def test_expand(board, fixtures):
    path = fixtures / "logs/torch-resnet18-graph"
    drawing = scopeboard.graph(path)
    for expand, flags in [
        ("layer1.0", ["--expand=layer1.0"]),
        (("layer1", "layer2"), ["--expand=layer1", "--expand=layer2"]),
        (True, ["--expand-all"]),
    ]:
        assert drawing.text(expand=expand) == board(
            "graph", path, "--format=text", *flags
        )
        assert (
            drawing.svg(expand=expand) == board("graph", path, *flags) != drawing.svg()
        )
    with pytest.raises(
        ValueError, match=r'no scope "x/layer1"; these names are like it'
    ):
        drawing.text(expand="x/layer1")
    with pytest.raises(TypeError, match="expand must be"):
        drawing.svg(expand=2)


def test_a_notebook_gets_html_a_picture_and_text(gpt):
    drawing = scopeboard.graph(gpt)
    bundle, _ = DisplayFormatter().format(drawing)
    assert bundle["text/plain"] == drawing.text().rstrip("\n")
    assert bundle["image/svg+xml"] == drawing.svg()
    still = re.search(r'<img [^>]*base64,([^"]+)"', bundle["text/html"])[1]
    assert base64.b64decode(still).decode() == drawing.svg()
    assert pickle.loads(pickle.dumps(drawing)).text() == drawing.text()


def test_bad_input_names_its_cause(fixtures, gpt, tmp_path):
    (tmp_path / "cut.pt2").write_bytes(gpt.read_bytes()[:1000])
    for path, error, message in [
        (tmp_path / "missing.onnx", FileNotFoundError, "missing.onnx"),
        (tmp_path / "missing", FileNotFoundError, "missing"),
        (tmp_path / "cut.pt2", ValueError, "cannot draw .*cut.pt2"),
        (fixtures / "logs/sb3", ValueError, "sb3.*has a graph"),
        (
            fixtures / "models/tb",
            ValueError,
            "4 runs have a graph; choose one by its path",
        ),
        (3, TypeError, "int"),
    ]:
        with pytest.raises(error, match=message):
            scopeboard.graph(path)
    with pytest.raises(TypeError, match="inputs"):
        scopeboard.graph(gpt, 1)


def test_a_save_that_fails_writes_nothing(gpt, tmp_path):
    drawing = scopeboard.graph(gpt)
    for name, options, error, message in [
        ("a.png", {}, ValueError, r"cannot write \.png; it writes \.svg"),
        ("a.svg", {"detail": True}, ValueError, "detail"),
        ("a.html", {"expand": True}, ValueError, "expand"),
        ("missing/a.svg", {}, FileNotFoundError, "missing/a.svg"),
    ]:
        with pytest.raises(error, match=message):
            drawing.save(tmp_path / name, **options)
    assert list(tmp_path.iterdir()) == []
