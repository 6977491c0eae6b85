import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dst_jax import Dialogue, Turn, UserError
from dst_jax.config_files import load_config
from dst_jax.input_pipeline.corpora.source import open_source
from dst_jax.schema import Schema
from dst_jax.scoring.comparison import Comparison
from dst_jax.scoring.metrics import Difference, DomainFigures, OperationFigures, difference, score
from dst_jax.scoring.rules import RULES
from tests.support import dialogue, shared_file

SCHEMA = Schema(("hotel-area", "hotel-type", "taxi-leaveat"))


def conversation(*states, name="d"):
    return dialogue(*(("", "In the north", state) for state in states), name=name)


def joint(gold, predicted, rule="exact"):
    return score([conversation(gold)], [conversation(predicted)], SCHEMA, RULES[rule]).joint_accuracy


@pytest.mark.parametrize(("split", "turns"), [("dev", 7_365), ("test", 7_372)])
def test_the_trade_rule_reproduces_the_reference_gold(split, turns):
    reference = json.loads(gzip.decompress(shared_file(f"reference/multiwoz21_trade_{split}.json.gz").read_bytes()))
    dialogues = open_source(shared_file("multiwoz21/MultiWOZ_2.1.zip")).read(split)
    rule = RULES["trade"]
    assert {d.id: [rule.apply(state) for state in d.states] for d in dialogues} == reference
    assert sum(map(len, reference.values())) == turns


@pytest.mark.parametrize(
    ("slot", "value", "expected"),
    [
        ("hotel-type", "Guesthouse", "guest house"),
        ("attraction-name", "Kettle's Yard", "kettle s yard"),
        ("restaurant-name", "restaurant two two", "restaurant 2 two"),
        ("restaurant-name", "restaurant 2 two", "restaurant 22"),
        ("hotel-name", "A and B b&b", "a and b bed and breakfast"),
        ("taxi-leaveat", "9.30", "9.30"),
        ("hotel-internet", "free parking", "yes"),
        ("hotel-area", "no", "north"),
        ("hotel-parking", "no", "no"),
        ("attraction-type", "art", None),
    ],
)
def test_the_trade_rule_on_single_values(slot, value, expected):
    assert RULES["trade"].normalise(slot, value) == expected


@pytest.mark.parametrize("rule", RULES)
def test_what_every_rule_holds_to(rule):
    full = {"hotel-area": "dontcare", "hotel-type": "a yurt", "taxi-leaveat": "12:15"}
    assert joint(full, full, rule) == 1
    assert joint({}, {"hotel-area": "none"}, rule) == 1
    assert joint(full, full | {"hotel-area": "none"}, rule) == (rule == "ignore-dontcare")
    assert joint(full, full | {"taxi-leaveat": "1"}, rule) == 0
    assert joint({}, {"hotel-type": "a yurt"}, rule) == 0


@pytest.mark.parametrize(
    ("gold", "predicted", "accepting"),
    [
        ("centre", " Centre ", set(RULES)),
        ("center", "Centre", {"trade", "woz"}),
        ("guest house", "guesthouse", {"trade", "ignore-whitespace"}),
        ("10:30", "10 : 30", {"ignore-whitespace"}),
        ("北京烤鸭", "北 京\u3000烤 鸭", {"ignore-whitespace"}),
        ("dontcare", "none", {"ignore-dontcare"}),
        ("none", "do n't care", {"ignore-dontcare"}),
        ("es ist egal", "dontcare", {"woz", "ignore-dontcare"}),
        ("dontcare", "north", set()),
        ("art", "none", {"trade"}),
        ("12:15", "1", set()),
    ],
)
def test_what_each_rule_forgives(gold, predicted, accepting):
    assert {rule for rule in RULES if joint({"hotel-type": gold}, {"hotel-type": predicted}, rule)} == accepting


