"""Times `gestus add` on a folder of paintings beside three peers, and prints a table.

Gestus is timed as a whole process, from its start to the stored collection. A peer's time leaves
out its start, the loading of its networks and one warm-up picture, and it stores nothing. It gets
the boxes of the preset that it is compared with.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import peers


def time_gestus(
    binary: Path, preset: str, pictures: list[Path]
) -> tuple[float, dict[Path, list[peers.Box]]]:
    """The seconds to index the pictures, and each picture's boxes."""
    gestus = [str(binary), f"--preset={preset}"]
    with tempfile.TemporaryDirectory() as folder:
        # The first run builds the int8 networks, which later runs read from the cache.
        subprocess.run(
            [*gestus, "estimate", "--images", pictures[0]], check=True, capture_output=True
        )
        start = time.perf_counter()
        subprocess.run([*gestus, "add", "-c", folder, *pictures], check=True, stdout=sys.stderr)
        seconds = time.perf_counter() - start
        export = json.loads(subprocess.check_output([binary, "export", "-c", folder]))
    if len(export["images"]) != len(pictures):
        sys.exit("Gestus could not read every picture")
    paths = {image["id"]: pictures[0].with_name(image["file_name"]) for image in export["images"]}
    boxes: dict[Path, list[peers.Box]] = {path: [] for path in pictures}
    for figure in export["annotations"]:
        boxes[paths[figure["image_id"]]].append(figure["bbox"])
    return seconds, boxes


def time_peer(peer: peers.Peer, boxes: dict[Path, list[peers.Box]]) -> float:
    peer.index(next(iter(boxes)), [(0, 0, 100, 100)])
    start = time.perf_counter()
    for path, figures in boxes.items():
        peer.index(path, figures)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paintings", type=Path, help="a folder of JPEG files")
    parser.add_argument("--gestus", type=Path, default=Path("target/release/gestus"))
    parser.add_argument("--every", type=int, default=1, help="take only every Nth painting")
    parser.add_argument("--onnx", type=Path, default=Path("target/peers"), help="for the exports")
    parser.add_argument("--presets", nargs="+", default=["default", "fast"])
    makers: dict[str, Callable[[], peers.Peer]] = {
        "openvino": lambda: peers.exported(peers.in_openvino, arguments.onnx),
        "onnxruntime": lambda: peers.exported(peers.in_onnx_runtime, arguments.onnx),
        "paper": peers.paper,
    }
    parser.add_argument("--peers", nargs="*", choices=makers, default=list(makers))
    arguments = parser.parse_args()
    pictures = sorted(arguments.paintings.glob("*.jpg"))[:: arguments.every]
    if not pictures:
        sys.exit(f"{arguments.paintings} has no .jpg files")
    arguments.onnx.mkdir(parents=True, exist_ok=True)

    binary, peers_in_use = (
        arguments.gestus.resolve(),
        {name: makers[name]() for name in arguments.peers},
    )
    print(f"{len(pictures)} paintings, {os.cpu_count()} cores\n")
    print("| Preset | Figures | Gestus, ms |", " | ".join(peers_in_use), "|")
    print("|---" * (3 + len(peers_in_use)) + "|")
    for preset in arguments.presets:
        own, boxes = time_gestus(binary, preset, pictures)
        cells = [preset, str(sum(map(len, boxes.values()))), f"{1000 * own / len(pictures):.0f}"]
        for peer in peers_in_use.values():
            seconds = time_peer(peer, boxes)
            cells.append(f"{1000 * seconds / len(pictures):.0f} ms, {seconds / own:.1f} times")
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
