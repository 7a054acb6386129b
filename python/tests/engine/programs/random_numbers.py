"""Seeds of ops and of the graph."""

import scopeboard.engine as tf

tf.disable_v2_behavior()

uniform = tf.random_uniform([3], -1, 1, seed=1)
normal = tf.random_normal([2], mean=5.0, stddev=2.0, seed=2, name="noise")
for _ in range(2):
    with tf.Session() as sess:
        print(sess.run(uniform), sess.run(uniform), sess.run(normal))

tf.set_random_seed(1234)
truncated = tf.truncated_normal([4], stddev=0.5, dtype=tf.float64)
classes = tf.multinomial(tf.log([[0.2, 0.3, 0.5]]), 12)
points = tf.random.uniform([1000, 2], -1.0, 1.0)
inside = tf.cast(tf.reduce_sum(tf.square(points), 1) < 1, tf.float32)
with tf.Session() as sess:
    print(normal, truncated, sess.run(truncated), sess.run(classes))
    print("pi is about", sess.run(4 * tf.reduce_mean(inside)))
