"""Decides which turns make up each batch of an epoch. Every host computes the same plan."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from dst_jax.config import Config
from dst_jax.dialogue import Dialogue
from dst_jax.input_pipeline.augment.drills import drill_count
from dst_jax.input_pipeline.labels import Examples


class Plan(NamedTuple):
    lengths: Int[np.ndarray, " step"]
    pools: Int[np.ndarray, " step"]
    """How many of the places for targets a step takes. The rest are blank."""
    rows: Int[np.ndarray, "step batch"]
    targets: Int[np.ndarray, "step update"]
    """Indices into the epoch's targets."""
    target_rows: Int[np.ndarray, "step update"]
    """Each target's turn, as a place in its batch."""


def steps_per_epoch(turns: int, batch_size: int) -> int:
    return -(-turns // batch_size)


class Timetable:
    """Each epoch's batch size, and where it lies among the steps."""

    def __init__(self, config: Config, train: Sequence[Dialogue]) -> None:
        self._sizes, self._stage = config.train.batch_sizes, config.train.epochs_per_batch_size
        self._turns = sum(len(dialogue.states) for dialogue in train) + drill_count(config.augment.drills, train)

    def batch_size(self, epoch: int) -> int:
        return self._sizes[min(epoch // self._stage, len(self._sizes) - 1)]

    def steps_before(self, epoch: int) -> int:
        return sum(map(self._steps, range(epoch)))

    def locate(self, step: int) -> tuple[int, int]:
        """The epoch that goes on after this many steps, and how many of them were its own."""
        for epoch in itertools.count():
            if step < self._steps(epoch):
                break
            step -= self._steps(epoch)
        return epoch, step

    @property
    def changes(self) -> list[int]:
        """The steps after which the next batch size takes over."""
        return [self.steps_before(stage * self._stage) for stage in range(1, len(self._sizes))]

    def _steps(self, epoch: int) -> int:
        return steps_per_epoch(self._turns, self.batch_size(epoch))


def plan_epoch(examples: Examples, batch_size: int, rng: np.random.Generator) -> Plan:
    """Uses every turn once, and a few twice to fill the last batch."""
    turns, target_counts = len(examples.lengths), np.diff(examples.first_target)
    steps = steps_per_epoch(turns, batch_size)
    order = np.resize(rng.permutation(turns), steps * batch_size)
    rows = order[np.argsort(examples.lengths[order], kind="stable")].reshape(steps, batch_size)
    lengths = examples.lengths[rows[:, -1]]

    # Dealing turns out by their number of targets gives batches of one length about equally many,
    # so that a small pool holds them all.
    pools = np.empty_like(lengths)
    for length in np.unique(lengths):
        group = rows[lengths == length].ravel()
        dealt = group[np.argsort(target_counts[group], kind="stable")].reshape(batch_size, -1)
        rows[lengths == length] = batches = rng.permuted(dealt, axis=1).T
        # A multiple of the batch size, so that it too divides among the devices.
        most = target_counts[batches].sum(axis=1).max()
        pools[lengths == length] = batch_size * max(math.ceil(most / batch_size), 1)

    blank = examples.first_target[-1]
    targets, target_rows = np.full((steps, pools.max()), blank), np.zeros((steps, pools.max()), np.int32)
    for step, batch in enumerate(rows):
        places = np.repeat(np.arange(batch_size), target_counts[batch])
        rank_in_turn = np.arange(len(places)) - np.searchsorted(places, places)
        targets[step, : len(places)] = examples.first_target[batch[places]] + rank_in_turn
        target_rows[step, : len(places)] = places

    shuffled = rng.permutation(steps)
    return Plan(*(array[shuffled] for array in (lengths, pools, rows, targets, target_rows)))
