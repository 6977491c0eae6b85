import itertools
import os
import random

import chex
import jax
import numpy as np
import pytest

from dst_jax import Context, Operation, UserError
from dst_jax.batch import PADDING
from dst_jax.config import AugmentConfig, Config, TrainConfig
from dst_jax.config.slots import Slot
from dst_jax.input_pipeline.augment.augmenter import Augmenter
from dst_jax.input_pipeline.augment.stale import StaleValues
from dst_jax.input_pipeline.batches import training_batches
from dst_jax.input_pipeline.corpora.synthetic import synthetic_dialogues
from dst_jax.input_pipeline.labels import make_examples
from dst_jax.input_pipeline.plan import plan_epoch
from dst_jax.input_pipeline.workers import built_ahead
from tests.support import dialogue, featuriser_for

TRAIN = list(synthetic_dialogues(12))
CONFIG = Config(train=TrainConfig(batch_size=8))
NO_CHANGE = {"swap_values": 0, "invent_values": 0, "drop_history": 0, "forget_update": 0}


@pytest.fixture(scope="module")
def featuriser():
    return featuriser_for(TRAIN, lengths=(16, 24, 64), context_tokens=0)


def take(featuriser, count, first_step=0, config=CONFIG, **settings):
    return list(itertools.islice(training_batches(config, featuriser, TRAIN, first_step, **settings), count))


def test_an_epoch_uses_every_turn_in_a_bucket_that_holds_it(featuriser):
    turns = [turn for conversation in TRAIN for turn in conversation.labelled_contexts()]
    examples = make_examples(featuriser, turns, generate_all=True)
    plan = plan_epoch(examples, 8, np.random.default_rng(0))
    assert set(plan.rows.ravel()) == set(range(len(turns)))
    assert plan.rows.size < len(turns) + 8
    assert (examples.lengths[plan.rows] <= plan.lengths[:, None]).all()
    assert len(set(plan.lengths)) > 1


def test_the_pool_holds_every_update_however_many_there_are():
    crowded = [dialogue(("", "a", {f"slot{n}": "a" for n in range(count)})) for count in (0, 1, 2, 20) * 4]
    batches = training_batches(CONFIG, featuriser_for(crowded), crowded, 0)
    for batch in itertools.islice(batches, 4):
        real = batch.targets.tokens[:, 0] != PADDING
        pooled = sorted(zip(batch.target_rows[real], batch.targets.slots[real], strict=True))
        assert pooled == sorted(zip(*np.nonzero(batch.operations == Operation.EXTRACT), strict=True))


def test_long_turns_with_many_updates_do_not_enlarge_the_pool_of_short_ones():
    many = {f"slot{n}": "a" for n in range(5)}
    mixed = [dialogue(("", "a", {"slot0": "a"})), dialogue(("", "a " * 20, many))] * 8
    batches = training_batches(CONFIG, featuriser_for(mixed, lengths=(16, 64), context_tokens=0), mixed, 0)
    pools = {batch.inputs.text_tokens.shape[1]: len(batch.target_rows) for batch in itertools.islice(batches, 2)}
    assert pools == {16: 8, 64: 40}


def test_a_batch_depends_only_on_seed_and_step(featuriser):
    batches = take(featuriser, 25)
    chex.assert_trees_all_equal(take(featuriser, 12, first_step=13), batches[13:])
    other_seed = take(featuriser, 1, config=CONFIG.model_copy(update={"seed": 1}))
    assert not np.array_equal(other_seed[0].inputs.text_tokens, batches[0].inputs.text_tokens)


def test_the_hosts_shares_make_up_the_whole_batch(featuriser):
    shares = [take(featuriser, 10, host=host, hosts=2) for host in range(2)]
    chex.assert_trees_all_equal(jax.tree.map(lambda *parts: np.concatenate(parts), *shares), take(featuriser, 10))


def test_workers_build_the_same_batches(featuriser):
    chex.assert_trees_all_equal(take(featuriser, 25, first_step=9, workers=2), take(featuriser, 25, first_step=9))


