"""Each optimizer on an embedding, and in two steps that share its variables."""

import scopeboard.engine as tf

tf.disable_v2_behavior()
for optimizer in [
    tf.train.GradientDescentOptimizer(0.1),
    tf.train.MomentumOptimizer(0.1, 0.9),
    tf.train.AdamOptimizer(0.1),
    tf.train.RMSPropOptimizer(0.1, momentum=0.5),
    tf.train.AdagradOptimizer(0.1),
    tf.train.AdadeltaOptimizer(10.0, epsilon=1e-4),
]:
    with tf.Graph().as_default(), tf.Session() as sess:
        table, scale = (
            tf.Variable([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]),
            tf.Variable(1.0),
        )
        rows = tf.placeholder(tf.int32, [None])
        loss = tf.reduce_mean(tf.square(tf.gather(table, rows) * scale - 1))
        steps = [optimizer.minimize(loss), optimizer.minimize(loss, var_list=[scale])]
        sess.run(tf.global_variables_initializer())
        for turn, ids in enumerate([[0, 0, 1]] + [[1]] * 9 + [[0, 2]]):
            sess.run(steps[turn % 2], {rows: ids})
        print(
            sess.run(table).tolist(),
            scale.eval(),
            [v.name for v in tf.global_variables()],
        )

for clip in [
    lambda gradient: tf.clip_by_global_norm([gradient], 0.5)[0][0],
    lambda gradient: tf.clip_by_norm(gradient, 0.5),
]:
    with tf.Graph().as_default(), tf.Session() as sess:
        table = tf.Variable([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])
        rows = tf.placeholder(tf.int32, [None])
        optimizer = tf.train.MomentumOptimizer(0.1, 0.9)
        loss = tf.reduce_sum(tf.square(tf.gather(table, rows)))
        [(gradient, _)] = optimizer.compute_gradients(loss)
        step = optimizer.apply_gradients([(clip(gradient), table)])
        sess.run(tf.global_variables_initializer())
        for ids in [[0, 2], [1], [1]]:
            sess.run(step, {rows: ids})
        print(sess.run(table).tolist())

labels = tf.placeholder(tf.int32, [None])
accuracy, update = tf.metrics.accuracy(labels, tf.ones_like(labels))
with tf.Session() as sess:
    sess.run(tf.local_variables_initializer())
    print(accuracy.eval(), update.eval({labels: [1, 0]}), update.eval({labels: [1]}))
    print(accuracy.eval(), [v.name for v in tf.local_variables()])
