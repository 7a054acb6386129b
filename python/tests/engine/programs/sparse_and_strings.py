"""Sparse tensors and strings."""

import scopeboard.engine as tf

tf.disable_v2_behavior()

sparse = tf.SparseTensor(
    indices=[[0, 0], [1, 2]], values=[1.0, 2.0], dense_shape=[3, 4]
)
dense = tf.sparse_tensor_to_dense(sparse, default_value=-1.0)
product = tf.sparse_tensor_dense_matmul(sparse, tf.ones([4, 2]))
fed = tf.sparse_placeholder(tf.string, name="fed")
names = tf.placeholder(tf.string, [None], name="names")
greeting = tf.string_join(["Hello", names], separator=", ") + "!"
distinct, places = tf.unique(names)

with tf.Session() as sess:
    print(sess.run(sparse), sess.run(dense), product.eval(), sep="\n")
    value = tf.SparseTensorValue([[0, 1], [1, 0]], ["a", "b"], [2, 2])
    print(sess.run(tf.sparse.to_dense(fed, "-"), {fed: value}))
    people = {names: ["Ada", "Zoë", b"Ada"]}
    print(greeting.eval(people), sess.run([distinct, places], people))
    print(tf.equal(names, "Ada").eval(people), names[1].eval(people).decode())
