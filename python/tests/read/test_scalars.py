import io
import math
import re
import shutil
import warnings
from collections import defaultdict

import pandas as pd
import pytest
from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
from tensorboard.util.tensor_util import make_ndarray

import scopeboard


def exported(board, *arguments):
    text = io.StringIO(board("export", *arguments))
    types = {"run": str, "tag": str, "value": float}
    types["wall_time"] = lambda text: float(text or "nan")
    return pd.read_csv(text, converters=types)


def assert_same(frame, expected):
    assert len(expected) > 0
    pd.testing.assert_frame_equal(frame, expected, check_exact=True)


@pytest.mark.parametrize("folder", ["logs", "faults", "trackers"])
def test_every_point_is_as_exported(board, fixtures, folder):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        frame = scopeboard.read(fixtures / folder).scalars()
    assert_same(frame, exported(board, fixtures / folder))


@pytest.mark.parametrize(
    "name",
    ["torch-writer", "resumed", "nonfinite/values", "nonfinite/steps", "lightning"],
)
def test_every_point_is_as_tensorboard_reads_it(fixtures, name):
    root = fixtures / "logs" / name
    expected, plugins = defaultdict(list), {}
    for file in sorted(root.rglob("*tfevents*")):
        run = file.parent.relative_to(root).as_posix()
        for event in EventFileLoader(str(file)).Load():
            for value in event.summary.value:
                key = run, value.tag
                plugins.setdefault(key, value.metadata.plugin_data.plugin_name)
                if plugins[key] == "scalars":
                    number = make_ndarray(value.tensor).item()
                    expected[key].append((event.step, event.wall_time, repr(number)))
    found = defaultdict(list)
    for row in scopeboard.read(root).scalars().itertuples():
        found[row.run, row.tag].append((row.step, row.wall_time, repr(row.value)))
    assert expected and found == expected


def test_selections_are_those_of_export_and_independent(board, fixtures):
    root = fixtures / "faults"
    logs = scopeboard.read(root)
    for tags, runs in [
        (["loss"], []),
        (["^Loss", "acc"], []),
        ([], ["three-seeds"]),
        (["(?i)loss"], ["resumed", "^add-scalars"]),
    ]:
        flags = [f"--tag={tag}" for tag in tags] + [f"--run={run}" for run in runs]
        frame = logs.scalars(tags=tags or None, runs=runs or None)
        assert_same(frame, exported(board, root, *flags))


def test_a_name_selects_only_itself_and_need_not_be_a_regex(tmp_path):
    writer = scopeboard.SummaryWriter(tmp_path)
    for tag in ["loss", "val_loss", "f(x"]:
        writer.add_scalar(tag, math.pi, 2**62)
    writer.close()
    logs = scopeboard.read(tmp_path)
    assert list(logs.scalars(tags="loss").tag) == ["loss"]
    assert list(logs.scalars(tags="los").tag) == ["loss", "val_loss"]
    assert list(logs.scalars(tags="f(x").step) == [2**62]
    with pytest.raises(ValueError, match="tags is neither a tag's name nor a regular"):
        logs.scalars(tags="g(x")
    with pytest.raises(TypeError, match="runs must be a str"):
        logs.scalars(runs=[1])
    for nothing in ["absent", []]:
        pd.testing.assert_frame_equal(logs.scalars(tags=nothing), logs.scalars()[:0])


def test_several_paths_and_a_file(board, fixtures):
    paths = [
        fixtures / "logs/sb3",
        next((fixtures / "logs/resumed").rglob("*tfevents*")),
    ]
    expected = exported(board, *paths)
    assert_same(scopeboard.read(paths).scalars(), expected)
    assert_same(scopeboard.read(*map(str, paths)).scalars(), expected)


def test_logs_outlive_their_files_and_frames_are_the_callers(fixtures, tmp_path):
    logs = scopeboard.read(shutil.copytree(fixtures / "logs/sb3", tmp_path / "copy"))
    shutil.rmtree(tmp_path / "copy")
    edited = logs.scalars()
    edited.loc[0, "value"] = -1.5
    assert_same(logs.scalars(), scopeboard.read(fixtures / "logs/sb3").scalars())


def test_damage_is_a_warning_at_the_callers_line(fixtures):
    with pytest.warns(UserWarning, match="flipped-byte.*tfevents") as caught:
        logs = scopeboard.read(fixtures / "logs/flipped-byte")
    assert [warning.filename for warning in caught] == [__file__]
    assert len(logs.scalars()) > 0


def test_an_empty_folder_gives_a_warning_and_empty_frames(tmp_path):
    with pytest.warns(UserWarning, match="holds no event files"):
        logs = scopeboard.read(tmp_path)
    assert logs.scalars().shape == (0, 6)
    assert list(logs.table()) == ["name", "runs"]


def test_a_bad_path_is_an_error(fixtures, tmp_path):
    with pytest.raises(FileNotFoundError, match=re.escape(str(tmp_path / "missing"))):
        scopeboard.read(fixtures / "logs/sb3", tmp_path / "missing")
    for path, error, message in [
        ("", ValueError, "empty"),
        ([], ValueError, "at least one"),
        ("s3://", ValueError, "bucket's name"),
        (None, TypeError, "not NoneType"),
    ]:
        with pytest.raises(error, match=message):
            scopeboard.read(path)


def test_formats_and_columns_are_chosen_as_by_flags(board, fixtures, tmp_path):
    mixed = fixtures / "trackers/mixed"
    frame = scopeboard.read(mixed, formats=["wandb", "mlflow"]).scalars()
    assert_same(frame, exported(board, mixed, "--formats=wandb,mlflow"))
    with pytest.raises(ValueError, match='"tensorboard", which is none of events'):
        scopeboard.read(mixed, formats="tensorboard")
    table = tmp_path / "table.csv"
    table.write_text("n,when,score\n3,20.5,0.25\n")
    frame = scopeboard.read(table, step_column="n", time_column="when").scalars()
    assert frame[["step", "wall_time", "value"]].values.tolist() == [[3, 20.5, 0.25]]
