import dataclasses

import numpy as np
import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

from dst_jax import Context, Operation, Span
from dst_jax.batch import PADDING, Role
from dst_jax.config import FeatureConfig
from dst_jax.config.slots import Slot
from dst_jax.input_pipeline.features import Featuriser, learn_lexicon
from dst_jax.input_pipeline.labels import label_turn, make_examples
from dst_jax.input_pipeline.tokenizer import Tokenizer, tokenizer_from_texts
from dst_jax.input_pipeline.values import extracted_value, generated_value
from dst_jax.schema import SlotPath
from tests.support import dialogue, featuriser_for, schema_of

CARRYOVER, GENERATE, EXTRACT, NULL = Operation

# GeeX table 3, which is MultiWOZ dialogue MUL1647: each turn's text and its labelled changes.
TABLE_3 = [
    (
        "",
        "Hello I am looking for a place to dine in the centre of town that needs to be cheaply priced.",
        {"restaurant-pricerange": ("cheap", GENERATE), "restaurant-area": ("centre", EXTRACT)},
    ),
    (
        "I have 15 different restaurants available. What type of food would you like them to serve?",
        "I would like it to have scandinavian food.",
        {"restaurant-food": ("scandinavian", EXTRACT)},
    ),
    (
        "Unfortunately none of them serve scandanavian food.",
        "Yes, do any serve Modern European food instead?",
        {"restaurant-food": ("modern european", EXTRACT)},
    ),
    ("Can I make you a reservation?", "No thank you. But can I get the address?", {}),
    (
        "They are located at Quayside Off Bridge Street.",
        "I also need a train that depart bishops stortford and goes to cambridge.",
        {"train-departure": ("bishops stortford", EXTRACT), "train-destination": ("cambridge", EXTRACT)},
    ),
    (
        "Can you please tell me what day you would like your train and what time?",
        "I am leaving on Monday after 13:15 in the afternoon.",
        {"train-leaveat": ("13:15", EXTRACT), "train-day": ("monday", EXTRACT)},
    ),
    (
        "Okay I have booked you a train ticket for 1 person leaving at 13:29.",
        "I apologize, I forgot to mention that I'll be needing 6 tickets, not just 1.",
        {"train-book people": ("6", EXTRACT)},
    ),
    ("Okay! I've changed your reservation for 6 tickets rather than one.", "Thanks, I can't wait!", {}),
]

ORDERS = [
    dialogue(
        ("", "A red hat for two at 19:30", {"colour": "red", "count": "2", "time": "19:30", "code": "A-1"}),
        ("Which town?", "New York", {"colour": "red", "town": "new york"}),
    )
]


@pytest.fixture(scope="module")
def featuriser():
    return featuriser_for(ORDERS, lengths=(16, 64), context_tokens=16)


def test_operations_match_table_3_of_the_paper():
    state, turns, expected = {}, [], []
    for system, user, changes in TABLE_3:
        expected.append(dict.fromkeys(state, CARRYOVER) | {slot: change[1] for slot, change in changes.items()})
        state = state | {slot: change[0] for slot, change in changes.items()}
        turns.append((system, user, state))
    conversation = dialogue(*turns)
    featuriser = featuriser_for([conversation], context_tokens=0, learn_spellings=False)

    examples = make_examples(featuriser, list(conversation.labelled_contexts()), generate_all=False)

    slots = featuriser.schema.slots
    assert examples.operations.tolist() == [[turn.get(slot, NULL) for slot in slots] for turn in expected]
    assert (examples.targets.tokens[:, 0] != PADDING).sum() == 1


def test_slot_names_give_the_hierarchy():
    assert SlotPath.of("hotel-book day") == ("hotel", "book", "day")
    assert SlotPath.of("hotel-area") == ("hotel", "inform", "area")
    assert SlotPath.of("size") == ("", "inform", "size")


def test_a_removed_value_is_null(featuriser):
    examples = make_examples(featuriser, [(Context({"colour": "red"}, "", "Any"), {})], generate_all=True)
    assert examples.operations[0, featuriser.schema.index["colour"]] == NULL


