"""The tf.data pipeline. A batch is a function of the seed and the step, so resuming needs only the step."""

import logging
from collections.abc import Iterator, Sequence

from dst_jax.batch import Batch, Inputs, Targets
from dst_jax.config import Config
from dst_jax.dialogue import Dialogue
from dst_jax.input_pipeline.epochs import Epochs
from dst_jax.input_pipeline.features import Featuriser
from dst_jax.input_pipeline.labels import Examples
from dst_jax.input_pipeline.plan import Plan
from dst_jax.input_pipeline.tensorflow_on_cpu import tf
from dst_jax.input_pipeline.workers import built_ahead

log = logging.getLogger(__name__)

PREFETCHED_BATCHES = 4


def training_batches(
    config: Config,
    featuriser: Featuriser,
    train: Sequence[Dialogue],
    first_step: int,
    host: int = 0,
    hosts: int = 1,
    workers: int = 0,
) -> Iterator[Batch]:
    """This host's share of every batch from `first_step` on, without end."""
    epochs = Epochs(config, featuriser, train)
    first_epoch, skipped = epochs.timetable.locate(first_step)
    for index, (examples, plan) in enumerate(built_ahead(epochs.build, first_epoch, workers)):
        if not index and examples.truncated:
            log.warning(
                "%d of %d training turns are longer than %d tokens and were cut, the system's words first.",
                *(examples.truncated, len(examples.lengths), max(featuriser.config.lengths)),
            )
        yield from _gather(examples, plan, skipped, host, hosts).as_numpy_iterator()
        skipped = 0


def _gather(examples: Examples, plan: Plan, skipped: int, host: int, hosts: int) -> tf.data.Dataset:
    inputs, operations, targets = tf.nest.map_structure(tf.constant, examples[:3])

    def gather(step: Plan) -> Batch:
        rows, pool, target_rows = (
            tf.reshape(array, (hosts, -1))[host]
            for array in (step.rows, step.targets[: step.pools], step.target_rows[: step.pools])
        )
        text_tokens, text_roles, *state = (tf.gather(array, rows) for array in inputs)
        return Batch(
            Inputs(text_tokens[:, : step.lengths], text_roles[:, : step.lengths], *state),
            tf.gather(operations, rows),
            Targets(*(tf.gather(array, pool) for array in targets)),
            target_rows,
        )

    steps = tf.data.Dataset.from_tensor_slices(plan).skip(skipped)
    return steps.map(tf.autograph.experimental.do_not_convert(gather)).prefetch(PREFETCHED_BATCHES)
