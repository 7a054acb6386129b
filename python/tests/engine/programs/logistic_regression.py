"""Two classes, with momentum and a penalty on the weights."""

import numpy as np

import scopeboard.engine as tf

tf.disable_v2_behavior()

rng = np.random.RandomState(1)
points = rng.randn(200, 3).astype(np.float32)
classes = (points @ [[1.5], [-2], [0.5]] + 0.3 > 0).astype(np.float32)

w = tf.Variable(tf.random_normal([3, 1], stddev=0.1, seed=3), name="weights")
b = tf.Variable(tf.zeros([1]), name="bias")
logits = tf.matmul(points, w) + b
losses = tf.nn.sigmoid_cross_entropy_with_logits(labels=classes, logits=logits)
cost = tf.reduce_mean(losses) + 0.01 * tf.nn.l2_loss(w)
train = tf.train.MomentumOptimizer(0.1, 0.9, use_nesterov=True).minimize(cost)
correct = tf.equal(tf.round(tf.sigmoid(logits)), classes)
accuracy = tf.reduce_mean(tf.cast(correct, "float"))

with tf.Session() as sess:
    tf.global_variables_initializer().run()
    for epoch in range(60):
        _, value = sess.run([train, cost])
        if epoch % 15 == 0:
            print(f"epoch {epoch:02d} cost {value:.5f}")
    print(w.eval().ravel(), accuracy.eval(), [v.name for v in tf.global_variables()])
