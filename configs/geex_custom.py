"""GeeX on your own dialogues, in any format of docs/data.md.

python -m dst_jax.main --config=configs/geex_custom.py --config.data.path=dialogues.csv
"""

from ml_collections import ConfigDict

from dst_jax.configs import default_config


def get_config() -> ConfigDict:
    config = default_config()
    config.data.corpus = "custom"
    # Few dialogues call for all that the encoder knows, and cannot teach it what to make of earlier turns.
    config.model.encoder.layers = 0
    config.model.join_layer = -2
    config.model.dropout = 0.1
    config.features.context_tokens = 0
    config.features.lengths = (32, 48, 256)
    config.augment.invent_for_settled = False
    config.augment.stale_values = 0.3
    config.train.learning_rate = 2e-4
    return config
