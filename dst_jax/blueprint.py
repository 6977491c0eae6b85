"""Everything that defines a model except its weights, and all that tracking asks of a model family."""

import abc
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import flax.linen as nn

from dst_jax.batch import Inputs
from dst_jax.config import Config
from dst_jax.dialogue import Update
from dst_jax.input_pipeline.features import Featuriser
from dst_jax.input_pipeline.passage import Passage
from dst_jax.input_pipeline.tokenizer import Tokenizer
from dst_jax.models.weights import Weights
from dst_jax.schema import Schema


@dataclass(frozen=True)
class Blueprint(abc.ABC):
    """Its fields, and those that a family adds, are the keys of `model.json`."""

    config: Config
    schema: Schema
    data_hash: str
    """SHA-256 over the files that the model was trained on."""

    @abc.abstractmethod
    def featuriser(self, tokenizer: Tokenizer) -> Featuriser: ...

    @abc.abstractmethod
    def model(self, tokenizer: Tokenizer) -> nn.Module:
        """Called on a `Batch`, it uses every weight."""

    @abc.abstractmethod
    def decoder(self, tokenizer: Tokenizer, weights: Weights) -> Callable[[Inputs], Any]:
        """A compiled function that answers a batch of turns with a tree of arrays."""

    @abc.abstractmethod
    def proposals(
        self, featuriser: Any, previous: Mapping[str, str], passage: Passage, decoded: Any, row: int, text_length: int
    ) -> Iterator[tuple[str, Update]]:
        """What row `row` of the decoder's answer would do to each slot. Its text was padded to `text_length`."""