def test_every_mention_in_the_latest_turn_is_a_target(featuriser):
    passage = featuriser.read(Context({}, "2?", "2 or two", history=[("", "2")]))
    mentions = label_turn(featuriser, passage, {}, {"count": "2"})["count"].mentions
    spans = [extracted_value(featuriser, passage, "count", *mention).span for mention in mentions]
    assert spans == [Span("user", 0, 1), Span("user", 5, 8), Span("system", 0, 1)]


@pytest.mark.parametrize(
    "value",
    [
        "ES-0048213",
        "José Müller",
        "10:30",
        "北京烤鸭",
        "$1,200.50",
        "🙂",
        "(212) 987-6543",
        ".5",
        "-$50",
        "O-",
        "Acme Inc.",
    ],
)
def test_extracted_values_come_back_as_typed(featuriser, value):
    passage = featuriser.read(Context({}, "", f"It is {value}, thanks"))
    operation, mentions, _ = label_turn(featuriser, passage, {}, {"code": value})["code"]
    assert operation == EXTRACT
    assert extracted_value(featuriser, passage, "code", *mentions[0]) == (value, Span("user", 6, 6 + len(value)))


@given(st.text(max_size=8), st.text(min_size=1, max_size=12), st.text(max_size=8))
def test_a_span_label_always_gives_its_value_back(featuriser, before, value, after):
    passage = featuriser.read(Context({}, before, f"{before} {value} {after}"))
    for mention in label_turn(featuriser, passage, {}, {"code": value})["code"][1]:
        assert extracted_value(featuriser, passage, "code", *mention).text.casefold() == value.casefold()


@pytest.mark.parametrize("value", ["ES-0048213", "José  Müller", "北京烤鸭"])
def test_values_copied_from_another_slot_get_their_characters_back(featuriser, value):
    featuriser = featuriser_for([*ORDERS, dialogue(("", "", {"code": "a b c d e f g h i j k l m n o p"}))])
    passage = featuriser.read(Context({"code": value}, "", "The same"))
    tokens = featuriser.tokenizer.encode(value).ids
    assert generated_value(featuriser, passage, "town", tokens, range(32, 32 + len(tokens)), 32).text == value


def test_a_known_label_copied_from_part_of_a_word_is_not_widened(featuriser):
    passage = featuriser.read(Context({}, "", "redly"))
    position = passage.utterances[-1].piece.position
    value = generated_value(featuriser, passage, "colour", featuriser.tokenizer.encode("red").ids, [position], 16)
    assert value == ("red", Span("user", 0, 5))


@pytest.mark.parametrize("value", ["19:30", "30:19", "new york", "york red"])
def test_written_tokens_are_spaced_only_between_words(featuriser, value):
    passage = featuriser.read(Context({}, "", ""))
    tokens = featuriser.tokenizer.encode(value).ids
    assert generated_value(featuriser, passage, "town", tokens, [PADDING] * len(tokens), 16).text == value


@pytest.mark.parametrize("value", ["辣白菜 草杂面", "草杂面辣白菜", "2小时 - 1小时", "SPA 接机 wifi", "接机wifi"])
def test_a_new_chinese_value_is_generated_with_the_spaces_of_its_label(value):
    said = "辣白菜和草杂面 SPA wifi 接机"
    featuriser = featuriser_for([dialogue(("", said, {"dish": "1小时 - 2小时"}))] * 2)
    context = Context({}, "", said)
    targets = make_examples(featuriser, [(context, {"dish": value})], generate_all=True).targets
    tokens = [token for token in targets.tokens[0].tolist() if token not in (PADDING, featuriser.tokenizer.end_token)]
    found = generated_value(featuriser, featuriser.read(context), "dish", tokens, [PADDING] * len(tokens), 32)
    assert featuriser.tokenizer.space_token in featuriser.lexicon.value_vocabulary
    assert found.text == value.lower()


def roles(featuriser, context):
    passage = featuriser.read(context)
    row = featuriser.inputs([passage]).text_roles[0].tolist()
    return passage.truncated, {role: row.count(role) for role in Role if role in row and role != Role.MARKER}


