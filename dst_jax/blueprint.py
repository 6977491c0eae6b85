"""Everything that defines a model except its weights."""

from dataclasses import dataclass

from dst_jax.config import Config, EncoderShape
from dst_jax.input_pipeline.features import Featuriser, Lexicon
from dst_jax.input_pipeline.tokenizer import Tokenizer
from dst_jax.models.geex import GeeX
from dst_jax.schema import Schema


@dataclass(frozen=True)
class Blueprint:
    config: Config
    schema: Schema
    encoder: EncoderShape
    lexicon: Lexicon
    data_hash: str
    """SHA-256 over the files that the model was trained on."""

    def featuriser(self, tokenizer: Tokenizer) -> Featuriser:
        return Featuriser(self.config.features, self.schema, tokenizer, self.lexicon)

    def model(self, tokenizer: Tokenizer, bfloat16: bool = False) -> GeeX:
        vocabulary = self.lexicon.value_vocabulary
        return GeeX(self.config.model, self.encoder, self.schema.paths, vocabulary, tokenizer.end_token, bfloat16)
