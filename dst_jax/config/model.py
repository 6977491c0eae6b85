"""Settings: the model, and what it reads of a turn."""

import dataclasses
from typing import Annotated, ClassVar, Literal, Self

import pydantic
from pydantic import Field, NonNegativeInt, PositiveInt

from dst_jax.config.base import Settings, Share

AUTOMATIC = "auto"
ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

Decoders = Literal["both", "extractor", "generator"]


class EncoderConfig(Settings):
    pretrained: str = AUTOMATIC
    """A BERT-family model on the Hugging Face hub or in a folder. Empty starts from scratch.

    "auto" is the English encoder, or the multilingual one if that fits the users' text better.
    """
    layers: NonNegativeInt = 4
    """Depth. Of a deeper pretrained model the lowest layers are kept, and 0 keeps all."""
    feed_forward: NonNegativeInt = 0
    """Hidden units of each feed-forward block. A pretrained model keeps those that matter most on the training text.

    0 keeps all, and is four times `width` when starting from scratch.
    """
    width: PositiveInt = 300
    """Hidden size when starting from scratch."""
    heads: PositiveInt = 6
    """Attention heads when starting from scratch."""

    @pydantic.model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if not (self.layers or self.pretrained):
            raise ValueError("layers must be given for an encoder that is not pretrained")
        if self.width % self.heads:
            raise ValueError(f"width {self.width} is not a multiple of heads {self.heads}")
        return self


class ModelConfig(Settings):
    """GeeX, the default family."""

    FREE_TO_DIFFER: ClassVar = ("dropout", "word_dropout", "update_threshold")
    """The settings that a run may choose anew when it starts from a trained model."""

    family: Literal["geex"] = "geex"
    encoder: EncoderConfig = EncoderConfig()
    join_layer: int = 2
    """How many layers read the text alone before the state joins it. The paper has 0, and -2 is all but two."""
    slot_layers: NonNegativeInt = 1
    """How many of the top layers update the state alone. They read the text, at a sixth of the cost."""
    pool_values: bool = True
    """Whether a previous value is averaged into its slot's position, or has a position per token."""
    decoder_width: PositiveInt = 192
    """Hidden size of the extractor and the generator."""
    hierarchy: bool = True
    """Whether slots share domain, intent and slot nodes. Off, each has a flat vector: the paper's -MHA."""
    decoders: Decoders = "both"
    """The paper's -EXT keeps only the "generator", and its -GEN only the "extractor"."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    word_dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """Chance that the encoder is not shown which word stands at a position, in training."""
    update_threshold: Share = 0.5
    """A slot gets its best new value when that is more likely than this, against the choice of no new value."""

    def misfit(self, layers: int) -> str | None:
        """Why the state cannot join an encoder of this depth, if it cannot."""
        if not -layers <= self.join_layer < layers:
            return f"join_layer {self.join_layer} must be below encoder.layers {layers}, and at least -{layers}"
        if self.join_layer % layers + self.slot_layers > layers:
            return f"slot_layers {self.slot_layers} is more than the layers above join_layer"
        return None

    @pydantic.model_validator(mode="after")
    def _state_joins_in_time(self) -> Self:
        if self.encoder.layers and (misfit := self.misfit(self.encoder.layers)):
            raise ValueError(misfit)
        return self


class FeatureConfig(Settings):
    lengths: Annotated[tuple[Annotated[int, Field(ge=8)], ...], Field(min_length=1)] = (32, 48, 72, 256)
    """Text is padded to one of these token counts, each compiled once. The largest is the limit."""
    context_tokens: NonNegativeInt = 72
    """Earlier turns fill the text up to this many tokens. 0 reads the current turn alone."""
    learn_spellings: bool = True
    """Whether to learn how values are reworded ("center", "two"), and extract those forms too."""

    @pydantic.model_validator(mode="after")
    def _context_fits(self) -> Self:
        if self.context_tokens > max(self.lengths):
            raise ValueError(f"context_tokens {self.context_tokens} exceeds the largest of lengths")
        return self


@dataclasses.dataclass(frozen=True)
class EncoderShape:
    """The Transformer's dimensions, from `EncoderConfig` or from a pretrained model's own files."""

    vocabulary: int
    positions: int
    width: int
    feed_forward: int
    heads: int
    layers: int
    activation: Literal["gelu", "gelu_new", "relu"] = "gelu"
    epsilon: float = 1e-12
