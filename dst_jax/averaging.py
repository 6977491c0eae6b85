"""Averages the weights of models that lie along one line of training (Wortsman et al. 2022)."""

from collections.abc import Sequence

import numpy as np

from dst_jax.errors import UserError
from dst_jax.export import SavedModel

# Matrices that began at different random values have a cosine near zero, and their mean is no model at all.
MIN_COSINE = 0.3


def average(models: Sequence[SavedModel]) -> SavedModel:
    """The result has the last model's settings."""
    last = models[-1]
    for model in models[:-1]:
        if _layout(model) != _layout(last):
            raise UserError("The models differ in their data, slots, tokenizer or shape, so they cannot be averaged.")
        for name, weight in last.weights.items():
            other = model.weights[name]
            if weight.ndim > 1 and np.vdot(weight, other) < MIN_COSINE * np.linalg.norm(weight) * np.linalg.norm(other):
                raise UserError(f"The models are too far apart in {name}. Train one from the other: train.start_from.")
    return last._replace(weights={name: np.mean([each.weights[name] for each in models], 0) for name in last.weights})


def _layout(model: SavedModel) -> object:
    shapes = {name: weight.shape for name, weight in model.weights.items()}
    return model.blueprint.data_hash, model.blueprint.schema.slots, model.tokenizer.definition, shapes
