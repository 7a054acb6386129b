"""Shapes, slices and the ops that rearrange tensors."""

import numpy as np

import scopeboard.engine as tf

tf.disable_v2_behavior()

x = tf.placeholder(tf.float32, [None, 3, 4], name="x")
batch = tf.shape(x)[0]
flat = tf.reshape(x, [batch, x.get_shape()[1].value * 4])
print(x.shape, x.shape.as_list(), x.shape[1:], flat.shape, x.shape.ndims)

results = [
    x[0, 1:, ::2],
    x[..., -1],
    x[batch - 1, :, tf.newaxis, 0],
    tf.transpose(x, [2, 0, 1])[1],
    tf.concat([flat, flat * 2], axis=0)[:, :2],
    tf.stack(tf.unstack(x, axis=1)[:2], axis=1)[1],
    tf.split(x, 2, axis=2)[1][0],
    tf.squeeze(tf.expand_dims(tf.reduce_sum(x, [1, 2]), 0)),
    tf.tile(tf.slice(flat, [0, 0], [1, 2]), [2, 2]),
    tf.pad(tf.gather(flat, [3, 0], axis=1), [[1, 0], [0, 1]]),
    tf.cast(tf.argmax(x, 2), tf.int32),
    tf.size(x) + tf.rank(x),
]
with tf.Session() as sess:
    values = sess.run(results, {x: np.arange(24).reshape(2, 3, 4)})
for tensor, value in zip(results, values, strict=True):
    print(tensor, value.tolist())
