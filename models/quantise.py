"""Embeddings in 8 bits and kernels in 16, for keeping and shipping. A model always runs in float32."""

import numpy as np

from dst_jax.models.weights import Weights

_SCALE = "_scale"
# Smaller matrices would save little, and the gate's decides everything.
MIN_SIZE = 2**15


def quantise(weights: Weights) -> Weights:
    """Gives each row of an embedding, and each column of a kernel, its own scale."""
    stored = {}
    for name, weight in weights.items():
        stored[name] = weight = np.asarray(weight)
        if weight.ndim == 2 and weight.size >= MIN_SIZE:
            is_kernel = name.endswith("kernel")
            largest = np.abs(weight).max(axis=0 if is_kernel else 1, keepdims=True)
            stored[name + _SCALE] = scale = np.where(largest > 0, largest / 127, 1).astype(np.float32)
            scaled = weight / scale
            # Kernels in 8 bits can cost 0.3 points of joint goal accuracy.
            stored[name] = scaled.astype(np.float16) if is_kernel else np.round(scaled).astype(np.int8)
    return stored


def dequantise(stored: Weights) -> Weights:
    """Weights that were not quantised pass through."""
    scales = {name: stored[name + _SCALE] for name, weight in stored.items() if weight.dtype in (np.int8, np.float16)}
    return {
        name: weight * scales[name] if name in scales else weight
        for name, weight in stored.items()
        if not (name.endswith(_SCALE) and name.removesuffix(_SCALE) in scales)
    }
