"""Real models, as `board` and TensorBoard read them."""

import json

import pytest
import torch
import transformers
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.backend.process_graph import prepare_graph_for_ui
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.event_file_writer import EventFileWriter
from torchvision import models


def text_model(name, **settings):
    config = transformers.AutoConfig.for_model(
        name,
        vocab_size=50,
        hidden_size=16,
        num_hidden_layers=3,
        num_attention_heads=2,
        **settings,
    )
    tokens = torch.randint(50, (2, 5))
    inputs = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
    if config.is_encoder_decoder:
        inputs["decoder_input_ids"] = tokens.clone()
    return transformers.AutoModel.from_config(config).eval(), inputs


MODELS = {
    "resnet": lambda: (models.resnet18(), torch.rand(1, 3, 32, 32)),
    "detector": lambda: (
        models.detection.ssdlite320_mobilenet_v3_large(
            weights_backbone=None, num_classes=3
        ),
        [torch.rand(3, 32, 32)],
    ),
    "bert": lambda: text_model("bert", intermediate_size=32),
    "t5": lambda: text_model("t5", d_ff=32, d_kv=8, num_decoder_layers=3),
}


@pytest.mark.parametrize("name", MODELS)
def test_both_readers_open_the_whole_model(record, board, tmp_path, name):
    model, inputs = MODELS[name]()
    graph = record(model, inputs)
    writer = EventFileWriter(str(tmp_path))
    writer.add_event(Event(graph_def=graph.bytes))
    writer.close()

    theirs = EventAccumulator(str(tmp_path)).Reload().Graph()
    prepare_graph_for_ui(theirs)
    assert [node.name for node in theirs.node[1:]] == list(graph.nodes)

    boxes = json.loads(board("graph", tmp_path, "--format", "json"))["nodes"]
    counted = sum(box["parameters"] for box in boxes if box["parent"] is None)
    assert counted == sum(parameter.numel() for parameter in model.parameters())
    assert len(boxes) < 40
    assert "uncalled" not in graph.header

    reached = set(graph.names("Output"))
    for node in reversed(graph.nodes.values()):
        if node.name in reached:
            reached.update(node.sources + node.controls)
    assert reached >= {*graph.names("Input"), *graph.names("Parameter")}
