"""The span extractor (GeeX eq. 4): the answer pointer of Hu et al. 2018."""

from typing import NamedTuple

import chex
import flax.linen as nn
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float

from dst_jax.batch import Extracted
from dst_jax.models.layers import mask_logits

# In nats. With two mentions, the start of one and the end of the other would score as well as either.
COST_PER_TOKEN = 0.1
# Without these, a close call would lose the "North" of "North House".
FREE_TOKENS = 4


class SpanScores(NamedTuple):
    """Log-probabilities of each token being a value's first and last."""

    start: Float[Array, "update text"]
    end: Float[Array, "update text"]


def compare(first: Float[Array, "*rows width"], second: Float[Array, "*rows width"]) -> Float[Array, "*rows _"]:
    """Hu et al. also append the difference, which a dense layer can form from these."""
    return jnp.concatenate([first, second, first * second], axis=-1)


class Pointer(nn.Module):
    @nn.compact
    def __call__(
        self,
        query: Float[Array, "update width"],
        text: Float[Array, "update text width"],
        allowed: Bool[Array, "update text"],
    ) -> Float[Array, "update text"]:
        features = compare(text, jnp.broadcast_to(query[:, None], text.shape))
        logits = nn.Dense(1, use_bias=False)(nn.tanh(nn.Dense(text.shape[-1] // 2)(features)))
        # A direct match between slot and token is learnt sooner than one through the dense layers.
        match = jnp.einsum("utw,uw->ut", text, query) * text.shape[-1] ** -0.5
        return nn.log_softmax(mask_logits(logits[..., 0] + match, allowed))


class SpanExtractor(nn.Module):
    """Points at the start, fuses what it read there into the query, then points at the end."""

    @nn.compact
    def __call__(
        self,
        slots: Float[Array, "update _"],
        text: Float[Array, "update text width"],
        allowed: Bool[Array, "update text"],
    ) -> SpanScores:
        chex.assert_equal_shape_prefix([slots, text, allowed], 1)
        chex.assert_shape(allowed, text.shape[:2])
        width = text.shape[-1]
        query = nn.Dense(width, name="query")(slots)
        start = Pointer(name="start")(query, text, allowed)

        evidence = compare(query, jnp.einsum("ut,utw->uw", jnp.exp(start), text))
        gate = nn.sigmoid(nn.Dense(width, name="fusion_gate")(evidence))
        fused = gate * nn.relu(nn.Dense(width, name="fusion")(evidence)) + (1 - gate) * query
        return SpanScores(start, Pointer(name="end")(fused, text, allowed))


def best_span(scores: SpanScores, allowed: Bool[Array, "update text"]) -> Extracted:
    """The likeliest span that runs forwards and stays inside one utterance."""
    length = allowed.shape[1]
    utterance = jnp.cumsum(~allowed, axis=1)
    legal = jnp.triu(utterance[:, :, None] == utterance[:, None, :])
    pairs = mask_logits(scores.start[:, :, None] + scores.end[:, None, :], legal).reshape(-1, length**2)
    starts, ends = jnp.divmod(jnp.arange(length**2), length)
    best = (pairs - COST_PER_TOKEN * jnp.maximum(ends + 1 - starts - FREE_TOKENS, 0)).argmax(axis=1)
    return Extracted(starts[best], ends[best], jnp.exp(pairs[jnp.arange(len(best)), best]))
