"""Kills `gestus add`, fills its disk, lets a collection grow, and merges its shards.

    python bench/durability.py DATA kills [--count 200]
    python bench/durability.py DATA disk FOLDER
    python bench/durability.py DATA growth
    python bench/durability.py DATA shards

DATA has museum/. FOLDER is on a small file system of its own, which is filled: 30 MB will do.
Most pictures are copies of a few paintings. Copies are not estimated, so the time goes into what
is checked here: reading, embedding, the catalogue and the indexes.
"""

import argparse
import json
import os
import random
import shutil
import sqlite3
import subprocess
import tempfile
import zipfile
from contextlib import closing, suppress
from pathlib import Path

from PIL import Image
from running import command, exported, gestus, measured


def holdings(data: Path, folder: Path, paintings: int, count: int) -> list[object]:
    """Makes so many pictures with their catalogue, and gives the arguments that add them."""
    originals = sorted((data / "museum" / "images").iterdir())[:paintings]
    pictures = folder / "pictures"
    rows = ["file,title,artist,date"]
    for number in range(count):
        path = pictures / f"{number // 1000:03}" / f"NM {number:06}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        if number < paintings:
            shutil.copyfile(originals[number], path)
        else:
            os.link(pictures / "000" / f"NM {number % paintings:06}.jpg", path)
        rows.append(f"NM {number},Study {number},Master {number % 700},c. {1400 + number % 500}")
    (folder / "catalogue.csv").write_text("\n".join(rows))
    return ["add", pictures, "--metadata", folder / "catalogue.csv"]


def mixed(data: Path, folder: Path, count: int) -> list[object]:
    """With an archive, a file of several pages, and one that is broken."""
    add = holdings(data, folder, 4, count)
    first = sorted((folder / "pictures" / "000").iterdir())[:4]
    with zipfile.ZipFile(folder / "pictures" / "000" / "more.zip", "w") as archive:
        for path in first:
            archive.write(path, f"inner/{path.name}")
    pages = [Image.new("RGB", (20, 20), (shade, 0, 0)) for shade in range(30)]
    pages[0].save(folder / "pictures" / "000" / "album.tif", append_images=pages[1:])
    (folder / "pictures" / "broken.jpg").write_bytes(first[0].read_bytes()[:9000])
    return add


def images_in(collection: Path) -> int:
    """Fails unless the collection opens and is sound."""
    if not (collection / "catalogue.sqlite").exists():
        return 0
    images = json.loads(gestus(collection, "status", "--json").stdout)["images"]
    with tempfile.TemporaryDirectory() as copy:
        for path in collection.glob("catalogue.sqlite*"):
            shutil.copy(path, copy)
        with closing(sqlite3.connect(Path(copy) / "catalogue.sqlite")) as catalogue:
            for table in ("images", "figures", "embeddings", "fields"):
                assert catalogue.execute(f"PRAGMA integrity_check({table})").fetchall() == [("ok",)]
    return images


def result(collection: Path) -> object:
    nearest = gestus(collection, "search", "--figure", 1, "--text", "master", "--json").stdout
    return exported(collection), gestus(collection, "status", "--json").stdout, nearest


def kills(data: Path, scratch: Path, count: int) -> None:
    add = mixed(data, scratch, 2500)
    seconds, _ = measured(scratch / "whole", *add)
    expected, chance, killed, rounds = result(scratch / "whole"), random.Random(1), 0, 0
    while killed < count:
        collection, before = scratch / f"round-{rounds}", 0
        while True:
            quiet = subprocess.DEVNULL
            process = subprocess.Popen(command(collection, *add), stdout=quiet, stderr=quiet)
            with suppress(subprocess.TimeoutExpired):
                assert process.wait(chance.uniform(0, 1) ** 2 * seconds / 2) == 0
                break
            process.kill()
            process.wait()
            killed, images = killed + 1, images_in(collection)
            assert images >= before, "images were lost"
            before = images
        assert result(collection) == expected, "the result differs from a whole run's"
        rounds += 1
    print(f"{killed} kills in {rounds} runs of {seconds:.1f} s: each ended as a whole run")


