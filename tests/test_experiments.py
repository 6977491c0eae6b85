"""The experiments' own logic, and each command on a few synthetic dialogues."""

import json
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from dst_jax import Tracker, UserError
from dst_jax.export import load_model
from dst_jax.input_pipeline.corpora.source import open_source
from dst_jax.input_pipeline.corpora.synthetic import synthetic_dialogues
from dst_jax.models.hierarchy import node_weight_name
from dst_jax.scoring.comparison import Comparison
from dst_jax.scoring.metrics import DomainFigures, score_slots
from dst_jax.scoring.rules import RULES
from experiments import (
    ablations,
    accuracy,
    crosswoz,
    masking,
    new_slot,
    oracles,
    other_labels,
    slot_similarity,
    unseen_values,
)
from experiments.figures import goal_f1
from tests.support import ROOT, dialogue, schema_of, shared_file
from tests.tiny_runs import DIALOGUES, FAMILIES, slow

pytest_plugins = ["tests.tiny_runs"]

SAVED = ROOT / "tests" / "format_1"
TRIP = dialogue(
    ("", "Modern European food for 2 at 12:25", {"food": "modern european", "people": "2"}),
    ("Modern decor?", "Yes, and make it thai", {"food": "thai", "people": "2", "decor": "yes"}),
)


def compared(gold, *states):
    return Comparison([gold], [gold.with_states(states)], schema_of([gold]), RULES["exact"])


@pytest.fixture
def experiment(tiny_data, tmp_path):
    """Runs one, and returns its figures."""

    def run(module, *words, family="pogd", data=tiny_data, **changes):
        config, settings = FAMILIES[family]
        settings = settings | {"data.path": data} | {name.replace("__", "."): value for name, value in changes.items()}
        places = [f"--config={config}", "--name=it", f"--runs={tmp_path / 'runs'}", f"--output={tmp_path}"]
        module.main([*map(str, words), *places, *(f"--config.{key}={value}" for key, value in settings.items())])
        assert all(ElementTree.parse(plot).getroot().tag.endswith("svg") for plot in tmp_path.glob("*.svg"))
        text = (tmp_path / "it.json").read_text()
        assert str(data) not in text
        return json.loads(text)

    return run


def test_f1_counts_a_value_at_the_turn_that_sets_it():
    comparison = compared(TRIP, {"food": "Modern European"}, {"food": "modern european", "people": "2"})
    assert goal_f1(comparison, lambda slot, _: slot == "food") == {
        "goals": 2,
        "precision": 1,
        "recall": 0.5,
        "f1": 2 / 3,
    }
    assert goal_f1(comparison, lambda slot, _: slot == "people")["f1"] == 0


def test_masking_changes_values_alone_and_accepts_either_form():
    masked = masking.masked(TRIP, 1)
    assert masked.pairs == [("", "ᚦ ᚢ food for ᚠ at 12:25"), ("Modern decor?", "Yes, and make it ᚨ")]
    for food, right in (("ᚦ ᚢ", True), ("modern european", True), ("ᚢ", False)):
        assert compared(masked, {"food": food, "people": "ᚠ"}, {}).joint[0] == right
    assert masking.masked(TRIP, 0) == TRIP


def test_a_masked_word_is_one_unknown_token():
    tokenizer = load_model("multiwoz").tokenizer
    assert tokenizer.encode("ᚦ ᚢᚠ").ids == 2 * [tokenizer.vocabulary["[UNK]"]]


def test_the_labels_of_release_2_0_fit_the_text_of_2_1():
    text, labels = (
        open_source(shared_file(name)).read_labelled("dev") for name in ("multiwoz21/MultiWOZ_2.1.zip", "multiwoz20")
    )
    mixed = other_labels.relabelled(text, labels)
    assert [each.pairs for each in mixed] == [each.pairs for each in text]
    assert {each.id: each.states for each in mixed} == {each.id: each.states for each in labels}
    with pytest.raises(UserError, match="lack turns"):
        other_labels.relabelled([TRIP], labels)


def test_crosswozs_dishes_and_facilities_are_the_slots_with_several_values():
    several = crosswoz.slots_with_several_values(open_source(shared_file("crosswoz")).read_labelled("dev"))
    assert several == ["酒店-酒店设施", "餐馆-推荐菜"]


def test_a_group_of_slots_is_scored_where_it_is_filled():
    comparison = compared(TRIP, {}, {"decor": "yes"})
    assert score_slots(comparison, ["decor"]) == DomainFigures(turns=1, joint_accuracy=1)
    assert score_slots(comparison, ["food", "decor"]) == DomainFigures(turns=2, joint_accuracy=0)


