"""Renames the settings and tensors of a Hugging Face BERT-family model to our Transformer's."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dst_jax.batch import Role
from dst_jax.config import EncoderShape
from dst_jax.errors import UserError, unknown_name
from dst_jax.models.layers import ACTIVATIONS
from dst_jax.models.weights import WORD_EMBEDDINGS, Weights

FAMILIES = ("bert", "distilbert", "roberta", "xlm-roberta")

_WORDS = "embeddings.word_embeddings.weight"
# Our name, then BERT's and DistilBERT's.
_LAYER_PARTS = {
    "query": ("attention.self.query", "attention.q_lin"),
    "key": ("attention.self.key", "attention.k_lin"),
    "value": ("attention.self.value", "attention.v_lin"),
    "attention_out": ("attention.output.dense", "attention.out_lin"),
    "attention_norm": ("attention.output.LayerNorm", "sa_layer_norm"),
    "expand": ("intermediate.dense", "ffn.lin1"),
    "contract": ("output.dense", "ffn.lin2"),
    "output_norm": ("output.LayerNorm", "output_layer_norm"),
}
_DISTILBERT_SETTINGS = {
    "dim": "hidden_size",
    "hidden_dim": "intermediate_size",
    "n_heads": "num_attention_heads",
    "n_layers": "num_hidden_layers",
    "activation": "hidden_act",
}


def encoder_shape(settings: Mapping[str, Any], layers: int) -> EncoderShape:
    """The shape of the lowest `layers` layers of the model that a `config.json` describes. 0 is all."""
    settings = {_DISTILBERT_SETTINGS.get(name, name): value for name, value in settings.items()}
    for name, value, choices in (
        ("encoder type", settings.get("model_type"), FAMILIES),
        ("activation", settings.get("hidden_act"), ACTIVATIONS),
        ("position embedding", settings.get("position_embedding_type", "absolute"), ["absolute"]),
    ):
        if value not in choices:
            raise unknown_name(name, str(value), choices)
    if layers > settings["num_hidden_layers"]:
        raise UserError(
            f"model.encoder.layers is {layers}, but the pretrained encoder has {settings['num_hidden_layers']}."
        )
    return EncoderShape(
        vocabulary=settings["vocab_size"],
        positions=settings["max_position_embeddings"] - _first_position(settings),
        width=settings["hidden_size"],
        feed_forward=settings["intermediate_size"],
        heads=settings["num_attention_heads"],
        layers=layers or settings["num_hidden_layers"],
        activation=settings["hidden_act"],
        epsilon=settings.get("layer_norm_eps", EncoderShape.epsilon),
    )


def word_embeddings(encoder: str, tensors: Mapping[str, np.ndarray], tokens: int) -> np.ndarray:
    """The table alone, which must have a row for each of this many tokens."""
    table = {_plain_name(name): tensor for name, tensor in tensors.items()}.get(_WORDS)
    if table is None or len(table) < tokens:
        raise UserError(f"The encoder {encoder!r} has no {_WORDS} with a row for each token of its tokenizer.")
    return table.astype(np.float32)


def encoder_weights(settings: Mapping[str, Any], tensors: Mapping[str, np.ndarray], layers: int) -> Weights:
    tensors = {_plain_name(name): tensor for name, tensor in tensors.items()}
    distilled = settings["model_type"] == "distilbert"
    words = tensors[_WORDS]
    # Every role starts as BERT's first segment, so that the encoder starts exactly as pretrained.
    segment = np.zeros_like(words[0]) if distilled else tensors["embeddings.token_type_embeddings.weight"][0]
    weights = {
        WORD_EMBEDDINGS: words,
        "transformer/positions/embedding": tensors["embeddings.position_embeddings.weight"][
            _first_position(settings) :
        ],
        "transformer/roles/embedding": np.tile(segment, (len(Role), 1)),
    }
    parts = {"embedding_norm": "embeddings.LayerNorm"}
    stack = "transformer" if distilled else "encoder"
    for layer in range(layers):
        for ours, theirs in _LAYER_PARTS.items():
            parts[f"layers_{layer}/{ours}"] = f"{stack}.layer.{layer}.{theirs[distilled]}"
    for ours, name in parts.items():
        weights[f"transformer/{ours}/{'scale' if ours.endswith('norm') else 'kernel'}"] = tensors[f"{name}.weight"].T
        weights[f"transformer/{ours}/bias"] = tensors[f"{name}.bias"]
    return {name: np.ascontiguousarray(weight, np.float32) for name, weight in weights.items()}


def _first_position(settings: Mapping[str, Any]) -> int:
    """RoBERTa numbers its positions from just after the padding token."""
    return settings.get("pad_token_id", 1) + 1 if "roberta" in settings["model_type"] else 0


def _plain_name(name: str) -> str:
    """Drops a task model's prefix, and renames the layer norms of the original BERT release."""
    prefix, _, rest = name.partition(".")
    name = rest if prefix in FAMILIES else name
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
