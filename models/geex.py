"""GeeX (Li et al. 2021): generation and extraction combined, over a hierarchical ontology."""

from typing import NamedTuple

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float, Int

from dst_jax.batch import Batch, Inputs, Role, is_real
from dst_jax.config import EncoderShape, ModelConfig
from dst_jax.dialogue import Operation
from dst_jax.models.extractor import SpanExtractor, SpanScores
from dst_jax.models.generator import Sources, TokenProbabilities, ValueGenerator, probability_of
from dst_jax.models.hierarchy import FlatSlots, HierarchicalAttention
from dst_jax.models.layers import mask_logits
from dst_jax.models.tagger import ItemTagger
from dst_jax.models.transformer import Transformer
from dst_jax.schema import SlotPath

# Tokens further into a value than this share one position.
VALUE_POSITIONS = 16


class Constants(NamedTuple):
    """What follows from the weights alone, so that tracking works it out once."""

    slots: Float[Array, "slot width"]
    vocabulary: Float[Array, "vocabulary width"]


class Encoded(NamedTuple):
    """A batch of turns after the Transformer, ready for the two value decoders."""

    slots: Float[Array, "batch slot width"]
    operation_logits: Float[Array, "batch slot operation"]
    span_keys: Float[Array, "batch text decoder"]
    span_allowed: Bool[Array, "batch text"]
    sources: Sources

    def select(self, rows: Int[Array, " update"], slots: Int[Array, " update"]) -> Selected:
        sources = jax.tree.map(lambda array: array[rows], self.sources)
        return Selected(self.slots[rows, slots], self.span_keys[rows], self.span_allowed[rows], sources)


class Selected(NamedTuple):
    """The slots that need a value, each with its own turn's text."""

    slots: Float[Array, "update width"]
    span_keys: Float[Array, "update text decoder"]
    span_allowed: Bool[Array, "update text"]
    sources: Sources


class Scores(NamedTuple):
    """What the model makes of a labelled batch."""

    operation_logits: Float[Array, "batch slot operation"]
    spans: SpanScores
    tags: Float[Array, "update text tag"] | None
    token_probabilities: Float[Array, "update step"]


