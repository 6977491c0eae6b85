"""A small synthetic corpus, made from templates, for the demo and the tests.

It shows that the code works, and says nothing about accuracy on real conversations.
"""

import random
from collections.abc import Iterator

from dst_jax.dialogue import DONTCARE, Dialogue, State, Turn

_AREAS = ("north", "south", "east", "west", "centre")
_PRICES = ("cheap", "moderate", "expensive")
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_FOODS = ("thai", "italian", "indian", "greek", "korean", "french", "modern european", "north african")

# For each slot: its values, the system's question, and the ways in which a user gives a value.
_SLOTS = {
    "hotel": {
        "area": (_AREAS, "Which part of town?", ("in the {}", "somewhere in the {}")),
        "pricerange": (_PRICES, "What price range?", ("in the {} price range", "that is {}")),
        "book day": (_DAYS, "Which day do you arrive?", ("from {}", "starting on {}")),
    },
    "restaurant": {
        "area": (_AREAS, "Which part of town?", ("in the {}", "somewhere in the {}")),
        "food": (_FOODS, "What kind of food?", ("with {} food", "that serves {} dishes")),
        "book people": (("2", "3", "4", "5", "6"), "For how many people?", ("for {} people", "for a party of {}")),
    },
}
_OPENINGS = ("I need a {} {}.", "Can you find me a {} {}?", "I'm looking for a {} {}.")
_INDIFFERENCE = ("I don't mind.", "It doesn't matter.", "Anything is fine.")
_FAREWELLS = ("No, that's all. Thanks!", "That is everything, goodbye.", "No, thank you.")


def synthetic_dialogues(count: int, seed: int = 0) -> Iterator[Dialogue]:
    rng = random.Random(seed)
    return (Dialogue(f"synthetic-{number}", tuple(_conversation(rng))) for number in range(count))


def _conversation(rng: random.Random) -> Iterator[Turn]:
    state: State = {}
    for domain in rng.sample(list(_SLOTS), rng.randint(1, 2)):
        for system, user, changes in _request(rng, domain, state):
            state |= changes
            state = {slot: value for slot, value in state.items() if value}
            yield Turn(system, user, dict(state))
    yield Turn("Done. Anything else?", rng.choice(_FAREWELLS), state)


def _request(rng: random.Random, domain: str, before: State) -> Iterator[tuple[str, str, State]]:
    """One domain's exchanges, each with the slots that it changes. An empty value clears its slot."""

    def state_wish(slot: str) -> tuple[str, State]:
        values, _, phrasings = _SLOTS[domain][slot]
        other_area = next(((name, value) for name, value in areas.items() if value in _AREAS), None)
        if slot == "area" and other_area and rng.random() < 0.5:
            return f"in the same area as the {other_area[0]}", {f"{domain}-area": other_area[1]}
        value = rng.choice(values)
        return rng.choice(phrasings).format(value), {f"{domain}-{slot}": value}

    areas = {name: before.get(f"{name}-area", "") for name in _SLOTS if name != domain}
    first, *others = rng.sample(list(_SLOTS[domain]), len(_SLOTS[domain]))
    phrase, changes = state_wish(first)
    yield "Done. Anything else?" if before else "", rng.choice(_OPENINGS).format(domain, phrase), changes
    for slot in others[: rng.randint(1, 2)]:
        question = f"Sure, a {domain}. {_SLOTS[domain][slot][1]}"
        if not slot.startswith("book ") and rng.random() < 0.2:
            yield question, rng.choice(_INDIFFERENCE), {f"{domain}-{slot}": DONTCARE}
        else:
            phrase, changes = state_wish(slot)
            yield question, f"One {phrase}, please.", changes
    if (chance := rng.random()) < 0.3:
        phrase, changes = state_wish(first)
        yield f"Sorry, I found no such {domain}.", f"Then try one {phrase} instead.", changes
    elif chance < 0.45:
        yield f"Sorry, I found no such {domain}.", f"Forget the {first.split()[-1]}, then.", {f"{domain}-{first}": ""}
