import functools

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from dst_jax import Operation
from dst_jax.batch import PADDING, Inputs
from dst_jax.config import Config, EncoderShape, ModelConfig, TrainConfig
from dst_jax.input_pipeline.batches import training_batches
from dst_jax.models.decoding import choose_operations, constants_of, decode
from dst_jax.models.extractor import SpanExtractor, SpanScores, best_span
from dst_jax.models.geex import GeeX
from dst_jax.models.generator import Gru
from dst_jax.models.hierarchy import FlatSlots, HierarchicalAttention
from dst_jax.models.loss import geex_losses
from dst_jax.models.transformer import TransformerLayer
from dst_jax.models.weights import apply, random_weights
from dst_jax.schema import SlotPath
from tests.support import dialogue, featuriser_for

KEY = jax.random.key(0, impl="rbg")
TRAIN = [
    dialogue(
        ("", "A hotel in the north on monday", {"hotel-area": "north", "hotel-book day": "monday"}),
        ("Anything else?", "A bar nearby", {"hotel-area": "north", "bar-area": "north"}),
        ("Which bar?", "The red lion", {"bar-area": "north", "bar-name": "red lion"}),
        ("Done.", "Thanks", {"bar-area": "north", "bar-name": "red lion"}),
    )
]
PATHS = tuple(map(SlotPath.of, ["hotel-area", "bar-area", "hotel-day", "hotel-book day"]))


SHAPES = {
    "ours": {"join_layer": -1, "slot_layers": 1},
    "the paper's": {"join_layer": 0, "slot_layers": 0, "pool_values": False},
}


@pytest.fixture(scope="module", params=SHAPES)
def built(request):
    """A model with random weights, and a batch of all four turns."""
    featuriser = featuriser_for(TRAIN, lengths=(16,), context_tokens=0)
    model = GeeX(
        ModelConfig(**SHAPES[request.param], decoder_width=8),
        EncoderShape(featuriser.tokenizer.size, positions=32, width=8, feed_forward=16, heads=2, layers=2),
        featuriser.schema.paths,
        featuriser.lexicon.value_vocabulary,
        featuriser.tokenizer.end_token,
    )
    batch = next(training_batches(Config(train=TrainConfig(batch_size=4)), featuriser, TRAIN, 0))
    rng = np.random.default_rng(0)
    shapes = jax.eval_shape(lambda: random_weights(model, KEY, batch))
    return model, {name: rng.normal(0, 0.5, leaf.shape).astype(np.float32) for name, leaf in shapes.items()}, batch


def test_every_parameter_gets_gradient(built):
    model, weights, batch = built
    gradients = jax.jit(jax.grad(lambda w: sum(geex_losses(apply(model, w, GeeX.__call__, batch), batch))))(weights)
    chex.assert_tree_all_finite(gradients)
    # A softmax ignores what is added to all of its keys, but BERT has this bias, so we do too.
    idle = [name for name, gradient in gradients.items() if np.abs(gradient).max() < 1e-9 and "key/bias" not in name]
    assert idle == []


def test_padding_and_batching_change_nothing(built):
    model, weights, batch = built
    run = jax.jit(functools.partial(decode, model, 4, weights, constants_of(model, weights)))
    together = run(batch.inputs)
    for row in range(4):
        padded = Inputs(
            *(
                np.pad(array[row : row + 1], ((0, 0), (0, extra)), constant_values=filler)
                for array, extra, filler in zip(batch.inputs, (8, 8, 3, 3), (7, PADDING, 9, PADDING), strict=True)
            )
        )
        alone, expected = run(padded), jax.tree.map(lambda array, row=row: array[row : row + 1], together)
        # Positions in the state move up when the text before them grows.
        sources = alone.generated.sources
        generated = alone.generated._replace(sources=np.where(sources >= 16, sources - 8, sources))
        chex.assert_trees_all_close(alone._replace(generated=generated), expected, atol=1e-5)


