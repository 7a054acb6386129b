"""Makes each call on our writer and on its peer, and reads both logs with TensorBoard."""

import inspect
import io
import json
import wave

import numpy as np
import pytest
import tensorboardX
import torch
from google.protobuf import text_format
from PIL import Image
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData
from tensorboard.plugins.projector import ProjectorConfig
from tensorboard.util.tensor_util import make_ndarray
from torch.utils import tensorboard

from scopeboard import SummaryWriter

TORCH, X = tensorboard.SummaryWriter, tensorboardX.SummaryWriter
RANDOM = np.random.default_rng(0)


def rand(*shape):
    return torch.tensor(RANDOM.random(shape), dtype=torch.float32)


def comparable(event):
    """The event without what may differ: the time of day, compression and rounding."""
    extras = [event.wall_time if event.wall_time < 1e9 else None]
    event.ClearField("wall_time")
    for value in event.summary.value:
        if value.HasField("image"):
            image = Image.open(io.BytesIO(value.image.encoded_image_string))
            extras.append((image.mode, image.size, image.tobytes()))
            value.image.ClearField("encoded_image_string")
        if value.HasField("histo"):
            value.histo.sum = float(f"{value.histo.sum:.9g}")
            value.histo.sum_squares = float(f"{value.histo.sum_squares:.9g}")
        if value.metadata.plugin_data.plugin_name == "hparams":
            extras.append(
                HParamsPluginData.FromString(value.metadata.plugin_data.content)
            )
            value.metadata.plugin_data.ClearField("content")
    return event, extras


@pytest.fixture
def both(tmp_path, events):
    """Runs `log` with each writer, and returns the events of each by folder."""

    def run(log, peer=TORCH):
        found = []
        for name, kind in ("ours", SummaryWriter), ("theirs", peer):
            root = tmp_path / name
            with kind(str(root)) as writer:
                log(writer)
            folders = {file.parent for file in root.rglob("*tfevents*")}
            found.append(
                {
                    str(folder.relative_to(root)): list(map(comparable, events(folder)))
                    for folder in folders
                }
            )
        return found

    return run


def call(method, *arguments, **keywords):
    def log(writer):
        getattr(writer, method)(*arguments, **keywords)

    return pytest.param(log, id=method)


NORMAL = torch.tensor(RANDOM.normal(size=(100, 50)), dtype=torch.float32)
LAYOUT = {"a": {"m": ["Multiline", ["x", "y.*"]], "b": ["Margin", ["v", "lo", "hi"]]}}
SETTINGS = {"lr": 0.1, "layers": 3, "optimizer": "sgd", "none": None}

PYTORCH_CALLS = [
    call("add_scalar", "a b/é", 0.1),
    call("add_scalar", "a", 3, -5, 12.5),
    call("add_scalar", "a", "0.25", 2.9),
    call("add_scalar", "a", float("inf"), np.int32(4)),
    call("add_scalar", "a", np.float16(0.1), torch.tensor(7)),
    call("add_scalar", "a", rand(1, 1).requires_grad_(), 2**62),
    call("add_scalar", "a", 0.1, 1, None, True),
    call("add_scalar", "a", 0.1, 1, new_style=True, double_precision=True),
    call("add_scalars", "loss/all", {"train": 1, "val": torch.tensor(2.5)}, 3, 9.0),
    call("add_hparams", SETTINGS, {"acc": 0.9}, {"lr": [0.1, 0.2]}, "final", 7),
    call("add_hparams", {"t": torch.tensor([2.0])}, {}, run_name="a/b"),
    call("add_histogram", "h", NORMAL, 1),
    call("add_histogram", "h", NORMAL.T[::2].relu(), walltime=5),
    call("add_histogram", "h", np.array([-0.0, 0.0, 1e-13, 1e25, 1.0] * 1000)),
    call("add_histogram", "h", torch.arange(10), bins=3),
    call("add_histogram", "h", torch.ones(4), bins=5),
    call("add_histogram", "h", 2.5),
    call("add_histogram", "h", NORMAL, bins=[-1, 0, 0, 0.5, 2]),
    call("add_histogram", "h", NORMAL, bins=np.linspace(-1, 1, 30), max_bins=4),
    call("add_histogram", "h", NORMAL, max_bins=100),
    *(
        call("add_histogram", "h", NORMAL, bins=rule)
        for rule in ["auto", "fd", "doane", "scott", "rice", "sturges", "sqrt"]
    ),
    call("add_histogram_raw", "h", 0, 2.5, 3, 4, 5, [1, 2.5], [2, 1], 6, 7.0),
    call("add_image", "i", rand(3, 5, 7) * 1.4 - 0.2, 2),
    call("add_image", "i", rand(1, 5, 7).double()),
    call("add_image", "i", rand(4, 5, 7)),
    call("add_image", "i", rand(5, 7) > 0.5, dataformats="WH"),
    call("add_image", "i", (rand(5, 7, 3) * 255).byte().numpy(), dataformats="hwc"),
    call("add_images", "i", rand(11, 3, 4, 5)),
    call("add_images", "i", rand(3, 4, 5, 1), 1, 2.0, "NHWC"),
    call("add_image_with_boxes", "i", rand(3, 9, 9), torch.zeros(0, 4)),
    call("add_audio", "s", rand(1, 100) * 3 - 1.5, 1, 8000),
    call("add_audio", "s", RANDOM.random(50)),
    call("add_text", "t", "**é**\n\0", 4, 1.5),
    call("add_pr_curve", "p", rand(200) > 0.5, rand(200), 1),
    call("add_pr_curve", "p", (rand(9, 9) > 0.5).int(), rand(9, 9) * 2 - 0.5, 1, 500),
    call("add_pr_curve", "p", rand(50) > 0.5, rand(50), 1, 5, RANDOM.random(50)),
    call("add_pr_curve_raw", "p", *RANDOM.random((6, 5)), 2, 5),
    call("add_mesh", "m", rand(1, 4, 3)),
    call("add_mesh", "m", *(rand(3, 2, 4, 3) * 4).int(), {"b": 1, "a": {}}, 3),
    *(
        call("add_tensor", "t", (NORMAL[:3, :2] * 9).to(dtype).T, 1)
        for dtype in [
            torch.float32,
            torch.float64,
            torch.int32,
            torch.int64,
            torch.bool,
        ]
    ),
    call("add_custom_scalars", LAYOUT),
    call("add_custom_scalars_multilinechart", ["a", "b"]),
    call("add_custom_scalars_marginchart", ["a", "b", "c"], "category", "title"),
]

