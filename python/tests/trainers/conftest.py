import json

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


@pytest.fixture
def curves():
    """The points of each tag in one folder, as TensorBoard reads them."""

    def read(folder):
        log = EventAccumulator(str(folder), {"scalars": 0}).Reload()
        tags = log.Tags()["scalars"]
        return {tag: [(p.step, p.value) for p in log.Scalars(tag)] for tag in tags}

    return read


@pytest.fixture
def trials(board):
    return lambda logdir: json.loads(board("inspect", logdir, "--json"))["trials"]


@pytest.fixture
def drawn(board):
    """The graph's count of parameters, and its outline with every scope open."""

    def draw(folder):
        nodes = json.loads(board("graph", folder, "--format=json"))["nodes"]
        count = sum(node["parameters"] for node in nodes if node["parent"] is None)
        return count, board("graph", folder, "--format=text", "--expand-all")

    return draw
