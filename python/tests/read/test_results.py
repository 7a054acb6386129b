"""`board table` and `Logs.table` against pandas, on the points that TensorBoard reads."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import scopeboard

# For each logdir: its tags with their best values, the tag to take the best step of, and the
# groups of seeds by the runs' paths.
CASES = {
    "trackers/lightning-hydra/multirun": (
        {"val/loss": "min", "val/acc": "max", "train/loss_step": "min"},
        "val/acc",
        lambda path: int(re.search(r"(\d)/lightning_logs", path)[1]) // 3,
    ),
    "logs/sb3": (
        {"rollout/ep_rew_mean": "max", "train/loss": "min"},
        "train/loss",
        lambda path: re.sub(r"(_seed\d)?_\d$", "", path),
    ),
}


def logged_points(logdir, tags):
    rows = []
    for file in logdir.rglob("events.out.tfevents.*"):
        events = EventAccumulator(str(file), {"scalars": 0}).Reload()
        run = file.parent.relative_to(logdir).as_posix()
        for tag in set(tags) & set(events.Tags()["scalars"]):
            rows += [(run, tag, at.step, at.value) for at in events.Scalars(tag)]
    return pd.DataFrame(rows, columns=["run", "tag", "step", "value"])


def results_by_pandas(points, best, stat):
    """A point for each run and tag."""

    def picked(tag, how):
        by_run = points[points.tag == tag].groupby("run")
        return (
            by_run.tail(1)
            if how == "last"
            else points.loc[by_run.value.agg(f"idx{how}")]
        )

    if anchor := stat.partition("at-best:")[2]:
        steps = picked(anchor, best[anchor]).set_index("run").step
        return (
            points[points.step <= points.run.map(steps)].groupby(["run", "tag"]).tail(1)
        )
    return pd.concat(
        picked(tag, how if stat == "best" else stat) for tag, how in best.items()
    )


@pytest.mark.parametrize("stat", ["last", "best", "min", "max", "at-best:"])
@pytest.mark.parametrize("folder", CASES)
def test_the_statistics_are_those_of_pandas(board, fixtures, folder, stat):
    best, anchor, group_of = CASES[folder]
    logdir, stat = fixtures / folder, stat.replace(":", f":{anchor}")
    results = results_by_pandas(logged_points(logdir, best), best, stat)
    flags = ["table", logdir, "--stat", stat, *(f"--tag={tag}" for tag in best)]

    def values(*more):
        rows = json.loads(board(*flags, *more, "--format=json"))["rows"]
        return {
            (next(run for run in row["runs"] if "csv" not in run), tag): value
            for row in rows
            for tag, value in row["values"].items()
        }

    assert values() == {
        (run, tag): {"value": value, "std": None, "n": 1, "step": step}
        for run, tag, step, value in results.itertuples(index=False)
    }
    expected = results.groupby([results.run.map(group_of), "tag"]).value.agg(
        ["mean", "std", "count"]
    )
    found = {
        (group_of(run), tag): own for (run, tag), own in values("--group=seed").items()
    }
    assert sorted(found) == list(expected.index)
    numbers = [
        [found[key][name] for name in ("value", "std", "n")] for key in expected.index
    ]
    np.testing.assert_allclose(numbers, expected, rtol=1e-12, atol=1e-15)


@pytest.mark.parametrize("group", [None, "seed", "hparam:optim.name"])
def test_python_gives_the_rows_of_the_command(board, fixtures, group):
    logdir = fixtures / "trackers/lightning-hydra"
    options = {"stat": "at-best:val/loss", "where": "epochs>3", "sort": "-val/acc"}
    options |= {"group": group} if group else {}
    flags = [
        "table",
        logdir,
        "--tag=acc",
        *(f"--{key}={text}" for key, text in options.items()),
    ]
    frame = scopeboard.read(logdir).table("acc", **options)

    printed = io.StringIO(board(*flags, "--format=csv"))
    expected = pd.read_csv(printed).filter(regex="^name$|/acc")
    assert len(expected.columns) == (7 if group else 5)
    pd.testing.assert_frame_equal(
        frame[expected.columns], expected, check_dtype=False, rtol=1e-14
    )
    rows = json.loads(board(*flags, "--format=json"))["rows"]
    assert list(frame["marks"]) == [row["marks"] for row in rows]
    assert list(frame["runs"]) == [row["runs"] for row in rows]


def test_a_view_and_its_mistakes(tmp_path):
    for name, losses in {"a": [3, 1, 2], "b": [0.5, np.nan, np.nan]}.items():
        with scopeboard.SummaryWriter(tmp_path / name) as writer:
            for step, loss in enumerate(losses):
                writer.add_scalar("loss", loss, step)
    view = 'version = 1\n[views.v]\nresult = "min"\nsort = "loss"\nwhere = "lr<1"\n'
    (tmp_path / "scopeboard.toml").write_text(view)
    logs = scopeboard.read(tmp_path)
    with pytest.warns(UserWarning, match="No column is called “lr”"):
        frame = logs.table(view="v")
    assert frame[["name", "loss", "loss step"]].values.tolist() == [
        ["b", 0.5, 0],
        ["a", 1, 1],
    ]
    assert [[mark["kind"] for mark in marks] for marks in frame["marks"]] == [
        ["not_finite"],
        [],
    ]
    for option in [{"where": "lr<1"}, {"stat": "mean"}, {"group": "x"}, {"view": "w"}]:
        with pytest.raises(ValueError):
            logs.table(**option)
