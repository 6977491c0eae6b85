"""The public corpora: each format on a small file, and the published files where they are at hand."""

import json
import zipfile

import pytest

from dst_jax import Dialogue, Turn, UserError
from dst_jax.config import DataConfig
from dst_jax.config_files import load_config
from dst_jax.dialogue import SPLITS
from dst_jax.input_pipeline.corpora.download import git_blob_id
from dst_jax.input_pipeline.corpora.locate import locate
from dst_jax.input_pipeline.corpora.releases import CROSSWOZ, WOZ
from dst_jax.input_pipeline.corpora.source import WHOLE, open_source
from dst_jax.input_pipeline.prepared import prepared_splits
from tests.support import dialogue, shared_file


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=1))
    return path


def woz_file(slot, value):
    belief = [{"act": "request", "slots": [["slot", "phone"]]}, {"act": "inform", "slots": [[slot, value]]}]
    return [{"dialogue_idx": 3, "dialogue": [{"system_transcript": "", "transcript": "Hi", "belief_state": belief}]}]


def crosswoz_file(count):
    state = {"景点": {"游玩时间": "1小时 - 2小时\t", "名称": "", "selectedResults": ["故宫"]}}
    reply = {"role": "sys", "content": "好的", "sys_state_init": state, "sys_state": {}}
    return {str(n): {"messages": [{"role": "usr", "content": f"你好{n}"}, reply]} for n in range(count)}


def guided(name, *turns):
    """Each turn is (speaker, utterance, slot values by service)."""
    records = [
        {
            "speaker": speaker,
            "utterance": text,
            "frames": [{"service": service, "state": {"slot_values": values}} for service, values in frames.items()],
        }
        for speaker, text, frames in turns
    ]
    return {"dialogue_id": name, "turns": records}


TRIP = guided(
    "1_00000",
    ("USER", "To SF", {"Bus_1": {"to": ["San Francisco", "SF"]}}),
    ("SYSTEM", "San Francisco?", {}),
    ("USER", "Yes", {"Bus_1": {"to": ["San Francisco", "SF"]}}),
    ("SYSTEM", "Done", {}),
    ("USER", "And a room", {"Hotels_2": {"rooms": ["1"]}}),
)


@pytest.mark.parametrize(
    ("version", "state"),
    [("2.1", {"area": "east"}), ("de", {"gegend": "dontcare"}), ("it", {"cibo": "dontcare"})],
)
def test_woz_is_read_in_the_language_asked_for_without_requests(tmp_path, version, state):
    for language, label in {
        "en": ("area", " east"),
        "de": ("gegend", "es ist egal"),
        "it": ("cibo", "non importa"),
    }.items():
        write(tmp_path / f"woz_validate_{language}.json", woz_file(*label))
    source = open_source(tmp_path, DataConfig(version=version))
    assert (source.rule, list(source.read("dev"))) == ("woz", [dialogue(("", "Hi", state), name="3")])
    with pytest.raises(UserError, match="The choices are: de, en, it"):
        open_source(tmp_path, DataConfig(version="fr"))


def test_crosswoz_keeps_the_spaces_inside_a_value(tmp_path):
    source = open_source(write(tmp_path / "any.json", crosswoz_file(1)))
    assert list(source.read(WHOLE)) == [dialogue(("", "你好0", {"景点-游玩时间": "1小时 - 2小时"}), name="0")]


def test_without_a_training_split_an_option_trains_on_part_of_dev(tmp_path):
    write(tmp_path / "val.json", crosswoz_file(20))
    write(tmp_path / "test.json", crosswoz_file(1))
    with pytest.raises(UserError, match=r"no train split.*--config\.data\.train_on_dev=True"):
        locate(DataConfig(path=str(tmp_path)))
    source = locate(DataConfig(path=str(tmp_path), train_on_dev=True))
    train, dev = ({dialogue.id for dialogue in source.read(split)} for split in ("train", "dev"))
    assert (len(train), len(dev), train & dev) == (18, 2, set())


def test_a_guided_slot_keeps_its_value_while_it_is_listed_and_its_alternatives_are_cached(tmp_path):
    for split in SPLITS:
        write(tmp_path / split / "dialogues_001.json", [TRIP])
        write(tmp_path / split / "dialogues_002.json", [TRIP | {"dialogue_id": split}])
        write(tmp_path / split / "schema.json", [])
    others = {"Bus_1-to": ("San Francisco",)}
    turns = (
        Turn("", "To SF", {"Bus_1-to": "SF"}, alternatives=others),
        Turn("San Francisco?", "Yes", {"Bus_1-to": "SF"}, alternatives=others),
        Turn("Done", "And a room", {"Bus_1-to": "SF", "Hotels_2-rooms": "1"}, alternatives=others),
    )
    source = open_source(tmp_path)
    assert source.rule == "exact"
    assert prepared_splits(source) == {split: [Dialogue("1_00000", turns), Dialogue(split, turns)] for split in SPLITS}


