"""Measures a preset on the test sets, and prints the figures of the model card.

DATA holds labels/, people-art/ and coco/, as for the recipes. ART holds keypoints.json,
postures.json and images/. Needs Pillow.
"""

import argparse
import json
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

Json = dict[str, Any]

# The default of `gestus add --min-score`.
THRESHOLD = 0.55

# A style with fewer labelled figures gets no score of its own.
STYLE_FIGURES = 30


@dataclass
class Gestus:
    command: list[str]
    work: Path

    def run(self, *arguments: str | Path) -> bytes:
        return subprocess.check_output([*self.command, *arguments])

    def write(self, name: str, content: Json | list[Json]) -> Path:
        (self.work / name).write_text(json.dumps(content))
        return self.work / name

    def estimate(self, labels: Json, images: Path, *options: str) -> list[Json]:
        coco = self.write("labels.json", labels)
        return json.loads(self.run("estimate", "--coco", coco, "--images", images, *options))

    def score(self, measure: str, labels: Json, results: list[Json]) -> str:
        """Scores the results that are on the labels' pictures."""
        ids = {image["id"] for image in labels["images"]}
        found = self.write("results.json", [each for each in results if each["image_id"] in ids])
        coco = self.write("labels.json", labels)
        scores = json.loads(self.run("eval", measure, "--coco", coco, "--results", found, "--json"))
        return f"AP {scores['AP']:.3f}, AP50 {scores['AP50']:.3f}"


def read(path: Path) -> Json:
    return json.loads(path.read_text())


def part(labels: Json, images: list[Json]) -> Json:
    ids = {image["id"] for image in images}
    annotations = [label for label in labels["annotations"] if label["image_id"] in ids]
    return {**labels, "images": images, "annotations": annotations}


def quarter(labels: Json) -> Json:
    return part(labels, labels["images"][::4])


def overlap(a: list[float], b: list[float]) -> float:
    width = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    height = min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])
    shared = max(width, 0) * max(height, 0)
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)


def matched(labels: Json, results: list[Json]) -> list[Json]:
    """The results that take a labelled box at IoU 0.5: best first, and each box once."""
    free = defaultdict(list)
    for label in labels["annotations"]:
        free[label["image_id"]].append(label["bbox"])
    hits = []
    for result in sorted(results, key=lambda result: -result["score"]):
        boxes = free[result["image_id"]]
        best, box = max(((overlap(box, result["bbox"]), box) for box in boxes), default=(0, []))
        if best >= 0.5:
            boxes.remove(box)
            hits.append(result)
    return hits


def share(some: int, whole: int) -> str:
    return f"{some / whole:.1%} ({some} of {whole})"


def people_art(gestus: Gestus, labels: Json, results: list[Json]) -> None:
    length = {image["id"]: max(image["width"], image["height"]) for image in labels["images"]}

    def large(results: list[Json]) -> int:
        return sum(max(found["bbox"][2:]) > length[found["image_id"]] / 4 for found in results)

    sure = [result for result in results if result["score"] >= THRESHOLD]
    print("Large detections that are labelled:", share(large(matched(labels, sure)), large(sure)))

    styles = defaultdict(list)
    for image in labels["images"]:
        styles[Path(image["file_name"]).parent.name].append(image)
    for style, images in sorted(styles.items()):
        of_style = part(labels, images)
        if (figures := len(of_style["annotations"])) >= STYLE_FIGURES:
            print(f"  {style}, {figures} figures:", gestus.score("boxes", of_style, results))


def postures(gestus: Gestus, labels: Json, images: Path) -> None:
    found = matched(labels, gestus.estimate(labels, images))
    print("Figures with a posture that are found:", share(len(found), len(labels["annotations"])))


def half_lengths(gestus: Gestus, labels: Json, images: Path) -> None:
    """Ends each figure's picture at half the height of its box."""
    names = {image["id"]: image["file_name"] for image in labels["images"]}
    cut: Json = {"images": [], "annotations": []}
    for number, label in enumerate(labels["annotations"]):
        x, y, width, height = label["bbox"]
        with Image.open(images / names[label["image_id"]]) as picture:
            half = picture.crop((0, 0, picture.width, round(y + height / 2)))
            half.convert("RGB").save(gestus.work / f"{number}.jpg", quality=95)
        cut["images"].append({"id": number, "file_name": f"{number}.jpg"})
        cut["annotations"].append({"image_id": number, "bbox": [x, y, width, half.height - y]})

    # Per labelled joint, whether it is inside the cut picture and whether it is reported.
    joints = []
    for result in gestus.estimate(cut, gestus.work, "--given-boxes"):
        truth = labels["annotations"][result["image_id"]]["keypoints"]
        bottom = result["bbox"][1] + result["bbox"][3]
        triples = zip(truth[1::3], truth[2::3], result["keypoints"][2::3], strict=True)
        joints += [(y < bottom, reported > 0) for y, labelled, reported in triples if labelled]
    kept, lost = joints.count((True, True)), joints.count((True, False))
    invented, dropped = joints.count((False, True)), joints.count((False, False))
    print("Half lengths, reported joints that lie outside:", share(invented, invented + kept))
    print("Half lengths, joints outside that are reported:", share(invented, invented + dropped))
    print("Half lengths, joints inside that are reported:", share(kept, kept + lost))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("art", type=Path)
    parser.add_argument("--gestus", default="target/release/gestus")
    parser.add_argument("--preset", default="default")
    parser.add_argument("--brief", action="store_true", help="only the table of the presets")
    arguments = parser.parse_args()
    data, art = arguments.data, arguments.art
    coco = read(data / "labels/coco-keypoints-test.json")
    boxes = read(data / "labels/people-art-boxes-test.json")
    with tempfile.TemporaryDirectory() as work:
        gestus = Gestus([arguments.gestus, "--preset", arguments.preset], Path(work))
        artworks = read(art / "keypoints.json")
        results = gestus.estimate(artworks, art / "images", "--given-boxes")
        print("Artworks:", gestus.score("keypoints", artworks, results))
        for name, measure, labels, images, option in [
            ("COCO", "keypoints", coco, data / "coco", "--given-boxes"),
            ("People-Art", "boxes", boxes, data / "people-art", "--min-score=0.1"),
        ]:
            results = gestus.estimate(
                quarter(labels) if arguments.brief else labels, images, option
            )
            print(f"{name}, every fourth picture:", gestus.score(measure, quarter(labels), results))
            if not arguments.brief:
                print(f"{name}:", gestus.score(measure, labels, results))
        if not arguments.brief:
            people_art(gestus, boxes, results)
            postures(gestus, read(art / "postures.json"), art / "images")
            half_lengths(gestus, coco, data / "coco")


if __name__ == "__main__":
    main()
