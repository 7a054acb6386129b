"""Trains a ResNet briefly on random images: `python resnet.py runs/resnet`."""

import sys

import torch
import torchvision

import scopeboard

torch.manual_seed(0)
model = torchvision.models.resnet18(num_classes=10)
optimizer = torch.optim.SGD(model.parameters(), 0.003, momentum=0.9)
images, labels = torch.randn(64, 3, 32, 32), torch.randint(10, (64,))

with scopeboard.SummaryWriter(sys.argv[1]) as writer:
    writer.add_graph(model, images[:8])
    writer.watch(model, every=2)
    for step in range(40):
        batch = torch.randint(64, (8,))
        loss = torch.nn.functional.cross_entropy(model(images[batch]), labels[batch])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        writer.add_scalar("train/loss", loss, step)
