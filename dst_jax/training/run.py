"""A whole training run: data, training, export and final scores."""

import dataclasses
import logging

import jax
import pydantic

from dst_jax.config import Config
from dst_jax.errors import UserError
from dst_jax.evaluation import evaluate
from dst_jax.export import SavedModel, save_model
from dst_jax.files import write_json
from dst_jax.input_pipeline.batches import training_batches
from dst_jax.input_pipeline.corpora.jsonl import write_dialogues
from dst_jax.input_pipeline.corpora.source import Source
from dst_jax.input_pipeline.corpus import Corpus, load_corpus
from dst_jax.scoring.metrics import Metrics
from dst_jax.tracker import Tracker
from dst_jax.training.checkpoints import Checkpoints
from dst_jax.training.initial import initial_model
from dst_jax.training.loop import train_steps
from dst_jax.training.step import TrainState, initial_state, make_mesh, make_train_step, shard_batch
from dst_jax.training.workdir import Workdir

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Outcome:
    """The figures of the checkpoint that did best on dev. This is `metrics.json`."""

    step: int
    dev: Metrics
    test: Metrics


def run(config: Config, source: Source, workdir: Workdir) -> Outcome:
    """Trains, or goes on from wherever the same run stopped."""
    if jax.process_count() > 1:
        raise UserError(f"Training uses the devices of one host, and JAX sees {jax.process_count()} hosts.")
    if config.train.batch_size % jax.device_count():
        raise UserError(
            f"train.batch_size {config.train.batch_size} does not divide among {jax.device_count()} devices."
        )
    with workdir.claim(config, source.content_hash):
        if workdir.metrics.exists() and workdir.model.exists():
            log.info("The run in %s was already finished.", workdir.path)
            return pydantic.TypeAdapter(Outcome).validate_json(workdir.metrics.read_bytes())

        corpus = load_corpus(source)
        log.info(
            "%d train, %d dev and %d test dialogues; %d slots.",
            *map(len, (corpus.train, corpus.dev, corpus.test, corpus.schema.slots)),
        )
        initial = initial_model(config, corpus)
        workdir.record_run(config, source.content_hash)
        best = _train(initial, corpus, workdir)
        if not workdir.model.exists():
            save_model(workdir.model, initial._replace(weights=best.weights))

        # Scoring the exported folder makes the figures those that anyone who loads it will get.
        tracker, figures = Tracker.load(workdir.model), {}
        for split, dialogues in (("dev", corpus.dev), ("test", corpus.test)):
            figures[split], predicted = evaluate(tracker, dialogues, corpus.rule)
            write_dialogues(workdir.predictions(split), predicted)
        outcome = Outcome(int(best.step), **figures)
        write_json(workdir.metrics, dataclasses.asdict(outcome))
        return outcome


def _train(initial: SavedModel, corpus: Corpus, workdir: Workdir) -> TrainState:
    """Takes the steps that are left, and returns the state that did best on dev."""
    config, mesh = initial.blueprint.config, make_mesh()
    state = initial_state(config, initial.weights, mesh)

    def score_on_dev(state: TrainState) -> Metrics:
        tracker = Tracker(initial._replace(weights=jax.device_get(state.weights)))
        return evaluate(tracker, corpus.dev, corpus.rule)[0]

    with Checkpoints(workdir.checkpoints) as checkpoints:
        if checkpoints.latest_step is not None:
            state = checkpoints.restore(checkpoints.latest_step, like=state)
            log.info("Resumed from step %d of %d.", checkpoints.latest_step, config.train.steps)
        log.info(
            "Training %.1fM parameters on %d %s device(s) in %s.",
            sum(weight.size for weight in state.weights.values()) / 1e6,
            *(jax.device_count(), jax.default_backend().upper(), workdir.path),
        )
        featuriser = initial.blueprint.featuriser(initial.tokenizer)
        batches = training_batches(
            config, featuriser, corpus.train, int(state.step), jax.process_index(), jax.process_count()
        )
        sharded = (shard_batch(batch, mesh) for batch in batches)
        train_step = make_train_step(initial, mesh)
        state = train_steps(config.train, state, train_step, sharded, score_on_dev, checkpoints, workdir.events)
        return checkpoints.restore(checkpoints.best_step, like=state)
