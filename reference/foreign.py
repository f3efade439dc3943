"""Exports small networks with random weights from `transformers`, with what they find.

Needs torch, transformers, onnx and SciPy. Run it from the repository's root.
"""

import json
from pathlib import Path

import torch
import transformers as t

from reference.sets import pattern

FIXTURES = Path("crates/gestus-vision/tests/fixtures/foreign")
WIDTH, HEIGHT = 48, 64


class Simcc(torch.nn.Module):
    """`transformers` has no such head, so this one sums a heat map along each axis."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        maps = self.model(pixels).heatmaps
        return maps.amax(2), maps.amax(3)


def export(model: torch.nn.Module, name: str, inputs: list[str], outputs: list[str]) -> None:
    given = (pattern(WIDTH, HEIGHT), torch.ones(1, HEIGHT, WIDTH).long())[: len(inputs)]
    path = FIXTURES / f"{name}.onnx"
    torch.onnx.export(model, given, path, input_names=inputs, output_names=outputs, dynamo=False)


def main() -> None:
    FIXTURES.mkdir(exist_ok=True)
    torch.manual_seed(1)
    pixels = pattern(WIDTH, HEIGHT)
    resnet = t.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1])
    sizes = {
        f"{part}_{size}": count
        for part in ("encoder", "decoder")
        for size, count in [("layers", 1), ("ffn_dim", 32), ("attention_heads", 2)]
    }
    config = t.DetrConfig(
        backbone_config=resnet, d_model=16, num_queries=6, num_labels=3, init_std=0.3, **sizes
    )
    detr = t.DetrForObjectDetection(config).eval()
    export(detr, "detr", ["pixel_values", "pixel_mask"], ["logits", "pred_boxes"])
    found = detr(pixels)
    corners = t.image_transforms.center_to_corners_format(found.pred_boxes[0]).clamp(0, 1)
    boxes = torch.cat([found.logits[0].softmax(1)[:, 1:2], corners], 1)

    vit = t.VitPoseBackboneConfig(
        image_size=[HEIGHT, WIDTH],
        patch_size=[8, 8],
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        out_indices=[1],
        initializer_range=0.2,
    )
    config = t.VitPoseConfig(backbone_config=vit, num_labels=17, initializer_range=0.05)
    vitpose = t.VitPoseForPoseEstimation(config).eval()
    export(vitpose, "vitpose", ["pixel_values"], ["heatmaps"])
    export(Simcc(vitpose).eval(), "simcc", ["input"], ["simcc_x", "simcc_y"])
    maps = vitpose(pixels).heatmaps.detach().numpy()
    peaks, scores = t.models.vitpose.image_processing_vitpose.get_keypoint_predictions(maps)
    joints = [
        [*peak.tolist(), float(score[0])] for peak, score in zip(peaks[0], scores[0], strict=True)
    ]
    expected = {"boxes": boxes.tolist(), "cells": list(maps.shape[:1:-1]), "joints": joints}
    (FIXTURES / "expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    main()