@pytest.mark.parametrize("operation", [Operation.GENERATE, Operation.EXTRACT])
def test_a_decoder_runs_for_all_the_slots_that_ask_and_no_others(built, operation):
    model, weights, batch = built
    constant = {"scale": np.zeros(8, np.float32), "bias": np.ones(8, np.float32)}
    weights = weights | {f"{norm}_norm/{name}": v for norm in ("output", "skip") for name, v in constant.items()}
    weights["gate/kernel"] = np.tile(np.eye(4, dtype=np.float32)[operation], (8, 1))
    decoded = jax.jit(decode, static_argnums=(0, 1))(model, 4, weights, constants_of(model, weights), batch.inputs)
    assert ((decoded.generated.probability > 0) == (operation == Operation.GENERATE)).all()
    assert ((decoded.extracted.probability > 0) == (operation == Operation.EXTRACT)).all()


def test_writing_and_copying_form_one_distribution_over_text_state_and_vocabulary(built):
    model, weights, batch = built

    @jax.jit
    def first_step(inputs):
        selected = apply(model, weights, GeeX.encode, constants_of(model, weights), inputs).select(
            jnp.arange(4), jnp.arange(4)
        )
        memory = apply(model, weights, GeeX.initial_memory, selected)
        return apply(
            model,
            weights,
            GeeX.generate,
            constants_of(model, weights),
            memory,
            jnp.full((4, 1), model.end_token),
            selected,
        )[1]

    written, copied = first_step(batch.inputs)
    np.testing.assert_allclose(written.sum(axis=-1) + copied.sum(axis=-1), 1, rtol=1e-5)
    in_use = np.concatenate([batch.inputs.text_roles, batch.inputs.state_slots], axis=1) != PADDING
    np.testing.assert_array_equal(copied[:, 0] > 0, in_use)


def test_wrong_shapes_are_refused_at_the_boundary(built):
    model, weights, batch = built
    with pytest.raises(AssertionError, match="Chex"):
        apply(
            model,
            weights,
            GeeX.encode,
            constants_of(model, weights),
            batch.inputs._replace(state_slots=batch.inputs.state_slots[:, 1:]),
        )


@pytest.fixture(scope="module")
def hierarchy():
    module = HierarchicalAttention(PATHS, 16)
    return module, jax.jit(lambda: random_weights(module, KEY))()


def test_states_differ_when_any_one_level_differs(hierarchy):
    hotel_area, bar_area, hotel_day, hotel_book_day = apply(*hierarchy, HierarchicalAttention.__call__)
    for first, second in [(hotel_area, bar_area), (hotel_day, hotel_book_day), (hotel_area, hotel_day)]:
        assert np.abs(first - second).max() > 0.1


def test_a_shared_node_gets_gradient_from_each_state_that_uses_it(hierarchy):
    module, weights = hierarchy
    jacobian = jax.jit(jax.jacobian(lambda w: apply(module, w, HierarchicalAttention.__call__)))(weights)
    from_each_state = np.linalg.norm(jacobian["slot/node_area"], axis=(1, 2))
    assert from_each_state[:2].min() > from_each_state[2:].max()


def test_slot_vectors_do_not_depend_on_the_order_of_slots(hierarchy):
    module, weights = hierarchy
    backwards = apply(HierarchicalAttention(PATHS[::-1], 16), weights, HierarchicalAttention.__call__)
    np.testing.assert_allclose(backwards[::-1], apply(module, weights, HierarchicalAttention.__call__), atol=1e-5)


def test_flat_slots_share_nothing():
    module = FlatSlots(PATHS, 4)
    jacobian = jax.jacobian(lambda w: apply(module, w, FlatSlots.__call__))(random_weights(module, KEY))
    assert [np.count_nonzero(np.abs(of_node).sum(axis=(1, 2))) for of_node in jacobian.values()] == [1] * len(PATHS)


def test_a_slot_layer_gives_the_slots_what_a_whole_layer_would():
    layer = TransformerLayer(EncoderShape(1, 1, width=8, feed_forward=16, heads=2, layers=1), 0.0, False)
    arguments = jax.random.normal(KEY, (2, 5, 8)), jnp.ones((2, 5), bool), False
    whole, variables = layer.init_with_output(KEY, *arguments, 0)
    part = layer.apply(variables, *arguments, 3)
    np.testing.assert_array_equal(part[:, :3], arguments[0][:, :3])
    np.testing.assert_allclose(part[:, 3:], whole[:, 3:], atol=1e-5)


