"""POGD with labels in place of its classifier or switcher, and those two's accuracy (POGD tables 4 and 5).

These figures read the labels on purpose. They show where errors arise, and are no tracker's score.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Bool

from dst_jax.batch import Answers
from dst_jax.commands import add_model_argument
from dst_jax.dialogue import Dialogue, Operation, State, slots_of
from dst_jax.export import SavedModel, load_model
from dst_jax.families.pogd_ontology import pogd_blueprint
from dst_jax.input_pipeline.corpus import unify_labels
from dst_jax.input_pipeline.pogd_labels import make_pogd_examples
from dst_jax.scoring.comparison import Comparison
from dst_jax.scoring.rules import Rule
from dst_jax.updates import turn_result
from experiments.figures import accuracy
from experiments.lab import open_lab, parser_for

BATCH_SIZE = 32


class Labels(NamedTuple):
    relevant: Bool[np.ndarray, "turn slot"]
    points: Bool[np.ndarray, "turn slot"]


class Answered:
    """What the four modules say at every turn. POGD reads no state, so one pass serves every variant."""

    def __init__(self, model: SavedModel, gold: Sequence[Dialogue], rule: Rule) -> None:
        self._blueprint, self._gold, self._rule = pogd_blueprint(model), gold, rule
        self._blueprint.schema.require(sorted(slots_of(gold)))
        self._featuriser = featuriser = self._blueprint.featuriser(model.tokenizer)
        unified = unify_labels(gold, rule, self._blueprint.schema)
        turns = [turn for dialogue in unified for turn in dialogue.labelled_contexts()]
        self._passages = [featuriser.read(context) for context, _ in turns]

        examples = make_pogd_examples(featuriser, turns, self._blueprint.settings, False, np.random.default_rng(0))
        points = examples.operations == Operation.EXTRACT
        self.labels = Labels(points | (examples.operations == Operation.GENERATE), points)

        decode = self._blueprint.decoder(model.tokenizer, jax.device_put(model.weights))
        self._length = examples.inputs.text_tokens.shape[1]
        batches = [
            decode(jax.tree.map(lambda array, first=first: array[first : first + BATCH_SIZE], examples.inputs))
            for first in range(0, len(turns), BATCH_SIZE)
        ]
        self.answers: Answers = jax.tree.map(lambda *parts: np.concatenate(parts), *batches)

    def tracked(self, only: Operation | None = None, **replaced: np.ndarray) -> Comparison:
        """With some of the answers replaced. `only` drops the other module's values, even where it is a fallback."""
        answers, schema = self.answers._replace(**replaced), self._blueprint.schema  # type: ignore[arg-type]
        rows, predicted = enumerate(self._passages), []
        for dialogue in self._gold:
            states: list[State] = [{}]
            for _, (row, passage) in zip(dialogue.turns, rows, strict=False):
                found = self._blueprint.proposals(self._featuriser, states[-1], passage, answers, row, self._length)
                kept = ((slot, update) for slot, update in found if only in (None, update.operation))
                states.append(turn_result(schema, states[-1], kept, passage.truncated).state)
            predicted.append(dialogue.with_states(states[1:]))
        return Comparison(self._gold, predicted, schema, self._rule)


def main(words: Sequence[str] | None = None) -> None:
    parser = parser_for("oracles", __doc__, "pogd_woz")
    add_model_argument(parser)
    lab = open_lab(parser, words)
    model = load_model(lab.arguments.model)
    answered = Answered(model, lab.gold(), lab.rule)
    (relevant, points), answers = answered.labels, answered.answers
    # The switcher has a label only where the turn sets the slot.
    switcher = np.where(relevant, points, answers.points)
    variants = {
        "pogd": answered.tracked(),
        "oracle_classifier": answered.tracked(relevant=relevant),
        "oracle_switcher": answered.tracked(points=switcher),
        "both_oracles": answered.tracked(relevant=relevant, points=switcher),
        "only_pointer": answered.tracked(Operation.EXTRACT, relevant=relevant, points=np.ones_like(points)),
        "only_generator": answered.tracked(relevant=relevant, points=np.zeros_like(points)),
    }
    chosen = answers.relevant > model.blueprint.config.model.update_threshold
    lab.publish(
        {name: accuracy(comparison) for name, comparison in variants.items()}
        | {"classifier_accuracy": float(np.mean(chosen == relevant))}
        | {"switcher_accuracy": float(np.mean(((answers.points > 0.5) == points)[relevant]))}
    )


if __name__ == "__main__":
    main()
