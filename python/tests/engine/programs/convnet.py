"""Convolutions, pooling and dropout."""

import numpy as np

import scopeboard.engine as tf

tf.disable_v2_behavior()

rng = np.random.RandomState(0)
patterns = rng.rand(10, 144) > 0.7


def next_batch(count):
    digits = rng.randint(10, size=count)
    return patterns[digits] + 0.5 * rng.randn(count, 144), np.eye(10)[digits]


def weight_variable(shape, seed):
    return tf.Variable(tf.truncated_normal(shape, stddev=0.1, seed=seed))


def bias_variable(shape):
    return tf.Variable(tf.constant(0.1, shape=shape))


def block(x, shape, seed):
    x = tf.nn.conv2d(
        x, weight_variable(shape, seed), strides=[1, 1, 1, 1], padding="SAME"
    )
    x = tf.nn.relu(x + bias_variable(shape[-1:]))
    return tf.nn.max_pool(x, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="SAME")


x = tf.placeholder(tf.float32, [None, 144])
y_ = tf.placeholder(tf.float32, [None, 10])
keep_prob = tf.placeholder(tf.float32)
with tf.name_scope("conv1"):
    h1 = block(tf.reshape(x, [-1, 12, 12, 1]), [5, 5, 1, 8], 1)
with tf.name_scope("conv2"):
    h2 = block(h1, [5, 5, 8, 16], 2)
with tf.name_scope("readout"):
    dropped = tf.nn.dropout(tf.reshape(h2, [-1, 3 * 3 * 16]), keep_prob, seed=3)
    y = tf.matmul(dropped, weight_variable([3 * 3 * 16, 10], 4)) + bias_variable([10])
loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits_v2(labels=y_, logits=y))
train_step = tf.train.AdamOptimizer(1e-2).minimize(loss)
print(h1, h2, y)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(8):
        images, labels = next_batch(16)
        train_step.run({x: images, y_: labels, keep_prob: 0.75})
        print(step, loss.eval({x: images, y_: labels, keep_prob: 1.0}))