TENSORBOARDX_CALLS = [
    call("add_scalar", "a", 1.5, 2, None, "name", "description"),
    call("add_scalar", "a", [1.5], summary_description="description"),
    call("add_hparams", SETTINGS | {"on": True, "f": len}, {"acc": 1}, "final"),
    call("add_hparams", SETTINGS, {}, name="final"),
    call("add_histogram", "h", [[1, 2], [3, 4.5]]),
    call("add_images", "i", [rand(3, 4, 5), rand(3, 4, 5)], dataformats="CHW"),
    call("add_images", "i", rand(2, 4, 4, 5)),
    call(
        "add_image_with_boxes", "i", rand(9, 9, 3), np.zeros((0, 4)), 1, 2.0, "HWC", []
    ),
]


@pytest.mark.parametrize(
    ("peer", "log"),
    [
        pytest.param(peer, *case.values, id=f"{peer.__module__}-{case.id}")
        for peer, cases in [(TORCH, PYTORCH_CALLS), (X, TENSORBOARDX_CALLS)]
        for case in cases
    ],
)
def test_a_call_logs_what_the_peer_logs(both, peer, log):
    # Only a writer that has logged a scalar takes the fast path.
    ours, theirs = both(lambda writer: [writer.add_scalar("0", 0), log(writer)], peer)
    assert ours == theirs
    assert sum(map(len, ours.values())) > 1


@pytest.mark.parametrize("peer", [TORCH, X])
def test_every_method_argument_and_attribute_exists(peer, tmp_path):
    # Where the two peers put different arguments in one position, the type decides.
    by_type = {"add_scalar": 4, "add_hparams": 2, "add_image_with_boxes": 5}
    renamed = {"__init__": 0, "add_onnx_graph": 0}
    with peer(str(tmp_path)) as theirs, SummaryWriter(tmp_path) as ours:
        names = {name for name in dir(theirs) if not name.startswith("_")}
        assert names <= set(dir(ours))
        assert ours.default_bins == theirs.default_bins
        for name in {n for n in names if inspect.ismethod(getattr(theirs, n))} | {
            "__init__"
        }:
            own = inspect.signature(getattr(ours, name)).parameters
            given = inspect.signature(getattr(theirs, name)).parameters
            for at, (key, parameter) in enumerate(given.items()):
                if key == "kwargs":
                    continue
                if key != "comet_config" and name != "add_onnx_graph":
                    assert own[key].default == parameter.default, (name, key)
                if peer is TORCH or (
                    at < by_type.get(name, 99) and name not in renamed
                ):
                    assert list(own)[at] == key, (name, key)
                assert key in own


def test_histograms_of_random_values_and_edges(both):
    def log(writer):
        random = np.random.default_rng(1)
        for step in range(150):
            size = random.choice([1, 7, 64, 2048, 4099])
            values = random.normal(size=size) * 10.0 ** random.integers(-14, 14)
            bins = [
                "tensorflow",
                int(random.integers(1, 200)),
                np.sort([0, *values[:20], values.max()]),
                np.geomspace(1e-40, 1e30, 99),
            ][step % 4]
            # Some values lie exactly on an edge, and some next to one.
            edges = (
                writer.default_bins if step % 4 == 0 else np.histogram(values, bins)[1]
            )
            near = random.choice(edges, 30)
            values = np.concatenate([values, near, np.nextafter(near, 0)])
            values = values.astype(random.choice(["float32", "float64"]))
            writer.add_histogram(
                "h", values, step, bins, max_bins=[None, 7][step % 5 == 0]
            )

    for (ours, _), (theirs, _) in zip(*(run["."] for run in both(log)), strict=True):
        a, b = ours.summary.value[0].histo, theirs.summary.value[0].histo
        assert (a.min, a.max, a.num, a.bucket) == (b.min, b.max, b.num, b.bucket)
        assert a.bucket_limit == b.bucket_limit
        assert a.sum_squares == pytest.approx(b.sum_squares)
        assert a.sum == pytest.approx(b.sum, abs=1e-6 * b.sum_squares**0.5)


