import pytest

from dst_jax import Span
from dst_jax.input_pipeline.near_misses import NearMisses
from dst_jax.input_pipeline.spelling import learn_spellings
from dst_jax.input_pipeline.values import Value, respelt_value
from dst_jax.schema import Schema
from tests.support import dialogue, featuriser_for

LABELS = [
    *("leicester", "kings lynn", "birmingham new street", "ely", "room 101"),
    *("worth house", "autumn house", "carolina house", "golden house", "golden wok"),
]
REAL_WORDS = {"north", "worth", "house", "king", "kings", "new", "street", "golden", "autumn", "old"}


@pytest.mark.parametrize(
    ("phrase", "label"),
    [
        ("Leicster", "leicester"),
        ("Birmimgnham New Street", "birmingham new street"),
        ("King Lynn", "kings lynn"),
        ("Carolina", "carolina house"),
    ],
)
def test_a_slip_or_a_short_form_is_the_usual_label(phrase, label):
    assert NearMisses(LABELS, REAL_WORDS.__contains__).label(phrase) == label


@pytest.mark.parametrize(
    "phrase", ["Bicester", "North House", "Elx", "room 102", "House", "Birmingham", "Leicester House", "Old Ely", ""]
)
def test_a_new_name_is_left_alone(phrase):
    assert NearMisses(LABELS, REAL_WORDS.__contains__).label(phrase) is None


def saying(*names):
    return [dialogue(("", f"It is {name}", {"name": name})) for name in names]


def test_a_slot_that_keeps_meeting_new_values_has_no_usual_labels():
    spellings = learn_spellings(saying(*["Kowalski"] * 5, "Nowak", "Mazur"), Schema(("name",)), rewordings=True)
    assert spellings["name"].usual == ()


def test_a_label_that_training_had_is_never_taken_for_a_slip():
    featuriser = featuriser_for(saying(*["Kowalski"] * 20, "Kowalska"))
    assert [featuriser.label("name", said) for said in ("kowalska", "Kowalsky")] == ["Kowalska", "Kowalski"]


@pytest.mark.parametrize(
    ("said", "generated", "probability", "value"),
    [
        ("südlich", "süden", 0.95, "süden"),
        ("südlich", "süden", 0.8, "südlich"),
        ("südlich", "südn", 0.95, "südlich"),
        ("norden", "süden", 0.95, "norden"),
        ("zone 2", "zone 1", 0.95, "zone 2"),
        ("Acorn Lodge", "acorn guest house", 0.99, "Acorn Lodge"),
        ("Acorn Guest House Leeds", "acorn guest house", 0.99, "Acorn Guest House Leeds"),
        ("süden please. I like the süden", "süden", 0.5, "süden"),
        ("The Old St. Ives Inn", "süden", 0.5, "The Old St. Ives Inn"),
        ("Wow! Inn", "süden", 0.5, "Wow! Inn"),
        ("Acorn's house", "acorn guest house", 0.99, "acorn guest house"),
    ],
)
def test_the_generator_respells_only_unknown_words_as_a_usual_label_that_it_is_sure_of(
    said, generated, probability, value
):
    featuriser = featuriser_for(saying(*["süden", "norden", "zone 1", "acorn guest house"] * 3))
    span = Span("user", 0, len(said), 0)
    assert respelt_value(featuriser, "name", Value(said, span), Value(generated), probability) == Value(value, span)
