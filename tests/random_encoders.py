"""Tiny Hugging Face models with random weights."""

import torch
import transformers

from dst_jax.input_pipeline.tokenizer import tokenizer_from_texts

SMALL = {
    "vocab_size": 200,
    "hidden_size": 16,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "initializer_range": 0.4,
}


def save_random_model(folder, family, head=transformers.AutoModel):
    torch.manual_seed(0)
    sizes = {"hidden_dim": 24} if family == "distilbert" else {"intermediate_size": 24}
    model = head.from_config(transformers.AutoConfig.for_model(family, **SMALL, **sizes))
    with torch.no_grad():
        # Biases and norms start constant, which would hide a mix-up between them.
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    (folder / "tokenizer.json").write_text(tokenizer_from_texts([]).definition, encoding="utf-8")
    return str(folder)
