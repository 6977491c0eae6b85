"""Tracks conversations with a trained model."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import jax
import numpy as np

from dst_jax.dialogue import MAX_HISTORY, Context, Dialogue, TurnResult, check_text, is_empty
from dst_jax.errors import UserError
from dst_jax.export import SavedModel, load_model
from dst_jax.runtime import keep_compiled_programs
from dst_jax.updates import turn_result

log = logging.getLogger(__name__)

# Dialogues tracked side by side: enough to fill batches, few enough to keep memory flat.
DIALOGUES_AT_ONCE = 512
CPU_BATCH_SIZE = 8
ACCELERATOR_BATCH_SIZE = 128


class Tracker:
    """Says what the user wants after each turn. It keeps no conversation, so threads can share one."""

    def __init__(self, model: SavedModel) -> None:
        blueprint, tokenizer, weights = model
        self.blueprint = blueprint
        self._featuriser = blueprint.featuriser(tokenizer)
        # Each length costs start-up time, and history soon fills a turn up to `context_tokens` anyway.
        features = blueprint.config.features
        self._lengths = [length for length in sorted(features.lengths) if length >= features.context_tokens]
        self._warm = False
        self._decode = blueprint.decoder(tokenizer, jax.device_put(weights, jax.local_devices()[0]))

    @classmethod
    def load(cls, path: str | Path) -> Tracker:
        """Opens an exported model folder, the workdir of a finished run, or the shipped model "multiwoz"."""
        keep_compiled_programs()
        return cls(load_model(path))

    @property
    def slots(self) -> tuple[str, ...]:
        return self.blueprint.schema.slots

    def warm_up(self) -> None:
        """Compiles all that `step` can need. The first `step` does so otherwise, so no later turn waits."""
        blank = [self._featuriser.read(Context({}, "", ""))]
        for length in self._lengths:
            jax.block_until_ready(self._decode(self._featuriser.inputs(blank, length)))
        self._warm = True

    def step(
        self, state: Mapping[str, str], system: str, user: str, history: Sequence[tuple[str, str]] = ()
    ) -> TurnResult:
        """Tracks one turn.

        Args:
            state: The state after the previous turn; `{}` at the start. It is not modified.
            system: What the system said before the user spoke.
            user: What the user said.
            history: The earlier `(system, user)` pairs, oldest first. Optional, but more accurate.
        """
        if not self._warm:
            self.warm_up()
        return self.step_batch([Context(state, system, user, history)])[0]

    def step_batch(self, contexts: Sequence[Context]) -> list[TurnResult]:
        """Tracks one turn each of several conversations, with the results that `step` would give."""
        contexts = [self._checked(context) for context in contexts]
        passages = [self._featuriser.read(context) for context in contexts]
        if any(passage.truncated for passage in passages):
            limit = max(self.blueprint.config.features.lengths)
            log.warning("A turn is longer than the model's %d tokens. It was cut, the system's words first.", limit)
        order = sorted(range(len(contexts)), key=lambda index: passages[index].length)
        size = CPU_BATCH_SIZE if jax.default_backend() == "cpu" else ACCELERATOR_BATCH_SIZE
        size = size if len(contexts) > 1 else 1

        # Every batch is sent off before any is read, so that the device works while Python does.
        pending = []
        for first in range(0, len(order), size):
            rows = order[first : first + size]
            inputs = self._featuriser.inputs(
                [passages[row] for row in rows + rows[:1] * (size - len(rows))], self._lengths[0]
            )
            pending.append((rows, inputs.text_tokens.shape[1], self._decode(inputs)))
        results = {}
        for rows, text_length, on_device in pending:
            decoded = jax.tree.map(np.asarray, on_device)
            for place, row in enumerate(rows):
                state, passage = contexts[row].state, passages[row]
                proposals = self.blueprint.proposals(self._featuriser, state, passage, decoded, place, text_length)
                results[row] = turn_result(self.blueprint.schema, state, proposals, passage.truncated)
        return [results[row] for row in range(len(contexts))]

    def track(self, dialogues: Iterable[Dialogue]) -> Iterator[Dialogue]:
        """Yields the dialogues with predicted states. Each turn starts from the tracker's own last state."""
        dialogues = iter(dialogues)
        while group := list(itertools.islice(dialogues, DIALOGUES_AT_ONCE)):
            # From here on only text is in hand, so labels cannot reach a prediction.
            texts = [dialogue.pairs for dialogue in group]
            for dialogue, results in zip(group, self._track_texts(texts), strict=True):
                yield dialogue.with_states(result.state for result in results)

    def _track_texts(self, dialogues: Sequence[Sequence[tuple[str, str]]]) -> list[list[TurnResult]]:
        results: list[list[TurnResult]] = [[] for _ in dialogues]
        going_on = list(zip(dialogues, results, strict=True))
        for turn in range(max(map(len, dialogues))):
            going_on = [(pairs, tracked) for pairs, tracked in going_on if turn < len(pairs)]
            contexts = [Context.at(turn, pairs, tracked[-1].state if turn else {}) for pairs, tracked in going_on]
            for (_, tracked), result in zip(going_on, self.step_batch(contexts), strict=True):
                tracked.append(result)
        return results

    def _checked(self, context: Context) -> Context:
        if not isinstance(context.state, Mapping):
            raise UserError(f"state must map slot names to values, not be a {type(context.state).__name__}.")
        self.blueprint.schema.require(context.state)
        state = {
            slot: value
            for slot, value in context.state.items()
            if value is not None and not is_empty(check_text(value, f"The value of {slot!r}"))
        }
        earlier = context.history or ()
        pairs = list(earlier)[-MAX_HISTORY:] if isinstance(earlier, Iterable) else [earlier]
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
            raise UserError("history must be a list of (system, user) pairs.")
        history = [
            (check_text(system, "history's system"), check_text(user, "history's user")) for system, user in pairs
        ]
        return Context(state, check_text(context.system, "system"), check_text(context.user, "user"), history)
