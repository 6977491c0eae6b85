"""GeeX without each of its three parts, beside the full model at the same number of steps (GeeX table 1)."""

import dataclasses
from collections.abc import Sequence

from dst_jax.scoring.metrics import difference
from experiments.figures import accuracy
from experiments.lab import open_lab, parser_for

LENGTH = {"train.steps": 4_000, "train.evaluate_every": 4_000}
VARIANTS: dict[str, dict[str, object]] = {
    "full": {},
    "without_hierarchy": {"model.hierarchy": False},
    "without_extraction": {"model.decoders": "generator"},
    "without_generation": {"model.decoders": "extractor"},
}


def main(words: Sequence[str] | None = None) -> None:
    lab = open_lab(parser_for("ablations", __doc__, "geex_multiwoz"), words)
    runs, gold = {name: lab.train(name, LENGTH, fixed) for name, fixed in VARIANTS.items()}, lab.gold()
    tracked = {name: lab.track(run.model, gold) for name, run in runs.items()}
    lab.publish(
        {
            name: accuracy(each) | {"minus_full": dataclasses.asdict(difference(tracked["full"], each))}
            for name, each in tracked.items()
        }
    )


if __name__ == "__main__":
    main()
