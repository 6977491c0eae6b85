"""Our side of the benchmark, through the code that the commands and callers use."""

import itertools
import subprocess
import sys

import jax

from benchmarks.timing import Workload
from dst_jax import Tracker
from dst_jax.evaluation import evaluate
from dst_jax.export import SavedModel
from dst_jax.input_pipeline.batches import training_batches
from dst_jax.input_pipeline.corpus import Corpus
from dst_jax.training.step import initial_state, make_mesh, make_train_step, shard_batch

TRAINING_STEPS = 20
EVALUATED_DIALOGUES = 200
STEPPED_TURNS = 200


def training(model: SavedModel, corpus: Corpus) -> Workload:
    """Whole steps on real batches, optimiser included. Every round takes the same batches."""
    config, mesh = model.blueprint.config, make_mesh()
    state, train_step = initial_state(config, model.weights, mesh), make_train_step(model, mesh)
    batches = training_batches(config, model.blueprint.featuriser(model.tokenizer), corpus.train, first_step=0)
    repeated = itertools.cycle(itertools.islice(batches, TRAINING_STEPS))

    def step() -> None:
        nonlocal state
        state, _ = jax.block_until_ready(train_step(state, shard_batch(next(repeated), mesh)))

    return Workload(step, TRAINING_STEPS, config.train.batch_size)


def evaluation(tracker: Tracker, corpus: Corpus) -> Workload:
    """Tracking in batches, and scoring."""
    dialogues = corpus.dev[:EVALUATED_DIALOGUES]
    turns = sum(len(dialogue.turns) for dialogue in dialogues)
    return Workload(lambda: evaluate(tracker, dialogues, corpus.rule), 1, turns)


def single_turn(tracker: Tracker, corpus: Corpus) -> Workload:
    """`Tracker.step` with history, from text to state, going through the dev split's turns in order."""
    contexts = [context for dialogue in corpus.dev for context, _ in dialogue.labelled_contexts()]
    turns = itertools.cycle(contexts)

    def step() -> None:
        context = next(turns)
        tracker.step(context.state, context.system, context.user, context.history)

    return Workload(step, STEPPED_TURNS)


def first_state(model_path: str) -> Workload:
    """A new process, from its start to its first state, with a warm compile cache."""
    program = (
        "import sys; from dst_jax.commands import load_tracker; "
        "load_tracker(sys.argv[1]).step({}, '', 'A cheap hotel in the east, please.')"
    )
    return Workload(lambda: subprocess.run([sys.executable, "-c", program, model_path], check=True), 1)
