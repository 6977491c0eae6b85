"""Every setting, with its meaning, its default and its legal range."""

import dataclasses
from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

Share = Annotated[float, Field(ge=0, le=1)]


class Settings(pydantic.BaseModel):
    """Frozen and hashable, so that settings can be part of a compiled function."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class DataConfig(Settings):
    corpus: Literal["multiwoz", "demo"] = "multiwoz"
    """What to download or generate when `path` is empty."""
    version: str = "2.1"
    """Which MultiWOZ release to download."""
    path: str = ""
    """A local archive, folder or file. Its format is recognised from its content."""


class EncoderConfig(Settings):
    pretrained: str = "sentence-transformers/all-MiniLM-L6-v2"
    """A BERT-family model on the Hugging Face hub or in a folder. Empty starts from scratch."""
    layers: PositiveInt = 6
    """Depth. Of a deeper pretrained model the lowest layers are kept."""
    width: PositiveInt = 300
    """Hidden size when starting from scratch."""
    heads: PositiveInt = 6
    """Attention heads when starting from scratch."""

    @pydantic.model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width {self.width} is not a multiple of heads {self.heads}")
        return self


class ModelConfig(Settings):
    encoder: EncoderConfig = EncoderConfig()
    join_layer: NonNegativeInt = 4
    """How many layers read the text alone before the state joins it. The paper has 0."""
    pool_values: bool = True
    """Whether a previous value is averaged into its slot's position, or has a position per token."""
    decoder_width: PositiveInt = 192
    """Hidden size of the extractor and the generator."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    update_threshold: Share = 0.5
    """A slot gets a new value when EXTRACT and GENERATE together are more likely than this."""

    @pydantic.model_validator(mode="after")
    def _state_joins_in_time(self) -> Self:
        if self.join_layer >= self.encoder.layers:
            raise ValueError(f"join_layer {self.join_layer} must be below encoder.layers {self.encoder.layers}")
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


class AugmentConfig(Settings):
    swap_values: Share = 0.3
    """Chance that a value is replaced by another throughout its dialogue."""
    invent_values: Share = 0.2
    """Share of those replacements that are made up instead of taken from the training split."""
    drop_history: Share = 0.15
    """Chance that a turn is shown without earlier turns, as callers may leave them out."""
    forget_update: Share = 0.1
    """Chance that the previous state lacks the last turn's update, which teaches its repair."""


class TrainConfig(Settings):
    steps: PositiveInt = 10_000
    batch_size: PositiveInt = 16
    """Turns per step, over all devices."""
    learning_rate: PositiveFloat = 2e-4
    new_weight_boost: PositiveFloat = 3.0
    """Multiplies the learning rate of weights that are not pretrained."""
    schedule: Literal["linear", "halving"] = "linear"
    """Falls in a line to zero, or halves at equal intervals down to a hundredth."""
    warmup: Annotated[float, Field(ge=0, lt=1)] = 0.06
    """Share of the steps over which the learning rate rises."""
    weight_decay: Annotated[float, Field(ge=0)] = 0.01
    clip_norm: PositiveFloat = 1.0
    generate_all: bool = True
    """Whether the generator also practises on the values that can be extracted."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """Of the encoder's matrix products in training. "auto" is bfloat16 on accelerators."""
    evaluate_every: PositiveInt = 2_500
    checkpoint_every: PositiveInt = 500


class Config(Settings):
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    data: DataConfig = DataConfig()
    features: FeatureConfig = FeatureConfig()
    augment: AugmentConfig = AugmentConfig()
    model: ModelConfig = ModelConfig()
    train: TrainConfig = TrainConfig()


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
