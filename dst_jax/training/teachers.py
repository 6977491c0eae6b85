"""Trained models whose opinion of each operation softens the labels, which are often arbitrary."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from dst_jax.batch import Inputs
from dst_jax.errors import UserError
from dst_jax.export import SavedModel, load_model
from dst_jax.families.geex import GeexBlueprint
from dst_jax.models.decoding import constants_of
from dst_jax.models.geex import GeeX
from dst_jax.models.weights import Weights, apply


class Teachers(NamedTuple):
    models: tuple[GeeX, ...]
    weights: tuple[Weights, ...]


def load_teachers(student: SavedModel, bfloat16: bool) -> Teachers:
    models, weights = [], []
    for path in dict.fromkeys(student.blueprint.config.train.teachers):
        teacher = load_model(path)
        if not isinstance(teacher.blueprint, GeexBlueprint):
            raise UserError(f"The teacher {path} is not a GeeX model.")
        if teacher.blueprint.schema != student.blueprint.schema:
            raise UserError(f"The teacher {path} has other slots than the data.")
        if teacher.tokenizer.vocabulary != student.tokenizer.vocabulary:
            raise UserError(f"The teacher {path} has another vocabulary than the model that it should teach.")
        if teacher.blueprint.encoder.positions < max(student.blueprint.config.features.lengths):
            raise UserError(f"The teacher {path} reads fewer tokens than features.lengths goes up to.")
        models.append(teacher.blueprint.model(teacher.tokenizer, bfloat16))
        weights.append(teacher.weights)
    return Teachers(tuple(models), tuple(weights))


def mean_opinion(
    models: Sequence[GeeX], weights: Sequence[Weights], inputs: Inputs
) -> Float[Array, "batch slot operation"]:
    logits = [
        apply(*teacher, GeeX.encode, constants_of(*teacher), inputs).operation_logits
        for teacher in zip(models, weights, strict=True)
    ]
    return jax.nn.softmax(jnp.stack(logits)).mean(axis=0)
