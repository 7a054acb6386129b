"""Saving and resuming, with a decaying rate and a moving average."""

import os
import tempfile

import scopeboard.engine as tf

tf.disable_v2_behavior()

folder = tempfile.TemporaryDirectory()
w = tf.Variable([1.0, -1.0], name="w")
step = tf.train.get_or_create_global_step()
rate = tf.train.exponential_decay(0.1, step, 4, 0.5, staircase=True)
loss = tf.reduce_sum(tf.squared_difference(w, [3.0, 2.0]))
descend = tf.train.AdamOptimizer(rate).minimize(loss, global_step=step)
average = tf.train.ExponentialMovingAverage(0.5)
with tf.control_dependencies([descend]):
    train = average.apply([w])
saver = tf.train.Saver(max_to_keep=2)

print(tf.train.latest_checkpoint(folder.name))
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(3):
        for _ in range(3):
            sess.run(train)
        path = saver.save(
            sess, os.path.join(folder.name, "model.ckpt"), global_step=step
        )
        print(os.path.basename(path), sess.run([w, average.average(w), rate]))

state = tf.train.get_checkpoint_state(folder.name)
print([os.path.basename(path) for path in state.all_model_checkpoint_paths])
with tf.Session() as sess:
    saver.restore(sess, state.model_checkpoint_path)
    sess.run(train)
    print(tf.train.global_step(sess, step), w.eval())
    tf.train.Saver({average.average_name(w): w}).restore(sess, path)
    print(w.eval(), sorted(v.name for v in tf.global_variables()))
