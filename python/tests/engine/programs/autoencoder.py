"""Variable scopes, shared weights and RMSProp."""

import numpy as np

import scopeboard.engine as tf

tf.disable_v2_behavior()

rng = np.random.RandomState(0)
patterns = rng.rand(10, 30) > 0.7


def next_batch(count):
    digits = rng.randint(10, size=count)
    return patterns[digits] + 0.5 * rng.randn(count, 30), np.eye(10)[digits]


def layer(x, units):
    initializer = tf.glorot_uniform_initializer(seed=units)
    w = tf.get_variable("w", [x.shape[1], units], initializer=initializer)
    b = tf.get_variable("b", [units], initializer=tf.constant_initializer(0.1))
    return tf.nn.sigmoid(tf.nn.bias_add(tf.matmul(x, w), b))


def autoencoder(x):
    with tf.variable_scope("encoder"):
        code = layer(x, 8)
    with tf.variable_scope("decoder"):
        return layer(code, 30)


x = tf.placeholder(tf.float32, [None, 30], name="x")
with tf.variable_scope("model") as scope:
    once = autoencoder(x)
    scope.reuse_variables()
    twice = autoencoder(once)
with tf.variable_scope("model", reuse=tf.AUTO_REUSE):
    w = tf.get_variable("encoder/w")
    gain = tf.get_variable("gain", initializer=1.0)
print(once.name, twice.name, w is tf.trainable_variables()[0], scope.name)

loss = tf.reduce_mean(tf.pow(x - gain * once, 2)) + tf.reduce_mean(tf.abs(once - twice))
train = tf.train.RMSPropOptimizer(0.05).minimize(loss)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    print([sess.run([loss, train], {x: next_batch(20)[0]})[0] for _ in range(40)][::8])
print(*tf.global_variables("model/decoder"), sep="\n")