def test_an_over_long_turn_keeps_the_users_words_first_and_says_so(featuriser):
    assert roles(featuriser, Context({}, "a " * 11, "a " * 50)) == (False, {Role.USER: 50, Role.SYSTEM: 11})
    assert roles(featuriser, Context({}, "a " * 50, "a " * 50)) == (True, {Role.USER: 50, Role.SYSTEM: 11})
    assert roles(featuriser, Context({}, "a " * 50, "a " * 99)) == (True, {Role.USER: 61})


def test_earlier_turns_fill_only_the_room_that_is_left(featuriser):
    context = Context({}, "a a", "a a", history=[("a", "a"), ("a " * 20, "a a a")])
    expected = {Role.USER: 2, Role.SYSTEM: 2, Role.EARLIER_USER: 3, Role.EARLIER_SYSTEM: 4}
    assert roles(featuriser, context) == (False, expected)


def test_typed_marker_names_are_plain_text(featuriser):
    assert featuriser.tokenizer.end_token not in featuriser.tokenizer.encode("[SEP] a hat").ids


def test_long_previous_values_leave_room_for_every_slot(featuriser):
    state = dict.fromkeys(featuriser.schema.slots, "red " * 500)
    inputs = featuriser.inputs([featuriser.read(Context(state, "", ""))])
    assert set(np.unique(inputs.state_slots)) - {PADDING} == set(range(len(state)))


def test_a_byte_level_tokenizer_gives_a_value_the_same_tokens_anywhere_and_all_its_characters():
    backend = tokenizers.ByteLevelBPETokenizer(trim_offsets=True)
    backend.train_from_iterator(["red hat red"] * 2, special_tokens=["<s>", "</s>"], show_progress=False)
    backend.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 1), ("<s>", 0), add_prefix_space=False)
    ids, ranges = Tokenizer(backend.to_str()).encode("red hat red")
    assert (ids[0], ranges[0]) == (ids[-1], (0, 3))


@pytest.mark.parametrize("backend", [tokenizers.SentencePieceBPETokenizer, tokenizers.ByteLevelBPETokenizer])
@pytest.mark.parametrize(("text", "value"), [("Somos 12.", "12"), ("Son 5 €, creo", "5 €"), ("Die (2)", "2")])
def test_a_value_leaves_out_punctuation_that_the_vocabulary_joins_to_it(backend, text, value):
    backend = backend()
    backend.train_from_iterator([text] * 2, special_tokens=["<unk>", "<s>", "</s>"], show_progress=False)
    backend.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 1))
    featuriser = dataclasses.replace(featuriser_for(ORDERS), tokenizer=Tokenizer(backend.to_str()))
    passage = featuriser.read(Context({}, "", text))
    (mention,) = label_turn(featuriser, passage, {}, {"code": value})["code"].mentions
    assert extracted_value(featuriser, passage, "code", *mention).text == value


@pytest.mark.parametrize("verbatim", [False, True])
@pytest.mark.parametrize(
    ("template", "seen", "new"),
    [("Send {}kg", ["5", "12", "3.5"], "71.25"), ("{}에서 출발", ["서울", "대구", "인천"], "부산")],
)
def test_a_slot_whose_labels_are_parts_of_words_extracts_such_parts(template, seen, new, verbatim):
    train = [dialogue(("", template.format(value), {"x": value})) for value in seen]
    # Spaced out, the characters are tokens of their own.
    text = template.format(new)
    tokenizer = tokenizer_from_texts(2 * [" ".join(text)])
    schema, config = schema_of(train, Slot(name="x", verbatim=verbatim)), FeatureConfig()
    featuriser = Featuriser(config, schema, tokenizer, learn_lexicon(train, schema, tokenizer, config))
    passage = featuriser.read(Context({}, "", text))
    label = label_turn(featuriser, passage, {}, {"x": new})["x"]
    assert label.operation == Operation.EXTRACT
    assert extracted_value(featuriser, passage, "x", *label.mentions[0]).text == new
