"""Builds the model that a run begins with."""

import dataclasses
import logging

import jax
import numpy as np

from dst_jax.batch import Batch, Targets
from dst_jax.config import Config
from dst_jax.dialogue import Context
from dst_jax.export import SavedModel, load_model
from dst_jax.input_pipeline.corpus import Corpus
from dst_jax.models.weights import Weights, random_weights
from dst_jax.training import resolve
from dst_jax.training.recipe import recipe_for

log = logging.getLogger(__name__)


def initial_model(config: Config, corpus: Corpus) -> SavedModel:
    """Its blueprint has the config with every automatic setting filled in."""
    start = None
    if start_from := config.train.start_from:
        start = load_model(start_from)
        config = resolve.with_model_of(config, start.blueprint.config.model)
        old, new = set(start.blueprint.schema.slots), set(corpus.schema.slots)
        log.info("Starting from %s, with %d slots added and %d removed.", start_from, len(new - old), len(old - new))
    begun = recipe_for(config).begin(config, corpus, start)
    config = resolve.with_run_length(begun.blueprint.config, corpus.train)
    return SavedModel(dataclasses.replace(begun.blueprint, config=config), begun.tokenizer, _all_weights(begun))


def _all_weights(begun: SavedModel) -> Weights:
    """The weights that this model has: the known ones, found by name, and random ones for the rest."""
    blueprint, tokenizer, known = begun
    featuriser, model = blueprint.featuriser(tokenizer), blueprint.model(tokenizer)
    one, row = np.zeros(1, np.int32), np.zeros((1, 1), np.int32)
    blank = Batch(featuriser.inputs([featuriser.read(Context({}, "", ""))]), row, Targets(one, row, row, row, row), one)

    @jax.jit
    def missing_weights(key: jax.Array) -> Weights:
        return {name: None if name in known else weight for name, weight in random_weights(model, key, blank).items()}

    # This generator compiles several times faster than the default one.
    random = missing_weights(jax.random.key(blueprint.config.seed, impl="rbg"))
    return {name: known.get(name, weight) for name, weight in random.items()}
