"""Small pieces that several modules share."""

from collections.abc import Callable

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float

# Finite, because a softmax over nothing but -inf is NaN.
IMPOSSIBLE = -1e9


def mask_logits(logits: Float[Array, "*shape"], allowed: Bool[Array, "*#shape"]) -> Float[Array, "*shape"]:
    return jnp.where(allowed, logits, IMPOSSIBLE)


def exact_gelu(inputs: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    """Flax's exact GELU goes through erfc, which costs a CPU several times as much as erf."""
    return 0.5 * inputs * (1 + jax.lax.erf(inputs * 0.5**0.5))


ACTIVATIONS: dict[str, Callable[[Array], Array]] = {"gelu": exact_gelu, "gelu_new": nn.gelu, "relu": nn.relu}
