"""What SOM-DST's encoder alone costs: BERT-base on 256 tokens, in float32 PyTorch on the CPU.

The weights are random, which does not change the time. Leaving out SOM-DST's decoder, tokeniser
and optimiser favours the baseline.
"""

import torch
import transformers

from benchmarks.timing import Workload

TOKENS = 256
TRAINING_BATCH = 4


def bert_base_workloads() -> dict[str, Workload]:
    model = transformers.AutoModel.from_config(transformers.BertConfig(), add_pooling_layer=False)
    tokens = torch.randint(1_000, 20_000, (TRAINING_BATCH, TOKENS))

    def forward() -> None:
        with torch.inference_mode():
            model.eval()(tokens[:1])

    def forward_and_backward() -> None:
        model.train().zero_grad()
        model(tokens).last_hidden_state.square().mean().backward()

    return {"bert_turn": Workload(forward, 5), "bert_training": Workload(forward_and_backward, 1, TRAINING_BATCH)}
