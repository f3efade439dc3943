"""Times a step of the keypoint network's training beside PyTorch, and prints a table.

Gestus learns the poses that it finds in the paintings, and its step is the difference between a
longer and a shorter `gestus train`, with decoding and augmentation. PyTorch steps through the same
backbone with the same adapters and AdamW, on crops that are ready, and with a linear layer as head.
"""

import argparse
import tempfile
import time
from pathlib import Path

import torch
from running import gestus
from transformers import Dinov2Model

BATCH, FROZEN, RANK, ROWS, COLUMNS = 12, 4, 32, 20, 12
STEPS = 16

RECIPE = f"""
[[data]]
labels = "labels.json"
images = "pictures"
[network]
patches = {ROWS * COLUMNS}
taps = [9, 12]
frozen_blocks = {FROZEN}
rank = {RANK}
width = 192
[schedule]
batch = {BATCH}
learning_rate = 1e-4
warmup = 1
"""


class Adapted(torch.nn.Module):
    def __init__(self, frozen: torch.nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = torch.nn.Linear(frozen.in_features, RANK, bias=False)
        self.up = torch.nn.Linear(RANK, frozen.out_features, bias=False)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.frozen(tokens) + self.up(self.down(tokens))


def pytorch_step(in_bf16: bool) -> float:
    backbone = Dinov2Model.from_pretrained("facebook/dinov2-small").requires_grad_(False)
    for module in list(backbone.encoder.layer[FROZEN:].modules()):
        for name, child in list(module.named_children()):
            if isinstance(child, torch.nn.Linear):
                setattr(module, name, Adapted(child))
    head = torch.nn.Linear(384, 17)
    whole = torch.nn.ModuleList([backbone, head])
    optimiser = torch.optim.AdamW([each for each in whole.parameters() if each.requires_grad])
    crops = torch.rand(BATCH, 3, 14 * ROWS, 14 * COLUMNS)

    def step() -> float:
        start = time.perf_counter()
        with torch.autocast("cpu", torch.bfloat16, enabled=in_bf16):
            loss = head(backbone(crops).last_hidden_state).logsumexp(1).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        return time.perf_counter() - start

    step()
    return sum(step() for _ in range(4)) / 4


def gestus_step(paintings: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "pictures").mkdir()
        for path in sorted(paintings.glob("*.jpg"))[:20]:
            (work / "pictures" / path.name).symlink_to(path.resolve())
        gestus(work, "estimate", "--images", work / "pictures", "--out", work / "labels.json")

        def seconds(steps: int) -> float:
            (work / "recipe.toml").write_text(f"{RECIPE}steps = {steps}\n")
            start = time.perf_counter()
            places = [work / "recipe.toml", "--out", work / str(steps)]
            gestus(work, "train", "keypoints", *places)
            return time.perf_counter() - start

        return (seconds(2 + STEPS) - seconds(2)) / STEPS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paintings", type=Path, help="a folder of JPEG files")
    arguments = parser.parse_args()
    own = gestus_step(arguments.paintings)
    print(
        f"| Trainer | ms a step | Gestus is faster by |\n|---|---|---|\n| Gestus | {1000 * own:.0f} | |"
    )
    for name, in_bf16 in [("fp32", False), ("bf16", True)]:
        seconds = pytorch_step(in_bf16)
        print(f"| PyTorch, {name} | {1000 * seconds:.0f} | {seconds / own:.1f} |", flush=True)


if __name__ == "__main__":
    main()
