import numpy as np
import pytest
import torch
import transformers

from dst_jax import UserError
from dst_jax.batch import Inputs
from dst_jax.config import EncoderConfig
from dst_jax.config.model import ENGLISH_ENCODER
from dst_jax.input_pipeline.pretrained import load_pretrained
from dst_jax.models import bert
from dst_jax.models.narrowing import narrowed
from dst_jax.models.transformer import Transformer
from dst_jax.models.weights import as_variables
from tests.random_encoders import save_random_model


def assert_matches_pytorch(name, layers):
    settings, _, tensors = load_pretrained(name)
    tokens = np.random.default_rng(0).integers(5, 200, (2, 9))
    visible = np.arange(9) < np.array([[9], [6]])

    def ours(model):
        return model(model.embed(tokens, np.ones_like(tokens)), visible, slice(None))

    variables = {"params": as_variables(bert.encoder_weights(settings, tensors, layers))["params"]["transformer"]}
    found = Transformer(bert.encoder_shape(settings, layers)).apply(variables, method=ours)
    with torch.no_grad():
        reference = transformers.AutoModel.from_pretrained(name).eval()
        outputs = reference(torch.tensor(tokens), attention_mask=torch.tensor(visible), output_hidden_states=True)
    np.testing.assert_allclose(found[visible], outputs.hidden_states[layers].numpy()[visible], atol=1e-4)


@pytest.mark.parametrize("family", bert.FAMILIES)
def test_the_lower_layers_of_each_family_match_pytorch(tmp_path, family):
    assert_matches_pytorch(save_random_model(tmp_path, family, transformers.AutoModelForMaskedLM), layers=2)


def test_the_default_encoder_matches_pytorch():
    try:
        load_pretrained(ENGLISH_ENCODER)
    except UserError as error:
        pytest.skip(f"needs the Hugging Face hub: {error}")
    assert_matches_pytorch(ENGLISH_ENCODER, EncoderConfig().layers)


def test_an_unusable_encoder_is_refused_with_the_cause(tmp_path):
    settings, _, _ = load_pretrained(save_random_model(tmp_path, "bert"))
    with pytest.raises(UserError, match="layers is 4, but the pretrained encoder has 3"):
        bert.encoder_shape(settings, 4)
    with pytest.raises(UserError, match="Unknown encoder type 'gpt2'"):
        bert.encoder_shape(settings | {"model_type": "gpt2"}, 2)
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(UserError, match=r"has no model\.safetensors"):
        load_pretrained(str(tmp_path))


def test_narrowing_drops_redundant_units_and_keeps_the_output_on_new_text(tmp_path):
    settings, _, tensors = load_pretrained(save_random_model(tmp_path, "bert"))
    shape, weights = bert.encoder_shape(settings, 2), bert.encoder_weights(settings, tensors, 2)
    for name in weights:
        if "/expand/" in name:
            weights[name] = weights[name][..., :12].repeat(2, axis=-1)
    sample, new_text = np.random.default_rng(0).integers(5, 200, (2, 40, 9))
    roles = np.ones_like(sample)

    def output(shape, weights):
        variables = {"params": as_variables(weights)["params"]["transformer"]}
        return Transformer(shape).apply(variables, method=lambda m: m(m.embed(new_text, roles), roles > 0, slice(None)))

    def change_with(units):
        narrow = narrowed(shape, weights, units, Inputs(sample, roles, None, None))
        return np.abs(output(*narrow) - output(shape, weights)).mean()

    assert change_with(12) < 0.01
    assert change_with(8) > 0.1
