"""A BERT-shaped Transformer whose layers can be run in two stages."""

import chex
import flax.linen as nn
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from dst_jax.batch import Role
from dst_jax.config import EncoderShape
from dst_jax.models.layers import ACTIVATIONS, mask_logits


class TransformerLayer(nn.Module):
    shape: EncoderShape
    dropout: float
    bfloat16: bool

    @nn.compact
    def __call__(
        self, hidden: Float[Array, "batch token width"], visible: Bool[Array, "batch token"], train: bool
    ) -> Float[Array, "batch token width"]:
        shape = self.shape
        batch, tokens = visible.shape
        chex.assert_shape(hidden, (batch, tokens, shape.width))

        # Weights, the softmax and the residual stream stay in float32 whatever the products are in.
        precision = jnp.bfloat16 if self.bfloat16 else jnp.float32

        def linear(name: str, inputs: Array, features: int = shape.width) -> Array:
            return nn.Dense(features, dtype=precision, name=name)(inputs)

        def add_and_normalise(name: str, residual: Array, change: Array) -> Array:
            change = nn.Dropout(self.dropout, deterministic=not train)(change)
            return nn.LayerNorm(shape.epsilon, name=name)(residual + change)

        query, key, value = (
            linear(name, hidden).reshape(batch, tokens, shape.heads, -1) for name in ("query", "key", "value")
        )
        logits = jnp.einsum("bqhd,bkhd->bhqk", query * query.shape[-1] ** -0.5, key).astype(jnp.float32)
        weights = nn.softmax(mask_logits(logits, visible[:, None, None, :])).astype(precision)
        attended = jnp.einsum("bhqk,bkhd->bqhd", weights, value).reshape(hidden.shape)
        hidden = add_and_normalise("attention_norm", hidden, linear("attention_out", attended))

        expanded = ACTIVATIONS[shape.activation](linear("expand", hidden, shape.feed_forward))
        return add_and_normalise("output_norm", hidden, linear("contract", expanded))


class Transformer(nn.Module):
    shape: EncoderShape
    dropout: float = 0.0
    bfloat16: bool = False

    def setup(self) -> None:
        shape, small = self.shape, nn.initializers.normal(0.02)
        self.words = nn.Embed(shape.vocabulary, shape.width, embedding_init=small)
        self.positions = nn.Embed(shape.positions, shape.width, embedding_init=small)
        self.roles = nn.Embed(len(Role), shape.width, embedding_init=small)
        self.embedding_norm = nn.LayerNorm(shape.epsilon)
        self.layers = [TransformerLayer(shape, self.dropout, self.bfloat16) for _ in range(shape.layers)]

    def embed(
        self, tokens: Int[Array, "batch token"], roles: Int[Array, "batch token"]
    ) -> Float[Array, "batch token width"]:
        chex.assert_equal_shape([tokens, roles])
        positions = self.positions(jnp.arange(tokens.shape[1]))
        return self.embedding_norm(self.words(tokens) + positions + self.roles(jnp.maximum(roles, 0)))

    def __call__(
        self,
        hidden: Float[Array, "batch token width"],
        visible: Bool[Array, "batch token"],
        layers: slice,
        train: bool = False,
    ) -> Float[Array, "batch token width"]:
        for layer in self.layers[layers]:
            hidden = layer(hidden, visible, train)
        return hidden
