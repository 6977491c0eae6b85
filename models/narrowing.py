"""Shrinks the feed-forward blocks of a pretrained Transformer, which hold two thirds of its arithmetic."""

import dataclasses

import flax.linen as nn
import jax
import numpy as np
from jax import Array
from jaxtyping import Float

from dst_jax.batch import Inputs, is_real
from dst_jax.config import EncoderShape
from dst_jax.models.layers import ACTIVATIONS
from dst_jax.models.transformer import Transformer
from dst_jax.models.weights import Weights, as_variables

# Keeps the fit near the pretrained weights in the directions that the sample does not show.
RIDGE = 1e-3


def narrowed(shape: EncoderShape, weights: Weights, units: int, sample: Inputs) -> tuple[EncoderShape, Weights]:
    """Keeps `units` hidden units of each block, and refits its output to do the others' work on the sample."""
    weights = dict(weights)
    for layer, every_position in enumerate(_activations(shape, weights, sample)):
        activations = np.asarray(every_position)[is_real(sample.text_roles)].astype(np.float64)
        expand, contract = (f"transformer/layers_{layer}/{part}" for part in ("expand", "contract"))
        output = np.asarray(weights[f"{contract}/kernel"])
        gain = np.linalg.norm(output, axis=1)
        covariance, mean = np.cov(activations, rowvar=False), activations.mean(axis=0)
        covariance += RIDGE * covariance.diagonal().mean() * np.eye(len(mean))
        kept = _least_redundant(covariance * np.outer(gain, gain), units)
        refitted = np.linalg.solve(covariance[np.ix_(kept, kept)], covariance[kept] @ output)
        changed = {
            f"{expand}/kernel": weights[f"{expand}/kernel"][:, kept],
            f"{expand}/bias": weights[f"{expand}/bias"][kept],
            f"{contract}/kernel": refitted,
            f"{contract}/bias": weights[f"{contract}/bias"] + mean @ output - mean[kept] @ refitted,
        }
        weights |= {name: np.ascontiguousarray(weight, np.float32) for name, weight in changed.items()}
    return dataclasses.replace(shape, feed_forward=units), weights


def _least_redundant(covariance: Float[np.ndarray, "unit unit"], count: int) -> list[int]:
    """Each choice is the unit with the most variance that the earlier ones cannot predict: pivoted Cholesky."""
    chosen, factor, unexplained = [], np.zeros((count, len(covariance))), covariance.diagonal().copy()
    for row in range(count):
        chosen.append(unit := int(unexplained.argmax()))
        factor[row] = (covariance[unit] - factor[:row, unit] @ factor[:row]) / np.sqrt(unexplained[unit])
        unexplained -= factor[row] ** 2
    return chosen


def _activations(shape: EncoderShape, weights: Weights, sample: Inputs) -> list[Float[Array, "turn token unit"]]:
    def read(model: Transformer) -> Array:
        return model(model.embed(sample.text_tokens, sample.text_roles), is_real(sample.text_roles), slice(None))

    def is_expansion(module: nn.Module, _method: str) -> bool:
        return module.name == "expand"

    @jax.jit
    def activations(weights: Weights) -> list[Array]:
        variables = {"params": as_variables(weights)["params"]["transformer"]}
        _, seen = Transformer(shape).apply(variables, method=read, capture_intermediates=is_expansion)
        layers = (seen["intermediates"][f"layers_{layer}"] for layer in range(shape.layers))
        return [ACTIVATIONS[shape.activation](layer["expand"]["__call__"][0]) for layer in layers]

    return activations(weights)
