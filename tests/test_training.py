import itertools
import json
import shutil

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from dst_jax import Tracker, UserError
from dst_jax.config_files import load_config
from dst_jax.input_pipeline.batches import training_batches
from dst_jax.input_pipeline.corpora.source import open_source
from dst_jax.input_pipeline.corpus import load_corpus
from dst_jax.models.loss import geex_losses
from dst_jax.models.weights import WORD_EMBEDDINGS
from dst_jax.training import geex
from dst_jax.training.checkpoints import Checkpoints
from dst_jax.training.initial import initial_model
from dst_jax.training.step import TrainState, initial_state, make_mesh, make_train_step, shard_batch
from tests.random_encoders import save_random_model
from tests.tiny_runs import DIALOGUES, SETTINGS, arguments, contents

pytest_plugins = ["tests.tiny_runs"]


def test_an_overfitted_model_is_perfect_after_reloading(unbroken):
    assert list(Tracker.load(unbroken / "model").track(DIALOGUES)) == DIALOGUES


def test_a_finished_run_says_so_even_when_its_data_has_moved(tiny_data, unbroken, command, tmp_path):
    code, output, errors = command(*arguments(shutil.copytree(tiny_data, tmp_path / "moved"), unbroken))
    assert (code, "already finished" in errors, "test: joint goal accuracy 100.00%" in output) == (0, True, True)


def test_changed_code_is_warned_about(tiny_data, unbroken, command, tmp_path):
    record = shutil.copytree(unbroken, tmp_path / "run") / "run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"code_hash": "older"}))
    assert "The code has changed" in command(*arguments(tiny_data, record.parent))[2]


def test_a_record_from_before_a_setting_existed_has_its_default(tiny_data, unbroken, command, tmp_path):
    file = shutil.copytree(unbroken, tmp_path / "run") / "run.json"
    record = json.loads(file.read_text())
    del record["config"]["train"]["teacher_share"]
    file.write_text(json.dumps(record))
    assert "already finished" in command(*arguments(tiny_data, file.parent))[2]
    assert "was 0.7 and is now 0.5" in command(*arguments(tiny_data, file.parent, train__teacher_share=0.5))[2]


def test_a_different_run_is_refused_and_left_untouched(tiny_data, unbroken, command, synthetic_file):
    before = contents(unbroken)
    for changes, reason in [
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"data__path": synthetic_file}, "data has changed"),
    ]:
        code, _, errors = command(*arguments(tiny_data, unbroken, **changes))
        assert (code, reason in errors) == (1, True)
    assert contents(unbroken) == before


def test_a_folder_with_someone_elses_model_is_refused(tiny_data, command, tmp_path):
    (tmp_path / "model").mkdir()
    assert "it has model but no run.json" in command(*arguments(tiny_data, tmp_path))[2]
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_the_latest_and_the_best_checkpoint_survive_restarts(tmp_path):
    for step, accuracy in enumerate([0.2, 0.6, None, 0.4, None], start=1):
        state = TrainState(jnp.array(step), {"weight": jnp.full(2, step)}, {}, ())
        with Checkpoints(tmp_path) as checkpoints:
            checkpoints.save(state, accuracy)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["2", "5"]
    with Checkpoints(tmp_path) as checkpoints:
        assert checkpoints.latest_step == 5
        assert checkpoints.restore(checkpoints.best_step, like=state).learning["weight"].tolist() == [2, 2]


def test_the_default_for_own_data_takes_every_layer_of_the_encoder(tiny_data, tmp_path):
    corpus, encoder = load_corpus(open_source(tiny_data)), save_random_model(tmp_path, "bert")
    settings = {"model.encoder.pretrained": encoder, "data.path": str(tiny_data)}
    assert geex.begin(load_config("geex_custom", settings), corpus, None).blueprint.encoder.layers == 3
    with pytest.raises(UserError, match=r"join_layer 3 must be below encoder\.layers 3"):
        geex.begin(load_config("geex_custom", settings | {"model.join_layer": "3"}), corpus, None)


def test_steps_in_bfloat16_from_a_pretrained_encoder_trace_once_and_leave_its_words_frozen(
    tiny_data, tmp_path, monkeypatch
):
    encoder = {"model.encoder.pretrained": save_random_model(tmp_path, "bert"), "features.lengths": "128"}
    encoder["model.encoder.feed_forward"] = "10"
    config = load_config("geex_demo", SETTINGS | encoder | {"data.path": str(tiny_data), "train.precision": "bfloat16"})
    corpus = load_corpus(open_source(tiny_data))
    initial, mesh = initial_model(config, corpus), make_mesh()
    assert initial.weights["transformer/layers_0/expand/kernel"].shape == (16, 10)
    chex.clear_trace_counter()
    monkeypatch.setattr(geex, "geex_losses", chex.assert_max_traces(geex_losses, n=1))

    state, train_step = initial_state(config, initial.weights, mesh), make_train_step(initial, mesh)
    batches = training_batches(config, initial.blueprint.featuriser(initial.tokenizer), corpus.train, 0)
    for batch in itertools.islice(batches, 12):
        state, _ = train_step(state, shard_batch(batch, mesh))

    moved = jax.tree.map(lambda before, after: not np.array_equal(before, after), initial.weights, state.weights)
    assert (moved[WORD_EMBEDDINGS], moved["transformer/layers_0/query/kernel"]) == (False, True)


def test_the_step_lowers_for_tpu_and_cuda(tiny_data):
    config = load_config("geex_demo", SETTINGS | {"train.precision": "bfloat16"})
    corpus = load_corpus(open_source(tiny_data))
    initial, mesh = initial_model(config, corpus), make_mesh()
    batches = training_batches(config, initial.blueprint.featuriser(initial.tokenizer), corpus.train, 0)
    train_step, state = make_train_step(initial, mesh), initial_state(config, initial.weights, mesh)
    batch = shard_batch(next(batches), mesh)
    for platform in ("tpu", "cuda"):
        exported = jax.export.export(jax.jit(train_step), platforms=[platform])(state, batch)
        products = [line for line in exported.mlir_module().splitlines() if "stablehlo.dot_general" in line]
        assert (exported.platforms, any("xbf16>" in line for line in products)) == ((platform,), True)