def test_the_gru_equals_flaxs():
    memory, inputs = jax.random.normal(KEY, (2, 4)), jax.random.normal(KEY, (2, 3, 4))
    (_, ours), variables = Gru().init_with_output(KEY, memory, inputs)
    kernels = {"i": variables["params"]["read"]["kernel"], "h": variables["params"]["kernel"]}
    cell = {
        side + gate: {"kernel": part} | ({} if side + gate in ("hr", "hz") else {"bias": np.zeros(4)})
        for side, kernel in kernels.items()
        for gate, part in zip("nrz", np.split(kernel, 3, axis=1), strict=True)
    }
    theirs = nn.RNN(nn.GRUCell(4)).apply({"params": {"cell": cell}}, inputs, initial_carry=memory)
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_a_teachers_opinion_takes_its_share_of_the_target(built):
    model, weights, batch = built
    scores = jax.jit(lambda: apply(model, weights, GeeX.__call__, batch))()

    def gradient(*teacher):
        return jax.grad(lambda x: sum(geex_losses(scores._replace(operation_logits=x), batch, *teacher)))(
            scores.operation_logits
        )

    np.testing.assert_allclose(gradient(nn.softmax(scores.operation_logits), 0.75), gradient() / 4, atol=1e-6)


def test_the_end_of_a_span_depends_on_its_start():
    arguments = jax.random.normal(KEY, (1, 4)), jax.random.normal(KEY, (1, 5, 4)), jnp.ones((1, 5), bool)
    module = SpanExtractor()
    weights = jax.jit(lambda: random_weights(module, KEY, *arguments))()
    moved = {name: -weight if name == "start/Dense_0/kernel" else weight for name, weight in weights.items()}
    before, after = (apply(module, w, SpanExtractor.__call__, *arguments).end for w in (weights, moved))
    assert np.abs(before - after).max() > 1e-3


def test_a_span_runs_forwards_inside_one_utterance():
    allowed = jnp.array([[True, True, True, False, True]])
    scores = SpanScores(jnp.log(jnp.array([[0.1, 0.8, 0.1, 0, 0]])), jnp.log(jnp.array([[0.4, 0, 0.1, 0, 0.5]])))
    start, end, probability = best_span(scores, allowed)
    assert (start.item(), end.item(), probability.item()) == (1, 2, pytest.approx(0.08))


def test_a_span_does_not_run_from_one_mention_to_another_but_a_sure_one_may_be_long():
    def span_of(starts, ends):
        scores = (
            jnp.log(jnp.full(40, 1e-4).at[jnp.array(list(at))].set(list(at.values())))[None] for at in (starts, ends)
        )
        return tuple(index.item() for index in best_span(SpanScores(*scores), jnp.ones((1, 40), bool))[:2])

    assert span_of({2: 0.6, 15: 0.4}, {3: 0.45, 16: 0.55}) == (2, 3)
    assert span_of({2: 0.99}, {3: 0.01, 38: 0.98}) == (2, 38)


def test_the_two_ways_to_update_do_not_split_the_vote():
    probabilities = jnp.array([[[0.4, 0.25, 0.35, 0.0], [0.5, 0.1, 0.1, 0.3], [0.5, 0.1, 0.1, 0.3], [0.1, 0, 0, 0.9]]])
    operations, _ = choose_operations(jnp.log(probabilities), jnp.array([[True, True, False, True]]), 0.5)
    assert operations.tolist() == [[Operation.EXTRACT, Operation.CARRYOVER, Operation.NULL, Operation.NULL]]


def test_bfloat16_is_close_to_float32(built):
    model, weights, batch = built
    exact, rounded = (
        jax.jit(
            lambda model=model: (
                apply(model, weights, GeeX.encode, constants_of(model, weights), batch.inputs).operation_logits
            )
        )()
        for model in (model, model.clone(bfloat16=True))
    )
    assert rounded.dtype == jnp.float32
    assert 0 < np.abs(rounded - exact).max() < 0.05 * np.abs(exact).max()