def test_crosswozs_rule_minds_the_order_of_items_that_its_config_declares():
    schema = Schema.of(["餐馆-推荐菜", "酒店-酒店设施"], load_config("geex_crosswoz", {}).data.slots)
    states = {"餐馆-推荐菜": "烤鸭 馄饨"}, {"餐馆-推荐菜": "馄饨 烤鸭"}
    for name, equal in ("exact", True), ("crosswoz", False):
        first, second = map(RULES[name].under(schema).apply, states)
        assert (first == second) == equal


def test_29_of_30_slots_scores_nothing():
    full = {f"slot {number}": "x" for number in range(30)}
    metrics = score([conversation(full)], [conversation(full | {"slot 7": "y"})], Schema(tuple(full)), RULES["exact"])
    assert (metrics.joint_accuracy, metrics.slot_accuracy) == (0, 29 / 30)


def test_any_alternative_is_right_and_a_value_that_is_still_listed_has_not_changed():
    turns = (
        Turn("", "To SF", {"hotel-area": "San Francisco"}, alternatives={"hotel-area": ("SF",)}),
        Turn("", "Yes", {"hotel-area": "SF"}, alternatives={"hotel-area": ("San Francisco",)}),
        Turn("", "Yes", {"hotel-area": "SF"}),
    )
    metrics = score(
        [Dialogue("d", turns)], [conversation(*[{"hotel-area": "san francisco"}] * 3)], SCHEMA, RULES["exact"]
    )
    assert metrics.joint_accuracy == 2 / 3
    assert [metrics.operations[name].labelled for name in ("extract", "generate", "carryover")] == [1, 0, 2]


def test_a_prediction_cannot_hedge_with_alternatives():
    hedged = Dialogue("d", (Turn("", "", {"hotel-area": "east"}, alternatives={"hotel-area": ("north",)}),))
    assert score([conversation({"hotel-area": "north"})], [hedged], SCHEMA, RULES["exact"]).joint_accuracy == 0


def test_each_figure_on_a_worked_example():
    north, taxi = {"hotel-area": "north"}, {"taxi-leaveat": "09:00"}
    gold = [conversation({}, north, north | taxi, taxi)]
    predicted = [conversation({}, north, north, north | taxi)]
    metrics = score(gold, predicted, SCHEMA, RULES["exact"])
    assert (metrics.rule, metrics.turns, metrics.joint_accuracy, metrics.slot_accuracy) == ("exact", 4, 0.5, 10 / 12)
    assert metrics.domains == {"hotel": DomainFigures(3, 2 / 3), "taxi": DomainFigures(2, 0.5)}
    assert metrics.operations == {
        "carryover": OperationFigures(2, 1.0, 2, 0.5),
        "generate": OperationFigures(1, 0.0, 1, 1.0),
        "extract": OperationFigures(1, 1.0, 1, 1.0),
        "null": OperationFigures(8, 7 / 8, 8, 7 / 8),
    }


def test_the_interval_counts_dialogues_not_turns():
    gold = [conversation(*[{}] * 25, name=str(n)) for n in range(100)]
    predicted = [conversation(*[{"hotel-area": "east"} if n % 2 else {}] * 25, name=str(n)) for n in range(100)]
    # 1.96 standard errors of 100 coin flips; 2,500 independent turns would give a fifth of that.
    assert score(gold, predicted, SCHEMA, RULES["exact"]).joint_accuracy_interval == pytest.approx(
        (0.4, 0.6), abs=0.011
    )


def test_unknown_slots_and_missing_turns_are_refused():
    for sides in [({"hotel-areas": "north"}, {}), ({}, {"hotel-areas": "north"})]:
        with pytest.raises(UserError, match=r"Unknown slot 'hotel-areas'\. Did you mean 'hotel-area'"):
            joint(*sides)
    with pytest.raises(UserError, match="2 labelled turns"):
        score([conversation({}, {})], [conversation({})], SCHEMA, RULES["exact"])


