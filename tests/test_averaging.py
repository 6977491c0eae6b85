import numpy as np
import pytest

from dst_jax import UserError
from dst_jax.averaging import average
from dst_jax.export import load_model, save_model


@pytest.fixture(scope="module")
def model(demo_run):
    return load_model(demo_run[0])


def changed(model, change):
    return model._replace(weights={name: change(weight) for name, weight in model.weights.items()})


def test_the_command_saves_the_mean_and_overwrites_nothing(demo_run, model, command, tmp_path):
    save_model(tmp_path / "later", changed(model, lambda weight: 2 * weight))
    arguments = "average", demo_run[0], tmp_path / "later", f"--output={tmp_path / 'mean'}"
    assert command(*arguments)[0] == 0
    mean = load_model(tmp_path / "mean").weights
    for name, weight in model.weights.items():
        np.testing.assert_allclose(mean[name], 1.5 * weight, rtol=1e-6, strict=True)
    assert "already exists" in command(*arguments)[2]


def test_models_that_began_apart_are_refused(model):
    rng = np.random.default_rng(0)
    with pytest.raises(UserError, match="too far apart"):
        average([model, changed(model, lambda weight: rng.normal(size=weight.shape))])


def test_models_of_different_shapes_are_refused(model):
    with pytest.raises(UserError, match="cannot be averaged"):
        average([model, load_model("multiwoz")])
