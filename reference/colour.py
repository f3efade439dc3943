"""Writes what Pillow's colour operations make of a small picture, for the trainer's test.

Needs Pillow. Run it from the repository's root.
"""

import json
from pathlib import Path

from PIL import Image, ImageEnhance, ImageOps

FIXTURE = Path("crates/gestus-train/tests/fixtures/pillow.json")
WIDTH, HEIGHT = 32, 24

# One in this many numbers of each result is kept.
EVERY = 13


def pattern() -> Image.Image:
    """The test's picture."""
    values = (
        30 + (x * (3 + channel) + y * y // 3 + 50 * channel) % 190
        for y in range(HEIGHT)
        for x in range(WIDTH)
        for channel in range(3)
    )
    return Image.frombytes("RGB", (WIDTH, HEIGHT), bytes(values))


def main() -> None:
    picture = pattern()
    results = [
        ("Autocontrast", ImageOps.autocontrast(picture)),
        ("Equalise", ImageOps.equalize(picture)),
        ({"Solarise": 140}, ImageOps.solarize(picture, 140)),
        ({"Saturation": 1.7}, ImageEnhance.Color(picture).enhance(1.7)),
        ({"Contrast": 0.6}, ImageEnhance.Contrast(picture).enhance(0.6)),
        ({"Brightness": 1.4}, ImageEnhance.Brightness(picture).enhance(1.4)),
        ({"Sharpness": 2.2}, ImageEnhance.Sharpness(picture).enhance(2.2)),
        ({"Posterise": 3}, ImageOps.posterize(picture, 3)),
    ]
    cases = [(operation, list(result.tobytes()[::EVERY])) for operation, result in results]
    FIXTURE.write_text(json.dumps(cases, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
