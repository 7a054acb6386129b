"""Records models of many families, beside PyTorch's add_graph and torchview.

    python bench/python_models.py [--logs DIR] [--no-peers] [NAME ...]

The models are built from small configurations, and nothing is downloaded.
`board` must be on the path. The peers need tensorboard and torchview.
"""

import argparse
import contextlib
import io
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")

import timm
import torch
import torchvision.models as vision
import transformers as hf
from scopeboard import _record
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.graph_pb2 import GraphDef
from tensorboard.summary.writer.event_file_writer import EventFileWriter
from torch import nn


class Branching(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Linear(8, 16)
        self.positive = nn.Linear(16, 4)
        self.negative = nn.Linear(16, 4)

    def forward(self, x):
        hidden = self.stem(x).relu()
        head = self.positive if hidden.sum() > 0 else self.negative
        return {"logits": head(hidden), "hidden": hidden, "loss": None}


class UNet(nn.Module):
    def __init__(self, widths=(8, 16, 32, 64)):
        super().__init__()
        steps = list(itertools.pairwise(widths))
        self.stem = self.block(3, widths[0])
        self.down = nn.ModuleList(self.block(a, b) for a, b in steps)
        self.up = nn.ModuleList(
            nn.ConvTranspose2d(b, a, 2, 2) for a, b in reversed(steps)
        )
        self.merge = nn.ModuleList(self.block(b, a) for a, b in reversed(steps))
        self.pool = nn.MaxPool2d(2)
        self.head = nn.Conv2d(widths[0], 2, 1)

    @staticmethod
    def block(inputs, outputs):
        convolution = nn.Conv2d(inputs, outputs, 3, padding=1)
        return nn.Sequential(
            convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
        )

    def forward(self, image):
        x, skips = self.stem(image), []
        for down in self.down:
            skips.append(x)
            x = down(self.pool(x))
        for up, merge in zip(self.up, self.merge, strict=True):
            x = merge(torch.cat([up(x), skips.pop()], dim=1))
        return self.head(x)


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(100, 16)
        self.lstm = nn.LSTM(16, 32, 2, batch_first=True, bidirectional=True)
        self.head = nn.Linear(64, 5)

    def forward(self, tokens, lengths):
        packed = nn.utils.rnn.pack_padded_sequence(
            self.embed(tokens), lengths, True, False
        )
        states, _ = nn.utils.rnn.pad_packed_sequence(
            self.lstm(packed)[0], batch_first=True
        )
        return self.head(states)


ENCODER = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 4,
    "num_attention_heads": 4,
}
TEXT = ENCODER | {"vocab_size": 100}
DECODER = TEXT | {"num_key_value_heads": 2}
SEQ2SEQ = {
    "d_model": 32,
    **{f"{side}_layers": 3 for side in ("encoder", "decoder")},
    **{f"{side}_attention_heads": 4 for side in ("encoder", "decoder")},
    **{f"{side}_ffn_dim": 64 for side in ("encoder", "decoder")},
}


def tokens():
    return torch.randint(3, 100, (2, 8))


def text(padded=True):
    mask = torch.ones(2, 8, dtype=torch.long)
    mask[1, 6:] = not padded
    return {"input_ids": tokens(), "attention_mask": mask}


def image(size=64):
    return torch.rand(1, 3, size, size)


def llama_70b():
    config = hf.LlamaConfig(
        vocab_size=128256,
        hidden_size=8192,
        intermediate_size=28672,
        num_hidden_layers=80,
        num_attention_heads=64,
        num_key_value_heads=8,
    )
    with torch.device("meta"):
        model = hf.LlamaForCausalLM(config)
    return model, text()


def detr():
    backbone = hf.ResNetConfig(
        embedding_size=8,
        hidden_sizes=[8, 16, 32, 64],
        depths=[1] * 4,
        out_features=["stage4"],
    )
    config = hf.DetrConfig(backbone_config=backbone, num_queries=10, **SEQ2SEQ)
    return hf.DetrForObjectDetection(config), {"pixel_values": image()}


