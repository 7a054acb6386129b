"""Every kind of value is accepted, and a wrong one gives an error that names the tag."""

import inspect
import random
import warnings
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import torch

from scopeboard import SummaryWriter

DTYPES = """float16 bfloat16 float32 float64 float8_e4m3fn float8_e5m2 bool uint8 int8 int16
    uint16 int32 uint32 int64 uint64 complex32 complex64"""


def unaligned(tensor):
    data = b"\0" + tensor.numpy().tobytes()
    return np.frombuffer(data, np.float32, offset=1).reshape(tensor.shape)


FORMS = {
    **{
        name: lambda t, name=name: t.to(getattr(torch, name)) for name in DTYPES.split()
    },
    "parameter": torch.nn.Parameter,
    "result": lambda t: t.clone().requires_grad_() * 1,
    "strided": lambda t: torch.stack([t, t], -1)[..., 0],
    "sparse": lambda t: t.to_sparse(),
    "csr": lambda t: t.to_sparse_csr(),
    "mkldnn": lambda t: t.to_mkldnn(),
    "negated view": lambda t: (t * -1j).conj().imag,
    "list": lambda t: t.tolist(),
    "list of tensors": lambda t: list(t.clone().requires_grad_()),
    "fortran": lambda t: np.asfortranarray(t.numpy()),
    "big-endian": lambda t: t.numpy().astype(">f8"),
    "unaligned": unaligned,
    "long double": lambda t: t.numpy().astype(np.longdouble),
    "object": lambda t: t.numpy().astype(object),
    "matrix": lambda t: np.matrix(t.numpy()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_array_logs_the_same(form, tmp_path, events):
    def log(folder, convert):
        with warnings.catch_warnings(action="ignore"):
            one, grid = convert(torch.ones(1, 1)), convert(torch.eye(3)[:2])
        with warnings.catch_warnings(action="error"), SummaryWriter(folder) as writer:
            for _ in range(2):
                writer.add_scalar("s", one, walltime=1)
            writer.add_histogram("h", grid, walltime=1)
            writer.add_pr_curve("p", grid, grid, walltime=1)
            writer.add_audio("a", grid, walltime=1) if form != "int16" else None
            if form != "uint8":
                writer.add_image("i", grid, walltime=1, dataformats="HW")
            writer.add_embedding(grid)
        return events(folder), (folder / "00000/default/tensors.tsv").read_text()

    assert log(tmp_path / "a", FORMS[form]) == log(tmp_path / "b", lambda t: t)


def test_other_numbers_and_tensors(tmp_path, events, scalars):
    with warnings.catch_warnings(action="ignore"):
        nested = torch.nested.nested_tensor([torch.ones(2), torch.ones(3)])
    with SummaryWriter(tmp_path) as writer:
        large = torch.tensor(2.0**100, dtype=torch.bfloat16)
        halves = [Fraction(1, 2), Decimal("0.5"), np.float32(0.5), np.complex64(0.5)]
        for value in *halves, True, np.True_, np.uint8(1), large, 1e300:
            writer.add_scalar("s", value)
        writer.add_histogram("h", nested)
        with pytest.warns(RuntimeWarning, match="'meta' was not logged"):
            writer.add_scalar("meta", torch.ones((), device="meta"))
    assert [x for *_, x in scalars(tmp_path)] == [0.5] * 4 + [1] * 3 + [
        2.0**100,
        np.inf,
    ]
    assert events(tmp_path)[-1].summary.value[0].histo.num == 5


@pytest.mark.parametrize("bins", ["tensorflow", "auto", 4, [-np.inf, 0, np.inf]])
def test_values_that_are_not_finite_are_counted_apart(bins, tmp_path, events):
    with SummaryWriter(tmp_path) as writer:
        writer.add_histogram(
            "h", [1, np.nan, 3, np.inf, -np.inf, -np.nan] * 1000, 1, bins
        )
        writer.add_histogram("h", [np.nan], 2, bins)
    mixed, only = (event.summary.value for event in events(tmp_path))
    found = mixed[0].histo
    assert (found.min, found.max, found.sum) == (1, 3, 4000)
    assert found.num == sum(found.bucket) == 2000
    assert (mixed[1].tag, mixed[1].simple_value) == ("h/non_finite", 4000)
    assert (only[0].histo.num, only[1].simple_value) == (0, 1)


VECTOR, IMAGE = np.linspace(0, 1, 4), np.zeros((3, 4, 4))
GOOD_CALLS = {
    "add_scalar": ["TAG", 1.0],
    "add_scalars": ["TAG", {"a": 1}],
    "add_hparams": [{"a": 1}, {"b": 2}],
    "add_histogram": ["TAG", VECTOR],
    "add_histogram_raw": ["TAG", 0, 1, 2, 3, 4, VECTOR, VECTOR],
    "add_image": ["TAG", IMAGE],
    "add_images": ["TAG", IMAGE[None]],
    "add_image_with_boxes": ["TAG", IMAGE, VECTOR[None]],
    "add_figure": ["TAG", []],
    "add_video": ["TAG", IMAGE[None, None]],
    "add_audio": ["TAG", VECTOR],
    "add_text": ["TAG", "text"],
    "add_tensor": ["TAG", VECTOR],
    "add_mesh": ["TAG", IMAGE],
    "add_pr_curve": ["TAG", VECTOR > 0.5, VECTOR],
    "add_pr_curve_raw": ["TAG", *[VECTOR] * 6],
    "add_embedding": [IMAGE[0], None, None, 0, "TAG"],
    "add_custom_scalars": [{"a": {"b": ["Multiline", ["c"]]}}],
    "add_custom_scalars_multilinechart": [["a"]],
    "add_custom_scalars_marginchart": [["a", "b", "c"]],
}
SHAPES = [
    (),
    (0,),
    (4,),
    (0, 3),
    (4, 4),
    (3, 0, 2),
    (5, 4, 4),
    (4, 1, 2, 2),
    (3, 2, 2, 1, 1),
]
ODD_VALUES = [
    *[None, True, 0, -1, 3, 2**63, -(10**400), 0.5, 1e308, -1e308, np.nan, np.inf, 1j],
    *["", "x", "HW", "NCHW", "auto", "\0", "\ud800", "é" * 70_000, "..", b"\xff", b"x"],
    *[[], [[]], [1, [2]], [None], ["a"] * 4, [1e308, -1e308], [np.nan] * 4, [3, 2, 1]],
    *[{}, {1: 2}, {"a": None}, {"a": "b"}, {"a": {"b": 1}}, {"a": [1]}, {"\0": 1}, {1}],
    *[
        object(),
        len,
        int,
        range(4),
        np.array(["a"]),
        np.array([None]),
        np.datetime64(1, "s"),
    ],
    *[np.full(shape, 0.5) for shape in SHAPES],
    *[torch.full(shape, torch.nan) for shape in SHAPES],
    *[
        np.zeros(2, "i4,f4"),
        torch.empty(2, dtype=torch.bits8),
        torch.nn.LazyLinear(1).weight,
    ],
]


@pytest.mark.parametrize("method", GOOD_CALLS)
def test_a_wrong_argument_names_the_tag_and_logs_nothing(method, tmp_path, events):
    chance, refused = random.Random(method), 0
    with SummaryWriter(tmp_path) as writer:
        writer.add_scalar("before", 1)
        log = getattr(writer, method)
        names = list(inspect.signature(log).parameters)
        good = dict(zip(names, GOOD_CALLS[method], strict=False))
        singles = [{name: value} for name in names for value in ODD_VALUES]
        pairs = [chance.choice(singles) | chance.choice(singles) for _ in range(150)]
        for odd in singles + pairs:
            arguments = good | odd
            tag = arguments.get("tag", arguments.get("main_tag"))
            subject = f"{tag!r:.200}" if isinstance(tag, str) else ""
            try:
                log(**arguments)
            except (TypeError, ValueError) as error:
                assert str(error).startswith(f"cannot log {subject}"), odd
                refused += 1
        writer.add_scalar("after", 1)
    logged = events(tmp_path)
    assert refused > len(ODD_VALUES) / 2
    assert len(logged) <= 2 + len(singles + pairs) - refused
    assert logged[-1].summary.value[0].tag == "after"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"log_dir": "s3://bucket/runs"}, "local or mounted"),
        ({"logdir": "gs:/bucket"}, "local or mounted"),
        ({"log_dir": 3}, "log_dir must be a path"),
        ({"log_dir": "a\0b"}, "cannot create"),
        ({"comet_config": {"disabled": False}}, "Comet"),
        ({"purge_step": "last"}, "purge_step"),
        ({"filename_suffix": "/a"}, "filename_suffix"),
        ({"comment": 1}, "comment"),
    ],
)
def test_a_wrong_option_makes_no_folder(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises((TypeError, ValueError), match=message):
        SummaryWriter(**options)
    assert not list(tmp_path.iterdir())
