"""Specular gains against Sionna 0.19, an independent implementation on TensorFlow."""
