import itertools
import json
import shutil
import signal
import time

import chex
import filelock
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from dst_jax import Tracker
from dst_jax.config_files import load_config
from dst_jax.export import load_model
from dst_jax.input_pipeline.batches import training_batches
from dst_jax.input_pipeline.corpora.jsonl import write_dialogues
from dst_jax.input_pipeline.corpora.source import open_source
from dst_jax.input_pipeline.corpora.synthetic import synthetic_dialogues
from dst_jax.input_pipeline.corpus import load_corpus
from dst_jax.models.loss import geex_losses
from dst_jax.models.weights import WORD_EMBEDDINGS
from dst_jax.training import step as step_module
from dst_jax.training.checkpoints import Checkpoints
from dst_jax.training.initial import initial_model
from dst_jax.training.step import TrainState, initial_state, make_mesh, make_train_step, shard_batch
from tests.random_encoders import save_random_model
from tests.support import run_command, start_python

DIALOGUES = list(synthetic_dialogues(6, seed=3))
STEPS = 400
SETTINGS = {
    "features.lengths": "32",
    "model.encoder.layers": "1",
    "model.dropout": "0.02",
    "train.batch_size": "8",
    "train.steps": str(STEPS),
    "train.evaluate_every": str(STEPS),
    "train.checkpoint_every": "50",
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """The same few dialogues as every split, so that a run can be seen to overfit."""
    folder = tmp_path_factory.mktemp("data")
    for split in ("train", "dev", "test"):
        write_dialogues(folder / f"{split}.jsonl", DIALOGUES)
    return folder


def arguments(data, workdir, **changes):
    settings = SETTINGS | {"data.path": data} | {name.replace("__", "."): value for name, value in changes.items()}
    return ["--config=geex_demo", f"--workdir={workdir}", *(f"--config.{k}={v}" for k, v in settings.items())]


@pytest.fixture(scope="module")
def unbroken(data, tmp_path_factory):
    workdir = tmp_path_factory.mktemp("unbroken")
    run_command(*arguments(data, workdir))
    return workdir


def contents(folder):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*") if path.is_file()}


def test_an_overfitted_model_is_perfect_after_reloading(unbroken):
    assert list(Tracker.load(unbroken / "model").track(DIALOGUES)) == DIALOGUES


def test_a_run_stopped_by_sigterm_then_sigkill_ends_like_an_unbroken_one(data, unbroken, tmp_path):
    def stop_after_a_checkpoint(signal_number, beyond):
        process = start_python("-m", "dst_jax.main", *arguments(data, tmp_path))
        while not any(path.name.isdigit() and int(path.name) > beyond for path in tmp_path.glob("checkpoints/*")):
            assert process.poll() is None, process.communicate()[1]
            time.sleep(0.005)
        process.send_signal(signal_number)
        return process.communicate()[1], process.returncode

    errors, code = stop_after_a_checkpoint(signal.SIGTERM, beyond=0)
    (saved,) = (int(path.name) for path in tmp_path.glob("checkpoints/*"))
    assert (code, f"Stopped and saved at step {saved}." in errors) == (143, True)

    errors, code = stop_after_a_checkpoint(signal.SIGKILL, beyond=saved)
    assert (code, f"Resumed from step {saved} of" in errors) == (-signal.SIGKILL, True)

    _, errors = run_command(*arguments(data, tmp_path))
    assert "Resumed from step" in errors
    assert "code has changed" not in errors
    chex.assert_trees_all_equal(load_model(tmp_path).weights, load_model(unbroken).weights)
    assert (tmp_path / "metrics.json").read_bytes() == (unbroken / "metrics.json").read_bytes()


def test_one_device_equals_four(data, tmp_path):
    short = {"train__steps": 12, "train__learning_rate": 1e-3}
    for devices in (1, 4):
        _, errors = run_command(*arguments(data, tmp_path / str(devices), **short), JAX_NUM_CPU_DEVICES=str(devices))
        assert f"on {devices} CPU device" in errors
    one, four = (load_model(tmp_path / name).weights for name in "14")
    # Adam turns the rounding noise of a gradient that is truly zero into steps.
    settled = [name for name in one if not name.endswith("key/bias")]
    chex.assert_trees_all_close(*([side[name] for name in settled] for side in (one, four)), atol=1e-4)


def test_a_finished_run_says_so_even_when_its_data_has_moved(data, unbroken, command, tmp_path):
    code, output, errors = command(*arguments(shutil.copytree(data, tmp_path / "moved"), unbroken))
    assert (code, "already finished" in errors, "test: joint goal accuracy 100.00%" in output) == (0, True, True)


def test_changed_code_is_warned_about(data, unbroken, command, tmp_path):
    record = shutil.copytree(unbroken, tmp_path / "run") / "run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"code_hash": "older"}))
    assert "The code has changed" in command(*arguments(data, record.parent))[2]


def test_a_different_run_is_refused_and_left_untouched(data, unbroken, command, synthetic_file):
    before = contents(unbroken)
    for changes, reason in [
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"data__path": synthetic_file}, "data has changed"),
    ]:
        code, _, errors = command(*arguments(data, unbroken, **changes))
        assert (code, reason in errors) == (1, True)
    assert contents(unbroken) == before


