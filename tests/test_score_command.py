import gzip
import json

import pytest

from dst_jax.cache import cache_folder
from dst_jax.input_pipeline.corpora.jsonl import write_dialogues
from dst_jax.scoring.predictions import write_predictions
from tests.imports import run_without
from tests.support import dialogue

LARGE, ANY_SIZE = {"size": "extra large"}, {"size": "dontcare"}
GOLD = [
    dialogue(("", "A secret pizza", {}), ("Size?", "Extra large", LARGE), name="a"),
    dialogue(("", "Any size", ANY_SIZE), name="b"),
    dialogue(("", "Pay 1.50", {"price": "1.50", "paid": "true"}), ("Done.", "Bye", None), name="7"),
]
RIGHT = {"a": [{}, LARGE], "b": [ANY_SIZE], "7": [{"price": "1.50", "paid": "true"}]}


def lines(states_by_id):
    return "".join(
        json.dumps({"id": name, "turns": [{"state": state} for state in states]}) + "\n"
        for name, states in states_by_id.items()
    )


@pytest.fixture
def score(command, tmp_path, monkeypatch):
    """Scores each text as a file of predictions."""
    monkeypatch.chdir(tmp_path)
    write_dialogues(tmp_path / "gold.jsonl", GOLD)

    def run(*texts, options=(), suffix=".jsonl"):
        files = [tmp_path / f"{number}{suffix}" for number in range(len(texts))]
        for file, text in zip(files, texts, strict=True):
            file.write_bytes(text.encode() if isinstance(text, str) else text)
        return command("score", "--data=gold.jsonl", *(file.name for file in files), *options)

    return run


def accuracies(outcome):
    code, output, errors = outcome
    assert code == 0, errors
    return {rule: figures["joint_accuracy"] for rule, figures in json.loads(output)["systems"][0]["rules"].items()}


def test_the_rules_stand_side_by_side_whatever_the_order_of_the_dialogues(score):
    text = lines({"7": RIGHT["7"], "b": [{}], "a": [{}, {"size": "extralarge"}]})
    expected = {"exact": 0.5, "trade": 0.5, "woz": 0.5, "crosswoz": 0.5}
    expected |= {"ignore-whitespace": 0.75, "ignore-dontcare": 0.75}
    assert accuracies(score(text, options=["--json"])) == expected
    rows = [line.split()[:2] for line in score(text)[1].splitlines()[-len(expected) :]]
    assert rows == [[rule, f"{share:.2%}"] for rule, share in expected.items()]


def test_two_systems_get_their_difference(score):
    texts = lines(RIGHT | {"b": [{}]}), lines(RIGHT)
    difference = json.loads(score(*texts, options=["--json", "--rule=exact", "--rule=ignore-dontcare"])[1])[
        "difference"
    ]
    assert {rule: gain["joint_accuracy"] for rule, gain in difference.items()} == {"exact": 0.25, "ignore-dontcare": 0}
    row = score(*texts, options=["--rule=exact"])[1].splitlines()[-1]
    assert row.split()[:5] == ["exact", "75.00%", "100.00%", "+25.00%", "+0.00%"]


def test_predictions_as_other_programs_write_them(score):
    last = '{"id": 7, "turns": [{"state": {"price": 1.50, "paid": true, "size": null}}, {"user": "Bye", "state": {}}]}'
    text = "\ufeff" + lines({"a": [{"size": "none", "price": ""}, LARGE], "b": [ANY_SIZE]}) + "\n" + last
    assert set(accuracies(score(text.replace("\n", "\r\n"), options=["--json"])).values()) == {1}


@pytest.mark.parametrize("suffix", [".jsonl", ".jsonl.gz"])
def test_published_predictions_hold_no_text_and_score_the_same(score, tmp_path, suffix):
    write_predictions(tmp_path / f"out{suffix}", GOLD)
    content = (tmp_path / f"out{suffix}").read_bytes()
    assert b"secret" not in (gzip.decompress(content) if suffix.endswith("gz") else content)
    assert set(accuracies(score(content, options=["--json"], suffix=suffix)).values()) == {1}