def test_each_positive_example_comes_with_ten_negative_ones():
    long = dialogue(*[("", str(turn), {"size": str(turn // 20)}) for turn in range(60)])
    examples = new_slot.examples([long], "size", RULES["exact"])
    assert [bool(each.states[0]) for each in examples] == 3 * [True, *10 * [False]]
    assert len({each.id for each in examples}) == 33


def test_slots_with_parallel_vectors_are_nearest(experiment):
    model = load_model(SAVED / "pogd")
    slots = first, second, *_ = model.blueprint.schema.slots
    model.weights[node_weight_name(first)] = 3 * model.weights[node_weight_name(second)]
    figures = experiment(slot_similarity, "--model", SAVED / "pogd")
    for name, vectors in slot_similarity.slot_vectors(model).items():
        assert slot_similarity.nearest_slots(slots, vectors)[first] == (second, pytest.approx(1))
        assert tuple(figures[name]["nearest"]) == slots


def test_slots_are_of_one_kind_if_most_of_the_shorter_list_is_in_the_other():
    values = {"to": ["ely", "york", "2", "dontcare"], "from": ["ely"], "people": ["1", "2", "dontcare"]}
    assert slot_similarity.of_one_kind(values) == {("to", "from"), ("from", "to")}


def test_oracles_agree_with_a_model_that_knows_its_data(experiment):
    figures = experiment(oracles, "--model", SAVED / "pogd", data=SAVED / "data")
    assert [figures[name]["joint_accuracy"] for name in ("pogd", "oracle_classifier", "both_oracles")] == [1, 1, 1]
    # The pointer cannot give dontcare.
    assert 0 < figures["only_pointer"]["joint_accuracy"] < 1
    assert figures["switcher_accuracy"] == 1


def test_without_oracles_the_states_are_the_trackers():
    model = load_model(SAVED / "pogd")
    gold = [each.with_states({} for _ in each.turns) for each in synthetic_dialogues(12, seed=9)]
    answered = oracles.Answered(model, gold, RULES["exact"])
    assert answered.tracked().predicted == list(Tracker(model).track(gold)) != gold
    assert not any(any(each.states) for each in answered.tracked(relevant=answered.labels.relevant).predicted)


def test_a_closed_list_cannot_return_masked_values(experiment):
    curve = experiment(masking, "--model", "POGD", SAVED / "pogd", data=SAVED / "data")["models"]["POGD"]
    assert curve["0"]["joint_accuracy"] == 1 > curve["100"]["joint_accuracy"]


def test_a_model_is_scored_on_the_other_labels(experiment):
    data = SAVED / "data"
    assert experiment(other_labels, "--model", SAVED / "pogd", "--labels", data, data=data)["joint_accuracy"] == 1


@slow
def test_unseen_values_are_in_no_training_dialogue(experiment, tmp_path):
    figures = experiment(unseen_values, "--slot=hotel-area", "--percents", 50, train__steps=20)["unseen"]["50"]
    train = open_source(tmp_path / "runs/it/unseen-50-data").read_labelled("train")
    assert figures["goals"] > 0
    assert not {state.get("hotel-area") for each in train for state in each.states} & set(figures["values"])
    assert figures["share_of_dialogues_removed"] == 1 - len(train) / len(DIALOGUES) > 0


@slow
def test_each_seed_has_its_own_run(experiment, tmp_path):
    experiment(accuracy, "--seeds", 1, 2)
    assert [load_model(tmp_path / f"runs/it/seed-{seed}").blueprint.config.seed for seed in (1, 2)] == [1, 2]


def test_seeds_are_averaged(experiment, monkeypatch):
    # Real runs on so few dialogues often tie, and then any one of them equals the mean.
    def train(lab, name, fixed):
        return SimpleNamespace(metrics={"dev": {"joint_accuracy": fixed["seed"] / 10}})

    monkeypatch.setattr("experiments.lab.Lab.train", train)
    assert experiment(accuracy, "--seeds", 1, 2, 6)["joint_accuracy"] == pytest.approx(0.3)


@slow
def test_a_new_slot_is_learnt_from_both_starts(experiment, tmp_path):
    figures = experiment(new_slot, "--slot=hotel-area", "--like=restaurant-area", "--sizes", "--few=1000")
    assert "hotel-area" not in load_model(tmp_path / "runs/it/base").blueprint.schema.slots
    assert {start: len(curve) for start, curve in figures["dev_accuracy_by_epoch"].items()} == {
        "similar": 10,
        "random": 10,
    }
    assert all(each["goals"] for each in figures["by_examples"].values())
    assert len(list(tmp_path.glob("*.svg"))) == 2


@slow
def test_each_ablation_is_set_against_the_full_model(experiment):
    figures = experiment(ablations, family="geex")
    gain = figures["without_generation"]["minus_full"]["joint_accuracy"]
    assert gain == pytest.approx(figures["without_generation"]["joint_accuracy"] - figures["full"]["joint_accuracy"])
    assert gain < 0


@slow
def test_crosswozs_experiment_reports_both_groups(experiment):
    figures = experiment(crosswoz, train__steps=20)
    assert len(figures["several_values"]["slots"] + figures["one_value"]["slots"]) == 6