def test_a_folder_with_someone_elses_model_is_refused(data, command, tmp_path):
    (tmp_path / "model").mkdir()
    assert "it has model but no run.json" in command(*arguments(data, tmp_path))[2]
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_workdir_in_use_is_refused(data, command, tmp_path):
    with filelock.FileLock(tmp_path / ".lock"):
        assert "Another process is training" in command(*arguments(data, tmp_path))[2]


def test_a_loss_that_is_not_finite_stops_the_run_unsaved(data, command, tmp_path):
    code, _, errors = command(*arguments(data, tmp_path, train__learning_rate=1e30))
    assert (code, "Training diverged" in errors, list(tmp_path.glob("checkpoints/*"))) == (1, True, [])


def test_the_latest_and_the_best_checkpoint_survive_restarts(tmp_path):
    for step, accuracy in enumerate([0.2, 0.6, None, 0.4, None], start=1):
        state = TrainState(jnp.array(step), {"weight": jnp.full(2, step)}, {}, ())
        with Checkpoints(tmp_path) as checkpoints:
            checkpoints.save(state, accuracy)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["2", "5"]
    with Checkpoints(tmp_path) as checkpoints:
        assert checkpoints.latest_step == 5
        assert checkpoints.restore(checkpoints.best_step, like=state).learning["weight"].tolist() == [2, 2]


def test_steps_in_bfloat16_from_a_pretrained_encoder_trace_once_and_leave_its_words_frozen(data, tmp_path, monkeypatch):
    encoder = {"model.encoder.pretrained": save_random_model(tmp_path, "bert"), "features.lengths": "128"}
    config = load_config("geex_demo", SETTINGS | encoder | {"data.path": str(data), "train.precision": "bfloat16"})
    corpus = load_corpus(open_source(data))
    initial, mesh = initial_model(config, corpus), make_mesh()
    chex.clear_trace_counter()
    monkeypatch.setattr(step_module, "geex_losses", chex.assert_max_traces(geex_losses, n=1))

    state, train_step = initial_state(config, initial.weights, mesh), make_train_step(initial, mesh)
    batches = training_batches(config, initial.blueprint.featuriser(initial.tokenizer), corpus.train, 0)
    for batch in itertools.islice(batches, 12):
        state, _ = train_step(state, shard_batch(batch, mesh))

    moved = jax.tree.map(lambda before, after: not np.array_equal(before, after), initial.weights, state.weights)
    assert (moved[WORD_EMBEDDINGS], moved["transformer/layers_0/query/kernel"]) == (False, True)
