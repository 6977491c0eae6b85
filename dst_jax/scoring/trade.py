"""The label clean-up behind the MultiWOZ figures of TRADE (Wu et al. 2019) and SOM-DST (Kim et al. 2020).

The tables record what their preprocessing does, oddities included, since comparable figures need
the same gold. It erases some real values ("art"), so it suits MultiWOZ and nothing else.
"""

import functools
import re

from dst_jax.dialogue import DONTCARE

_UNSET = "none"

_SUBSTITUTIONS = (
    (r"b&b|b and b", "bed and breakfast"),
    (r"[\u2018\u2019]", "'"),
    (r";", ","),
    (r"/", " and "),
    (r"-", " "),
    (r'["<>@()]', ""),
    (r"(?<!\d)[?.,!]|[?.,!](?!\d)", r" \g<0> "),
    (r"'s", " s"),
    (r"^'|'$|'(?=\s)|(?<=\s)'", ""),
)

_PLURALS = """area breakfast card computer constraint dimension dinner drive hotel hour include kid laptop
    location machine meal place price range rating requirement restaurant specification use venue"""
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
_WORDS = {
    **{f"{noun}s": f"{noun} -s" for noun in _PLURALS.split()},
    **{f"{noun}es": f"{noun} -s" for noun in ("business", "inch", "lunch")},
    **{f"{adjective}ly": f"{adjective} -ly" for adjective in ("cheap", "expensive", "moderate")},
    **{word: str(number) for number, word in enumerate(_NUMBERS.split(), start=1)},
    **{f"{verb}n't": f"{verb} not" for verb in ("are", "could", "did", "do", "does", "is", "was", "were")},
    **{f"{subject}'re": f"{subject} are" for subject in ("there", "they", "you")},
    **{f"{subject}'d": f"{subject} would" for subject in ("i", "you")},
    **{f"{subject}'ve": f"{subject} have" for subject in ("i", "we")},
    **{f"{noun}range": f"{noun} range" for noun in ("drive", "price", "weight")},
    "anywhere": "any where",
    "batterylife": "battery life",
    "batteryrating": "battery rating",
    "can't": "cannot",
    "cheaper": "cheap -er",
    "children": "child -s",
    "families": "family -s",
    "harddrive": "hard drive",
    "i'm": "i am",
    "inpricey": "cheap",
    "kidfriendly": "kid friendly",
    "policies": "policy -s",
    "upmarket": "expensive",
    "won't": "will not",
    "you'll": "you will",
}


def _inverted(variants_of_label: dict[str, str]) -> dict[str, str]:
    return {variant: label for label, variants in variants_of_label.items() for variant in variants.split("|")}


_FIXES = _inverted(
    {
        _UNSET: "|0 star rarting|art|cb30aq|fun|not|not men|not mendtioned|not mentioned",
        DONTCARE: "any|does not care|do not care|dont care",
        "3": "3 .",
        "4": "4 star|4 stars",
        "architecture": "architectural|ol",
        "centre": "ce|cen|center|center of town|centre of cambridge|centre of town|city center|in town"
        "|near city center|scentre|town center|town centre",
        "church": "churches",
        "college": "coll|colleges",
        "concert hall": "concert|concerthall",
        "east": "east area|east side",
        "free": "free parking",
        "friday": "next friday",
        "guest house": "guest|guesthouse|guesthouses",
        "moderate": "mo|mode|moderate -ly",
        "monday": "monda",
        "multiple sports": "mutiple sports|mutliple sports|sports",
        "museum": "mus|musuem",
        "nightclub": "night club",
        "no": "does not|n",
        "north": "in the north|north part of town",
        "south": "the south",
        "swimming pool": "pool|swimmingpool",
        "west": "west part of town",
        "yes": "free internet|y",
    }
)

# Applied after `_FIXES`, to slots whose name contains the key.
_SLOT_FIXES = {
    "area": _inverted({_UNSET: "moderate", "centre": "cent", "north": "no", "west": "we"}),
    "day": _inverted({_UNSET: "no|t", "wednesday": "we"}),
    "price": {"ch": "cheap"},
    "internet": {"free": "yes"},
    "attraction-area": _inverted({_UNSET: "ely|museum|norwich|same area as hotel"}),
    "attraction-type": _inverted({_UNSET: "galleria|gallery|gastropub|la raza|m|science"}),
    "hotel-internet": {"4": _UNSET},
    "hotel-pricerange": {"2": _UNSET},
    "hotel-type": _inverted(
        {
            _UNSET: "a cheap -er hotel|bed and breakfast|centre|intern|moderate -ly priced|nigh|venetian",
            "hotel": "3 star hotel|4|hotel with free parking and free wifi",
        }
    ),
    "restaurant-area": _inverted({_UNSET: "cambridge|silver street|stansted airport"}),
}


@functools.lru_cache(maxsize=2**14)
def trade_value(slot: str, value: str) -> str | None:
    value = _normalised(value)
    value = _FIXES.get(value, value)
    for name, fixes in _SLOT_FIXES.items():
        if name in slot:
            value = fixes.get(value, value)
    return None if value == _UNSET else value


def _normalised(text: str) -> str:
    text = text.strip().lower()
    for pattern, replacement in _SUBSTITUTIONS:
        text = re.sub(pattern, replacement, text)
    # Of a doubled word only the first is replaced: "restaurant two two" is "restaurant 2 two".
    text = re.sub(r"(\S+)( \1(?!\S))?", lambda word: _WORDS.get(word[1], word[1]) + (word[2] or ""), text)
    text = " ".join(text.split())
    # Neighbouring numbers become one.
    return re.sub(r"(?<!\S)\d+(?: \d+)+(?!\S)", lambda numbers: numbers[0].replace(" ", ""), text)
