"""Softmax regression on noisy patterns."""

import numpy as np

import scopeboard.engine as tf

tf.disable_v2_behavior()

rng = np.random.RandomState(0)
patterns = rng.rand(10, 784) > 0.7


def next_batch(count):
    digits = rng.randint(10, size=count)
    return patterns[digits] + 0.5 * rng.randn(count, 784), np.eye(10)[digits]


x = tf.placeholder(tf.float32, [None, 784])
W = tf.Variable(tf.zeros([784, 10]))
b = tf.Variable(tf.zeros([10]))
y = tf.nn.softmax(tf.matmul(x, W) + b)
y_ = tf.placeholder(tf.float32, [None, 10])
cross_entropy = tf.reduce_mean(-tf.reduce_sum(y_ * tf.log(y), reduction_indices=[1]))
train_step = tf.train.GradientDescentOptimizer(0.01).minimize(cross_entropy)
correct_prediction = tf.equal(tf.argmax(y, 1), tf.argmax(y_, 1))
accuracy = tf.reduce_mean(tf.cast(correct_prediction, tf.float32))

sess = tf.InteractiveSession()
tf.global_variables_initializer().run()
for step in range(20):
    batch_xs, batch_ys = next_batch(50)
    feed = {x: batch_xs, y_: batch_ys}
    if step % 5 == 1:
        print(step, cross_entropy.eval(feed), accuracy.eval(feed_dict=feed))
    train_step.run(feed_dict=feed)
