"""Two hidden layers, a seed on the graph, and Adam."""

import numpy as np

import scopeboard.engine as tf

tf.disable_v2_behavior()

rng = np.random.RandomState(0)
patterns = rng.rand(10, 64) > 0.7


def next_batch(count):
    digits = rng.randint(10, size=count)
    return patterns[digits] + 0.5 * rng.randn(count, 64), np.eye(10)[digits]


tf.set_random_seed(42)
X = tf.placeholder("float", [None, 64])
Y = tf.placeholder("float", [None, 10])
sizes = {"h1": [64, 32], "h2": [32, 16], "out": [16, 10]}
weights = {
    name: tf.Variable(tf.random_normal(size, stddev=0.2))
    for name, size in sizes.items()
}
biases = {name: tf.Variable(tf.random_normal(size[1:])) for name, size in sizes.items()}

layer_1 = tf.nn.relu(tf.add(tf.matmul(X, weights["h1"]), biases["h1"]))
layer_2 = tf.nn.tanh(tf.nn.xw_plus_b(layer_1, weights["h2"], biases["h2"]))
logits = tf.matmul(layer_2, weights["out"]) + biases["out"]
loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(logits=logits, labels=Y))
train = tf.train.AdamOptimizer(learning_rate=0.01).minimize(loss)
in_top_two = tf.nn.in_top_k(logits, tf.argmax(Y, 1), 2)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(30):
        feed = dict(zip([X, Y], next_batch(32), strict=True))
        _, value, hits = sess.run([train, loss, in_top_two], feed)
        if step % 6 == 0:
            print(step, value, hits.sum())
print([v.name for v in tf.global_variables()])
