"""From corpus files to batches of arrays. Only `prepared` and `batches` need TensorFlow."""