def test_figures(both):
    from matplotlib import pyplot

    def log(writer):
        figures = [pyplot.figure(figsize=(1, 1)) for _ in range(3)]
        for slope, figure in enumerate(figures):
            figure.gca().plot([0, slope])
        writer.add_figure("one", figures[0], 1, close=False)
        writer.add_figure("two", figures[1:], 2)
        assert [pyplot.fignum_exists(f.number) for f in figures] == [True, False, False]
        pyplot.close(figures[0])

    ours, theirs = both(log)
    assert ours == theirs


def test_embeddings(both, tmp_path):
    points, images = rand(5, 3), rand(5, 1, 4, 4)

    def log(writer):
        writer.add_embedding(points, list("abcdé"), images, 7, 'a/"b')
        writer.add_embedding(points.numpy(), [[1, "x"]] * 5, metadata_header=["n", "s"])

    both(log)
    read = {
        "projector_config.pbtxt": lambda p: text_format.Parse(
            p.read_text(), ProjectorConfig()
        ),
        "tensors.tsv": lambda path: np.loadtxt(path).tolist(),
        "metadata.tsv": lambda path: path.read_bytes(),
        "sprite.png": lambda path: np.array(Image.open(path)).tolist(),
    }
    ours, theirs = (
        {
            file.relative_to(root): read[file.name](file)
            for file in root.rglob("*.*")
            if "tfevents" not in file.name
        }
        for root in (tmp_path / "ours", tmp_path / "theirs")
    )
    assert ours == theirs
    assert len(ours) == 6


def test_default_metadata(both):
    def log(writer):
        writer.add_scalar("a", 1, 1)
        with writer.use_metadata(global_step=5, walltime=6.0):
            for _ in range(2):
                writer.add_scalar("a", 2)
            writer.add_text("t", "x", 7)
        writer.add_scalar("a", 3)

    ours, theirs = both(log, X)
    assert ours == theirs


def test_exported_scalars(both, tmp_path):
    exported = []

    def log(writer):
        writer.add_scalars("m", {"a": 1, "b": 2.5}, 3, 4.0)
        writer.add_scalars("m", {"a": 5}, walltime=6.0)
        writer.export_scalars_to_json(tmp_path / "out.json")
        text = (tmp_path / "out.json").read_text().replace(writer.logdir, "")
        exported.append((json.loads(text), writer.scalar_dict))

    both(log, X)
    assert exported[0] == exported[1]


def test_the_file_writer_takes_messages_and_reopens(both):
    from tensorboard.compat.proto.event_pb2 import Event, LogMessage

    def log(writer):
        for summary in tensorboard.summary.hparams({"a": 1}, {"b": 2}):
            writer.file_writer.add_summary(summary, 3)
        writer._get_file_writer().add_event(Event(step=2, log_message=LogMessage()))
        assert list(writer.all_writers) == [writer.get_logdir()]
        writer.close()
        writer.flush()
        assert writer.file_writer is writer.all_writers is None
        writer.add_scalar("again", 1, 4)
        assert writer.file_writer.get_logdir() == writer.log_dir

    ours, theirs = (sorted(run["."], key=str) for run in both(log))
    assert ours == theirs


def test_stereo_audio_and_other_dtypes(tmp_path, events):
    samples = np.array([[0, 1], [0.5, -1], [np.nan, 2]])
    tensors = [
        np.arange(6).reshape(2, 3).astype(t) for t in ["u1", ">i2", "f2", "c8", "u8"]
    ]
    with SummaryWriter(tmp_path) as writer:
        writer.add_audio("frames first", samples)
        writer.add_audio("channels first", samples.T)
        for tensor in tensors:
            writer.add_tensor("t", tensor)
    values = [event.summary.value[0] for event in events(tmp_path)]
    for value in values[:2]:
        with wave.open(io.BytesIO(value.audio.encoded_audio_string)) as clip:
            assert clip.getnchannels() == 2
            found = np.frombuffer(clip.readframes(9), "<i2").tolist()
        assert found == [0, 32767, 16383, -32767, 0, 32767]
    for value, tensor in zip(values[2:], tensors, strict=True):
        found = make_ndarray(value.tensor)
        assert (found.dtype.name, found.tolist()) == (
            tensor.dtype.name,
            tensor.tolist(),
        )
