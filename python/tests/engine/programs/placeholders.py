"""Feeds, operators and nested fetches."""

import collections

import numpy as np

import scopeboard.engine as tf

tf.disable_v2_behavior()

a = tf.placeholder(tf.float32)
b = tf.placeholder(tf.float32)
adder = a + b
triple = adder * 3.0
scale = tf.placeholder_with_default(2, [], name="scale")
Pair = collections.namedtuple("Pair", ["low", "high"])

with tf.Session() as sess:
    print(adder, sess.run(adder, {a: 3, b: 4.5}))
    print(sess.run(triple, feed_dict={a: [1, 3], b: [2, 4]}))
    print(sess.run(triple, {adder: 10}), sess.run("add:0", {"Placeholder:0": 1, b: 2}))
    print(sess.run(scale * 7), sess.run(scale / 4, {scale: 3}), sess.run(-7 // scale))
    print(sess.run([1 - a, 2**a, a % 2, abs(-a), a > b, np.ones(2) * a], {a: 3, b: 1}))
    nested = {
        "pair": Pair(tf.minimum(a, b), tf.maximum(a, b)),
        "rest": (triple, [adder.op]),
    }
    print(sess.run(nested, {a: 1, b: 2}))
