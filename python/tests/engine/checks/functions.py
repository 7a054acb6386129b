"""The name, shape, dtype, value and gradient of each function that no program uses."""

import numpy as np

import scopeboard.engine as tf

tf.disable_v2_behavior()
x = tf.constant([[-1.5, 0.5, 2.5], [7.0, -0.25, 1.0]], name="x")
positive, flags, ints = tf.abs(x), x > 0, tf.constant([7, -7, 2], name="ints")
images = tf.reshape(tf.range(24.0), [1, 3, 4, 2]) / 10 * x[0, 1]
filters = tf.reshape(tf.range(16.0), [2, 2, 2, 2]) / 10
table = tf.Variable(tf.ones([3, 2]), name="table")
step = tf.constant(7, tf.int64, name="step")

UNARY = "negative sign square reciprocal exp sin cos tan erf floor ceil round is_nan is_finite identity"
BINARY = "subtract divide truediv realdiv floordiv mod floormod not_equal less less_equal greater greater_equal"
REDUCTIONS = "reduce_prod reduce_max reduce_min reduce_logsumexp"
ACTIVATIONS = "relu6 leaky_relu elu softplus softsign log_softmax l2_loss l2_normalize"
results = [
    *(getattr(tf, name)(x) for name in UNARY.split()),
    *(getattr(tf, name)(x, 0.75) for name in BINARY.split()),
    *(getattr(tf, name)(x, axis) for name in REDUCTIONS.split() for axis in (None, 1)),
    *(getattr(tf.nn, name)(x) for name in ACTIVATIONS.split()),
    *(function(positive) for function in (tf.rsqrt, tf.log1p, tf.math.log)),
    *(
        function(flags, [True, False, True])
        for function in (tf.logical_and, tf.logical_or, tf.logical_xor)
    ),
    *(function(flags, 1, keepdims=True) for function in (tf.reduce_all, tf.reduce_any)),
    *(
        function(x)
        for function in (tf.to_int32, tf.to_int64, tf.zeros_like, tf.transpose)
    ),
    *(flags & ~flags, flags | False, tf.logical_not(flags), x <= 1, x >= 1, 2 / x),
    *(
        tf.div(ints, 2),
        ints / 2,
        ints % 3,
        tf.to_float(ints),
        tf.identity(tf.round(ints)),
    ),
    *(x @ tf.transpose(x), np.ones([1, 2]) @ x, tf.add_n([x, x]), tf.norm(x, axis=0)),
    *tf.nn.moments(x, [0]),
    *tf.split(x, [1, -1], axis=1),
    *tf.clip_by_global_norm([x, positive], 2.0)[0],
    *(
        tf.boolean_mask(x, [False, True]),
        tf.identity(x[flags]),
        tf.reverse(x, [-1]),
        tf.diag(x[0]),
    ),
    *(
        tf.sequence_mask([1, 3], 3),
        tf.count_nonzero(ints - 2),
        tf.nn.zero_fraction(tf.nn.relu(x)),
    ),
    *(tf.losses.absolute_difference(positive, x), tf.losses.get_total_loss(False)),
    tf.clip_by_value(x, -1, 1),
    tf.clip_by_norm(x, 2.0),
    tf.global_norm([x, None, x]),
    tf.cumsum(x, 1, exclusive=True, reverse=True),
    tf.where_v2(flags, x, 0.0),
    tf.broadcast_to(x[0], [2, 3]),
    tf.convert_to_tensor([x[0, 0], 2]),
    tf.linspace(0.0, 1.0, 5),
    tf.eye(2, 3),
    tf.range(1, 2, 0.25),
    tf.ones([40, 30], tf.int64)[0, :2],
    tf.one_hot(ints, 3, 5, -1, axis=0),
    tf.shape(x, out_type=tf.int64),
    tf.sparse_to_dense([0, 2], [4], [1, 2]),
    tf.nn.softmax(x, axis=0),
    tf.nn.batch_normalization(x, 0.5, 2.0, 1.0, 3.0, 1e-3),
    tf.nn.in_top_k(
        [[1.0, 1.0, 0.0], [0.0, np.nan, 1.0], [3.0, 2.0, 1.0]], [1, 2, 1], 1
    ),
    tf.nn.dropout(x, rate=0.5, seed=1),
    tf.nn.avg_pool(images, 2, 2, "SAME"),
    tf.nn.conv1d(images[0], filters[0], 2, "VALID"),
    tf.nn.conv2d_transpose(images[:, :1, :2], filters, [1, 2, 4, 2], 2),
    tf.losses.sigmoid_cross_entropy(tf.ones_like(x), x, weights=[[2.0], [0.0]]),
    tf.losses.sparse_softmax_cross_entropy([0, 2], x),
    tf.train.cosine_decay(0.1, step, 10, alpha=0.1),
    tf.train.piecewise_constant(step, [3, 7, 9], [1.0, 0.5, 0.25, 0.1]),
    tf.scatter_add(table, [0, 0], [[1.0, 2.0], [3.0, 4.0]]),
    tf.scatter_sub(table, [2], [[1.0, 2.0]]),
    tf.is_variable_initialized(table),
]
initializers = [
    tf.ones_initializer(),
    tf.random_uniform_initializer(-1, 1, seed=1),
    tf.glorot_normal_initializer(seed=2),
    tf.variance_scaling_initializer(2.0, "fan_out", "untruncated_normal", seed=3),
]
with tf.variable_scope(None, "shared", regularizer=tf.nn.l2_loss):
    for index, initializer in enumerate(initializers):
        results.append(tf.get_variable(f"v{index}", [2, 1, 3], initializer=initializer))
results.append(tf.losses.get_regularization_loss())

with tf.Session() as sess:
    sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
    for y in results:
        slope = tf.gradients(y * y, x)[0] if y.dtype.is_floating else None
        slope = np.zeros([2, 3]) if slope is None else sess.run(slope)
        name = y.op.name.split("/")[0].rstrip("_0123456789")
        print(
            name,
            y.shape,
            y.dtype.base_dtype.name,
            sess.run(y).tolist(),
            slope.tolist(),
        )
