"""Checks that awkward files give what clean ones do, and what large scans cost.

    python bench/formats.py DATA [--only NAME ...]

DATA has the folders formats/, iiif/ and museum/. Needs `cargo build --release --examples --bins`,
Pillow, NumPy, openpyxl, libvips's programs, and LibreOffice for the catalogue's forms.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import openpyxl
from PIL import Image
from running import RELEASE, exported, gestus, measured

sys.path.insert(0, str(Path(__file__).parent.parent))
from reference.pictures import by_pillow, by_vips, run

# libvips's options for each form of a painting. The first five lose nothing.
FORMS = [
    ".png",
    "-tiled.tif[tile,pyramid,bigtiff,compression=deflate]",
    ".webp[lossless]",
    ".jp2[lossless]",
    "-deep.tif",
    "-jpeg.tif[tile,compression=jpeg,Q=95]",
    "-p3.tif",
    "-cmyk.jpg",
]
SCANS = ["a.jpg[Q=90]", "b.tif[tile,compression=jpeg]", "c.tif[tile,pyramid,compression=jpeg]"]
SIDE = 30_000


def decoding(data: Path, scratch: Path) -> None:
    print("mean difference of 255, from Pillow and from libvips")
    for path in sorted((data / "formats").iterdir()):
        run(RELEASE / "examples" / "decode", path, scratch / "ours.png")
        ours = np.asarray(Image.open(scratch / "ours.png")).astype(int)
        theirs = [np.asarray(reference(path)) for reference in (by_pillow, by_vips)]
        shown = [
            f"{abs(ours - t).mean():5.2f}" if t.shape == ours.shape else "    -" for t in theirs
        ]
        print(*shown, path.name)


def manifests(data: Path, scratch: Path) -> None:
    print("pictures, further documents and reasons in each IIIF file; nothing is fetched")
    for path in sorted((data / "iiif").iterdir()):
        done = gestus(scratch, "add", "--dry-run", path)
        reasons = {line.rsplit(": ", 1)[-1] for line in done.stderr.splitlines()}
        kinds = [line.split()[0] for line in done.stdout.splitlines()]
        print(f"{kinds.count('picture'):4} {kinds.count('document'):4} {path.name}", *reasons)


def save_forms(original: Path, folder: Path) -> list[Path]:
    """The catalogue as Python's csv, openpyxl and LibreOffice save it."""
    with original.open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    titled = [["Paintings, exported 2020"], [], *rows[:50], [], *rows[50:], [""] * len(rows[0])]
    for name, encoding, delimiter in [
        ("marked.csv", "utf-8-sig", ","),
        ("windows.csv", "cp1252", ";"),
        ("unicode.txt", "utf-16", "\t"),
        ("tabs.tsv", "utf-8", "\t"),
    ]:
        for prefix, table in [("", rows), ("titled-", titled)]:
            path = folder / f"{prefix}{name}"
            with path.open("w", newline="", encoding=encoding, errors="replace") as file:
                csv.writer(file, delimiter=delimiter).writerows(table)
    lines = [json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:]]
    (folder / "lines.jsonl").write_text("\n".join(lines))
    book = openpyxl.Workbook()
    for row in titled:
        book.active.append([int(cell) if cell.isdigit() else cell for cell in row])
    book.save(folder / "titled.xlsx")
    office, out = ["soffice", "--headless", "--convert-to"], ["--outdir", folder / "office"]
    for target in ["xlsx", "csv:Text - txt - csv (StarCalc):59,34,1"]:
        run(*office, target, *out, folder / "titled.xlsx")
    return [original, *sorted(folder.rglob("*.*"))]


def catalogue(data: Path, scratch: Path) -> None:
    print("pictures with a row, and those whose title, artist and date are as from the original")
    (scratch / "forms").mkdir()
    (scratch / "tiny").mkdir()
    for number, path in enumerate((data / "museum" / "images").iterdir()):
        Image.new("RGB", (8, 8), (number % 256, number // 256, 0)).save(
            scratch / "tiny" / path.name
        )
    expected: list[object] = []
    for number, path in enumerate(save_forms(data / "museum" / "catalogue.csv", scratch / "forms")):
        gestus(scratch / str(number), "add", scratch / "tiny", "--metadata", path)
        artworks = [image.get("artwork") for image in exported(scratch / str(number))["images"]]
        expected = expected or artworks
        same = sum(a == b for a, b in zip(artworks, expected, strict=True))
        print(f"{sum(map(bool, artworks)):4} {same:4} {path.parent.name}/{path.name}")


def overlap(a: list[float], b: list[float]) -> float:
    sides = [min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]) for i in (0, 1)]
    shared = max(sides[0], 0) * max(sides[1], 0)
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)


def figures(data: Path, scratch: Path) -> None:
    print("figures; those of the JPEG's that are found again, and that have the very same box")
    paintings = sorted((data / "museum" / "images").iterdir())[::15]
    found: dict[str, list[tuple[int, list[float]]]] = {}
    for form in ["", *FORMS]:
        folder = scratch / f"form{len(found)}"
        folder.mkdir()
        for path in paintings if form else []:
            out = f"{folder / path.stem}{form}"
            if "cmyk" in form or "p3" in form:
                profile = "cmyk" if "cmyk" in form else "p3"
                run("vips", "colourspace", path, scratch / "colour.v", "srgb")
                run(
                    "vips",
                    "icc_transform",
                    scratch / "colour.v",
                    f"{out}[Q=95]",
                    profile,
                    "--embedded",
                )
            elif "deep" in form:
                run("vips", "linear", path, scratch / "wide.v", 257, 0)
                run("vips", "cast", scratch / "wide.v", out, "ushort")
            else:
                run("vips", "copy", path, out)
        gestus(folder / ".collection", "add", *([folder] if form else paintings))
        annotations = exported(folder / ".collection")["annotations"]
        boxes = found[form] = [(each["image_id"], each["bbox"]) for each in annotations]
        again = sum(any(i == j and overlap(a, b) > 0.7 for j, b in boxes) for i, a in found[""])
        print(f"{len(boxes):4} {again:4} {sum(box in boxes for box in found['']):4} {form}")


def scans(data: Path, scratch: Path) -> None:
    print(f"seconds, peak megabytes and figures of {SIDE} x {SIDE} pixels, and libvips's thumbnail")
    painting = data / "museum" / "images" / "17425.jpg"
    width, height = Image.open(painting).size
    for name in SCANS:
        path = scratch / name.split("[")[0]
        run("vips", "resize", painting, scratch / name, SIDE / width, "--vscale", SIDE / height)
        seconds, megabytes = measured(scratch / path.stem, "add", path)
        started = time.perf_counter()
        subprocess.run(["vips", "thumbnail", path, scratch / "small.v", "3750"], check=True)
        peer, count = time.perf_counter() - started, exported(scratch / path.stem)["annotations"]
        print(f"{seconds:6.1f} {megabytes:6.0f} {len(count):4} {peer:6.1f} {name}")


def main() -> None:
    checks: list[Callable[[Path, Path], None]] = [decoding, manifests, catalogue, figures, scans]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=[check.__name__ for check in checks])
    arguments = parser.parse_args()
    for check in checks:
        if not arguments.only or check.__name__ in arguments.only:
            with tempfile.TemporaryDirectory() as scratch:
                check(arguments.data, Path(scratch))


if __name__ == "__main__":
    main()
