"""The model that ships in the package."""

import json
import shutil

import numpy as np
import pytest

from dst_jax import Context, Tracker, UserError
from dst_jax.export import SHIPPED, load_model
from dst_jax.input_pipeline.corpora.source import open_source
from dst_jax.models.quantise import dequantise, quantise
from dst_jax.scoring.predictions import read_predictions
from tests.support import ROOT, shared_file


@pytest.fixture(scope="module")
def shipped():
    return Tracker.load("multiwoz")


def test_it_is_small():
    assert sum(file.stat().st_size for file in SHIPPED["multiwoz"].rglob("*") if file.is_file()) <= 30e6
    assert sum(weight.size for weight in load_model("multiwoz").weights.values()) <= 35e6


@pytest.mark.parametrize(
    ("user", "name"), [("That sounds fine, please reserve it.", "acorn guest house"), ("No, I want another one.", None)]
)
def test_an_accepted_offer_fills_the_name_and_a_refused_one_does_not(shipped, user, name):
    state = shipped.step({"hotel-stars": "4"}, "The Acorn Guest House has a room. Do you want it?", user).state
    assert state.get("hotel-name") == name


@pytest.mark.parametrize(
    ("request_", "slot", "names"),
    [
        ("I am looking for a hotel called {}.", "hotel-name", ["Holiday Inn Oxford", "Acorn Lodge", "North House"]),
        ("I want a restaurant called {}.", "restaurant-name", ["Golden Dragon", "Curry Palace", "Nandos Leeds"]),
        ("I need a train from Cambridge to {}.", "train-destination", ["Bicester", "Gatwick Airport", "Harwich"]),
    ],
)
def test_a_new_name_does_not_become_a_known_one_that_it_resembles(shipped, request_, slot, names):
    assert [shipped.step({}, "", request_.format(name)).state.get(slot) for name in names] == names


def test_a_reworded_value_gets_its_label_and_keeps_its_span(shipped):
    update = shipped.step({}, "", "I want a restaurant on the westside.").updates["restaurant-area"]
    assert (update.value, update.span.start, update.span.end) == ("west", 27, 35)


def test_it_passes_the_behaviour_cases(shipped):
    cases = list(map(json.loads, shared_file("../cases/behaviour.jsonl").read_text(encoding="utf-8").splitlines()))
    results = shipped.step_batch([Context(case["previous"], case["system"], case["user"]) for case in cases])
    failed = [
        case["id"]
        for case, result in zip(cases, results, strict=True)
        if not case["has"].items() <= {(slot, value.lower()) for slot, value in result.state.items()}
        or result.state.keys() & case["lacks"]
    ]
    assert len(failed) <= 2, failed


def test_the_stored_predictions_are_this_models_and_give_the_stored_figure(shipped, command):
    data, stored = shared_file("multiwoz21/MultiWOZ_2.1.zip"), ROOT / "results" / "multiwoz.test.predictions.jsonl.gz"
    tracked = shipped.track(open_source(data).read_labelled("test")[:25])
    # Another processor rounds differently, which can tip a close decision.
    assert sum(a.states == b.states for a, b in zip(tracked, read_predictions(stored), strict=False)) >= 24
    _, output, _ = command("score", stored, f"--data={data}", "--rule=trade", "--json")
    figures = json.loads((ROOT / "results" / "multiwoz.json").read_text())
    assert json.loads(output)["systems"][0]["rules"]["trade"] == figures["test"]


def test_a_model_of_ones_own_with_the_same_name_is_not_passed_over(demo_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(demo_run[0] / "model", "multiwoz")
    with pytest.raises(UserError, match=r"write \./multiwoz"):
        Tracker.load("multiwoz")
    assert len(Tracker.load("./multiwoz").slots) == 6


def test_quantising_keeps_each_row_and_column_whatever_its_scale():
    rows = np.random.default_rng(0).normal(size=(256, 256)) * np.logspace(-4, 2, 256)[:, None]
    weights = {"a/embedding": rows, "a/kernel": rows.T, "zero/kernel": 0 * rows, "norm/scale": rows[0]}
    stored = quantise(weights)
    restored = dequantise(stored)
    assert (stored["a/embedding"].dtype, stored["a/kernel"].dtype) == (np.int8, np.float16)
    assert (restored.keys(), restored["a/kernel"].dtype) == (weights.keys(), np.float32)
    for found in (restored["a/embedding"], restored["a/kernel"].T):
        assert (np.abs(found - rows).max(axis=1) < np.abs(rows).max(axis=1) / 250).all()
    np.testing.assert_array_equal(restored["zero/kernel"], 0)


def test_a_compressed_model_tracks_like_its_original(demo_run, tracker, command, tmp_path):
    arguments = "compress", f"--model={demo_run[0]}", f"--output={tmp_path / 'small'}"
    assert command(*arguments)[0] == 0
    turn = {}, "", "I need a hotel in the east."
    assert Tracker.load(tmp_path / "small").step(*turn).state == tracker.step(*turn).state
    assert "already exists" in command(*arguments)[2]
