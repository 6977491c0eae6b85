import pytest

from tests.support import dialogue, featuriser_for


def cuisines(*inflected):
    said = [(f"{label}es", label) for label in inflected] + [("koscher", "koscher")]
    return featuriser_for([dialogue(("", f"Ein {text} Lokal", {"essen": label})) for text, label in said] * 2)


@pytest.mark.parametrize(
    ("said", "label"),
    [("Koscheres", "koscher"), ("Kubanisches", "Kubanisch"), ("Pommes", "Pommes"), ("kubanischen", "kubanischen")],
)
def test_an_ending_comes_off_known_labels_and_words_that_end_like_them(said, label):
    assert cuisines("chinesisch", "japanisch", "mexikanisch").label("essen", said) == label


def test_two_labels_make_no_rule():
    assert cuisines("chinesisch", "japanisch").label("essen", "kubanisches") == "kubanisches"
