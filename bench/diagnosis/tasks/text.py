"""Language models and a text classifier, on the sentences of Markov chains."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import (
    BertConfig,
    BertForSequenceClassification,
    GPT2Config,
    GPT2LMHeadModel,
    PreTrainedModel,
)

from plan import Plan
from tasks.classifiers import classifier
from tasks.task import EXAMPLES, Quantities, Task, perceptron, split

WORDS, LENGTH = 32, 8


class Logits(nn.Module):
    def __init__(self, transformer: PreTrainedModel) -> None:
        super().__init__()
        self.transformer = transformer

    def forward(self, tokens: Tensor) -> Tensor:
        logits: Tensor = self.transformer(tokens).logits
        return logits


def quantities(logits: Tensor, targets: Tensor) -> Quantities:
    loss = functional.cross_entropy(logits.flatten(0, 1), targets.flatten())
    return {
        "loss": loss,
        "perplexity": loss.exp(),
        "bits": loss / math.log(2),
        "accuracy": (logits.argmax(-1) == targets).float().mean(),
    }


def next_word(model: nn.Module) -> Task:
    chain = (torch.randn(WORDS, WORDS) * (2 + 2 * torch.rand(()))).log_softmax(-1)
    words = [torch.randint(WORDS, (EXAMPLES,))]
    for _ in range(LENGTH):
        thresholds = chain.exp().cumsum(-1)[words[-1], :-1]
        words.append((thresholds < torch.rand(EXAMPLES, 1)).sum(-1))
    sentences = torch.stack(words, 1)
    data = split(sentences[:, :-1], sentences[:, 1:])
    # Chance is to know how frequent each word is, and nothing of its context.
    frequencies = data.probe[1].flatten().bincount() / data.probe[1].numel()
    chance = float(torch.special.entr(frequencies).sum())
    baseline, difficulty = -float(chain[data.probe].mean()), -chain[data.train].mean(1)
    return Task(model, data, quantities, "loss", chance, baseline, None, difficulty)


def language(plan: Plan) -> Task:
    embedding = nn.Embedding(WORDS, 16)
    return next_word(nn.Sequential(embedding, *perceptron(16, plan.width, WORDS)))


def gpt2(plan: Plan) -> Task:
    config = GPT2Config(
        vocab_size=WORDS,
        n_positions=LENGTH,
        n_embd=plan.width,
        n_inner=plan.width,
        n_layer=1,
        n_head=2,
        use_cache=False,
        tie_word_embeddings=False,
    )
    return next_word(Logits(GPT2LMHeadModel(config)))


def bert(plan: Plan) -> Task:
    """Tells the topic of a sentence. Each topic favours some words."""
    topics = (torch.randn(3, WORDS) * 1.2).log_softmax(-1)
    targets = torch.randint(3, (EXAMPLES,))
    data = split(torch.multinomial(topics.exp()[targets], LENGTH, True), targets)
    config = BertConfig(
        vocab_size=WORDS,
        max_position_embeddings=LENGTH,
        hidden_size=plan.width,
        intermediate_size=plan.width,
        num_hidden_layers=1,
        num_attention_heads=2,
        pad_token_id=None,
        initializer_range=0.1,
    )
    config.num_labels = 3
    model = Logits(BertForSequenceClassification(config))
    return classifier(model, data, topics.T[data.probe[0]].sum(1))
