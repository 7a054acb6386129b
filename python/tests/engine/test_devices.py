"""The GPU, from Python. Mesa's software driver will do."""

import os

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import scopeboard.engine as tf

ON_THE_GPU = """
    with tf.device("/gpu:0"):
        y = tf.exp(tf.zeros([2]), name="y")
"""


def test_the_board_gets_the_devices_that_really_run_the_ops(tmp_path, board):
    with tf.device("/gpu:0"):
        y = tf.exp(tf.ones([2]), name="on_gpu")
        tf.cast(y, tf.float64, name="on_cpu")
    with pytest.raises(
        tf.errors.InvalidArgumentError, match="no supported kernel(.|\n)*float64"
    ):
        tf.Session().run(y)
    with tf.Session(config=tf.ConfigProto(allow_soft_placement=True)) as sess:
        assert [device.device_type for device in sess.list_devices()] == ["CPU", "GPU"]
        tf.summary.FileWriter(tmp_path, sess.graph).close()
    devices = {
        node.name: node.device
        for node in EventAccumulator(str(tmp_path)).Reload().Graph().node
    }
    assert (devices["on_gpu"], devices["on_cpu"]) == ("/device:GPU:0", "/device:CPU:0")
    drawing = board("graph", tmp_path, "--color", "device", "--format", "svg")
    assert "GPU:0" in drawing
    assert "CPU:0" in drawing


def test_placement_is_logged(script):
    done = script(
        ON_THE_GPU
        + "    tf.Session(config=tf.ConfigProto(log_device_placement=True)).run(y)"
    )
    assert "y: (Exp): /job:localhost/replica:0/task:0/device:GPU:0" in done.stderr


def test_a_configuration_can_hide_the_gpu():
    sess = tf.Session(config=tf.ConfigProto(device_count={"GPU": 0}))
    assert len(sess.list_devices()) == 1
    assert tf.test.gpu_device_name() == "/device:GPU:0"


def test_without_an_adapter_a_request_is_an_error_or_a_warning(script):
    source = (
        ON_THE_GPU
        + """
    try:
        tf.Session().run(y)
    except tf.errors.InvalidArgumentError as error:
        print(error)
    print(tf.Session(config=tf.ConfigProto(allow_soft_placement=True)).run(y), tf.test.is_gpu_available())
    """
    )
    drivers = dict.fromkeys(["VK_ICD_FILENAMES", "VK_DRIVER_FILES"], os.devnull)
    done = script(source, env=os.environ | drivers | {"WGPU_BACKEND": "vulkan"})
    assert "no Vulkan, Metal or DirectX 12 adapter" in done.stdout
    assert done.stdout.endswith("[1. 1.] False\n")
    assert "warning: soft placement runs /gpu:0 on the CPU" in done.stderr


def test_a_program_may_end_while_the_gpu_is_at_work(script):
    """A step that fetches nothing returns at once. The script must exit with status 0."""
    for _ in range(3):
        done = script("""
            with tf.device("/gpu:0"):
                loss = tf.reduce_mean(tf.square(tf.layers.dense(tf.ones([4, 3]), 2)))
                train = tf.train.AdamOptimizer().minimize(loss)
            sess = tf.Session()
            sess.run(tf.global_variables_initializer())
            print(sess.run(train))
        """)
        assert done.stdout == "None\n"
