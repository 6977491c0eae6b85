"""Joint, slot, per-domain and per-operation figures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Int

from dst_jax.dialogue import Dialogue, Operation, State
from dst_jax.errors import UserError
from dst_jax.input_pipeline.labels import operation_label
from dst_jax.input_pipeline.spelling import SlotSpelling
from dst_jax.schema import Schema
from dst_jax.scoring.rules import Rule

RESAMPLES = 2_000


@dataclass(frozen=True)
class DomainFigures:
    """Over the turns where either side fills a slot of the domain."""

    turns: int
    joint_accuracy: float | None


@dataclass(frozen=True)
class OperationFigures:
    """How often a slot held the right value after this operation."""

    labelled: int
    recall: float | None
    """Where the gold states call for the operation."""
    predicted: int
    precision: float | None
    """Where the predicted states imply it."""


@dataclass(frozen=True)
class Metrics:
    rule: str
    dialogues: int
    turns: int
    joint_accuracy: float
    joint_accuracy_interval: tuple[float, float]
    """95%, from resampling whole dialogues, since an error lasts into later turns."""
    slot_accuracy: float
    domains: dict[str, DomainFigures]
    operations: dict[str, OperationFigures]


def score(gold: Sequence[Dialogue], predicted: Sequence[Dialogue], schema: Schema, rule: Rule) -> Metrics:
    """Compares each dialogue with the prediction at the same place."""
    _require_same_turns(gold, predicted)
    expected, found = _values(gold, schema, rule), _values(predicted, schema, rule)
    right = expected == found
    filled = (expected != "") | (found != "")
    joint = right.all(axis=1)

    domains = {}
    for domain in sorted({path.domain for path in schema.paths} - {""}):
        columns = [path.domain == domain for path in schema.paths]
        turns = right[filled[:, columns].any(axis=1)][:, columns].all(axis=1)
        domains[domain] = DomainFigures(len(turns), _mean(turns))

    labelled, implied = _operations(gold, schema, rule), _operations(predicted, schema, rule)
    operations = {}
    for operation in Operation:
        recalled, precise = right[labelled == operation], right[implied == operation]
        operations[operation.name.lower()] = OperationFigures(
            len(recalled), _mean(recalled), len(precise), _mean(precise)
        )

    lengths = np.array([len(dialogue.turns) for dialogue in gold if dialogue.turns])
    return Metrics(
        rule=rule.name,
        dialogues=len(gold),
        turns=len(joint),
        joint_accuracy=float(joint.mean()),
        joint_accuracy_interval=_interval(joint, lengths),
        slot_accuracy=float(right.mean()),
        domains=domains,
        operations=operations,
    )


def _require_same_turns(gold: Sequence[Dialogue], predicted: Sequence[Dialogue]) -> None:
    expected, found = ([(dialogue.id, len(dialogue.states)) for dialogue in side] for side in (gold, predicted))
    for name, turns in Counter(expected) - Counter(found):
        raise UserError(f"Dialogue {name!r} has {turns} labelled turns, and not as many predicted.")
    if expected != found:
        raise UserError("The predictions hold other dialogues than the gold data, or hold them in another order.")


def _values(dialogues: Sequence[Dialogue], schema: Schema, rule: Rule) -> np.ndarray:
    """A row per turn and a column per slot, with "" where the slot is unset."""
    states = [rule.apply(state) for dialogue in dialogues for state in dialogue.states]
    schema.require(slot for state in states for slot in state)
    return np.array([[state.get(slot, "") for slot in schema.slots] for state in states], object)


def _operations(dialogues: Sequence[Dialogue], schema: Schema, rule: Rule) -> Int[np.ndarray, "turn slot"]:
    """The operations of GeeX appendix B, from states and text alone so that any system can be scored."""

    def of_turn(previous: State, state: State, text: str) -> Iterator[Operation]:
        before, after = rule.apply(previous), rule.apply(state)
        for slot in schema.slots:
            changed = slot in after and after[slot] != before.get(slot)
            mentioned = changed and bool(SlotSpelling().mentions(state[slot], text))
            yield operation_label(before.get(slot), after.get(slot), mentioned)

    turns = (turn for dialogue in dialogues for turn in dialogue.labelled_contexts())
    return np.array(
        [list(of_turn(dict(context.state), state, f"{context.system}\n{context.user}")) for context, state in turns]
    )


def _interval(joint: Bool[np.ndarray, " turn"], lengths: Int[np.ndarray, " dialogue"]) -> tuple[float, float]:
    right = np.add.reduceat(joint.astype(int), np.cumsum(lengths) - lengths)
    rng = np.random.default_rng(0)
    samples = (rng.integers(len(lengths), size=len(lengths)) for _ in range(RESAMPLES))
    low, high = np.quantile([right[sample].sum() / lengths[sample].sum() for sample in samples], [0.025, 0.975])
    return float(low), float(high)


def _mean(outcomes: Bool[np.ndarray, " case"]) -> float | None:
    return float(outcomes.mean()) if len(outcomes) else None