def test_the_paired_interval_cancels_what_both_systems_get_wrong():
    def system(right):
        return [conversation(*[{} if n < right else {"hotel-area": "east"}] * 5, name=str(n)) for n in range(100)]

    gain = difference(*(Comparison(system(100), system(right), SCHEMA, RULES["exact"]) for right in (50, 56)))
    # The 2.5% and 97.5% points of 100 draws at 6%. Unpaired, the interval would run from -8 to +20.
    assert gain.joint_accuracy == pytest.approx(0.06)
    assert gain.joint_accuracy_interval == pytest.approx((0.02, 0.11), abs=0.011)


VALUES = st.sampled_from(["north", "North ", "no rth", "center", "centre", "dontcare", "none", "art", "1", "12:15"])
STATES = st.dictionaries(st.sampled_from(SCHEMA.slots), VALUES)
ANY_RULE = st.sampled_from(list(RULES.values()))
few = settings(max_examples=25)


@st.composite
def systems(draw):
    """Three lists of the same dialogues, which agree on some turns."""
    turn = st.one_of(st.tuples(STATES, STATES, STATES), STATES.map(lambda state: (state,) * 3))
    dialogues = draw(st.lists(st.lists(turn, max_size=3), min_size=1, max_size=4).filter(any))
    return [
        [conversation(*(turn[side] for turn in turns), name=str(n)) for n, turns in enumerate(dialogues)]
        for side in range(3)
    ]


@few
@given(systems(), ANY_RULE)
def test_gold_against_itself_is_perfect(sides, rule):
    metrics = score(sides[0], sides[0], SCHEMA, rule)
    assert (metrics.joint_accuracy, metrics.slot_accuracy, metrics.joint_accuracy_interval) == (1, 1, (1, 1))
    assert {figures.recall for figures in metrics.operations.values()} <= {1, None}


@few
@given(systems(), ANY_RULE)
def test_joint_accuracy_is_the_share_of_equal_states_in_any_order_and_without_text(sides, rule):
    gold, predicted, _ = sides
    pairs = [pair for a, b in zip(gold, predicted, strict=True) for pair in zip(a.states, b.states, strict=True)]
    metrics = score(gold, predicted, SCHEMA, rule)
    assert metrics.joint_accuracy == sum(rule.apply(a) == rule.apply(b) for a, b in pairs) / len(pairs)
    assert metrics.joint_accuracy <= metrics.slot_accuracy
    assert sum(figures.labelled for figures in metrics.operations.values()) == len(pairs) * len(SCHEMA.slots)
    assert score(predicted[::-1], gold[::-1], SCHEMA, rule).joint_accuracy == metrics.joint_accuracy
    textless = [dialogue(*(("", "", state) for state in each.states), name=each.id) for each in predicted]
    assert score(gold, textless, SCHEMA, rule) == metrics


@given(systems(), ANY_RULE)
def test_what_is_exactly_right_is_right_under_every_rule(sides, rule):
    exact, other = (Comparison(*sides[:2], SCHEMA, each).right for each in (RULES["exact"], rule))
    assert other[exact].all()


@given(VALUES, st.lists(VALUES, min_size=1), ANY_RULE)
def test_every_alternative_is_right_under_every_rule(value, others, rule):
    gold = [Dialogue("d", (Turn("", "", {"hotel-area": value}, alternatives={"hotel-area": tuple(others)}),))]
    for predicted in (value, *others):
        assert Comparison(gold, [conversation({"hotel-area": predicted})], SCHEMA, rule).joint.all()


@few
@given(systems(), ANY_RULE)
def test_swapping_two_systems_mirrors_their_difference(sides, rule):
    first, second = (Comparison(sides[0], predicted, SCHEMA, rule) for predicted in sides[1:])
    gain, loss = difference(first, second), difference(second, first)
    assert gain.joint_accuracy == pytest.approx(second.joint.mean() - first.joint.mean())
    assert gain.joint_accuracy_interval == pytest.approx([-end for end in loss.joint_accuracy_interval[::-1]])
    assert difference(first, first) == Difference(0, (0, 0))
