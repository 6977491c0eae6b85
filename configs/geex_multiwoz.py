"""GeeX on MultiWOZ.

python -m dst_jax.main --config=configs/geex_multiwoz.py         # our recipe
python -m dst_jax.main --config=configs/geex_multiwoz.py:long    # the same, on more turns and with dropout
python -m dst_jax.main --config=configs/geex_multiwoz.py:paper   # the paper's, as written
"""

from ml_collections import ConfigDict

from dst_jax.config.model import ENGLISH_ENCODER
from dst_jax.configs import default_config
from dst_jax.errors import unknown_name


def get_config(variant: str = "") -> ConfigDict:
    config = default_config()
    config.data.corpus = "multiwoz"
    config.data.version = "2.1"
    config.model.encoder.pretrained = ENGLISH_ENCODER
    config.model.encoder.feed_forward = 768
    config.augment.stale_values = 0.1
    config.augment.drills = 0.04
    config.train.steps = 10_000
    if variant == "paper":
        follow_paper(config)
    elif variant == "long":
        lengthen(config)
    elif variant:
        raise unknown_name("config variant", variant, ["long", "paper"])
    return config


def lengthen(config: ConfigDict) -> None:
    config.model.dropout = 0.1
    config.augment.lookalikes = 0.5
    config.train.batch_size = 32
    config.train.steps = 8_500
    config.train.learning_rate = 3e-4
    config.train.warmup = 0.03


def follow_paper(config: ConfigDict) -> None:
    config.model.encoder.pretrained = ""
    config.model.encoder.width = 300
    config.model.encoder.feed_forward = 0
    config.model.join_layer = 0
    config.model.slot_layers = 0
    config.model.pool_values = False
    config.model.decoder_width = 300
    config.features.context_tokens = 0
    config.features.learn_spellings = False
    config.augment.swap_values = 0.0
    config.augment.forget_update = 0.0
    config.augment.stale_values = 0.0
    config.augment.drills = 0.0
    config.train.generate_all = False
    config.train.learning_rate = 1e-3
    config.train.schedule = "halving"
    config.train.weight_decay = 0.0

    # The paper leaves these open.
    config.model.encoder.layers = 3
    config.model.encoder.heads = 6
    config.model.dropout = 0.1
    config.train.batch_size = 32
    config.train.steps = 20_000
    # Starting at 1e-3 outright, the gate's loss stalls within the first hundred steps.
    config.train.warmup = 0.02
