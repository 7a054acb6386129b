"""An embedding, trained with Adagrad to predict the next word."""

import scopeboard.engine as tf

tf.disable_v2_behavior()

words = "the quick brown fox jumps over the lazy dog and the quick cat naps"
vocabulary = sorted(set(words.split()))
ids = [vocabulary.index(word) for word in words.split()]

inputs = tf.placeholder(tf.int32, shape=[None])
labels = tf.placeholder(tf.int32, shape=[None])
embeddings = tf.Variable(tf.random_uniform([len(vocabulary), 6], -1.0, 1.0, seed=1))
weights = tf.Variable(tf.truncated_normal([len(vocabulary), 6], stddev=0.4, seed=2))
embed = tf.nn.embedding_lookup(embeddings, inputs)
logits = tf.matmul(embed, weights, transpose_b=True)
losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)
loss = tf.reduce_mean(losses)
train = tf.train.AdagradOptimizer(1.0).minimize(loss)

norm = tf.sqrt(tf.reduce_sum(tf.square(embeddings), 1, keepdims=True))
normalized = embeddings / norm
nearest = tf.nn.top_k(tf.matmul(normalized, normalized, transpose_b=True), k=2)

with tf.Session() as sess:
    tf.global_variables_initializer().run()
    for step in range(30):
        _, value = sess.run([train, loss], {inputs: ids[:-1], labels: ids[1:]})
        if step % 10 == 0:
            print(step, value)
    found = sess.run(nearest)
print(embed, [vocabulary[i] for i in found.indices[:, 1]], found.values[:3, 1])
