import json

import pandas as pd
import pytest

import scopeboard


@pytest.mark.parametrize("folder", ["trackers", "faults"])
def test_a_row_for_each_trial_of_inspect(board, fixtures, folder):
    trials = json.loads(board("inspect", fixtures / folder, "--json"))["trials"]
    rows = scopeboard.read(fixtures / folder).table().to_dict("records")
    assert [(row["name"], row["runs"]) for row in rows] == [
        (trial["name"], trial["runs"]) for trial in trials
    ]
    assert any(trial["settings"] for trial in trials)
    for row, trial in zip(rows, trials):
        for name, value in trial["settings"].items():
            cell = row[f"settings.{name}"] if f"settings.{name}" in row else row[name]
            assert (cell, type(cell)) == (value, type(value))


@pytest.fixture
def logs(tmp_path):
    for name, settings, points in [
        (
            "a",
            {
                "lr": 0.1,
                "seed": 2**53 + 1,
                "huge": 2**63,
                "mixed": 1,
                "name": "x",
                "on": True,
            },
            [("loss", 3, 0), ("loss", 1, 1), ("loss", 2, 2), ("lr", 0.5, 2)],
        ),
        (
            "b",
            {"lr": 0.2, "mixed": 1.0, "sizes": [1, 2], "optim": {"decay": None}},
            [("loss", 4, 0), ("runs", 7, 0)],
        ),
    ]:
        writer = scopeboard.SummaryWriter(tmp_path / name)
        for point in points:
            writer.add_scalar(*point)
        writer.close()
        (tmp_path / name / "config.json").write_text(json.dumps(settings))
    return scopeboard.read(tmp_path)


def test_exact_settings_last_values_and_names_that_clash(logs):
    expected = {
        "name": ["a", "b"],
        "runs": [["a"], ["b"]],
        "huge": pd.Series([2**63, pd.NA], dtype=object),
        "settings.lr": [0.1, 0.2],
        "mixed": pd.Series([1, 1.0], dtype=object),
        "settings.name": ["x", None],
        "on": pd.array([True, None], dtype="boolean"),
        "optim.decay": pd.Series([pd.NA, None], dtype=object),
        "seed": pd.array([2**53 + 1, None], dtype="Int64"),
        "sizes": [pd.NA, [1, 2]],
        "loss": [2.0, 4.0],
        "lr": [0.5, None],
        "values.runs": [None, 7.0],
    }
    table = logs.table()
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected), check_exact=True)
    assert [type(value) for value in table["mixed"]] == [int, float]


def test_tags_and_runs_select(logs):
    table = logs.table(tags="loss", runs="b")
    assert list(table) == [
        "name",
        "runs",
        "lr",
        "mixed",
        "optim.decay",
        "sizes",
        "loss",
    ]
    assert list(table["loss"]) == [4.0]
