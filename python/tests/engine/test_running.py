"""Errors, threads, signals and processes."""

import inspect
import pickle
import threading

import numpy as np
import pytest

import scopeboard.engine as tf


def test_an_error_of_a_run_names_the_line_that_built_the_node():
    x = tf.placeholder(tf.float32)
    line = inspect.currentframe().f_lineno + 1
    y = tf.nn.xw_plus_b(x, tf.ones([3, 2]), [0.0, 0.0], name="layer")
    with pytest.raises(tf.errors.InvalidArgumentError) as raised:
        tf.Session().run(y + 1, {x: np.ones([4, 5])})
    error = raised.value
    assert error.op.name == "layer/MatMul"
    assert "(4, 5) and (3, 2)" in error.message
    assert f'File "{__file__}", line {line}' in error.message
    assert "y = tf.nn.xw_plus_b(" in error.message
    assert ".rs" not in error.message
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_a_failed_call_leaves_the_graph_and_its_scopes_usable():
    with pytest.raises(ValueError, match=r"\(2,\) and \(3,\)"), tf.name_scope("outer"):
        tf.cond(tf.constant(True), lambda: tf.ones([2]) + tf.ones([3]), lambda: 0.0)
    with pytest.raises(ZeroDivisionError):
        tf.while_loop(lambda i: i < 3, lambda i: 1 / 0, [0])
    with pytest.raises(ZeroDivisionError):
        tf.Variable(lambda: 1 / 0)
    after = tf.constant(2, name="after")
    assert (after.name, tf.Session().run(after)) == ("after:0", 2)
    assert tf.get_default_graph().as_graph_def().node[-1].name == "after"


def test_feeds_of_any_layout_give_the_same_result_and_results_are_the_callers_own():
    x, v = tf.placeholder(tf.float32), tf.Variable([[0.0] * 3] * 2)
    store, sess = v.assign(x), tf.Session()
    values = np.arange(6).reshape(2, 3)
    unaligned = np.frombuffer(
        b"_" + values.astype("f4").tobytes(), "f4", offset=1
    ).reshape(2, 3)
    flipped = values[::-1].astype("f4")[::-1]
    for fed in [
        np.asfortranarray(values, "f4"),
        values.astype(">f4"),
        unaligned,
        flipped,
        values.astype("u1"),
    ]:
        result = sess.run(store, {x: fed})
        assert result.tolist() == sess.run(tf.constant(fed)).tolist() == values.tolist()
        result += 1
    assert sess.run(v).tolist() == values.tolist()
    assert sess.run(tf.constant([b"a\0", "é"])).tolist() == [b"a\0", "é".encode()]


def test_other_threads_run_during_a_run():
    graph, started = tf.get_default_graph(), threading.Event()
    slow = tf.while_loop(lambda i: i < 50_000, lambda i: i + 1, [0])
    sess, turns, done = tf.Session(), [], threading.Event()

    def count():
        assert tf.get_default_graph() is graph
        started.set()
        while not done.wait(0.001):
            turns.append(1)

    thread = threading.Thread(target=count)
    thread.start()
    started.wait()
    before = len(turns)
    result = sess.run(slow)
    during = len(turns) - before
    done.set()
    thread.join()
    assert result == 50_000
    assert during > 5


@pytest.mark.parametrize("size", [1, 300])
def test_ctrl_c_stops_a_run_and_the_session_goes_on(script, size):
    """The second run of the larger loop is on the pool's threads."""
    done = script(f"""
        import os, signal, threading
        limit = tf.placeholder(tf.int64, [])
        start = [tf.constant(0, tf.int64), tf.ones([{size}, {size}])]
        loop = tf.while_loop(lambda i, x: i < limit, lambda i, x: [i + 1, tf.tanh(x)], start)
        sess = tf.Session()
        sess.run(loop, {{limit: 2}})
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            sess.run(loop, {{limit: 2**62}})
        except KeyboardInterrupt:
            print("stopped", sess.run(loop[0], {{limit: 3}}))
    """)
    assert done.stdout == "stopped 3\n"


def test_a_programs_own_signal_handler_waits_for_the_run_and_may_use_the_session(
    script,
):
    done = script("""
        import signal
        count = tf.Variable(0)
        step = count.assign(tf.while_loop(lambda i: i < 50_000, lambda i: i + 1, [0]))
        sess = tf.Session()
        signal.signal(signal.SIGALRM, lambda *_: print(sess.run(count)))
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        sess.run(step)
    """)
    assert done.stdout == "50000\n"


def test_a_forked_process_can_use_a_session_or_open_one(script):
    done = script("""
        import os
        y = tf.reduce_sum(tf.exp(tf.placeholder_with_default(tf.zeros([500, 500]), None)))
        sess = tf.Session()
        print(sess.run(y), flush=True)
        if os.fork() == 0:
            print(sess.run(y), tf.Session().run(y), sep="\\n", flush=True)
            os._exit(0)
        os.wait()
    """)
    assert done.stdout == "250000.0\n" * 3


ENDLESS_IN_A_THREAD = """
    import os, signal, threading, time
    sess, endless = tf.Session(), tf.while_loop(lambda x: x > 0, lambda x: x * 1, [1.0])

    def run():
        try:
            sess.run(endless)
        except tf.errors.CancelledError:
            print("cancelled")

    thread = threading.Thread(target=run)
    thread.start()
    time.sleep(0.5)
"""


def test_ctrl_c_ends_a_wait_for_another_threads_run_and_closing_cancels_that_run(
    script,
):
    done = script(
        ENDLESS_IN_A_THREAD
        + """
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        sess.run(endless)
    except KeyboardInterrupt:
        print("stopped")
    sess.close()
    thread.join()
    """
    )
    assert done.stdout == "stopped\ncancelled\n"


def test_what_fits_no_dtype_or_shape_is_refused():
    with pytest.raises(ValueError, match="too large for int64"):
        tf.constant(2**63)
    with pytest.raises(TypeError, match="has None in it"):
        tf.zeros([None, 3])
    mask = tf.placeholder(tf.bool)
    with pytest.raises(tf.errors.InvalidArgumentError, match="first sizes"):
        tf.Session().run(
            tf.boolean_mask(tf.ones([2, 3]), mask), {mask: np.ones([3, 2])}
        )
