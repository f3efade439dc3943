"""Writes SciPy's Procrustes distances and sampled match probabilities, for the embedding's tests.

Needs NumPy and SciPy. Run it from the repository's root.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import expit

FIXTURE = Path("crates/gestus-embedding/tests/fixtures/scipy.json")
SLOPE, OFFSET = 4.0, 6.0

random = np.random.default_rng(0)


def procrustes(noise: float, squeeze: float, mirror: float) -> dict[str, Any]:
    """Two sets of 13 points. A squeezed one is nearly a line; no rotation undoes a mirror."""
    first = (random.normal(size=(13, 3)) * [squeeze, 1, squeeze]).round(3)
    moved = (first + random.normal(scale=noise, size=(13, 3))) * [mirror, 1, 1]
    second = (1.7 * Rotation.random(rng=random).apply(moved) + 0.4).round(3)
    to, source = first - first.mean(0), second - second.mean(0)
    turned = Rotation.align_vectors(to, source)[0].apply(source)
    scaled = turned * (to * turned).sum() / (turned**2).sum()
    distance = np.linalg.norm(to - scaled, axis=1).mean()
    return {"bodies": [first.tolist(), second.tolist()], "distance": distance}


def probability(apart: float, deviation: float) -> dict[str, Any]:
    """Pr-VIPE's mean over pairs of samples, with many more than its 400."""
    means = random.normal(scale=apart, size=(2, 16)).round(3)
    deviations = (deviation * random.uniform(0.5, 1.5, size=(2, 16))).round(3)
    first, second = (means + deviations * random.normal(size=(200_000, 2, 16))).swapaxes(0, 1)
    chance = 0.05 + 0.9 * expit(OFFSET - SLOPE * np.linalg.norm(first - second, axis=1))
    return {"means": means.tolist(), "deviations": deviations.tolist(), "chance": chance.mean()}


def main() -> None:
    shapes = [(0, 1, 1), (0.05, 1, 1), (0.5, 1, 1), (0.02, 0.15, 1), (0.05, 1, -1), (3, 1, 1)]
    cases = {
        "procrustes": [procrustes(*shape) for shape in shapes],
        "link": {"slope": SLOPE, "offset": OFFSET},
        "matches": [probability(a, d) for a in (0, 0.15, 0.3, 0.5) for d in (0.03, 0.15, 0.3)],
    }
    FIXTURE.write_text(json.dumps(cases, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
