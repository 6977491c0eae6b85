"""Turns GeeX's scores into decisions, running each decoder only for the slots that ask for it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float, Int

from dst_jax.batch import PADDING, Decoded, Extracted, Generated, Inputs, Tagged
from dst_jax.dialogue import Operation
from dst_jax.models.extractor import best_span
from dst_jax.models.geex import Constants, Encoded, GeeX, Selected
from dst_jax.models.generator import probability_of
from dst_jax.models.tagger import best_tags
from dst_jax.models.weights import Weights, apply


def constants_of(model: GeeX, weights: Weights) -> Constants:
    return apply(model, weights, GeeX.constants)


def decode(model: GeeX, max_value_tokens: int, weights: Weights, constants: Constants, inputs: Inputs) -> Decoded:
    encoded = apply(model, weights, GeeX.encode, constants, inputs)
    filled = (inputs.state_slots[:, :, None] == jnp.arange(len(model.paths))).any(axis=1)
    operations, probability = choose_operations(encoded.operation_logits, filled, model.config.update_threshold)
    extracted, slots = operations == Operation.EXTRACT, np.arange(len(model.paths))
    edited = extracted & np.isin(slots, model.list_slots)
    generated = (operations == Operation.GENERATE) | (extracted & np.isin(slots, model.respelt_slots))
    extract = partial(_extract, model, weights)
    generate = partial(_generate, model, weights, constants, max_value_tokens)
    return Decoded(
        operations,
        probability,
        _decode_where(extracted, encoded, extract),
        _decode_where(generated, encoded, generate),
        _decode_where(edited, encoded, partial(_tag, model, weights)) if model.list_slots else None,
    )


def choose_operations(
    logits: Float[Array, "batch slot operation"], filled: Bool[Array, "batch slot"], threshold: float
) -> tuple[Int[Array, "batch slot"], Float[Array, "batch slot"]]:
    """Decides whether a slot gets a value before deciding how, so the two ways do not split the vote."""
    chex.assert_shape(logits, (*filled.shape, len(Operation)))
    probabilities = nn.softmax(logits)
    carryover, generate, extract, null = (probabilities[..., operation] for operation in Operation)
    updated = generate + extract > threshold
    update = jnp.where(extract >= generate, Operation.EXTRACT, Operation.GENERATE)
    no_update = jnp.where(filled & (carryover >= null), Operation.CARRYOVER, Operation.NULL)
    return (
        jnp.where(updated, update, no_update),
        jnp.where(updated, generate + extract, jnp.maximum(carryover, null)),
    )


def _decode_where[Values: (Extracted, Generated, Tagged)](
    wanted: Bool[Array, "batch slot"], encoded: Encoded, decoder: Callable[[Selected], Values]
) -> Values:
    """Runs `decoder` on a small pool of the wanted slots at a time, for as many rounds as it takes."""
    pool = len(wanted)
    rows, slots = jnp.nonzero(wanted, size=wanted.size, fill_value=wanted.shape)

    def decode_pool(round_: Array, results: Values) -> Values:
        row, slot = (jax.lax.dynamic_slice_in_dim(index, round_ * pool, pool) for index in (rows, slots))
        values = decoder(encoded.select(row, slot))
        return jax.tree.map(lambda all_, new: all_.at[row, slot].set(new, mode="drop"), results, values)

    # Tracing is the larger part of start-up, and jit lets the shapes and the loop share one trace.
    decoder = jax.jit(decoder)
    shapes = jax.eval_shape(decoder, encoded.select(rows[:pool], slots[:pool]))
    blank = jax.tree.map(lambda shape: jnp.zeros(wanted.shape + shape.shape[1:], shape.dtype), shapes)
    return jax.lax.fori_loop(0, -(-wanted.sum() // pool), decode_pool, blank)


def _extract(model: GeeX, weights: Weights, selected: Selected) -> Extracted:
    return best_span(apply(model, weights, GeeX.extract, selected), selected.span_allowed)


def _tag(model: GeeX, weights: Weights, selected: Selected) -> Tagged:
    return best_tags(apply(model, weights, GeeX.tag, selected))


class _Progress(NamedTuple):
    step: Int[Array, ""]
    memory: Float[Array, "update decoder"]
    previous: Int[Array, " update"]
    writing: Bool[Array, " update"]
    values: Generated


def _generate(model: GeeX, weights: Weights, constants: Constants, max_tokens: int, selected: Selected) -> Generated:
    """Greedy decoding, until every value has ended."""
    pool, sources, vocabulary = len(selected.slots), selected.sources, jnp.array(model.value_vocabulary)
    candidates = jnp.concatenate([sources.tokens, jnp.tile(vocabulary, (pool, 1))], axis=1)

    def write_token(progress: _Progress) -> _Progress:
        step, writing, values = progress.step, progress.writing, progress.values
        memory, probabilities = apply(
            model, weights, GeeX.generate, constants, progress.memory, progress.previous[:, None], selected
        )
        # A token that is also in the sources stands there with its whole probability.
        in_sources = probability_of(sources.tokens, probabilities, vocabulary, sources)
        totals = jnp.concatenate([in_sources, probabilities.written[:, 0]], axis=1)
        totals = jnp.where((step == 0) & (candidates == model.end_token), 0, totals)
        token = candidates[jnp.arange(pool), totals.argmax(axis=1)]

        copies = (sources.tokens == token[:, None]) & sources.allowed
        source = jnp.where(copies, probabilities.copied[:, 0], -1).argmax(axis=1)
        continues = writing & (token != model.end_token)
        values = Generated(
            values.tokens.at[:, step].set(jnp.where(continues, token, PADDING)),
            values.sources.at[:, step].set(jnp.where(continues & copies.any(axis=1), source, PADDING)),
            values.probability * jnp.where(writing, totals.max(axis=1), 1),
        )
        return _Progress(step + 1, memory, token, continues, values)

    blank = jnp.full((pool, max_tokens), PADDING)
    start = _Progress(
        jnp.array(0),
        apply(model, weights, GeeX.initial_memory, selected),
        jnp.full(pool, model.end_token),
        jnp.ones(pool, bool),
        Generated(blank, blank, jnp.ones(pool)),
    )
    return jax.lax.while_loop(lambda at: at.writing.any() & (at.step < max_tokens), write_token, start).values
