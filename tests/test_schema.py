"""What a schema file says about slots, from reading it to labels, decoding and scoring."""

import json
import random

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from dst_jax import Context, Operation, UserError
from dst_jax.batch import Decoded, Extracted, Generated, Tagged
from dst_jax.config import AugmentConfig, Config, DataConfig
from dst_jax.config.slots import Slot
from dst_jax.families.geex import GeexBlueprint
from dst_jax.input_pipeline.augment.swaps import ValueSwapper
from dst_jax.input_pipeline.corpora.source import open_source
from dst_jax.input_pipeline.corpus import load_corpus, unify_labels
from dst_jax.input_pipeline.labels import make_examples
from dst_jax.input_pipeline.schema_file import read_schema_file
from dst_jax.models.tagger import wanted_tags
from dst_jax.scoring.metrics import score
from dst_jax.scoring.rules import RULES
from dst_jax.updates import turn_result
from tests.support import ROOT, dialogue, featuriser_for, schema_of

SLOTS = (
    Slot(name="size", values=("small", "Large"), synonyms={"Large": ("big", "family size")}),
    Slot(name="toppings", separator=", "),
    Slot(name="code", verbatim=True),
)
TRAIN = [
    dialogue(("", "small, ham and goat cheese, AB-07 note", {"size": "small", "toppings": "ham, goat cheese"})),
    dialogue(("", "AB-07 " * 9, {"code": "AB-07", "note": "a b c d e f g h i j k l m n o p q r s t u v w x y z"})),
]
SCHEMA = schema_of(TRAIN, *SLOTS)


@pytest.fixture(scope="module")
def featuriser():
    return featuriser_for(TRAIN, *SLOTS, lengths=(256,))


def as_labelled(featuriser, previous, user, state, gate=1.0, value=1.0):
    """The result of a model that answers exactly as the labels of this turn teach."""
    context = Context(previous, "", user)
    examples = make_examples(featuriser, [(context, state)], generate_all=True)
    targets = examples.targets
    # Each slot's target, or the blank one.
    of_slot = np.full((1, len(SCHEMA.slots)), -1)
    of_slot[0, targets.slots[:-1]] = np.arange(len(targets.slots) - 1)
    tokens = np.where(targets.tokens == featuriser.tokenizer.end_token, -1, targets.tokens)[of_slot]
    sure = np.ones(of_slot.shape)
    decoded = Decoded(
        examples.operations,
        gate * sure,
        Extracted(targets.starts[of_slot, 0], targets.ends[of_slot, 0], value * sure),
        Generated(tokens, np.full_like(tokens, -1), sure),
        Tagged(np.asarray(wanted_tags(targets, 256))[of_slot], sure),
    )
    blueprint = GeexBlueprint(Config(), SCHEMA, "", None, featuriser.lexicon)
    proposals = blueprint.proposals(featuriser, previous, featuriser.read(context), decoded, 0, 256)
    return turn_result(SCHEMA, previous, proposals, truncated=False)


@pytest.mark.parametrize(
    ("previous", "user", "toppings", "operation"),
    [
        ("", "ham and Jalapeño chillies", "ham, Jalapeño chillies", Operation.EXTRACT),
        ("ham", "olives tuna", "ham, olives, tuna", Operation.EXTRACT),
        ("ham, goat cheese", "tuna for the Goat-cheese", "ham, tuna", Operation.EXTRACT),
        ("ham, goat cheese", "only the first", "ham", Operation.GENERATE),
    ],
)
def test_items_are_added_and_removed(featuriser, previous, user, toppings, operation):
    result = as_labelled(featuriser, {"toppings": previous} if previous else {}, user, {"toppings": toppings})
    assert (result.state, result.updates["toppings"].operation) == ({"toppings": toppings}, operation)


def test_items_in_another_order_are_no_change(featuriser):
    assert as_labelled(featuriser, {"toppings": "ham, tuna"}, "tuna, ham", {"toppings": "tuna,ham"}).updates == {}


@pytest.mark.parametrize(("gate", "value", "state"), [(0.6, 0.5, {}), (0.9, 0.5, {"size": "small"})])
def test_a_value_must_be_likelier_than_no_new_value(featuriser, gate, value, state):
    assert as_labelled(featuriser, {}, "small", {"size": "small"}, gate, value).state == state


def test_a_synonym_is_extracted_as_its_value(featuriser):
    update = as_labelled(featuriser, {}, "Family size", {"size": "Large"}).updates["size"]
    assert (update.operation, update.value) == (Operation.EXTRACT, "Large")