MODELS = {
    "resnet18": lambda: (vision.resnet18(), image()),
    "bert": lambda: (hf.BertModel(hf.BertConfig(**TEXT)), text(padded=False)),
    "gpt2": lambda: (
        hf.GPT2LMHeadModel(
            hf.GPT2Config(vocab_size=100, n_embd=32, n_layer=4, n_head=4)
        ),
        text(),
    ),
    "llama": lambda: (hf.LlamaForCausalLM(hf.LlamaConfig(**DECODER)), text()),
    "mixtral": lambda: (hf.MixtralForCausalLM(hf.MixtralConfig(**DECODER)), text()),
    "t5": lambda: (
        hf.T5ForConditionalGeneration(
            hf.T5Config(
                vocab_size=100, d_model=32, d_kv=8, d_ff=64, num_layers=3, num_heads=4
            )
        ),
        text() | {"decoder_input_ids": tokens()},
    ),
    "vit": lambda: (
        hf.ViTForImageClassification(hf.ViTConfig(image_size=64, **ENCODER)),
        image(),
    ),
    "ssdlite": lambda: (
        vision.detection.ssdlite320_mobilenet_v3_large(weights_backbone=None),
        [image(320)[0]],
    ),
    "lraspp": lambda: (
        vision.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None),
        image(),
    ),
    "branching": lambda: (Branching(), torch.rand(2, 8)),
    "whisper": lambda: (
        hf.WhisperForConditionalGeneration(
            hf.WhisperConfig(max_source_positions=20, **SEQ2SEQ)
        ),
        {"input_features": torch.rand(2, 80, 40), "decoder_input_ids": tokens()},
    ),
    "clip": lambda: (
        hf.CLIPModel(
            hf.CLIPConfig(text_config=TEXT, vision_config=ENCODER | {"image_size": 64})
        ),
        text() | {"pixel_values": image()},
    ),
    "detr": detr,
    "mamba": lambda: (
        hf.MambaForCausalLM(
            hf.MambaConfig(vocab_size=100, hidden_size=32, num_hidden_layers=4)
        ),
        {"input_ids": tokens()},
    ),
    "qwen3": lambda: (
        hf.Qwen3ForCausalLM(hf.Qwen3Config(head_dim=8, **DECODER)),
        text(padded=False),
    ),
    "wav2vec2": lambda: (
        hf.Wav2Vec2ForCTC(hf.Wav2Vec2Config(conv_dim=[16] * 7, **TEXT)),
        torch.rand(1, 4000),
    ),
    "swin": lambda: (timm.create_model("swin_tiny_patch4_window7_224"), image(224)),
    "convnext": lambda: (timm.create_model("convnext_atto"), image()),
    "efficientnet": lambda: (timm.create_model("efficientnet_b0"), image()),
    "densenet": lambda: (vision.densenet121(), image()),
    "inception": lambda: (vision.inception_v3(init_weights=False), image(299)),
    "faster_rcnn": lambda: (
        vision.detection.fasterrcnn_mobilenet_v3_large_320_fpn(weights_backbone=None),
        [image(320)[0]],
    ),
    "unet": lambda: (UNet(), image()),
    "lstm": lambda: (Tagger(), (tokens(), torch.tensor([5, 8]))),
    "transformer": lambda: (
        nn.Transformer(32, 4, 3, 3, 64, batch_first=True),
        (torch.rand(2, 8, 32), torch.rand(2, 6, 32)),
    ),
    "llama_70b_meta": llama_70b,
}


def is_connected(graph):
    """Whether an input reaches an output, and all edges are in one piece."""
    reached, pieces = set(), {}

    def piece(name):
        while pieces.setdefault(name, name) != name:
            pieces[name] = name = pieces[pieces[name]]
        return name

    for node in graph.node:
        sources = [source.lstrip("^").partition(":")[0] for source in node.input]
        if node.op == "Input" or reached.intersection(sources):
            reached.add(node.name)
        for source in sources:
            pieces[piece(node.name)] = piece(source)
    outputs = any(node.op == "Output" and node.name in reached for node in graph.node)
    return outputs and len({piece(name) for name in list(pieces)}) == 1


def pytorch(model, inputs, folder):
    from torch.utils.tensorboard import SummaryWriter

    with SummaryWriter(folder) as writer:
        writer.add_graph(
            model, (inputs,) if isinstance(inputs, list | dict) else inputs
        )


def torchview(model, inputs, _):
    from torchview import draw_graph

    device = next(model.parameters()).device
    draw_graph(
        model,
        (inputs,) if isinstance(inputs, list) else inputs,
        depth=99,
        device=device,
    )


class Keywords(nn.Module):
    """PyTorch's add_graph takes no keywords, so this passes them on for it."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, keywords):
        return self.model(**keywords)


def try_peer(peer, model, inputs):
    if peer is pytorch and isinstance(inputs, dict):
        model = Keywords(model)
    quiet = io.StringIO()
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(quiet):
        start = time.process_time()
        try:
            peer(model, inputs, folder)
        except Exception:  # noqa: BLE001
            return "fails"
        return f"{time.process_time() - start:.2f}"


def measure(name, logs, peers):
    torch.manual_seed(0)
    model, inputs = MODELS[name]()
    model.eval()
    start = time.process_time()
    recording = _record.record(model, inputs)
    seconds = time.process_time() - start
    if recording.error:
        raise recording.error
    for old in (logs / name).glob("events.out.tfevents.*"):
        old.unlink()
    writer = EventFileWriter(str(logs / name))
    writer.add_event(Event(wall_time=time.time(), graph_def=recording.graph_def))
    writer.close()
    graph = GraphDef.FromString(recording.graph_def)
    command = ["board", "graph", logs / name, "--format", "json"]
    answer = subprocess.run(command, capture_output=True, check=True).stdout
    drawn = json.loads(answer)["nodes"]
    counted = sum(box["parameters"] for box in drawn if box["parent"] is None)
    parameters = sum(parameter.numel() for parameter in model.parameters())
    others = (
        "Parameter",
        "Buffer",
        "Constant",
        "Input",
        "Output",
        "Module",
        "ScopeboardRecording",
    )
    return [
        name,
        sum(node.op not in others for node in graph.node),
        len(drawn),
        f"{parameters:,}",
        "yes" if counted == parameters else "NO",
        "yes" if is_connected(graph) else "NO",
        f"{seconds:.2f}",
        *(try_peer(peer, model, inputs) for peer in peers),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(MODELS))
    parser.add_argument(
        "--logs", type=Path, help="keep a run for each model in this folder"
    )
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.names) - set(MODELS):
        sys.exit(f"no such model: {', '.join(sorted(unknown))}")
    warnings.simplefilter("ignore")
    hf.logging.set_verbosity_error()
    peers = [] if options.no_peers else [pytorch, torchview]
    headings = [
        "Model",
        "Ops",
        "Boxes",
        "Parameters",
        "Exact",
        "Connected",
        "CPU seconds",
    ]
    headings += ["PyTorch's add_graph", "torchview"][: len(peers)]
    print("|", " | ".join(headings), "|\n|" + " --- |" * len(headings))
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.names or MODELS:
            row = measure(name, options.logs or Path(scratch), peers)
            print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()
