"""Several graphs, name scopes and device scopes."""

import scopeboard.engine as tf

tf.disable_v2_behavior()

other = tf.Graph()
with other.as_default():
    v = tf.constant(5, name="v")
    print(v.graph is other, tf.get_default_graph() is other)
print([op.name for op in other.get_operations()], (v * 2).graph is other)

with tf.name_scope("outer") as outer:
    a = tf.constant(1.0, name="a")
    with tf.name_scope("inner"), tf.device("/cpu:0"):
        b = tf.constant(2.0, name="b")
        c = tf.multiply(a, b)
with tf.name_scope("outer") as again:
    d = tf.add(c, 1, name=again)
with tf.name_scope(outer):
    e = tf.constant(3.0, name="a")
print(outer, b.name, c.name, c.device, d.name, e.name)

graph = tf.get_default_graph()
for node in graph.as_graph_def().node:
    print(node.name, node.op, list(node.input), node.device)
tf.add_to_collection("results", d)
graph.finalize()
with tf.Session(config=tf.ConfigProto(allow_soft_placement=True)) as sess:
    print(sess.run(graph.get_tensor_by_name("outer/inner/Mul:0")))
    print(sess.run(tf.get_collection("results")))
with tf.Session(graph=other) as sess:
    print(v.eval())
