"""The exception that each common mistake raises."""

import numpy as np

import scopeboard.engine as tf

tf.disable_v2_behavior()
x = tf.placeholder(tf.float32, [None, 3], name="x")
anything = tf.placeholder(tf.float32, name="anything")
v = tf.get_variable("v", [2])
with tf.Graph().as_default():
    foreign = tf.constant(1.0)
sess, closed = tf.Session(), tf.Session()
closed.close()
saver = tf.train.Saver()
rows = np.ones([2, 3])


def on_a_missing_device():
    with tf.Graph().as_default(), tf.device("/gpu:3"):
        tf.Session().run(tf.constant(1.0) + 1)


def after_finalize():
    with tf.Graph().as_default() as graph:
        graph.finalize()
        tf.constant(1)


def reusing_a_missing_variable():
    with tf.variable_scope("scope", reuse=True):
        tf.get_variable("w", [1])


def restoring(name, shape):
    sess.run(v.initializer)
    path = saver.save(sess, "./new/model")
    with tf.Graph().as_default(), tf.Session() as other:
        tf.get_variable(name, shape)
        tf.train.Saver().restore(other, path)


def failing_branch():
    raise ZeroDivisionError


MISTAKES = {
    "no feed": lambda: sess.run(x),
    "feed of another shape": lambda: sess.run(x, {x: [1, 2, 3]}),
    "feed of a tensor": lambda: sess.run(x, {x: anything}),
    "feed of text": lambda: sess.run(anything, {anything: "a"}),
    "ragged feed": lambda: sess.run(anything, {anything: [[1], [1, 2]]}),
    "key that is a number": lambda: sess.run(x, {3: rows}),
    "key that is an op": lambda: sess.run(x, {"x": rows}),
    "key of another graph": lambda: sess.run(x, {foreign: 1}),
    "fetch of None": lambda: sess.run([None]),
    "fetch of a number": lambda: sess.run(np.float32(1)),
    "fetch of an unknown name": lambda: sess.run("nothing:0"),
    "fetch of another graph": lambda: sess.run(foreign),
    "uninitialised": lambda: sess.run(v * 2),
    "closed session": lambda: closed.run(v),
    "empty graph": lambda: tf.Session(graph=tf.Graph()).run([]),
    "no default session": lambda: v.eval(),
    "shapes in a run": lambda: sess.run(x + anything, {x: rows, anything: [1, 2]}),
    "index in a run": lambda: sess.run(tf.gather(x, 5), {x: rows}),
    "assertion": lambda: sess.run(tf.Assert(anything > 0, [anything]), {anything: -1}),
    "missing device": on_a_missing_device,
    "shapes of a product": lambda: tf.matmul(x, tf.ones([2, 2])),
    "shapes of a sum": lambda: x + tf.ones([2]),
    "shape of an assignment": lambda: v.assign([1.0, 2.0, 3.0]),
    "two dtypes": lambda: x + tf.constant(1),
    "a float for an integer": lambda: tf.constant(1) * 1.5,
    "old order of concat": lambda: tf.concat(1, [x, x]),
    "padding in lower case": lambda: tf.nn.max_pool(
        tf.ones([1, 2, 2, 1]), 2, 2, "same"
    ),
    "shape for a dtype": lambda: tf.placeholder([None, 3]),
    "branches of two dtypes": lambda: tf.cond(anything > 0, lambda: 1, lambda: 1.0),
    "two graphs": lambda: x + foreign,
    "ragged constant": lambda: tf.constant([[1], [1, 2]]),
    "constant of None": lambda: tf.constant(None),
    "too many values": lambda: tf.constant([1, 2, 3], shape=[2]),
    "bad name": lambda: tf.constant(1, name="a b"),
    "bad scope": lambda: tf.name_scope("a b").__enter__(),
    "bad device": lambda: tf.device("/foo/bar").__enter__() or tf.constant(1),
    "unknown tensor": lambda: sess.graph.get_tensor_by_name("nothing:0"),
    "op for a tensor": lambda: sess.graph.get_tensor_by_name("x"),
    "finalized": after_finalize,
    "tensor as a condition": lambda: bool(x > 0),
    "iteration": lambda: list(x),
    "float index": lambda: x[0.5],
    "dropout of 1.5": lambda: tf.nn.dropout(x, rate=1.5),
    "variable of unknown shape": lambda: tf.Variable(x),
    "variable twice": lambda: tf.get_variable("v", [2]),
    "missing variable": reusing_a_missing_variable,
    "no gradient": lambda: tf.train.AdamOptimizer().minimize(tf.reduce_sum(x)),
    "branches of two structures": lambda: tf.cond(
        anything > 0, lambda: (x, x), lambda: x
    ),
    "branch that raises": lambda: tf.cond(anything > 0, failing_branch, lambda: x),
    "loop that grows": lambda: tf.while_loop(
        lambda _: True, lambda y: tf.tile(y, [2]), [tf.ones([1])]
    ),
    "missing folder": lambda: (
        sess.run(v.initializer),
        saver.save(sess, "two/folders/model"),
    ),
    "missing checkpoint": lambda: saver.restore(sess, "nothing"),
    "checkpoint of None": lambda: saver.restore(sess, None),
    "missing key": lambda: restoring("w", [2]),
    "checkpoint of another shape": lambda: restoring("v", [3]),
}
KINDS = (
    tf.errors.OpError,
    TypeError,
    ValueError,
    RuntimeError,
    KeyError,
    ZeroDivisionError,
)
for name, mistake in MISTAKES.items():
    try:
        print(f"{name}: no error", mistake())
    except KINDS as error:
        kinds = (
            kind
            for kind in type(error).__mro__
            if kind in KINDS or tf.errors.OpError in kind.__bases__
        )
        print(f"{name}: {next(kinds).__name__}")
