"""Keeps a run's latest checkpoint, and the one that did best on dev."""

from pathlib import Path
from types import TracebackType
from typing import Self

import jax
import orbax.checkpoint as ocp
from orbax.checkpoint import checkpoint_managers as policies

from dst_jax.errors import UserError
from dst_jax.training.step import TrainState


def _dev_accuracy(metrics: dict[str, float]) -> float:
    return metrics["dev_joint_accuracy"]


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        # `best_fn` alone deletes the latest checkpoint. The policies alone forget the best on a restart.
        best = policies.BestN(get_metric_fn=_dev_accuracy, n=1, keep_checkpoints_without_metrics=False)
        options = ocp.CheckpointManagerOptions(
            best_fn=_dev_accuracy,
            preservation_policy=policies.AnyPreservationPolicy([policies.LatestN(1), best]),
            cleanup_tmp_directories=True,
            enable_async_checkpointing=False,
        )
        self._folder = folder
        self._manager = ocp.CheckpointManager(folder.absolute(), options=options)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._manager.close()

    @property
    def latest_step(self) -> int | None:
        return self._manager.latest_step()

    @property
    def best_step(self) -> int:
        step = self._manager.best_step()
        assert step is not None, "the last step of a run is always scored"
        return step

    def save(self, state: TrainState, dev_accuracy: float | None) -> None:
        metrics = None if dev_accuracy is None else {"dev_joint_accuracy": dev_accuracy}
        self._manager.save(int(state.step), args=ocp.args.StandardSave(state), metrics=metrics)

    def restore(self, step: int, like: TrainState) -> TrainState:
        """Restores onto the devices of `like`, however many the checkpoint was saved from."""
        target = jax.tree.map(ocp.utils.to_shape_dtype_struct, like)
        try:
            return self._manager.restore(step, args=ocp.args.StandardRestore(target))
        except Exception as error:  # Orbax raises nothing more specific.
            raise UserError(
                f"The checkpoint {self._folder / str(step)} is damaged ({str(error).splitlines()[0][:200]}). "
                "Move it away to go on from the checkpoint before it, or from the start."
            ) from error
