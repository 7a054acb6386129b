"""Summaries of a training, written to the folder `log`."""

import numpy as np

import scopeboard.engine as tf

tf.disable_v2_behavior()

rng = np.random.RandomState(0)
patterns = rng.rand(10, 16) > 0.7


def next_batch(count):
    digits = rng.randint(10, size=count)
    return patterns[digits] + 0.5 * rng.randn(count, 16), np.eye(10)[digits]


def variable_summaries(var):
    with tf.name_scope("summaries"):
        tf.summary.scalar("mean", tf.reduce_mean(var))
        tf.summary.scalar("max", tf.reduce_max(var))
        tf.summary.histogram("histogram", var)


with tf.name_scope("input"):
    x = tf.placeholder(tf.float32, [None, 16], name="x-input")
    y_ = tf.placeholder(tf.float32, [None, 10], name="y-input")
    tf.summary.image("input", tf.reshape(x, [-1, 4, 4, 1]), 2)
with tf.name_scope("layer"):
    weights = tf.Variable(tf.truncated_normal([16, 10], stddev=0.1, seed=1))
    variable_summaries(weights)
    logits = tf.matmul(x, weights)
loss = tf.losses.softmax_cross_entropy(y_, logits)
tf.summary.scalar("cross entropy", loss)
with tf.name_scope("train"):
    train_step = tf.train.AdadeltaOptimizer(50.0).minimize(loss)
merged = tf.summary.merge_all()
print(merged)

with tf.Session() as sess:
    writer = tf.summary.FileWriter("log", sess.graph)
    tf.global_variables_initializer().run()
    for step in range(5):
        images, labels = next_batch(20)
        summary, _ = sess.run([merged, train_step], {x: images, y_: labels})
        writer.add_summary(summary, step)
    writer.add_summary(
        tf.Summary(value=[tf.Summary.Value(tag="test", simple_value=0.9)]), 5
    )
    writer.close()
