"""Builds an untrained model for a corpus, from a pretrained encoder or from scratch."""

import jax
import numpy as np

from dst_jax.batch import Batch, Targets
from dst_jax.blueprint import Blueprint
from dst_jax.config import Config, EncoderConfig, EncoderShape
from dst_jax.dialogue import Context
from dst_jax.errors import UserError
from dst_jax.export import SavedModel
from dst_jax.input_pipeline.corpus import Corpus
from dst_jax.input_pipeline.features import learn_lexicon
from dst_jax.input_pipeline.pretrained import load_pretrained
from dst_jax.input_pipeline.tokenizer import Tokenizer, tokenizer_from_texts
from dst_jax.models import bert
from dst_jax.models.hierarchy import node_weight_name
from dst_jax.models.weights import WORD_EMBEDDINGS, Weights, random_weights
from dst_jax.schema import Schema, SlotPath


def initial_model(config: Config, corpus: Corpus) -> SavedModel:
    encoder, longest = config.model.encoder, max(config.features.lengths)
    if encoder.pretrained:
        shape, tokenizer, known = _pretrained_encoder(encoder, longest)
        known |= _nodes_from_names(corpus.schema, tokenizer, np.asarray(known[WORD_EMBEDDINGS]))
    else:
        turns = (turn for dialogue in corpus.train for turn in dialogue.turns)
        tokenizer = tokenizer_from_texts(
            text for turn in turns for text in (turn.system, turn.user, *(turn.state or {}).values())
        )
        shape = EncoderShape(tokenizer.size, longest, encoder.width, 4 * encoder.width, encoder.heads, encoder.layers)
        known = {}

    lexicon = learn_lexicon(corpus.train, corpus.schema, tokenizer, config.features)
    blueprint = Blueprint(config, corpus.schema, shape, lexicon, corpus.content_hash)
    return SavedModel(blueprint, tokenizer, _random_weights(blueprint, tokenizer, known) | known)


def _pretrained_encoder(config: EncoderConfig, longest: int) -> tuple[EncoderShape, Tokenizer, Weights]:
    settings, tokenizer, tensors = load_pretrained(config.pretrained)
    try:
        shape = bert.encoder_shape(settings, config.layers)
        weights = bert.encoder_weights(settings, tensors, config.layers)
    except KeyError as error:
        raise UserError(f"The encoder {config.pretrained!r} lacks {error}, which its family has.") from error
    # A token or position beyond an embedding table would give NaN and no error.
    if longest > shape.positions:
        raise UserError(f"features.lengths goes up to {longest}, but the encoder reads {shape.positions} tokens.")
    if tokenizer.size > shape.vocabulary:
        raise UserError(f"The tokenizer of {config.pretrained!r} has more tokens than its model has embeddings.")
    return shape, tokenizer, weights


def _random_weights(blueprint: Blueprint, tokenizer: Tokenizer, known: Weights) -> Weights:
    """Every weight that is not already known."""
    featuriser, model = blueprint.featuriser(tokenizer), blueprint.model(tokenizer)
    one, row = np.zeros(1, np.int32), np.zeros((1, 1), np.int32)
    blank = Batch(featuriser.inputs([featuriser.read(Context({}, "", ""))]), row, Targets(one, row, row, row), one)

    @jax.jit
    def missing_weights(key: jax.Array) -> Weights:
        return {name: weight for name, weight in random_weights(model, key, blank).items() if name not in known}

    # This generator compiles several times faster than the default one.
    return missing_weights(jax.random.key(blueprint.config.seed, impl="rbg"))


def _nodes_from_names(schema: Schema, tokenizer: Tokenizer, words: np.ndarray) -> Weights:
    """Starts each node of the hierarchy at what sets its name apart from its siblings' names."""
    nodes: Weights = {}
    for level, names in zip(SlotPath._fields, zip(*schema.paths, strict=True), strict=True):
        tokens = {name: tokenizer.encode(name.replace("_", " ")).ids for name in names}
        meanings = {name: words[ids].mean(axis=0) for name, ids in tokens.items() if ids}
        for name, meaning in meanings.items():
            difference = meaning - np.mean(list(meanings.values()), axis=0)
            nodes[f"hierarchy/{level}/{node_weight_name(name)}"] = difference / (difference.std() or 1)
    return nodes
