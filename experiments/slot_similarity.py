"""Each slot's nearest, by the cosine of the vectors that POGD learnt for them (POGD figure 3)."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
from jaxtyping import Float

from dst_jax.commands import add_model_argument
from dst_jax.dialogue import DONTCARE
from dst_jax.export import SavedModel, load_model
from dst_jax.families.pogd_ontology import pogd_blueprint
from dst_jax.files import write_json
from dst_jax.models.hierarchy import node_weight_name
from experiments.lab import open_lab, parser_for
from experiments.plots import plot_neighbours


def slot_vectors(model: SavedModel) -> dict[str, Float[np.ndarray, "slot _"]]:
    """As stored, which is the paper's way, and after the linear layers through which the modules read them."""
    stored = np.stack([model.weights[node_weight_name(slot)] for slot in pogd_blueprint(model).schema.slots])
    read = [stored @ weight for name, weight in model.weights.items() if name.endswith("slot/kernel")]
    return {"stored": stored, "read": np.concatenate(read, axis=1)}


def nearest_slots(slots: Sequence[str], vectors: Float[np.ndarray, "slot _"]) -> dict[str, tuple[str, float]]:
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = units @ units.T
    np.fill_diagonal(cosines, -1)
    return {slot: (slots[row.argmax()], float(row.max())) for slot, row in zip(slots, cosines, strict=True)}


def of_one_kind(values: Mapping[str, Sequence[str]]) -> set[tuple[str, str]]:
    """The pairs of slots of which one lists most of the other's values."""
    lists = {slot: set(each) - {DONTCARE} for slot, each in values.items()}
    return {
        (first, second)
        for first, second in itertools.permutations(lists, 2)
        if 2 * len(lists[first] & lists[second]) > min(len(lists[first]), len(lists[second]))
    }


def main(words: Sequence[str] | None = None) -> None:
    parser = parser_for("slot_similarity", __doc__, "pogd_multiwoz")
    add_model_argument(parser)
    lab = open_lab(parser, words)
    model = load_model(lab.arguments.model)
    slots, alike = model.blueprint.schema.slots, of_one_kind(pogd_blueprint(model).values)
    figures: dict[str, object] = {"of_one_kind_by_chance": len(alike) / (len(slots) - 1)}
    for name, vectors in slot_vectors(model).items():
        nearest = nearest_slots(slots, vectors)
        figures[name] = {"of_one_kind": sum((slot, nearest[slot][0]) in alike for slot in slots), "nearest": nearest}
        plot_neighbours(lab.output(f".{name}.svg"), nearest)
    write_json(lab.output(".json"), figures)


if __name__ == "__main__":
    main()
