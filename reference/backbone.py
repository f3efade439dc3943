"""Writes what `transformers` computes with DINOv2-small, for the backbone's test to compare with.

Needs torch, transformers and safetensors. Run it from the repository's root.
"""

import torch
from safetensors.torch import save_file
from transformers import Dinov2Model

FIXTURE = "crates/gestus-vision/tests/fixtures/dinov2-small.safetensors"
WIDTH, HEIGHT = 70, 42


def pattern() -> torch.Tensor:
    """The test's picture, as [channel, y, x] from 0 to 255."""
    channel, y, x = torch.meshgrid(
        torch.arange(3), torch.arange(HEIGHT), torch.arange(WIDTH), indexing="ij"
    )
    return (x * (3 + channel) + y * y // 5 + 80 * channel) % 256


def main() -> None:
    model = Dinov2Model.from_pretrained("facebook/dinov2-small").eval()
    mean = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
    deviation = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)
    pixels = (pattern() / 255 - mean) / deviation
    outputs: list[torch.Tensor] = []
    model.encoder.layer[-1].register_forward_hook(lambda _block, _input, out: outputs.append(out))
    with torch.no_grad():
        model(pixels[None])
    save_file({"block12": outputs[0][0].contiguous()}, FIXTURE)


if __name__ == "__main__":
    main()
