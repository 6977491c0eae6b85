"""Figures and tracked conversations as text for a terminal."""

from dst_jax.dialogue import Dialogue, State
from dst_jax.scoring.metrics import Metrics


def format_headline(split: str, metrics: Metrics) -> str:
    low, high = metrics.joint_accuracy_interval
    return (
        f"{split}: joint goal accuracy {metrics.joint_accuracy:.2%} (95% interval {low:.1%} to {high:.1%}; "
        f"{metrics.rule} rule; {metrics.turns:,} turns of {metrics.dialogues:,} dialogues)"
    )


def format_metrics(split: str, metrics: Metrics) -> str:
    lines = [format_headline(split, metrics), f"slot accuracy {metrics.slot_accuracy:.2%}"]
    if metrics.domains:
        lines += ["", _row("domain", "turns", "joint")]
        lines += [_row(name, domain.turns, domain.joint_accuracy) for name, domain in metrics.domains.items()]
    lines += ["", _row("operation", "labelled", "recall", "predicted", "precision")]
    lines += [
        _row(name, operation.labelled, operation.recall, operation.predicted, operation.precision)
        for name, operation in metrics.operations.items()
    ]
    return "\n".join(lines)


def format_state(state: State) -> str:
    return _printable("state:  " + (", ".join(f"{slot}={value}" for slot, value in state.items()) or "(empty)"))


def format_conversation(dialogue: Dialogue) -> str:
    lines = []
    for turn, state in zip(dialogue.turns, dialogue.states, strict=True):
        lines += [_printable(f"system: {turn.system}")] if turn.system else []
        lines += [_printable(f"user:   {turn.user}"), format_state(state)]
    return "\n".join(lines)


def _printable(line: str) -> str:
    """Control characters in a dialogue would otherwise drive the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in line)


def _row(name: str, *cells: str | float | None) -> str:
    def text(cell: str | float | None) -> str:
        if isinstance(cell, str | None):
            return cell or "-"
        return f"{cell:,}" if isinstance(cell, int) else f"{cell:.1%}"

    return f"{name:<12}" + "".join(f"{text(cell):>11}" for cell in cells)
