"""Settings that follow from the data."""

import pytest

from dst_jax import UserError
from dst_jax.config import Config, EncoderConfig, ModelConfig, TrainConfig
from dst_jax.config.model import ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from dst_jax.input_pipeline.tokenizer import tokenizer_from_texts
from dst_jax.training import resolve
from tests.support import dialogue


def saying(user, count=1):
    return [dialogue(("Anything else?", user, {}))] * count


def test_the_run_grows_more_slowly_than_the_data():
    runs = [resolve.with_run_length(Config(), saying("Hi", turns)).train for turns in (200, 50_000)]
    assert [(run.steps, run.evaluate_every) for run in runs] == [(310, 78), (4_892, 1_223)]


@pytest.mark.parametrize(("asked", "units"), [(0, 768), (512, 512)])
def test_a_start_keeps_its_shape_unless_it_is_to_be_narrowed(asked, units):
    config = Config(model=ModelConfig(encoder=EncoderConfig(layers=6, feed_forward=asked)))
    start = ModelConfig(encoder=EncoderConfig(layers=3, feed_forward=768))
    assert resolve.with_model_of(config, start).model.encoder == EncoderConfig(layers=3, feed_forward=units)


def test_a_given_run_length_stands():
    config = Config(train=TrainConfig(steps=7, evaluate_every=3))
    assert resolve.with_run_length(config, saying("Hi")) == config


@pytest.mark.parametrize(
    ("user", "encoder"),
    [
        ("I would like a cheap restaurant in the north", ENGLISH_ENCODER),
        ("Ich suche ein günstiges Restaurant im Norden der Stadt", MULTILINGUAL_ENCODER),
        ("我想找一家便宜的餐馆", MULTILINGUAL_ENCODER),
    ],
)
def test_the_encoder_follows_the_users_language(user, encoder):
    try:
        assert resolve.with_encoder(Config(), saying(user)).model.encoder.pretrained == encoder
    except UserError as error:
        pytest.skip(f"needs the two encoders' tokenizers: {error}")


def test_a_chosen_encoder_that_fits_badly_is_pointed_out(caplog):
    tokenizer = tokenizer_from_texts(2 * ["a large pizza"])
    resolve.warn_of_poor_fit("mine", tokenizer, saying("a large pizza"))
    assert not caplog.text
    resolve.warn_of_poor_fit("mine", tokenizer, saying("eine grosse Torte"))
    assert "pieces each" in caplog.text


def test_the_multilingual_encoder_is_pointed_out_only_for_letters_that_it_lacks(caplog):
    tokenizer = tokenizer_from_texts(2 * ["a large pizza"])
    resolve.warn_of_poor_fit(MULTILINGUAL_ENCODER, tokenizer, saying("regal paper"))
    assert not caplog.text
    resolve.warn_of_poor_fit(MULTILINGUAL_ENCODER, tokenizer, saying("ᐃᓄᒃᑎᑐᑦ"))
    assert "100% of their letters are unknown" in caplog.text
