"""Small pieces that several modules share."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float

# Finite, because a softmax over nothing but -inf is NaN.
IMPOSSIBLE = -1e9


def mask_logits(logits: Float[Array, "*shape"], allowed: Bool[Array, "*#shape"]) -> Float[Array, "*shape"]:
    return jnp.where(allowed, logits, IMPOSSIBLE)


def _bfloat16_product(left: Float[Array, "m k"], right: Float[Array, "k n"]) -> Float[Array, "m n"]:
    operands = left.astype(jnp.bfloat16), right.astype(jnp.bfloat16)
    # XLA's fast bfloat16 kernel for CPUs needs plain row-major operands. Without the barrier a
    # caller's transpose is folded into the product, which then runs at half the speed.
    return jnp.dot(*jax.lax.optimization_barrier(operands), preferred_element_type=jnp.float32)


@jax.custom_vjp
def mixed_precision_product(rows: Float[Array, "m k"], kernel: Float[Array, "k n"]) -> Float[Array, "m n"]:
    """Multiplies in bfloat16 and accumulates in float32, in both passes."""
    return _bfloat16_product(rows, kernel)


mixed_precision_product.defvjp(
    lambda rows, kernel: (_bfloat16_product(rows, kernel), (rows, kernel)),
    lambda saved, grad: (_bfloat16_product(grad, saved[1].T), _bfloat16_product(saved[0].T, grad)),
)


class Linear(nn.Module):
    """A dense layer with float32 weights and results, whose product may be taken in bfloat16."""

    features: int
    bfloat16: bool = False

    @nn.compact
    def __call__(self, inputs: Float[Array, "*rows width"]) -> Float[Array, "*rows features"]:
        width = inputs.shape[-1]
        kernel = self.param("kernel", nn.initializers.lecun_normal(), (width, self.features))
        bias = self.param("bias", nn.initializers.zeros, (self.features,))
        product = mixed_precision_product if self.bfloat16 else jnp.dot
        return product(inputs.reshape(-1, width), kernel).reshape(*inputs.shape[:-1], -1) + bias


def exact_gelu(inputs: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    """Flax's exact GELU goes through erfc, which costs a CPU several times as much as erf."""
    return 0.5 * inputs * (1 + jax.lax.erf(inputs * 0.5**0.5))


ACTIVATIONS = {"gelu": exact_gelu, "gelu_new": nn.gelu, "relu": nn.relu}
