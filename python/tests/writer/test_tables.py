import json

import numpy as np
import pandas as pd
import pytest
import torch

import scopeboard


def test_each_form_of_a_table_is_logged_alike(tmp_path, events, board):
    columns = {"prompt": ["é", "b"], "reward": [0.5, 2.0]}
    with scopeboard.SummaryWriter(tmp_path) as writer:
        writer.add_table("t", columns | {"reward": torch.tensor([0.5, 2])}, 0)
        writer.add_table("t", pd.DataFrame(columns), 1)
        writer.add_table("t", pd.DataFrame(columns).to_dict("records"), 2)
        rows = [("é", np.float32(0.5)), ("b", torch.tensor(2.0))]
        writer.add_table("t", rows, 3, columns=list(columns))
    tables = [it.summary.value[0].tensor.string_val[0] for it in events(tmp_path)]
    expected = {"columns": ["prompt", "reward"], "data": [["é", 0.5], ["b", 2.0]]}
    assert list(map(json.loads, tables)) == [expected] * 4
    found = json.loads(board("inspect", "--json", tmp_path))
    assert found["runs"]["."]["tables"] == {"t": 4}


@pytest.mark.parametrize(
    ("data", "columns", "cause"),
    [
        ([[1, 2]], None, "need columns"),
        ([[1, 2]], ["a"], "row 0 has 2 cells for 1 columns"),
        ({"a": [1], "b": []}, None, "differ in length"),
        ({"a": "text"}, None, "the column 'a'"),
    ],
)
def test_a_bad_table_says_why(tmp_path, data, columns, cause):
    with (
        scopeboard.SummaryWriter(tmp_path) as writer,
        pytest.raises((TypeError, ValueError), match=cause),
    ):
        writer.add_table("t", data, columns=columns)
