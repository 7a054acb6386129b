"""What `tf.train` has."""
