"""Imports TensorFlow for input only: quietly, and without taking the accelerators from JAX."""

import os

# JAX has already set this to 1, at which every pause for compiling is reported as starvation.
os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

import tensorflow as tf
import tensorflow_datasets as tfds

tf.config.set_visible_devices([], "GPU")

__all__ = ["tf", "tfds"]