def test_cut_training_turns_are_reported(caplog):
    take(featuriser_for(TRAIN, lengths=(12,), context_tokens=0), 1)
    assert "longer than 12 tokens and were cut" in caplog.text


TOWNS = [f"{first}ville" for first in "abcdefghijklmn"]
TRIPS = [
    dialogue(
        ("", f"A train to {town}", {"to": town}),
        (f"To {town.title()}. Where from?", "From home", {"to": town, "from": "ely"}),
    )
    for town in TOWNS * 2
]


def augmented(**settings):
    augmenter = Augmenter(AugmentConfig(**NO_CHANGE | settings), featuriser_for(TRIPS), TRIPS)
    return list(augmenter.turns(random.Random(0)))


def test_with_nothing_switched_on_the_turns_are_unchanged():
    assert augmented() == [turn for trip in TRIPS for turn in trip.labelled_contexts()]


@pytest.mark.parametrize("invent", [0, 1])
def test_a_swapped_value_changes_in_text_and_states_alike(invent):
    second_turns = augmented(swap_values=1, invent_values=invent)[1::2]
    for context, state in second_turns:
        assert context.history == [("", f"A train to {state['to']}")]
        assert context.system == f"To {state['to'].title()}. Where from?"
        assert state == {"to": context.state["to"], "from": "ely"}
    assert all(state["to"] in TOWNS for _, state in second_turns) != invent
    assert [state["to"] for _, state in second_turns] != TOWNS * 2


@pytest.mark.parametrize(("train", "invented"), [(TRIPS, True), (TRIPS * 2, False)])
def test_a_slot_whose_labels_recur_can_be_spared_made_up_values(train, invented):
    config = AugmentConfig(swap_values=1, invent_values=1, invent_for_settled=False)
    turns = Augmenter(config, featuriser_for(train), train).turns(random.Random(0))
    assert any(state["to"] not in TOWNS for _, state in turns) == invented


def test_a_lookalike_keeps_part_of_a_known_value_and_is_never_a_mere_slip_of_one():
    featuriser, config = featuriser_for(TRIPS * 2), AugmentConfig(swap_values=1, invent_values=1, lookalikes=1)
    towns = {state["to"] for _, state in Augmenter(config, featuriser, TRIPS * 2).turns(random.Random(0))} - {*TOWNS}
    assert len(towns) > len(TOWNS)
    assert all(town.endswith("lle") or town[1:3] == "vi" for town in towns)
    assert all(featuriser.label("to", town) == town for town in towns)


def test_a_forgotten_update_is_still_in_the_target():
    context, state = augmented(forget_update=1)[1]
    assert (context.state, state["to"]) == ({}, TOWNS[0])


@pytest.mark.parametrize(
    ("before", "user", "after", "made_stale"),
    [
        ({}, "For 2", {"people": "2"}, {"people"}),
        ({"people": "2"}, "Yes, for 2", {"people": "2"}, {"people"}),
        ({"people": "2"}, "Thanks", {"people": "2"}, set()),
        ({"people": "2"}, "For 2 nights", {"people": "2", "nights": "2"}, {"nights"}),
        ({}, "With 2", {"extras": "2"}, set()),
    ],
)
def test_only_a_slot_that_the_turn_sets_is_given_a_stale_value(before, user, after, made_stale):
    train = [dialogue(("", "7", dict.fromkeys(["people", "nights", "extras"], "7")))]
    stale = StaleValues(1, featuriser_for(train, Slot(name="extras", separator=",")), train)
    context = stale.put_into(Context(before, "", user), after, random.Random(0))
    assert context.state == before | dict.fromkeys(made_stale, "7")


def test_a_stale_value_leaves_the_target_as_it_was():
    first_turns = augmented(stale_values=1)[::2]
    assert [state for _, state in first_turns] == [trip.states[0] for trip in TRIPS]
    assert any(context.state["to"] != state["to"] for context, state in first_turns)


def test_a_worker_that_dies_gives_a_message():
    with pytest.raises(UserError, match="An input worker died"):
        next(built_ahead(os._exit, 1, workers=1))