class GeeX(nn.Module):
    config: ModelConfig
    shape: EncoderShape
    paths: tuple[SlotPath, ...]
    value_vocabulary: tuple[int, ...]
    """The tokens that the generator can write without copying."""
    end_token: int
    """Ends every value, and is the generator's first input."""
    bfloat16: bool = False
    verbatim_slots: tuple[int, ...] = ()
    """These cannot choose GENERATE."""
    list_slots: tuple[int, ...] = ()
    """These hold several items, and their EXTRACT is the tagger's."""
    respelt_slots: tuple[int, ...] = ()
    """When one of these chooses EXTRACT the generator runs too, since it may know the label for what was said."""

    def setup(self) -> None:
        width, decoder_width = self.shape.width, self.config.decoder_width
        self.transformer = Transformer(self.shape, self.config.dropout, self.bfloat16, self.config.word_dropout)
        self.hierarchy = (HierarchicalAttention if self.config.hierarchy else FlatSlots)(self.paths, width)
        self.value_positions = nn.Embed(VALUE_POSITIONS, width, embedding_init=nn.initializers.normal(0.3))
        self.read_value = nn.Dense(width)
        self.state_norm = nn.LayerNorm()
        self.output_norm = nn.LayerNorm()
        self.skip_norm = nn.LayerNorm(scale_init=nn.initializers.constant(0.5))
        self.gate = nn.Dense(len(Operation), use_bias=False, kernel_init=nn.initializers.normal(0.02))
        self.span_key = nn.Dense(decoder_width)
        self.text_copy_key = nn.Dense(decoder_width)
        self.value_copy_key = nn.Dense(decoder_width)
        self.owner_copy_key = nn.Dense(decoder_width)
        self.extractor = SpanExtractor()
        self.tagger = ItemTagger()
        self.generator = ValueGenerator(decoder_width, width)

    def __call__(self, batch: Batch, train: bool = False) -> Scores:
        constants = self.constants()
        encoded = self.encode(constants, batch.inputs, train)
        selected = encoded.select(batch.target_rows, batch.targets.slots)
        tokens = jnp.maximum(batch.targets.tokens, 0)
        previous = jnp.roll(tokens, 1, axis=1).at[:, 0].set(self.end_token)
        _, probabilities = self.generate(constants, self.initial_memory(selected), previous, selected)
        return Scores(
            encoded.operation_logits,
            self.extract(selected),
            self.tag(selected) if self.list_slots else None,
            probability_of(tokens, probabilities, jnp.array(self.value_vocabulary), selected.sources),
        )

    def constants(self) -> Constants:
        return Constants(self.hierarchy(), self._embed_words(jnp.array(self.value_vocabulary)))

    def encode(self, constants: Constants, inputs: Inputs, train: bool = False) -> Encoded:
        """Fuses the previous state with the text (section 2.2) and gates each slot (eq. 2)."""
        chex.assert_rank(list(inputs), 2)
        chex.assert_equal_shape([inputs.state_tokens, inputs.state_slots])
        join, slot_count, length = self.config.join_layer, len(self.paths), inputs.text_tokens.shape[1]
        text_visible, state_visible = is_real(inputs.text_roles), is_real(inputs.state_slots)

        text = self.transformer.embed(inputs.text_tokens, inputs.text_roles, train)
        text = self.transformer(text, text_visible, slice(0, join), train)

        owners = nn.one_hot(inputs.state_slots, slot_count)
        values = self._embed_values(inputs.state_tokens, owners)
        state, visible = self._embed_state(constants, values, owners)
        joined, visible = jnp.concatenate([text, state], axis=1), jnp.concatenate([text_visible, visible], axis=1)
        text_top = self.shape.layers - self.config.slot_layers
        hidden = self.transformer(joined, visible, slice(join, text_top), train)
        hidden = self.transformer(hidden, visible, slice(text_top, None), train, read_only=length)
        # A sentence encoder's top layers blur its positions together. This keeps each one's identity.
        hidden = self.output_norm(hidden) + self.skip_norm(joined)
        text, slots = hidden[:, :length], hidden[:, length : length + slot_count]
        if not self.config.pool_values:
            values = hidden[:, length + slot_count :]

        value_keys = self.value_copy_key(values) + owners @ self.owner_copy_key(slots)
        sources = Sources(
            jnp.concatenate([self.text_copy_key(text), value_keys], axis=1),
            jnp.concatenate([inputs.text_tokens, inputs.state_tokens], axis=1),
            jnp.concatenate([text_visible, state_visible], axis=1),
        )
        allowed = np.ones((slot_count, len(Operation)), bool)
        allowed[list(self.verbatim_slots), Operation.GENERATE] = False
        logits = mask_logits(self.gate(slots), jnp.asarray(allowed))
        return Encoded(slots, logits, self.span_key(text), inputs.text_roles > Role.MARKER, sources)

    def extract(self, selected: Selected) -> SpanScores:
        return self.extractor(selected.slots, selected.span_keys, selected.span_allowed)

    def tag(self, selected: Selected) -> Float[Array, "update text tag"]:
        return self.tagger(selected.slots, selected.span_keys, selected.span_allowed)

    def initial_memory(self, selected: Selected) -> Float[Array, "update decoder"]:
        return self.generator.initial_memory(selected.slots)

    def generate(
        self,
        constants: Constants,
        memory: Float[Array, "update decoder"],
        previous: Int[Array, "update step"],
        selected: Selected,
    ) -> tuple[Float[Array, "update decoder"], TokenProbabilities]:
        return self.generator(
            memory, selected.slots, previous, self._embed_words(previous), selected.sources, constants.vocabulary
        )

    def _embed_words(self, tokens: Int[Array, "*shape"]) -> Float[Array, "*shape width"]:
        # Pretrained tables come in any scale.
        return nn.standardize(self.transformer.words(tokens), epsilon=1e-8)

    def _embed_values(
        self, tokens: Int[Array, "batch state"], owners: Float[Array, "batch state slot"]
    ) -> Float[Array, "batch state width"]:
        place_in_value = ((jnp.cumsum(owners, axis=1) - 1) * owners).sum(axis=-1).astype(int)
        return self._embed_words(tokens) + self.value_positions(jnp.minimum(place_in_value, VALUE_POSITIONS - 1))

    def _embed_state(
        self, constants: Constants, values: Float[Array, "batch state width"], owners: Float[Array, "batch state slot"]
    ) -> tuple[Float[Array, "batch position width"], Bool[Array, "batch position"]]:
        """The positions that the state adds to the sequence, slots first, and which of them are in use."""
        slots = jnp.broadcast_to(constants.slots, (len(values), *constants.slots.shape))
        visible = jnp.ones(slots.shape[:2], bool)
        if self.config.pool_values:
            lengths = jnp.maximum(owners.sum(axis=1), 1)[..., None]
            state = slots + self.read_value(jnp.einsum("bvs,bvw->bsw", owners, values) / lengths)
        else:
            # Attention ignores order, so a token "follows" its slot by carrying the slot's vector.
            state = jnp.concatenate([slots, owners @ slots + self.read_value(values)], axis=1)
            visible = jnp.concatenate([visible, owners.any(axis=-1)], axis=1)
        return self.state_norm(state), visible
