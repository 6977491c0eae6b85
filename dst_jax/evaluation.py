"""Tracks labelled dialogues and scores the result. Training and `evaluate` both come through here."""

from collections.abc import Sequence

from tqdm import tqdm

from dst_jax.dialogue import Dialogue
from dst_jax.scoring.metrics import Metrics, score
from dst_jax.scoring.rules import Rule
from dst_jax.tracker import Tracker


def evaluate(tracker: Tracker, gold: Sequence[Dialogue], rule: Rule) -> tuple[Metrics, list[Dialogue]]:
    """Returns the figures, and the dialogues with their predicted states."""
    schema = tracker.blueprint.schema
    # The scorer would refuse these too, but only after the wait.
    schema.require(slot for dialogue in gold for state in dialogue.states for slot in state)
    progress = tqdm(tracker.track(gold), "tracking", len(gold), leave=False, unit=" dialogues", disable=None)
    predicted = list(progress)
    return score(gold, predicted, schema, rule), predicted
