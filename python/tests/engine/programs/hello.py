"""Constants, strings and a first session."""

import scopeboard.engine as tf

tf.disable_v2_behavior()

hello = tf.constant("Hello, TensorFlow!")
node1 = tf.constant(3.0, dtype=tf.float32)
node2 = tf.constant(4.0)
node3 = tf.add(node1, node2)
print(node1, node2, repr(node3))

sess = tf.Session()
print(sess.run(hello), sess.run(hello + " Bye."), sess.run([node1, node2]))
print("sum:", sess.run(node3), type(sess.run(node3)).__name__)

matrix1 = tf.constant([[3.0, 3.0]])
matrix2 = tf.constant([[2.0], [2.0]])
product = tf.matmul(matrix1, matrix2)
print(product, product.get_shape(), repr(product.shape), sess.run(product))
print(sess.run(tf.constant([1, 2], tf.float32, shape=[2, 3])))
print(sess.run(tf.zeros([2, 2], tf.int32)), sess.run(tf.ones_like(matrix1)))
print(sess.run(tf.range(3, 18, 3)), sess.run(tf.fill([2], 8)))
sess.close()
