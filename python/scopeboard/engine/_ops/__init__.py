"""TensorFlow's functions. Each one names an op or a function of the engine, and orders its arguments."""
