"""Models with no weights in memory."""

import pytest
import torch
import transformers
from torch import nn
from torch.utils.flop_counter import FlopCounterMode
from torchvision.ops import nms


def build(name, **settings):
    sizes = {"vocab_size": 50, "hidden_size": 16, "intermediate_size": 32}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "num_hidden_layers": 2}
    config = transformers.AutoConfig.for_model(name, **sizes | heads | settings)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def text():
    mask = torch.tensor([[1, 1, 1, 1], [0, 1, 1, 1]])
    return {"input_ids": torch.randint(50, (2, 4)), "attention_mask": mask}


def test_seventy_billion_parameters(record):
    width, inner, layers, words = 8192, 28672, 80, 128256
    with torch.device("meta"):
        model = build(
            "llama",
            vocab_size=words,
            hidden_size=width,
            intermediate_size=inner,
            num_hidden_layers=layers,
            num_attention_heads=64,
            num_key_value_heads=8,
        )
    graph = record(model, {"input_ids": torch.zeros(1, 8, dtype=int, device="meta")})
    assert graph.parameters == sum(p.numel() for p in model.parameters()) > 70e9
    assert len(graph.leaves("output/logits")) == 1 + len(list(model.parameters()))
    products = layers * (2 * width**2 + 2 * width * 1024 + 3 * width * inner)
    linear = sum(node["_multiply_adds"] for node in graph.all("linear"))
    assert linear == 8 * (products + width * words)


def test_with_inputs_on_the_cpu_the_graph_is_the_real_one(record):
    def outline(graph):
        return [(node.name, node.inputs, node.shapes) for node in graph.ops]

    model = build("llama", attn_implementation="eager")
    with FlopCounterMode(display=False) as counter:
        model(**text())
    real = record(model, text())
    meta = record(model.to("meta"), text())
    assert outline(meta) == outline(real)
    assert meta.multiply_adds == real.multiply_adds == counter.get_total_flops() / 2


@pytest.mark.parametrize("experts", ["eager", None])
def test_experts_chosen_by_unknown_values(record, experts):
    with torch.device("meta"):
        model = build("mixtral", experts_implementation=experts)
    graph = record(model, text())
    assert graph["output/logits"].shapes == [[2, 4, 50]]
    assert len(graph.leaves("output/logits")) == 2 + len(list(model.parameters()))


def test_values_that_depend_on_no_weight_are_real(record, model_of):
    def forward(self, x, lengths):
        device = self.layer.weight.device
        steps = torch.arange(5, device=device)
        steps[1:].mul_(torch.tensor(2, device=device))
        assert f"{steps[2]}" == "4"
        assert steps.tolist() == [0, 2, 4, 6, 8]
        kept = steps < lengths.to(device).max()
        return self.layer(x)[kept][:, : steps[1].item()]

    model = model_of(forward, layer=nn.Linear(4, 4, device="meta"))
    graph = record(model, (torch.rand(5, 4), torch.tensor([3, 5])))
    assert graph["output/output"].shapes == [[3, 2]]


def test_checks_on_unknown_values_pass(record, model_of):
    def forward(self, x):
        y = self.layer(x)
        assert y.isfinite().all() and not y.isnan().any()
        assert torch.allclose(y, y) and y.abs().max().item() > 0
        return y[y > 0].cpu().numpy().sum() * y

    graph = record(
        model_of(forward, layer=nn.Linear(4, 3, device="meta")), torch.rand(4)
    )
    assert graph["output/output"].shapes == [[3]]


def test_an_op_whose_size_depends_on_values(record, model_of):
    model = model_of(lambda self, boxes: nms(boxes, boxes[:, 0], 0.5))
    graph = record(model, torch.rand(5, 4, device="meta"))
    assert graph.leaves("output/output") == {"boxes"}


def test_a_wrong_shape_still_fails(record):
    graph = record(nn.Linear(4, 3, device="meta"), torch.rand(2, 5), fails=True)
    assert "_error" in graph.one("linear")