def test_numbered_files_of_two_corpora_are_not_mixed(tmp_path):
    write(tmp_path / "one" / "dialogues_001.json", [TRIP])
    write(tmp_path / "other" / "dialogues_002.json", [TRIP])
    with pytest.raises(UserError, match="Found both"):
        open_source(tmp_path)


def test_multiwoz_22_gets_the_30_slots_and_their_rule(tmp_path):
    frames = {"hotel": {"hotel-bookday": ["Monday"]}, "bus": {"bus-day": ["monday"]}}
    source = open_source(write(tmp_path / "any.json", [guided("PMUL1.json", ("USER", "Hi", frames))]))
    expected = dialogue(("", "Hi", {"hotel-book day": "monday"}), name="PMUL1")
    assert (source.rule, list(source.read(WHOLE))) == ("trade", [expected])


@pytest.mark.parametrize(
    ("dataset", "rule", "slot"), [("multiwoz21", "trade", "hotel-pricerange"), ("mine", "exact", "hotel-price range")]
)
def test_a_unified_archive_gives_its_own_splits_and_alternatives(tmp_path, dataset, rule, slot):
    turns = [
        {"speaker": "system", "utterance": "Hello"},
        {"speaker": "user", "utterance": "Hi", "state": {"hotel": {"price range": "cheap|moderate", "area": ""}}},
    ]
    names = ("train", "validation", "test")
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        records = [{"dataset": dataset, "data_split": name, "dialogue_id": name, "turns": turns} for name in names]
        archive.writestr("data/dialogues.json", json.dumps(records))
        archive.writestr("data/ontology.json", "{}")
    source = open_source(tmp_path / "data.zip")
    turn = Turn("Hello", "Hi", {slot: "cheap"}, alternatives={slot: ("moderate",)})
    assert [list(source.read(split)) for split in SPLITS] == [[Dialogue(name, (turn,))] for name in names]
    assert (source.rule, source.default_split) == (rule, "test")


def test_a_broken_record_names_its_line_and_format(tmp_path):
    (tmp_path / "any.json").write_text(f'[{json.dumps(TRIP)},\n{{"dialogue_id": "2"}}]')
    with pytest.raises(UserError, match="line 2: not in the Schema-Guided Dialogue format"):
        list(open_source(tmp_path / "any.json").read(WHOLE))


@pytest.mark.parametrize(
    ("folder", "version", "rule", "sizes", "test_turns", "slots"),
    [
        ("woz", "en", "woz", {"train": 600, "dev": 200, "test": 400}, 1646, 3),
        ("woz", "de", "woz", {"train": 600, "dev": 200, "test": 400}, 1646, 3),
        ("convlab_unified", "", "woz", {"train": 600, "dev": 200, "test": 400}, 1646, 3),
        ("crosswoz", "", "crosswoz", {"dev": 500, "test": 500}, 4238, 26),
        ("multiwoz20", "", "trade", {"dev": 999, "test": 1000}, 7372, 30),
        ("multiwoz22_sample", "", "trade", {WHOLE: 5}, 23, 20),
        ("sgd_sample", "", "exact", {WHOLE: 128}, 1233, 9),
    ],
)
def test_published_files_have_their_known_sizes(folder, version, rule, sizes, test_turns, slots):
    source = open_source(shared_file(folder), DataConfig(version=version))
    splits = {split: source.read_labelled(split) for split in sizes}
    assert (source.rule, {split: len(dialogues) for split, dialogues in splits.items()}) == (rule, sizes)
    assert sum(len(dialogue.turns) for dialogue in splits[source.default_split]) == test_turns
    assert len({slot for split in splits.values() for d in split for state in d.states for slot in state}) == slots


def test_the_pinned_ids_are_those_of_the_published_files():
    downloads = {"woz": [*WOZ["en"].values(), *WOZ["de"].values()], "crosswoz": [CROSSWOZ["dev"], CROSSWOZ["test"]]}
    for folder, pinned in downloads.items():
        for url, blob_id in pinned:
            assert git_blob_id(shared_file(folder) / url.rpartition("/")[2]) == blob_id


def test_each_corpus_has_a_config_and_the_custom_one_asks_for_a_path():
    german = load_config("geex_woz", {"data.version": "de"})
    assert (german.data.corpus, german.data.version) == ("woz", "de")
    assert load_config("geex_crosswoz", {}).data.corpus == "crosswoz"
    with pytest.raises(UserError, match=r"Pass --config\.data\.path"):
        locate(load_config("geex_custom", {}).data)
