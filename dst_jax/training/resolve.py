"""Fills in the settings that follow from the data, or from the model that training starts from."""

import logging
import math
from collections.abc import Sequence

from dst_jax.config import Config, ModelConfig, PogdConfig
from dst_jax.config.model import AUTOMATIC, ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from dst_jax.dialogue import Dialogue
from dst_jax.errors import UserError
from dst_jax.input_pipeline.coverage import Coverage, measure_coverage
from dst_jax.input_pipeline.plan import Timetable
from dst_jax.input_pipeline.pretrained import load_tokenizer
from dst_jax.input_pipeline.tokenizer import Tokenizer

log = logging.getLogger(__name__)

# The number of passes falls with the root of the data's size: 25 over 200 turns, and 1.5 over 54,000.
PASSES_OVER_ONE_TURN = 350
EVALUATIONS = 4
SAMPLED_TURNS = 2_000


def with_run_length(config: Config, train: Sequence[Dialogue]) -> Config:
    turns = sum(len(dialogue.turns) for dialogue in train)
    steps = config.train.steps or Timetable(config, train).steps_before(config.train.epochs)
    steps = steps or math.ceil(PASSES_OVER_ONE_TURN * math.sqrt(turns) / config.train.batch_size)
    lengths = {"steps": steps, "evaluate_every": config.train.evaluate_every or math.ceil(steps / EVALUATIONS)}
    return config.model_copy(update={"train": config.train.model_copy(update=lengths)})


def with_model_of(config: Config, start: ModelConfig | PogdConfig) -> Config:
    """Trained weights fit only the shape that they were trained in, though they can be narrowed."""
    if start.family != config.model.family:
        raise UserError(
            f"train.start_from is a {start.family} model, but the config is for {config.model.family}. "
            f"Pass a --config whose name begins with {start.family}."
        )
    model = start.model_copy(update={name: getattr(config.model, name) for name in start.FREE_TO_DIFFER})
    if isinstance(config.model, ModelConfig) and (units := config.model.encoder.feed_forward):
        model = model.model_copy(update={"encoder": model.encoder.model_copy(update={"feed_forward": units})})
    return config.model_copy(update={"model": model})


def with_encoder(config: Config, train: Sequence[Dialogue]) -> Config:
    if config.model.encoder.pretrained != AUTOMATIC:
        return config
    encoder = config.model.encoder.model_copy(update={"pretrained": choose_encoder(train)})
    return config.model_copy(update={"model": config.model.model_copy(update={"encoder": encoder})})


def choose_encoder(train: Sequence[Dialogue]) -> str:
    english = _coverage(load_tokenizer(ENGLISH_ENCODER), train)
    if english.is_poor:
        other = _coverage(load_tokenizer(MULTILINGUAL_ENCODER), train)
        # English that is full of jargon splits no better in the other vocabulary.
        if other.pieces_per_word < english.pieces_per_word or other.unknown_share < english.unknown_share:
            log.info("With the English encoder the users' %s, so training uses %s.", english, MULTILINGUAL_ENCODER)
            return MULTILINGUAL_ENCODER
    return ENGLISH_ENCODER


def warn_of_poor_fit(encoder: str, tokenizer: Tokenizer, train: Sequence[Dialogue]) -> None:
    coverage = _coverage(tokenizer, train)
    # A vocabulary for many languages splits all of them finely.
    if coverage.has_gaps if encoder == MULTILINGUAL_ENCODER else coverage.is_poor:
        log.warning("With this encoder the users' %s. One that was made for their language will do better.", coverage)


def _coverage(tokenizer: Tokenizer, train: Sequence[Dialogue]) -> Coverage:
    said = [turn.user for dialogue in train for turn in dialogue.turns]
    return measure_coverage(tokenizer, said[:: max(len(said) // SAMPLED_TURNS, 1)])
