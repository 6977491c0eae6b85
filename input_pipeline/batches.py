"""The tf.data pipeline. A batch is a function of the seed and the step, so resuming needs only the step."""

import itertools
import logging
import random
from collections.abc import Iterator, Sequence

import numpy as np

from dst_jax.batch import Batch, Inputs, Targets
from dst_jax.config import Config
from dst_jax.dialogue import Dialogue
from dst_jax.input_pipeline.augment import Augmenter
from dst_jax.input_pipeline.features import Featuriser
from dst_jax.input_pipeline.labels import Examples, make_examples
from dst_jax.input_pipeline.plan import Plan, plan_epoch, steps_per_epoch
from dst_jax.input_pipeline.tensorflow_on_cpu import tf

log = logging.getLogger(__name__)

PREFETCHED_BATCHES = 4


def training_batches(
    config: Config, featuriser: Featuriser, train: Sequence[Dialogue], first_step: int, host: int = 0, hosts: int = 1
) -> Iterator[Batch]:
    """This host's share of every batch from `first_step` on, without end."""
    augmenter = Augmenter(config.augment, featuriser, train)
    turns = sum(len(dialogue.states) for dialogue in train)
    first_epoch, skipped = divmod(first_step, steps_per_epoch(turns, config.train.batch_size))
    for epoch in itertools.count(first_epoch):
        rng = np.random.default_rng([config.seed, epoch])
        varied = list(augmenter.turns(random.Random(int(rng.integers(2**63)))))
        examples = make_examples(featuriser, varied, config.train.generate_all)
        if epoch == first_epoch and examples.truncated:
            log.warning(
                "%d of %d training turns are longer than %d tokens and were cut, the system's words first.",
                *(examples.truncated, turns, max(featuriser.config.lengths)),
            )
        plan = plan_epoch(examples, config.train.batch_size, rng)
        yield from _gather(examples, _share_of_host(plan, host, hosts), skipped).as_numpy_iterator()
        skipped = 0


def _share_of_host(plan: Plan, host: int, hosts: int) -> Plan:
    return Plan(plan.lengths, *(np.split(array, hosts, axis=1)[host] for array in plan[1:]))


def _gather(examples: Examples, plan: Plan, skipped: int) -> tf.data.Dataset:
    inputs, operations, targets = tf.nest.map_structure(tf.constant, examples[:3])

    def gather(step: Plan) -> Batch:
        text_tokens, text_roles, *state = (tf.gather(array, step.rows) for array in inputs)
        return Batch(
            Inputs(text_tokens[:, : step.lengths], text_roles[:, : step.lengths], *state),
            tf.gather(operations, step.rows),
            Targets(*(tf.gather(array, step.targets) for array in targets)),
            step.target_rows,
        )

    steps = tf.data.Dataset.from_tensor_slices(plan).skip(skipped)
    return steps.map(tf.autograph.experimental.do_not_convert(gather)).prefetch(PREFETCHED_BATCHES)
