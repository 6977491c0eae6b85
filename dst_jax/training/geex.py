"""GeeX's training recipe."""

import math
import statistics
from collections.abc import Sequence
from typing import cast

import jax
import numpy as np

from dst_jax.batch import Batch, Inputs
from dst_jax.config import Config, EncoderConfig, EncoderShape, ModelConfig
from dst_jax.dialogue import Context, Dialogue
from dst_jax.errors import UserError
from dst_jax.export import SavedModel
from dst_jax.families.geex import GeexBlueprint
from dst_jax.input_pipeline.corpus import Corpus
from dst_jax.input_pipeline.features import Featuriser, learn_lexicon
from dst_jax.input_pipeline.pretrained import load_pretrained
from dst_jax.input_pipeline.tokenizer import Tokenizer, texts_of, tokenizer_from_texts
from dst_jax.models import bert
from dst_jax.models.hierarchy import node_weight_name
from dst_jax.models.loss import geex_losses
from dst_jax.models.narrowing import narrowed
from dst_jax.models.weights import WORD_EMBEDDINGS, Weights, as_variables
from dst_jax.schema import Schema, SlotPath
from dst_jax.training import resolve
from dst_jax.training.recipe import Losses, Objective
from dst_jax.training.teachers import load_teachers, mean_opinion

# Enough for about ten tokens to each feed-forward unit that narrowing weighs.
SAMPLE_TURNS = 320


def begin(config: Config, corpus: Corpus, start: SavedModel | None) -> SavedModel:
    longest = max(config.features.lengths)
    if start:
        shape, tokenizer, known = cast(GeexBlueprint, start.blueprint).encoder, start.tokenizer, start.weights
    elif config.model.encoder.pretrained:
        config = resolve.with_encoder(config, corpus.train)
        shape, tokenizer, known = _pretrained_encoder(cast(EncoderConfig, config.model.encoder))
    else:
        encoder, tokenizer = cast(EncoderConfig, config.model.encoder), tokenizer_from_texts(texts_of(corpus.train))
        units = encoder.feed_forward or 4 * encoder.width
        shape = EncoderShape(tokenizer.size, longest, encoder.width, units, encoder.heads, encoder.layers)
        known = {}
    # A position beyond the embedding table would give NaN and no error.
    if longest > shape.positions:
        raise UserError(f"features.lengths goes up to {longest}, but the encoder reads {shape.positions} tokens.")
    if misfit := cast(ModelConfig, config.model).misfit(shape.layers):
        raise UserError(f"config.model: {misfit}.")
    if known:
        resolve.warn_of_poor_fit(config.model.encoder.pretrained, tokenizer, corpus.train)
        known = _nodes_from_names(corpus.schema, tokenizer, np.asarray(known[WORD_EMBEDDINGS])) | known

    lexicon = learn_lexicon(corpus.train, corpus.schema, tokenizer, config.features)
    if (units := cast(EncoderConfig, config.model.encoder).feed_forward) > shape.feed_forward:
        raise UserError(f"model.encoder.feed_forward is {units}, but the pretrained encoder has {shape.feed_forward}.")
    if 0 < units < shape.feed_forward:
        sample = _sample(Featuriser(config.features, corpus.schema, tokenizer, lexicon), corpus.train)
        shape, known = narrowed(shape, known, units, sample)
    begun = SavedModel(GeexBlueprint(config, corpus.schema, corpus.content_hash, shape, lexicon), tokenizer, known)
    # A mistyped teacher must be refused before the run takes its workdir.
    load_teachers(begun, bfloat16=False)
    return begun


def objective(initial: SavedModel, bfloat16: bool) -> Objective:
    model = cast(GeexBlueprint, initial.blueprint).model(initial.tokenizer, bfloat16)
    teachers, share = load_teachers(initial, bfloat16), initial.blueprint.config.train.teacher_share

    def losses(teacher_weights: tuple[Weights, ...], weights: Weights, batch: Batch, key: jax.Array) -> Losses:
        scores = model.apply(as_variables(weights), batch, train=True, rngs={"dropout": key})
        opinion = mean_opinion(teachers.models, teacher_weights, batch.inputs) if teachers.models else None
        return geex_losses(scores, batch, opinion, share)._asdict()  # type: ignore[arg-type]

    return Objective(losses, teachers.weights)


def is_frozen(config: Config, name: str) -> bool:
    """Pretrained word embeddings stay put, so that words never seen in training keep their meaning."""
    return bool(config.model.encoder.pretrained) and name == WORD_EMBEDDINGS


def is_new(config: Config, name: str) -> bool:
    return bool(config.model.encoder.pretrained) and (not name.startswith("transformer/") or "/roles/" in name)


def _pretrained_encoder(config: EncoderConfig) -> tuple[EncoderShape, Tokenizer, Weights]:
    settings, tokenizer, tensors = load_pretrained(config.pretrained)
    try:
        shape = bert.encoder_shape(settings, config.layers)
        weights = bert.encoder_weights(settings, tensors, shape.layers)
    except KeyError as error:
        raise UserError(f"The encoder {config.pretrained!r} lacks {error}, which its family has.") from error
    if tokenizer.size > shape.vocabulary:
        raise UserError(f"The tokenizer of {config.pretrained!r} has more tokens than its model has embeddings.")
    return shape, tokenizer, weights


def _sample(featuriser: Featuriser, train: Sequence[Dialogue]) -> Inputs:
    """Turns from all over the training split, without the long ones, to which the others would be padded."""
    turns = [(dialogue, turn) for dialogue in train for turn in range(len(dialogue.turns))]
    spread = turns[:: math.ceil(len(turns) / SAMPLE_TURNS)]
    passages = [featuriser.read(Context.at(turn, dialogue.pairs, {})) for dialogue, turn in spread]
    usual = featuriser.bucket(statistics.median_high(passage.length for passage in passages))
    return featuriser.inputs([passage for passage in passages if passage.length <= usual])


def _nodes_from_names(schema: Schema, tokenizer: Tokenizer, words: np.ndarray) -> Weights:
    """Starts each node of the hierarchy at what sets its name and description apart from its siblings'."""
    nodes: Weights = {}
    for level, names in zip(SlotPath._fields, zip(*schema.paths, strict=True), strict=True):
        tokens = {name: tokenizer.encode(name.replace("_", " ")).ids for name in names}
        meanings = {name: words[ids].mean(axis=0) for name, ids in tokens.items() if ids}
        for slot in schema.declared if level == "slot" else ():
            if (ids := tokenizer.encode(slot.description).ids) and (name := SlotPath.of(slot.name).slot) in meanings:
                meanings[name] = (meanings[name] + words[ids].mean(axis=0)) / 2
        for name, meaning in meanings.items():
            difference = meaning - np.mean(list(meanings.values()), axis=0)
            nodes[f"hierarchy/{level}/{node_weight_name(name)}"] = difference / (difference.std() or 1)
    return nodes
