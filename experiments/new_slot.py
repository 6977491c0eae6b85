"""POGD learns a new slot from few examples, started at random or from a similar slot (POGD figures 4 and 5)."""

import random
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from dst_jax.dialogue import SPLITS, Dialogue, Turn
from dst_jax.export import SavedModel, save_model
from dst_jax.families.pogd_ontology import with_slot
from dst_jax.input_pipeline.plan import steps_per_epoch
from dst_jax.models.hierarchy import node_weight_name
from dst_jax.report.events import read_scalars
from dst_jax.scoring.rules import Rule
from experiments.figures import goal_f1
from experiments.lab import Lab, Run, open_lab, parser_for
from experiments.plots import plot_curves

NEGATIVES_PER_POSITIVE = 10
BASE_EPOCHS = 2
EPOCHS = 10
BATCH_SIZE = 16


def examples(dialogues: Iterable[Dialogue], slot: str, rule: Rule) -> list[Dialogue]:
    """Single turns: each that gives the slot a new value, then ten that do not. So any first part keeps that ratio."""
    positive: list[Dialogue] = []
    negative: list[Dialogue] = []
    for dialogue in dialogues:
        for number, (context, state) in enumerate(dialogue.labelled_contexts()):
            value = rule.apply(state).get(slot)
            goal = {slot: value} if value and value != rule.apply(context.state).get(slot) else {}
            turn = Turn(context.system, context.user, goal)
            (positive if goal else negative).append(Dialogue(f"{dialogue.id}/{number}", (turn,)))
    for group in (positive, negative):
        random.Random(0).shuffle(group)
    others = [negative[place :: len(positive)][:NEGATIVES_PER_POSITIVE] for place in range(len(positive))]
    return [example for first, rest in zip(positive, others, strict=True) for example in (first, *rest)]


def _without_slot(dialogue: Dialogue, slot: str) -> Dialogue:
    return dialogue.with_states({name: state[name] for name in state if name != slot} for state in dialogue.states)


def _starting_points(lab: Lab, base: SavedModel, values: Sequence[str]) -> dict[str, Path]:
    """Both know the slot's values, so that they differ in its vector alone."""
    similar, name = (
        with_slot(base, lab.arguments.slot, values, lab.arguments.like),
        node_weight_name(lab.arguments.slot),
    )
    vector = np.random.default_rng(0).standard_normal(similar.weights[name].shape, np.float32)
    models = {"similar": similar, "random": similar._replace(weights=similar.weights | {name: vector})}
    folders = {start: lab.folder(f"{start}-model") for start in models}
    for start, folder in folders.items():
        if not folder.exists():
            save_model(folder, models[start])
    return folders


def _tune(lab: Lab, start: Path, splits: dict[str, list[Dialogue]], size: int) -> Run:
    data = lab.stored_data(f"{size}-examples", splits | {"train": splits["train"][:size]})
    epoch = steps_per_epoch(size, BATCH_SIZE)
    length = {"train.batch_size": BATCH_SIZE, "train.steps": EPOCHS * epoch, "train.evaluate_every": epoch}
    return lab.train(f"{start.name}-{size}", fixed={**data, **length, "train.start_from": start})


def main(words: Sequence[str] | None = None) -> None:
    parser = parser_for("new_slot", __doc__, "pogd_multiwoz")
    parser.add_argument("--slot", default="train-departure")
    parser.add_argument("--like", default="restaurant-name")
    parser.add_argument("--sizes", type=int, nargs="*", default=[100, 300, 1_500, 5_000], help="beside --few and all")
    parser.add_argument("--few", type=int, default=700, help="the size at which the two starts are compared")
    lab = open_lab(parser, words)
    slot, few, source = lab.arguments.slot, lab.arguments.few, lab.source
    whole = {split: source.read_labelled(split) for split in SPLITS}
    others = {split: [_without_slot(dialogue, slot) for dialogue in whole[split]] for split in SPLITS}
    splits = {split: examples(whole[split], slot, lab.rule) for split in SPLITS}
    values = sorted({value for example in splits["train"] for value in example.states[0].values()})
    base = lab.train("base", {"train.epochs": BASE_EPOCHS}, lab.stored_data("base", others))
    starts = _starting_points(lab, base.model, values)

    total, gold = len(splits["train"]), splits[lab.arguments.split]
    sizes = sorted({min(size, total) for size in (*lab.arguments.sizes, few, total)})
    by_size = {
        size: goal_f1(lab.track(_tune(lab, starts["random"], splits, size).model, gold), lambda *_: True)
        for size in sizes
    }
    by_epoch = {}
    for name, start in starts.items():
        scalars = read_scalars(_tune(lab, start, splits, min(few, total)).workdir / "tensorboard")
        by_epoch[name] = dict(enumerate(scalars["dev/joint_accuracy"].values(), start=1))

    lab.publish({"by_examples": by_size, "dev_accuracy_by_epoch": by_epoch})
    curve = {"random start": {size: figures["f1"] for size, figures in by_size.items()}}
    plot_curves(lab.output(".examples.svg"), curve, "Training examples", f"F1 of {slot}", xscale="log")
    plot_curves(lab.output(".epochs.svg"), by_epoch, f"Epochs over {few} examples", "Dev accuracy")


if __name__ == "__main__":
    main()
