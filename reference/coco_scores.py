"""Writes random labels and results with pycocotools' scores for them, for the scores' test.

Needs pycocotools. Run it from the repository's root.
"""

import copy
import json
import random
from pathlib import Path
from typing import Any

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

FIXTURE = Path("crates/gestus-pose/tests/fixtures/pycocotools.json")
Entry = dict[str, Any]


def label(dice: random.Random, number: int, image: int) -> Entry:
    """A person of any size; some are crowds, and some have no keypoints."""
    width = dice.choice([14, 45, 130]) + dice.randrange(20)
    x, y, height = dice.randrange(200), dice.randrange(200), 2 * width
    labelled = dice.choice([0.0, 0.4, 0.9, 0.9, 0.9])
    joints = [
        [x + dice.randrange(width), y + dice.randrange(height), dice.choice([1, 2])]
        if dice.random() < labelled
        else [0, 0, 0]
        for _ in range(17)
    ]
    return {
        "id": number,
        "image_id": image,
        "category_id": 1,
        "bbox": [x, y, width, height],
        "area": width * height // 2,
        "iscrowd": int(dice.random() < 0.1),
        "keypoints": [value for joint in joints for value in joint],
        "num_keypoints": sum(joint[2] > 0 for joint in joints),
    }


def result(dice: random.Random, truth: Entry) -> Entry:
    """A noisy copy, with a score coarse enough to tie."""
    x, y, width, _ = truth["bbox"]
    noise = width * dice.choice([0.02, 0.06, 0.12])
    joints = zip(truth["keypoints"][0::3], truth["keypoints"][1::3], strict=True)
    return {
        "image_id": truth["image_id"],
        "category_id": 1,
        "score": round(dice.random(), 1),
        "bbox": [round(dice.gauss(value, noise)) for value in truth["bbox"]],
        "keypoints": [
            value
            for joint_x, joint_y in joints
            for value in (
                round(dice.gauss(joint_x or x, noise)),
                round(dice.gauss(joint_y or y, noise)),
                1,
            )
        ],
    }


def scores(truth: Entry, results: list[Entry], kind: str) -> list[float]:
    labels = COCO()
    labels.dataset = copy.deepcopy(truth)
    labels.createIndex()
    evaluation = COCOeval(labels, labels.loadRes(copy.deepcopy(results)), kind)
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return [float(figure) for figure in evaluation.stats]


def main() -> None:
    dice = random.Random(7)
    # The first image has more results than the 20 that count for keypoints.
    images = [1] * 22 + [dice.randrange(2, 12) for _ in range(28)]
    labels = [label(dice, number, image) for number, image in enumerate(images, 1)]
    results = [result(dice, truth) for truth in labels for _ in range(dice.choice([0, 1, 1, 2, 2]))]
    results.append({**results[0], "image_id": 12})
    truth = {
        "info": {},
        "images": [{"id": image, "file_name": f"{image}.jpg"} for image in range(1, 14)],
        "annotations": labels,
        "categories": [{"id": 1, "name": "person"}],
    }
    unboxed = [{key: entry[key] for key in entry if key != "bbox"} for entry in results]
    fixture = {
        "truth": truth,
        "results": results,
        "boxes": scores(truth, results, "bbox"),
        "keypoints": scores(truth, results, "keypoints"),
        "keypoints_without_boxes": scores(truth, unboxed, "keypoints"),
    }
    FIXTURE.write_text(json.dumps(fixture, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