def test_a_closed_slot_never_gets_an_unlisted_value(featuriser):
    assert as_labelled(featuriser, {"size": "small"}, "enormous", {"size": "enormous"}).state == {"size": "small"}


def test_a_verbatim_value_is_never_respelled_or_generated(featuriser):
    assert as_labelled(featuriser, {}, "It is ab 07", {"code": "ab 07"}).state == {"code": "ab 07"}
    assert as_labelled(featuriser, {}, "It is ab 07", {"code": "AB-07"}).state == {}
    assert featuriser.lexicon.spellings["code"].labels == {}


@given(st.text(max_size=8), st.text(min_size=1, max_size=12).map(str.strip), st.sampled_from(["code", "note"]))
def test_the_labelled_operations_lead_from_one_state_to_the_next(featuriser, around, value, slot):
    previous, state = {"size": "small", "toppings": "ham"}, {"toppings": "ham", slot: value}
    turn = Context(previous, "", f"{around} {value} {around}")
    operation = make_examples(featuriser, [(turn, state)], False).operations[0, SCHEMA.index[slot]]
    # Hypothesis fails the test if this leaves out many cases. They are the values that have no word in them.
    assume(operation == Operation.EXTRACT and value.lower() != "none")
    reached = as_labelled(featuriser, previous, turn.user, state).state
    assert RULES["exact"].apply(reached) == RULES["exact"].apply(state)


def test_labels_get_the_schemas_spelling_and_items_their_commonest():
    states = [{"size": "BIG", "toppings": "Ham,tuna,ham"}, {"toppings": "ham"}, {"toppings": "ham"}]
    first, *_ = unify_labels([dialogue(("", "", state)) for state in states], RULES["exact"], SCHEMA)
    assert first.states == [{"size": "Large", "toppings": "ham, tuna"}]


@pytest.mark.parametrize(("toppings", "accuracy"), [("Tuna,ham", 1), ("ham", 0), ("ham, tuna, olives", 0)])
def test_items_are_scored_as_a_set(toppings, accuracy):
    gold = dialogue(("", "", {"size": "big", "toppings": "ham, tuna"}))
    predicted = dialogue(("", "", {"size": "large", "toppings": toppings}))
    assert score([gold], [predicted], SCHEMA, RULES["exact"]).joint_accuracy == accuracy


def test_values_that_never_recur_are_swapped_too():
    train = [dialogue(("", f"It is N-{number}", {"code": f"N-{number}"})) for number in range(20)]
    swapper = ValueSwapper(AugmentConfig(swap_values=1, invent_values=1), featuriser_for(train), train)
    turns = [swapped.turns[0] for swapped in swapper.dialogues(random.Random(0))]
    assert all(turn.user == f"It is {turn.state['code']}" for turn in turns)
    assert turns != [original.turns[0] for original in train]


@pytest.mark.parametrize(
    ("slots", "message"),
    [
        ([{"name": "size", "seperator": ","}], "line 2: seperator: Extra inputs"),
        ([{"name": "size", "verbatim": True, "values": ["a"]}], "cannot have values"),
        ([{"name": "size", "values": ["a"], "synonyms": {"b": ["c"]}}], "not among the values"),
        ([{"name": "size", "synonyms": {"a": ["c"], "b": ["C"]}}], "'c' stands for 2 values"),
        ([{"name": "size", "values": ["a,b"], "separator": ","}], "has the separator"),
        ([], "lists no slots"),
        ([{"name": "sise"}], "Did you mean 'size'"),
        ([{"name": "size"}, {"name": "Size"}], "'size' twice"),
        ([{"name": "size", "values": ["small", "medium"]}], r"turn \d, slot 'size': Unknown value 'large'"),
    ],
)
def test_a_wrong_schema_is_refused_with_its_cause(tmp_path, slots, message):
    (tmp_path / "schema.json").write_text(json.dumps(slots, indent=1))
    with pytest.raises(UserError, match=message):
        load_corpus(
            open_source(ROOT / "examples/pizza.csv", DataConfig(slots=read_schema_file(tmp_path / "schema.json")))
        )


def test_a_schema_may_have_a_byte_order_mark_and_numbers(tmp_path):
    (tmp_path / "schema.json").write_bytes(b'\xef\xbb\xbf[\r\n{"name": "price", "values": [2, 1.50, true]}]\r\n')
    assert read_schema_file(tmp_path / "schema.json") == (Slot(name="price", values=("2", "1.50", "true")),)