def test_the_same_predictions_are_the_same_bytes_on_any_day(tmp_path, monkeypatch):
    write_predictions(tmp_path / "first.gz", GOLD)
    monkeypatch.setattr("time.time", lambda: 1e9)
    write_predictions(tmp_path / "second.gz", GOLD)
    assert (tmp_path / "first.gz").read_bytes() == (tmp_path / "second.gz").read_bytes()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines({"a": RIGHT["a"], "7": RIGHT["7"]}), "it lacks 1 of the 3 dialogues, such as 'b'"),
        (lines(RIGHT | {"c": [{}]}), "it has 1 that the split does not, such as 'c'"),
        (lines(RIGHT) + lines({"b": [{}]}), "2 dialogues with the id 'b'"),
        (lines(RIGHT | {"a": [{}]}), "dialogue 'a' has 1 turns, and 2 in the gold data"),
        (lines(RIGHT | {"a": [{}, LARGE, LARGE]}), "dialogue 'a' has 3 turns"),
        (lines(RIGHT | {"a": [{}, None]}), "no state at turn 2"),
        (lines(RIGHT | {"b": [{"sizes": "dontcare"}]}), "Unknown slot 'sizes'. Did you mean 'size'?"),
        (lines(RIGHT | {"b": [{"size": {"large": 0.9}}]}), "line 2: "),
        (lines(RIGHT) + "{oops", "line 4: not valid JSON"),
        ('"a"', "line 1: "),
        ("", "it lacks 3 of the 3"),
        (lines(RIGHT).encode("utf-16"), "not UTF-8"),
    ],
)
def test_predictions_that_do_not_fit_are_refused_with_the_cause(score, text, message):
    code, output, errors = score(text)
    assert (code, output) == (1, "")
    assert errors.splitlines()[-1].startswith("error: 0.jsonl")
    assert message in errors


def test_a_cut_gzip_file_is_refused(score):
    code, _, errors = score(gzip.compress(lines(RIGHT).encode())[:-9], suffix=".gz")
    assert (code, "incomplete gzip file" in errors) == (1, True)


def test_a_declared_slot_is_scored_as_wrong(score):
    outcome = score(lines(RIGHT | {"b": [ANY_SIZE | {"crust": "thin"}]}), options=["--json", "--slot=crust"])
    assert accuracies(outcome)["exact"] == 0.75


def test_a_slot_of_the_training_split_alone_is_known(command, tmp_path):
    (tmp_path / "data").mkdir()
    write_dialogues(tmp_path / "data/train.jsonl", GOLD)
    write_dialogues(tmp_path / "data/test.jsonl", GOLD[:1])
    (tmp_path / "out.jsonl").write_text(lines({"a": [{"price": "3"}, LARGE]}))
    assert accuracies(command("score", "--data", tmp_path / "data", tmp_path / "out.jsonl", "--json"))["exact"] == 0.5


def test_score_gives_the_figures_of_training_without_jax_or_tensorflow(demo_run):
    workdir, data = demo_run[0], cache_folder("demo") / "synthetic.jsonl"
    arguments = ("score", f"--data={data}", "--split=test", "--json", workdir / "test.predictions.jsonl")
    figures = json.loads(run_without(["jax", "tensorflow"], *arguments))["systems"][0]["rules"]["exact"]
    assert figures == json.loads((workdir / "metrics.json").read_text())["test"]


def test_gold_that_lists_only_changes_is_never_taken_for_whole_states(score, tmp_path):
    write_dialogues(tmp_path / "gold.jsonl", [dialogue(("", "Extra large", LARGE), ("", "Bye", {}))])
    text = lines({"d": [LARGE, LARGE]})
    assert "--labels=changes" in score(text)[2]
    assert accuracies(score(text, options=["--json", "--labels=changes"]))["exact"] == 1
