"""Gradients of higher orders, and Newton's method."""

import scopeboard.engine as tf

tf.disable_v2_behavior()

x = tf.Variable(3.0, name="x")
unused = tf.constant(1.0)
f = x**4 - 3 * x**2 + tf.exp(-x)
slope, nothing = tf.gradients(f, [x, unused])
(curvature,) = tf.gradients(slope, x)
step = tf.assign_sub(x, slope / curvature)

a = tf.constant([1.0, 2.0])
b = 2 * a
stopped = tf.gradients(tf.stop_gradient(b) * a, a)
weighted = tf.gradients([a * a, b], [a], grad_ys=[tf.constant([1.0, 10.0]), None])
pairs = tf.train.GradientDescentOptimizer(0.1).compute_gradients(f)

with tf.Session() as sess:
    sess.run(x.initializer)
    print(nothing, sess.run([f, slope, curvature]), sess.run(pairs))
    print([sess.run(step) for _ in range(6)])
    print(sess.run(stopped), sess.run(weighted))
