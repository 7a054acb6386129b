import pytest

import scopeboard

WORKSPACE = """version = 1
trials.a.name = "best"
trials.c.hidden = true
aliases.loss = ["cost"]
"""


@pytest.fixture
def logs(tmp_path):
    for name, tag, value in [("a", "loss", 1), ("b", "cost", 2), ("c", "loss", 3)]:
        with scopeboard.SummaryWriter(tmp_path / "logs" / name) as writer:
            writer.add_scalar(tag, value, 1)
    return tmp_path / "logs"


def test_the_workspace_of_the_logdir_applies_to_trials_and_not_to_points(logs):
    (logs / "scopeboard.toml").write_text(WORKSPACE)
    read = scopeboard.read(logs)
    assert read.table()[["name", "loss"]].values.tolist() == [["b", 2], ["best", 1]]
    assert list(read.table(runs="c")["name"]) == ["c"]
    assert list(read.scalars()["tag"]) == ["loss", "cost", "loss"]
    assert list(read.scalars(runs="best")["run"]) == ["a"]


def test_a_named_workspace(logs, tmp_path, data_folder):
    file = tmp_path / "own.toml"
    file.write_text(WORKSPACE)
    assert list(scopeboard.read(logs).table()["name"]) == ["a", "b", "c"]
    assert list(scopeboard.read(logs, workspace=file).table()["name"]) == ["b", "best"]
    file.write_text(WORKSPACE + "[")
    with pytest.raises(ValueError, match=r"own\.toml: line 5"):
        scopeboard.read(logs, workspace=file)
    assert not (data_folder / "scopeboard").exists()


def test_a_view_selects_runs(logs, tmp_path):
    file = tmp_path / "views.toml"
    file.write_text('version = 1\n[views.two]\nsearch = "a|b"\nrule = "run!=a"\n')
    read = scopeboard.read(logs, workspace=file, view="two")
    assert list(read.table()["name"]) == ["b"]
    assert set(read.scalars()["run"]) == {"b"}
    assert read.scalars(runs="c").empty
    with pytest.raises(ValueError, match="saved views are:\n  two"):
        scopeboard.read(logs, workspace=file, view="three")
