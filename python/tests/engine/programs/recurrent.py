"""A recurrent network in a while_loop, with clipped gradients."""

import numpy as np

import scopeboard.engine as tf

tf.disable_v2_behavior()

rng = np.random.RandomState(2)
x = tf.placeholder(tf.float32, [None, None, 1], name="sequences")
target = tf.reduce_sum(x, axis=1)
w = tf.get_variable("w", [9, 8], initializer=tf.random_normal_initializer(0, 0.3, 1))
out = tf.get_variable(
    "out", [8, 1], initializer=tf.truncated_normal_initializer(seed=2)
)


def cell(t, state):
    return t + 1, tf.tanh(tf.matmul(tf.concat([x[:, t], state], 1), w))


start = tf.zeros([tf.shape(x)[0], 8])
_, state = tf.while_loop(lambda t, _: t < tf.shape(x)[1], cell, [0, start])
loss = tf.losses.mean_squared_error(target, tf.matmul(state, out))
variables = tf.trainable_variables()
gradients, norm = tf.clip_by_global_norm(tf.gradients(loss, variables), 1.0)
train = tf.train.AdamOptimizer(0.02).apply_gradients(
    zip(gradients, variables, strict=True)
)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(12):
        batch = rng.rand(16, 2 + step % 4, 1) - 0.5
        print(step, *sess.run([loss, norm, train], {x: batch})[:2])
