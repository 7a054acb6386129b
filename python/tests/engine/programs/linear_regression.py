"""A line, fitted by gradient descent."""

import scopeboard.engine as tf

tf.disable_v2_behavior()

W = tf.Variable([0.3], dtype=tf.float32)
b = tf.Variable([-0.3], dtype=tf.float32)
x = tf.placeholder(tf.float32)
y = tf.placeholder(tf.float32)
linear_model = W * x + b
loss = tf.reduce_sum(tf.square(linear_model - y))
train = tf.train.GradientDescentOptimizer(0.01).minimize(loss)

data = {x: [1, 2, 3, 4], y: [0, -1, -2, -3]}
sess = tf.Session()
sess.run(tf.global_variables_initializer())
print(loss, train.name, sess.run(loss, data))
for step in range(1000):
    sess.run(train, data)
    if step % 250 == 0:
        print(step, *sess.run([W, b, loss], data))
print(*sess.run([W, b, loss], data))
