"""Settings: how a model learns."""

from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from dst_jax.config.base import Settings, Share


class AugmentConfig(Settings):
    swap_values: Share = 0.3
    """Chance that a value is replaced by another throughout its dialogue."""
    invent_values: Share = 0.2
    """Share of those replacements that are made up instead of taken from the training split."""
    invent_for_settled: bool = True
    """Whether a slot whose labels nearly all recur gets made-up values too. On little data, odd words then fill it."""
    lookalikes: Share = 0.0
    """Share of the made-up values that resemble a known one. Without them, a long run learns to write the known one."""
    drop_history: Share = 0.15
    """Chance that a turn is shown without earlier turns, as callers may leave them out."""
    forget_update: Share = 0.1
    """Chance that the previous state lacks the last turn's update, which teaches its repair."""
    stale_values: Share = 0.0
    """Chance that a slot which a turn sets held another value before, which teaches changes of mind."""
    drills: Share = 0.0
    """Turns made from templates, as a share of the real ones: short answers, corrections, refusals.

    They are English, and cover those of the data's slots that MultiWOZ has too.
    """


class TrainConfig(Settings):
    start_from: str = ""
    """A trained model to go on from, such as "multiwoz". Its shape and tokenizer take the place of `model`'s."""
    steps: NonNegativeInt = 0
    """0 follows the size of the data: about 300 steps for 200 turns, and 5,000 for 50,000."""
    epochs: NonNegativeInt = 0
    """The length of the run in passes over the data, if `steps` is 0."""
    batch_size: PositiveInt = 16
    """Turns per step, over all devices."""
    later_batch_sizes: tuple[PositiveInt, ...] = ()
    """The sizes that follow `batch_size`. Each change goes back to the best weights so far (POGD appendix A.3)."""
    epochs_per_batch_size: PositiveInt = 30
    microbatches: PositiveInt = 1
    """Takes each batch in this many parts, one after another, for a fraction of the memory."""
    learning_rate: PositiveFloat = 2.5e-4
    new_weight_boost: PositiveFloat = 3.0
    """Multiplies the learning rate of weights that are not pretrained."""
    schedule: Literal["linear", "halving", "constant"] = "linear"
    """Falls in a line to zero, halves at equal intervals down to a hundredth, or stays."""
    warmup: Annotated[float, Field(ge=0, lt=1)] = 0.06
    """Share of the steps over which the learning rate rises."""
    weight_decay: Annotated[float, Field(ge=0)] = 0.01
    l2: Annotated[float, Field(ge=0)] = 0.0
    """Adds this multiple of each weight to its gradient, before Adam, where `weight_decay` comes after."""
    clip_norm: PositiveFloat = 1.0
    generate_all: bool = True
    """Whether the generator also practises on the values that can be extracted."""
    teachers: tuple[str, ...] = ()
    """Folders of trained models with the same slots and vocabulary, whose mean opinion is distilled."""
    teacher_share: Share = 0.7
    """How much of each operation's target is the teachers' opinion. The rest is the label."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """Of the linear layers of GeeX's encoder in training. "auto" is bfloat16 on accelerators and AVX-512 BF16 CPUs."""
    evaluate_every: NonNegativeInt = 0
    """Steps between scores on dev. 0 scores four times in a run."""
    checkpoint_every: PositiveInt = 500

    @property
    def batch_sizes(self) -> tuple[int, ...]:
        return self.batch_size, *self.later_batch_sizes

    @pydantic.model_validator(mode="after")
    def _microbatches_divide_batch(self) -> Self:
        for size in self.batch_sizes:
            if size % self.microbatches:
                raise ValueError(f"batch_size {size} is not a multiple of microbatches {self.microbatches}")
        return self
