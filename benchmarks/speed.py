"""Times training, evaluation and a single tracked turn beside BERT-base. Run it on an idle machine."""

import argparse
import json
import os

import jax
import numpy as np

from benchmarks import workloads
from benchmarks.baselines import bert_base_workloads
from benchmarks.timing import seconds_per_unit
from dst_jax import Tracker
from dst_jax.commands import add_model_argument
from dst_jax.export import load_model
from dst_jax.input_pipeline.corpora.source import open_source
from dst_jax.input_pipeline.corpus import load_corpus
from dst_jax.runtime import tune_process


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add_model_argument(parser)
    parser.add_argument("--data", required=True, help="the corpus that the model was trained on")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    tune_process()
    model, source = load_model(arguments.model), open_source(arguments.data)
    tracker, corpus = Tracker(model), load_corpus(source)
    ours = {
        "turn": workloads.single_turn(tracker, corpus),
        "evaluation": workloads.evaluation(tracker, corpus),
        "training": workloads.training(model, corpus),
        "first_state": workloads.first_state(arguments.model),
    }
    seconds = seconds_per_unit(ours | bert_base_workloads(), arguments.rounds)

    median, mean = (
        {name: float(average(times)) for name, times in seconds.items()} for average in (np.median, np.mean)
    )
    figures = {
        "turn_median_ms": 1000 * median["turn"],
        "turn_p99_ms": 1000 * float(np.quantile(seconds["turn"], 0.99)),
        "bert_turn_median_ms": 1000 * median["bert_turn"],
        "turn_speedup_over_bert": median["bert_turn"] / median["turn"],
        "training_turns_per_second": 1 / mean["training"],
        "bert_training_turns_per_second": 1 / mean["bert_training"],
        "training_speedup_over_bert": mean["bert_training"] / mean["training"],
        "evaluation_turns_per_second": 1 / mean["evaluation"],
        "evaluation_speedup_over_stepping": mean["turn"] / mean["evaluation"],
        "first_state_seconds": median["first_state"],
    }
    machine = {"backend": jax.default_backend(), "cores": os.cpu_count(), "jax": jax.__version__}
    print(json.dumps(machine | {name: round(figure, 2) for name, figure in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
