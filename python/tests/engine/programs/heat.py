"""Heat that spreads over a plate, and k-means on the warm cells."""

import numpy as np

import scopeboard.engine as tf

tf.disable_v2_behavior()

plate = np.zeros([12, 12], np.float32)
plate[2, 3] = plate[9, 8] = 100
laplace = tf.constant([[0, 1, 0], [1, -4, 1], [0, 1, 0]], tf.float32, [3, 3, 1, 1])
u = tf.Variable(plate)
eps = tf.placeholder(tf.float32, shape=())
change = tf.nn.conv2d(u[None, :, :, None], laplace, [1, 1, 1, 1], "SAME")[0, :, :, 0]
step = tf.group(u.assign(u + eps * change))

points = tf.placeholder(tf.float32, [None, 2])
centres = tf.Variable([[0.0, 0.0], [6.0, 6.0]], trainable=False)
offsets = tf.expand_dims(points, 1) - tf.expand_dims(centres, 0)
nearest = tf.argmin(tf.reduce_sum(tf.square(offsets), 2), 1)
totals = tf.unsorted_segment_sum(points, nearest, 2)
counts = tf.reduce_sum(tf.one_hot(nearest, 2), 0)
move = tf.assign(centres, tf.div(totals, counts[:, None]))

with tf.Session() as sess:
    tf.initialize_all_variables().run()
    for _ in range(10):
        step.run({eps: 0.1})
    print(u.eval()[2, :6], tf.where(u > 5, u, tf.zeros_like(u)).eval().sum())
    for _ in range(3):
        print(sess.run(move, {points: np.argwhere(u.eval() > 1)}))
