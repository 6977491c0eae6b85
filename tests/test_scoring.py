import gzip
import json

import pytest

from dst_jax import UserError
from dst_jax.input_pipeline.corpora.source import open_source
from dst_jax.schema import Schema
from dst_jax.scoring.metrics import DomainFigures, OperationFigures, score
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
    assert joint(full, full | {"hotel-area": "none"}, rule) == 0
    assert joint(full, full | {"taxi-leaveat": "1"}, rule) == 0
    assert joint({}, {"hotel-type": "a yurt"}, rule) == 0


def test_only_the_trade_rule_applies_label_fixes():
    sides = {"hotel-area": "center"}, {"hotel-area": "Centre"}
    assert (joint(*sides, "trade"), joint(*sides, "exact")) == (1, 0)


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
