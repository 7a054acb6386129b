"""Variables and an interactive session."""

import scopeboard.engine as tf

tf.disable_v2_behavior()

sess = tf.InteractiveSession()
state = tf.Variable(0, name="counter")
one = tf.constant(1)
update = tf.assign(state, tf.add(state, one))
x = tf.Variable([1.0, 2.0])
twice = tf.Variable(x.initialized_value() * 2.0, name="twice")
print(state, x.name, update)

state.initializer.run()
print(state.eval())
for _ in range(3):
    print(update.eval())

tf.global_variables_initializer().run()
print(twice.eval(), tf.subtract(x, [3.0, 3.0]).eval())
print(sess.run(x.assign_add([10.0, 20.0])), sess.run(x.assign_sub([1.0, 1.0])))
x.load([5.0, 6.0])
print(x.eval(), state.eval(), [v.name for v in tf.global_variables()])
sess.close()
