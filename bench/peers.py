"""The pipelines that Gestus is timed beside.

Each decodes a picture, runs a detector on it, and runs a keypoint network on one batch of the
figures' crops. Only their time counts, so the keypoint networks have random weights and the crops
are the boxes that Gestus found.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import onnxruntime
import openvino
import timm
import torch
from numpy.typing import NDArray
from PIL import Image
from transformers import DetrForObjectDetection

Box = tuple[float, float, float, float]
Size = tuple[int, int]
Batch: TypeAlias = NDArray[np.float32]
Network = Callable[[Batch], object]

MEAN = np.array([0.485, 0.456, 0.406], dtype=np.float32)
DEVIATION = np.array([0.229, 0.224, 0.225], dtype=np.float32)
SMALL_PICTURE: Size = (512, 384)
SMALL_CROP: Size = (192, 256)


@dataclass
class Peer:
    detector: Network
    picture_size: Callable[[Size], Size]
    keypoints: Network
    crop_size: Size

    def index(self, path: Path, boxes: list[Box]) -> None:
        picture = Image.open(path).convert("RGB")
        self.detector(batch([picture], self.picture_size(picture.size)))
        crops = [picture.crop((x, y, x + width, y + height)) for x, y, width, height in boxes]
        if crops:
            self.keypoints(batch(crops, self.crop_size))


def batch(pictures: list[Image.Image], size: Size) -> Batch:
    resized = [picture.resize(size, Image.Resampling.BILINEAR) for picture in pictures]
    pixels = np.stack([np.asarray(picture, dtype=np.float32) for picture in resized])
    return np.ascontiguousarray(((pixels / 255 - MEAN) / DEVIATION).transpose(0, 3, 1, 2))


class Detr(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        outputs = self.model(pixels)
        return outputs.logits, outputs.pred_boxes


class KeypointTransformer(torch.nn.Module):
    """The paper's second stage: HRNet-W32, then 6 + 6 layers with 100 queries."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = timm.create_model("hrnet_w32", pretrained=False)
        self.project = torch.nn.Conv2d(2048, 256, 1)
        self.transformer = torch.nn.Transformer(256, 8, 6, 6, 2048, batch_first=True)
        self.queries = torch.nn.Parameter(torch.randn(1, 100, 256))

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        tokens = self.project(self.backbone.forward_features(crops)).flatten(2).transpose(1, 2)
        return self.transformer(tokens, self.queries.expand(len(crops), -1, -1))


def in_pytorch(module: torch.nn.Module) -> Network:
    module.eval()

    def run(pixels: Batch) -> object:
        with torch.inference_mode():
            return module(torch.from_numpy(pixels))

    return run


def detr_size(size: Size) -> Size:
    scale = min(800 / min(size), 1333 / max(size))
    return round(size[0] * scale), round(size[1] * scale)


def paper() -> Peer:
    return Peer(in_pytorch(Detr()), detr_size, in_pytorch(KeypointTransformer()), (288, 384))


def export(folder: Path) -> tuple[Path, Path]:
    """ONNX files of DETR-R50 and of a ViTPose-S encoder, unless the folder has them."""
    detector, encoder = folder / "detr.onnx", folder / "vitpose-s.onnx"
    if not detector.exists():
        torch.onnx.export(Detr().eval(), (torch.rand(1, 3, *SMALL_PICTURE[::-1]),), detector)
    if not encoder.exists():
        size = SMALL_CROP[::-1]
        vit = timm.create_model(
            "vit_small_patch16_224", img_size=size, num_classes=0, class_token=False, global_pool=""
        )
        shapes = ({0: torch.export.Dim.DYNAMIC},)
        torch.onnx.export(vit.eval(), (torch.rand(2, 3, *size),), encoder, dynamic_shapes=shapes)
    return detector, encoder


def in_onnx_runtime(path: Path) -> Network:
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    return lambda pixels: session.run(None, {session.get_inputs()[0].name: pixels})


def in_openvino(path: Path) -> Network:
    compiled: Network = openvino.Core().compile_model(path, "CPU")
    return compiled


def exported(load: Callable[[Path], Network], folder: Path) -> Peer:
    detector, encoder = export(folder)
    return Peer(load(detector), lambda _: SMALL_PICTURE, load(encoder), SMALL_CROP)
