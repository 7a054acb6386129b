"""What has no equal in a peer, and what `board` makes of a log."""

import io
import json

import numpy as np
import onnx
import pytest
import torch
from google.protobuf import text_format
from PIL import Image, ImageSequence
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.projector import ProjectorConfig
from torch.utils.tensorboard._utils import _prepare_video

from scopeboard import SummaryWriter


def picture(event):
    return Image.open(io.BytesIO(event.summary.value[0].image.encoded_image_string))


def nodes(folder):
    return {
        node.name: node for node in EventAccumulator(str(folder)).Reload().Graph().node
    }


@pytest.mark.parametrize("clips", [1, 3, 4, 9])
def test_a_video_has_the_frames_of_pytorchs_writer(clips, tmp_path, events):
    video = np.random.default_rng(0).integers(0, 2, (clips, 3, 3, 4, 5)).astype("f4")
    with SummaryWriter(tmp_path) as writer:
        writer.add_video("v", video, fps=10)
        writer.add_video("v", np.moveaxis(video, 2, -1), 0, 10, None, "NTHWC")
    for gif in map(picture, events(tmp_path)):
        frames = [
            np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)
        ]
        assert np.array_equal(frames, _prepare_video(video) * 255)
        assert gif.info["duration"] == 100


def test_a_video_of_many_colours_is_close(tmp_path, events):
    frame = np.stack([*np.mgrid[0:1:64j, 0:1:64j], np.full((64, 64), 0.5)])
    with SummaryWriter(tmp_path) as writer:
        writer.add_video("v", frame[None, None])
    found = np.array(picture(events(tmp_path)[0]).convert("RGB"))
    assert np.abs(found - frame.transpose(1, 2, 0) * 255).mean() < 8


def test_boxes_and_labels(tmp_path, events):
    white, box = np.full((3, 40, 60), 255, np.uint8), np.array([[10, 5, 50, 30]])
    with SummaryWriter(tmp_path) as writer:
        writer.add_image_with_boxes("plain", white, box)
        writer.add_image_with_boxes("large", white, box, rescale=2)
        writer.add_image_with_boxes("label", white, box, labels="L")
    plain, large, labelled = (np.array(picture(event)) for event in events(tmp_path))
    for pixels, scale in (plain, 1), (large, 2):
        rows, columns = np.nonzero((pixels == [255, 0, 0]).all(-1))
        corners = [columns.min() + 1, rows.min() + 1, columns.max(), rows.max()]
        assert corners == (box[0] * scale).tolist()
        assert pixels.shape == (40 * scale, 60 * scale, 3)
        assert (pixels[7 * scale : 28 * scale, 12 * scale : 48 * scale] == 255).all()
    rows, columns = np.nonzero(labelled.sum(-1) == 0)
    # The ink of an L is low and on the left.
    assert 25 > rows.mean() > (rows.min() + rows.max()) / 2
    assert 10 < columns.mean() < (columns.min() + columns.max()) / 2
    assert (white == 255).all()


def test_embeddings_of_several_writers_share_the_configuration(tmp_path):
    for step in 1, 2, 1:
        with SummaryWriter(tmp_path) as writer:
            writer.add_embedding(np.eye(2), ["a\n", "\tb"], global_step=step, tag="..")
            writer.add_embedding(np.eye(2), torch.tensor([3, 4]), global_step=step)
    text = (tmp_path / "projector_config.pbtxt").read_text()
    found = text_format.Parse(text, ProjectorConfig()).embeddings
    labels = {e.tensor_name: (tmp_path / e.metadata_path).read_text() for e in found}
    assert len(found) == len(labels) == 4
    assert (labels["..:00002"], labels["default:00001"]) == ("a\\n\n\\tb\n", "3\n4\n")
    assert not (tmp_path / "tensors.tsv").exists()


def test_a_graph_is_logged_before_the_models_error_is_raised(tmp_path, capsys):
    model = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.Linear(4, 1))
    with SummaryWriter(tmp_path) as writer:
        with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
            writer.add_graph(model, torch.ones(1, 2))
        assert any("_error" in node.attr for node in nodes(tmp_path).values())
        writer.add_graph(model[0], inputs=torch.ones(1, 2), verbose=True)
    assert "linear" in capsys.readouterr().out


def test_an_onnx_graph(tmp_path, board):
    text = """<ir_version: 8, opset_import: ["" : 13]>
        model (float[N, 4] x) => (float[N, 2] y) <float[2] w = {1, 2}> {
            a, b = Split <axis = 1> (x)
            "/head/onnx::c" = Mul (b, w)
            y = Add (a, "/head/onnx::c")
        }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "model.onnx")
    with SummaryWriter(tmp_path / "log") as writer:
        writer.add_onnx_graph(tmp_path / "model.onnx")
        with pytest.raises(ValueError, match="not an ONNX model"):
            writer.add_onnx_graph(onnx_model_file=__file__)
    found = nodes(tmp_path / "log")
    assert {name: (node.op, node.input) for name, node in found.items()} == {
        "w": ("Variable", []),
        "x": ("Placeholder", []),
        "a": ("Split", ["x"]),
        "head/onnx__c": ("Mul", ["a:1", "w"]),
        "y": ("Add", ["a", "head/onnx__c"]),
    }
    assert [dim.size for dim in found["x"].attr["shape"].shape.dim] == [-1, 4]
    assert found["a"].attr["axis"].i == 1
    assert "Split" in board("graph", tmp_path / "log", "--format", "text")


def test_an_openvino_graph(tmp_path):
    (tmp_path / "model.xml").write_text("""<net>
        <layers><layer id="0" name="x" type="Parameter"/><layer id="1" name="y" type="ReLU"/></layers>
        <edges><edge from-layer="0" from-port="0" to-layer="1" to-port="0"/></edges>
    </net>""")
    with SummaryWriter(tmp_path) as writer:
        writer.add_openvino_graph(tmp_path / "model.xml")
        with pytest.raises(ValueError, match="not an OpenVINO model"):
            writer.add_openvino_graph(__file__)
    found = [(node.name, node.op, node.input) for node in nodes(tmp_path).values()]
    assert found == [("x", "Parameter", []), ("y", "ReLU", ["x"])]


def test_board_reads_one_trial_with_every_kind(tmp_path, board):
    with SummaryWriter(tmp_path) as writer:
        for step in range(5):
            writer.add_scalar("loss", 5 - step, step)
            writer.add_scalars("accuracy", {"train": step, "val": step}, step)
    with SummaryWriter(tmp_path, purge_step=3) as writer:
        writer.add_scalar("loss", 0.1, 3, new_style=True, double_precision=True)
        writer.add_histogram("weights", torch.randn(99))
        writer.add_image("image", torch.rand(3, 4, 4))
        writer.add_video("video", torch.rand(1, 2, 3, 4, 4))
        writer.add_audio("audio", torch.rand(99))
        writer.add_text("text", "words")
        writer.add_pr_curve("curve", [0, 1], [0.2, 0.8])
        writer.add_hparams(
            {"on": True, "seed": 2**60 + 1, "sizes": [1, 2]}, {"best": 1}
        )
    found = json.loads(board("inspect", tmp_path, "--json"))
    (trial,) = found["trials"]
    assert trial["settings"] == {"on": True, "seed": str(2**60 + 1), "sizes": "[1, 2]"}
    listed = json.dumps(found["runs"])
    assert all(tag in listed for tag in ["weights", "image", "video", "audio", "curve"])
    assert "superseded 2 points" in board("check", tmp_path)
