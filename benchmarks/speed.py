"""Times tracking and training beside their baselines, in one process. Run it on an idle machine."""

import argparse
import itertools
from collections.abc import Iterable, Sequence
from typing import cast

import jax
import numpy as np

from benchmarks import baselines, workloads
from benchmarks.timing import print_figures, seconds_per_unit
from dst_jax import Dialogue, Tracker
from dst_jax.batch import Batch
from dst_jax.commands import add_model_argument
from dst_jax.config_files import load_config
from dst_jax.export import SavedModel
from dst_jax.families.geex import GeexBlueprint
from dst_jax.input_pipeline.corpora.source import open_source
from dst_jax.runtime import tune_process

TRAINING_STEPS = 30
BATCHES_PER_TIMED_BATCH = 20
TRACKED_DIALOGUES = 100


def measure(
    tracker: Tracker, dev: Sequence[Dialogue], untrained: SavedModel, batches: Sequence[Batch], rounds: int
) -> dict[str, float]:
    training, operations_per_turn = workloads.training(untrained, batches)
    blueprint = cast(GeexBlueprint, untrained.blueprint)
    seconds = seconds_per_unit(
        {
            "turn": workloads.single_turn(tracker, dev),
            **baselines.bert_base(),
            "training": training,
            **baselines.own_encoder(blueprint.encoder, blueprint.config.train.batch_size),
            "operation": baselines.matrix_product(),
            "tracking": workloads.tracking(tracker, dev[:TRACKED_DIALOGUES]),
        },
        rounds,
    )
    median = {name: float(np.median(times)) for name, times in seconds.items()}
    encoder = min(time for name, time in median.items() if name.startswith("encoder_"))
    return {
        "turn_median_ms": 1000 * median["turn"],
        "turn_p99_ms": 1000 * float(np.quantile(seconds["turn"], 0.99)),
        "bert_turn_median_ms": 1000 * median["bert_turn"],
        "turn_speedup_over_bert": median["bert_turn"] / median["turn"],
        "training_turns_per_second": 1 / median["training"],
        "bert_training_turns_per_second": 1 / median["bert_training"],
        "training_speedup_over_bert": median["bert_training"] / median["training"],
        "encoder_turns_per_second": 1 / encoder,
        "training_speedup_over_encoder": encoder / median["training"],
        "training_gflops": operations_per_turn / median["training"] / 1e9,
        "matrix_product_gflops": 1 / median["operation"] / 1e9,
        "training_share_of_matrix_rate": operations_per_turn * median["operation"] / median["training"],
        "tracking_turns_per_second": 1 / median["tracking"],
        "tracking_speedup_over_stepping": float(np.mean(seconds["turn"])) / median["tracking"],
    }


def typical(batches: Iterable[Batch]) -> list[Batch]:
    """Has each length in proportion. In a sample this small, one chance batch of the longest would add a tenth."""
    many = itertools.islice(batches, TRAINING_STEPS * BATCHES_PER_TIMED_BATCH)
    by_length = sorted(many, key=lambda batch: batch.inputs.text_tokens.shape[1])
    return by_length[BATCHES_PER_TIMED_BATCH // 2 :: BATCHES_PER_TIMED_BATCH]


def main() -> None:
    # These load TensorFlow, which `measure` does without.
    from dst_jax.input_pipeline.batches import training_batches
    from dst_jax.input_pipeline.corpus import load_corpus
    from dst_jax.training.initial import initial_model

    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add_model_argument(parser)
    parser.add_argument("--config", default="geex_multiwoz", help="whose training is timed (default: %(default)s)")
    parser.add_argument("--data", required=True, help="the corpus that the model was trained on")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    tune_process()
    corpus = load_corpus(open_source(arguments.data))
    untrained = initial_model(load_config(arguments.config, {}), corpus)
    blueprint, tokenizer, _ = untrained
    batches = training_batches(blueprint.config, blueprint.featuriser(tokenizer), corpus.train, first_step=0)
    figures = measure(Tracker.load(arguments.model), corpus.dev, untrained, typical(batches), arguments.rounds)
    print_figures({"device": jax.devices()[0].device_kind, **figures})


if __name__ == "__main__":
    main()