def disk(data: Path, scratch: Path, folder: Path) -> None:
    add = mixed(data, scratch, 2500)
    gestus(scratch / "whole", *add)
    collection, ballast, before = folder / "collection", folder / "ballast", 0
    for room in [0, 20_000, *range(100_000, 10_000_000, 450_000)]:
        ballast.unlink(missing_ok=True)
        ballast.write_bytes(bytes(max(shutil.disk_usage(folder).free - room, 0)))
        done = subprocess.run(
            command(collection, *add), check=False, capture_output=True, text=True
        )
        with ballast.open("ab", buffering=0) as file, suppress(OSError):
            while file.write(bytes(4096)):
                pass
        images = images_in(collection) if before or room > 300_000 else 0
        print(f"{room:8} bytes free: {images:5} images; {done.stderr.splitlines()[-1][:90]}")
        assert images >= before, "images were lost"
        before = images
        if done.returncode == 0:
            break
    ballast.unlink()
    gestus(collection, *add)
    assert result(collection) == result(scratch / "whole")
    shutil.rmtree(collection)
    print("the collection opened on the full disk each time, and ended as a whole run")


def growth(data: Path, scratch: Path) -> None:
    print("  images  ms an image  peak MB  again: s  peak MB   then s of")
    for count in (10_000, 100_000):
        add = holdings(data, scratch / str(count), 50, count)
        collection, first = (
            scratch / f"{count}-collection",
            scratch / str(count) / "pictures" / "000",
        )
        gestus(collection, "add", *sorted(first.iterdir())[:49])
        seconds, peak = measured(collection, *add)
        again, again_peak = measured(collection, *add[:2])
        out = ["--out", scratch / "out"]
        search = ["search", "--figure", 1]
        tasks: dict[str, list[object]] = {
            "catalogue again": add,
            "--where": [*search, "--where", "artist=Master 7"],
            "--date": [*search, "--date", "16th century"],
            "--text": [*search, "--text", "study"],
            **{form: ["export", "--format", form, *out] for form in ("coco", "csv", "parquet")},
        }
        times = [f"{name} {measured(collection, *task)[0]:.2f}" for name, task in tasks.items()]
        row = f"{count:8} {1000 * seconds / count:12.2f} {peak:8.0f} {again:9.1f} {again_peak:8.0f}"
        print(row, " ", ", ".join(times))


def shards(data: Path, scratch: Path) -> None:
    add = mixed(data, scratch, 10_000)
    single, sharded, killed = (scratch / name for name in ("single", "sharded", "killed"))
    print(f"One process: {measured(single, *add)[0]:.1f} s")
    each = [measured(sharded, *add, "--shard", f"{number}/4")[0] for number in range(4)]
    print(f"Four shards, one after the other: {sum(each):.1f} s")
    print(
        f"Merge: {measured(sharded, 'merge')[0]:.1f} s, again {measured(sharded, 'merge')[0]:.1f} s"
    )
    for seconds in (0.05, 0.3, 1, 2):
        with suppress(subprocess.TimeoutExpired):
            line = command(killed, "merge", sharded)
            subprocess.run(line, check=True, capture_output=True, timeout=seconds)
    gestus(killed, "merge", sharded)
    assert exported(single) == exported(sharded) == exported(killed)
    print("Both merged collections equal that of one process.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("check", choices=["kills", "disk", "growth", "shards"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--count", type=int, default=200)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.check == "kills":
            kills(arguments.data, Path(scratch), arguments.count)
        elif arguments.check == "disk":
            disk(arguments.data, Path(scratch), arguments.folder)
        elif arguments.check == "shards":
            shards(arguments.data, Path(scratch))
        else:
            growth(arguments.data, Path(scratch))


if __name__ == "__main__":
    main()
