"""GeeX on CrossWOZ, with the lower layers of Chinese BERT.

python -m dst_jax.main --config=configs/geex_crosswoz.py         # our recipe
python -m dst_jax.main --config=configs/geex_crosswoz.py:paper   # the paper's, with an encoder from scratch
"""

from ml_collections import ConfigDict

from dst_jax.configs import default_config
from dst_jax.configs.geex_multiwoz import follow_paper
from dst_jax.errors import unknown_name

DISHES, FACILITIES = "餐馆-推荐菜", "酒店-酒店设施"


def get_config(variant: str = "") -> ConfigDict:
    config = default_config()
    config.data.corpus = "crosswoz"
    config.model.encoder.pretrained = "google-bert/bert-base-chinese"
    config.model.encoder.feed_forward = 1_024
    config.model.dropout = 0.1
    # Each character is a token.
    config.features.lengths = (64, 96, 128, 256)
    config.features.context_tokens = 64
    config.train.learning_rate = 1.5e-4
    if variant == "paper":
        follow_paper(config)
    elif variant:
        raise unknown_name("config variant", variant, ["paper"])
    else:
        # Their items are said apart, so the whole value is seldom one span.
        config.data.slots = tuple({"name": name, "separator": " "} for name in (DISHES, FACILITIES))
    return config
