"""Branches, loops and control dependencies."""

import scopeboard.engine as tf

tf.disable_v2_behavior()

x = tf.placeholder(tf.int32, [], name="x")
calls = tf.Variable(0, name="calls")


def counted():
    with tf.control_dependencies([tf.assign_add(calls, 1)]):
        return tf.identity(x) * 2


result = tf.cond(x > 0, counted, lambda: -x)
pair = tf.cond(tf.equal(x, 3), lambda: {"a": x, "b": 1.5}, lambda: {"a": 0, "b": 2.5})


def collatz(n, steps):
    return tf.cond(tf.equal(n % 2, 0), lambda: n // 2, lambda: 3 * n + 1), steps + 1


_, steps = tf.while_loop(lambda n, _: n > 1, collatz, (x, 0), name="collatz")
_, grown = tf.while_loop(
    lambda i, _: i < 3,
    lambda i, m: [i + 1, tf.concat([m, m], axis=0)],
    [tf.constant(0), tf.ones([1, 2])],
    shape_invariants=[tf.TensorShape([]), tf.TensorShape([None, 2])],
)
limited = tf.while_loop(lambda i: i < 100, lambda i: i + 2, [x], maximum_iterations=5)
reset = tf.group(tf.assign(calls, 100), tf.no_op())

with tf.Session() as sess:
    sess.run(calls.initializer)
    for value in (3, -4, 27):
        print(sess.run([result, pair, steps, limited], {x: value}), sess.run(calls))
    print(result.name, steps.name, grown.shape, sess.run(grown).shape)
    print(sess.run(reset), sess.run(calls))
