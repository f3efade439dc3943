"""Trains small networks with a teacher and without, for equal steps, and prints their scores.

Each stage first learns from photographs alone. Four runs go on from there: with labelled art or
without, and with unlabelled art or without. DATA is laid out as for the shipped recipes.
"""

import argparse
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import accuracy

FIRST_STEPS, STEPS = 250, 80


def data(labels: str, images: str, use: str = "labels") -> str:
    return f'{{ labels = "labels/{labels}.json", images = "{images}", use = "{use}" }}'


@dataclass
class Stage:
    name: str
    settings: str
    photographs: str
    labelled_art: str
    unlabelled_art: list[str]
    # The arguments of `gestus eval`, and its labels, of which every Nth picture counts.
    measure: list[str]
    validation: str
    every: int


STAGES = [
    Stage(
        "detector",
        """network = { patches = 144, taps = [9, 12], frozen_blocks = 12, width = 64 }
        augment = { flip = 0.5, zoom = 0.3, shift = 0.1, colour = 0.3, grey = 0.1 }
        teacher = { batch = 3, threshold = 0.5, background = 0.6 }""",
        data("coco-boxes-train", "coco"),
        data("people-art-boxes-train", "people-art"),
        [
            data("people-art-boxes-train", "people-art", "pictures"),
            data("nationalmuseum-pictures", "nationalmuseum", "pictures"),
        ],
        ["boxes", "--detector-only"],
        "people-art-boxes-val",
        4,
    ),
    Stage(
        "keypoints",
        """network = { patches = 80, taps = [6, 9], frozen_blocks = 5, rank = 16, width = 128 }
        augment = { flip = 0.5, zoom = 0.15, shift = 0.05, rotation = 25, colour = 0.3, grey = 0.1 }
        teacher = { batch = 6 }""",
        data("coco-keypoints-train", "coco"),
        data("people-art-keypoints-train", "people-art"),
        [data("people-art-boxes-train", "people-art", "crops")],
        ["keypoints", "--given-boxes"],
        "people-art-keypoints-val",
        1,
    ),
]


@dataclass
class Experiment:
    gestus: str
    data: Path
    out: Path
    stage: Stage

    def train(self, name: str, sets: list[str], start: Path | None) -> Path:
        steps, rate, seed = (STEPS, 5e-4, 2) if start else (FIRST_STEPS, 1.5e-3, 1)
        recipe = self.out / f"{self.stage.name}-{name}.toml"
        recipe.write_text(
            f"""seed = {seed}
            schedule = {{ steps = {steps}, batch = 6, learning_rate = {rate}, warmup = 10 }}
            data = [{", ".join(sets)}]
            {self.stage.settings}"""
        )
        command = [self.gestus, "train", self.stage.name, str(recipe), f"--data={self.data}"]
        command += [f"--out={recipe.with_suffix('')}", *([f"--start={start}"] if start else [])]
        return Path(subprocess.check_output(command, text=True).strip())

    def score(self, weights: Path) -> str:
        labels = accuracy.read(self.data / f"labels/{self.stage.validation}.json")
        labels = accuracy.part(labels, labels["images"][:: self.stage.every])
        coco = self.out / "validation.json"
        coco.write_text(json.dumps(labels))
        command = [self.gestus, "eval", *self.stage.measure, "--preset=fast", "--json"]
        command += [f"--models={weights.parent}", f"--coco={coco}"]
        scores = json.loads(subprocess.check_output([*command, f"--images={self.data}/people-art"]))
        return f"{scores['AP']:.3f} / {scores['AP50']:.3f}"

    def print_rows(self) -> None:
        stage = self.stage
        start = self.train("photographs", [stage.photographs], None)
        for answer, art in [("no", []), ("yes", [stage.labelled_art])]:
            scores = [
                self.score(self.train(f"{answer}-{kind}", [stage.photographs, *art, *more], start))
                for kind, more in [("supervised", []), ("taught", stage.unlabelled_art)]
            ]
            print(f"| {stage.name} | {answer} | {' | '.join(scores)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--gestus", default="target/release/gestus")
    parser.add_argument("--out", type=Path, default=Path("runs/semi-supervised"))
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    print("| Stage | Labelled art | Supervised, AP / AP50 | Semi-supervised |\n|---|---|---|---|")
    for stage in STAGES:
        Experiment(arguments.gestus, arguments.data, arguments.out, stage).print_rows()


if __name__ == "__main__":
    main()
