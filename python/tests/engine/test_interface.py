"""What TensorFlow 2.22 cannot judge, since it no longer has it, and the list of names."""

import json
import math
import re
import types
from pathlib import Path

import numpy as np
import pytest

import scopeboard
import scopeboard.engine as tf

MANUAL = Path(__file__).parents[3] / "docs" / "engine-python.md"


def test_layers_compute_what_pytorch_does():
    import torch

    images = np.random.RandomState(0).randn(2, 6, 6, 3).astype("f4")
    training = tf.placeholder_with_default(False, [])
    x = tf.layers.conv2d(
        images,
        4,
        3,
        padding="same",
        activation=tf.nn.relu,
        bias_initializer=tf.ones_initializer(),
    )
    x = tf.layers.max_pooling2d(x, 2, 2) + tf.layers.average_pooling2d(x, [2, 2], 2)
    x = tf.layers.dropout(tf.layers.flatten(x), 0.5, seed=1, training=training)
    y = tf.nn.gelu(tf.layers.dense(tf.layers.dense(x, 5), 2, use_bias=False))
    again = tf.layers.dense(x, 5, name="dense", reuse=True)
    names = [
        "conv2d/kernel",
        "conv2d/bias",
        "dense/kernel",
        "dense/bias",
        "dense_1/kernel",
    ]
    assert [v.op.name for v in tf.trainable_variables()] == names
    assert again.shape == [2, 5]
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        found, dropped = sess.run(y), sess.run(x, {training: True})
        filters, offsets, first, bias, second = map(
            torch.tensor, sess.run(tf.trainable_variables())
        )
    f = torch.nn.functional
    h = f.conv2d(
        torch.tensor(images).permute(0, 3, 1, 2),
        filters.permute(3, 2, 0, 1),
        offsets,
        padding=1,
    ).relu()
    h = (f.max_pool2d(h, 2) + f.avg_pool2d(h, 2)).permute(0, 2, 3, 1).flatten(1)
    assert found == pytest.approx(f.gelu((h @ first + bias) @ second).numpy(), abs=1e-5)
    assert set(np.round(dropped / h.numpy(), 3).flat) == {0, 2}


def test_batch_normalization_trains_on_the_batch_and_then_uses_its_averages():
    x, training = (
        np.random.RandomState(0).randn(8, 3, 2) * 3 + 5,
        tf.placeholder(tf.bool, []),
    )
    y = tf.layers.batch_normalization(x, momentum=0.75, training=training)
    mean, variance = x.mean((0, 1)), x.var((0, 1))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        updates = tf.get_collection(tf.GraphKeys.UPDATE_OPS)
        assert sess.run([y, updates], {training: True})[0] == pytest.approx(
            (x - mean) / np.sqrt(variance + 1e-3)
        )
        expected = (x - mean / 4) / np.sqrt(0.75 + variance / 4 + 1e-3)
        assert sess.run([y, updates], {training: False})[0] == pytest.approx(expected)
    assert [v.op.name for v in tf.trainable_variables()] == [
        "batch_normalization/gamma",
        "batch_normalization/beta",
    ]


def test_an_empty_batch_leaves_the_averages_of_batch_normalization_alone():
    x = tf.placeholder(tf.float32, [None, 1])
    tf.layers.batch_normalization(x, momentum=0.5, training=True)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for batch in [np.zeros((0, 1)), [[1], [5]]]:
            sess.run(tf.get_collection(tf.GraphKeys.UPDATE_OPS), {x: batch})
        assert np.ravel(sess.run(tf.global_variables()[2:])).tolist() == [1.5, 2.5]


def test_random_integers_cover_their_range_evenly():
    counts = np.bincount(
        tf.Session().run(tf.random_uniform([6000], -1, 2, tf.int32, seed=1)) + 1
    )
    assert counts == pytest.approx([2000] * 3, abs=4 * math.sqrt(6000 * 2 / 9))


def test_a_writer_that_is_never_closed_loses_nothing(script, tmp_path, board):
    script(f"""
        tf.summary.scalar("loss", 0.5)
        tf.summary.image("picture", tf.ones([1, 2, 2, 1]))
        tf.summary.text("note", "hello")
        writer = tf.summary.FileWriter({str(tmp_path)!r})
        writer.add_summary(tf.Session().run(tf.summary.merge_all()), 3)
    """)
    assert scopeboard.read(tmp_path).scalars()[
        ["tag", "step", "value"]
    ].values.tolist() == [["loss", 3, 0.5]]
    listed = json.dumps(json.loads(board("inspect", "--json", tmp_path)))
    assert '"picture"' in listed
    assert '"note"' in listed


def test_the_manual_lists_every_name_and_no_other():
    rows = re.findall(
        r"^\| `(tf[.\w]*)`[^|]*\| (.*) \|$", MANUAL.read_text(), re.MULTILINE
    )
    listed = {
        f"{module}.{name}"
        for module, names in rows
        for name in re.findall(r"`(\w+)`", names)
    }
    modules = {"tf": tf} | {f"tf.{name}": getattr(tf, name) for name in tf.__all__}
    modules = {
        name: module
        for name, module in modules.items()
        if isinstance(module, types.ModuleType)
    }
    public = {
        f"{path}.{name}" for path, module in modules.items() for name in module.__all__
    }
    assert listed == public - set(modules)
    with pytest.raises(AttributeError, match="has no 'contrib'"):
        tf.contrib  # noqa: B018


def test_the_manuals_example_runs(script, tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    assert script(example, cwd=tmp_path).stdout == "[3. 3.]\n"
