"""A run's folder, and the record that says which run it belongs to."""

import contextlib
import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
from flax.traverse_util import flatten_dict

from dst_jax.cache import code_hash
from dst_jax.config import Config
from dst_jax.errors import UserError
from dst_jax.export import FORMAT_VERSION, MODEL_FOLDER
from dst_jax.files import write_json

log = logging.getLogger(__name__)

# These change no result. The data is identified by its content instead of its place.
_FREE_TO_CHANGE = ("data.path", "train.checkpoint_every")


@dataclass(frozen=True)
class Workdir:
    path: Path

    @property
    def record(self) -> Path:
        return self.path / "run.json"

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    @property
    def events(self) -> Path:
        return self.path / "tensorboard"

    @property
    def model(self) -> Path:
        return self.path / MODEL_FOLDER

    @property
    def metrics(self) -> Path:
        """Written last, so it marks a finished run."""
        return self.path / "metrics.json"

    def predictions(self, split: str) -> Path:
        return self.path / f"{split}.predictions.jsonl"

    @contextlib.contextmanager
    def claim(self, config: Config, data_hash: str) -> Iterator[None]:
        """Holds the folder for this run, or refuses without touching it."""
        self._require_same_run(config, data_hash)
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout as error:
            raise UserError(
                f"Another process is training in {self.path}. Stop it, or pass another --workdir."
            ) from error
        with lock:
            if (recorded := self._read_record()) and recorded["code_hash"] != code_hash():
                log.warning("The code has changed since this run began, so its result may differ from a fresh run's.")
            yield

    def record_run(self, config: Config, data_hash: str) -> None:
        """Called once set-up has succeeded, so that a mistyped command does not take the folder."""
        if not self.record.exists():
            record = {"format_version": FORMAT_VERSION, "data_hash": data_hash, "code_hash": code_hash()}
            write_json(self.record, record | {"config": config.model_dump(mode="json")})

    def _read_record(self) -> dict[str, Any] | None:
        if not self.record.exists():
            return None
        try:
            record = json.loads(self.record.read_bytes())
            return {key: record[key] for key in ("format_version", "data_hash", "code_hash", "config")}
        except (ValueError, KeyError, TypeError) as error:
            raise self._refusal(f"its {self.record.name} is not a dst-jax record") from error

    def _require_same_run(self, config: Config, data_hash: str) -> None:
        recorded = self._read_record()
        if recorded is None:
            for path in (self.checkpoints, self.model, self.metrics, self.predictions("dev"), self.predictions("test")):
                if path.exists():
                    raise self._refusal(f"it has {path.name} but no {self.record.name}")
            return
        if recorded["format_version"] != FORMAT_VERSION:
            raise self._refusal(f"its format version is {recorded['format_version']}, not {FORMAT_VERSION}")
        then, now = (flatten_dict(side, sep=".") for side in (recorded["config"], config.model_dump(mode="json")))
        differences = [
            f"{key} was {then.get(key)!r} and is now {value!r}"
            for key, value in now.items()
            if key not in _FREE_TO_CHANGE and then.get(key) != value
        ]
        if recorded["data_hash"] != data_hash:
            differences.append("the data has changed")
        if differences:
            raise self._refusal("; ".join(differences))

    def _refusal(self, reason: str) -> UserError:
        return UserError(f"{self.path} holds a different run: {reason}. Pass another --workdir.")
