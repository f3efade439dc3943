"""Times every command and route on a small and on a large collection, and prints two tables.

LARGE is one that `page/bench.js` has given its catalogue and map, and whose first images are
paintings. Its changes are taken back. The small one is of the first ten of PAINTINGS, and the
first of those with a figure is the picture to search by. It needs only Python's own library.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from running import command, exported, gestus

ROUNDS = 3

# What takes longer is timed only once.
LONG = 5.0

T = TypeVar("T")


class Watch:
    """The seconds of each piece of work, by its name."""

    def __init__(self, only: str) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.only = only

    def time(self, name: str, work: Callable[[], T]) -> T:
        start = time.perf_counter()
        result = work()
        self.seconds[name].append(time.perf_counter() - start)
        return result

    def wants(self, names: list[str]) -> bool:
        is_quick = all(max(self.seconds.get(name, [0])) < LONG for name in names)
        return is_quick and any(self.only in name for name in names)

    def cell(self, name: str) -> str:
        return f"{1000 * statistics.median(self.seconds[name]):,.0f}"


def commands(watch: Watch, collection: Path, work: Path, picture: Path, number: int) -> None:
    words = {"PICTURE": picture, "FILE": work / "out", "DIR": work / "maps", "ID": number}

    def run(line: str) -> None:
        arguments = command(collection, *(words.get(word, word) for word in line.split()))
        done = subprocess.run(
            arguments, check=False, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        assert done.returncode == 0, (line, done.stderr)

    # The lines of one entry belong together, since the last takes back what the first has done.
    for lines in [
        ["--version"],
        ["estimate --images PICTURE"],
        ["status"],
        ["columns"],
        ["columns artist"],
        ["postures"],
        ["search --figure ID"],
        ["search --image PICTURE"],
        ["search --iconclass 31A233"],
        ["search --figure ID --iconclass 31A233"],
        ["search --figure ID --date 1500-1600 --where artist~master"],
        ["search --figure ID --text motif5x"],
        ["search --figure ID --min-score 0.7"],
        ["search --figure ID --exact"],
        ["search --figure ID --method probability"],
        ["search --figure ID --method descriptor"],
        ["search --figure ID --joints shoulders,elbows"],
        [
            "search --figure ID -k 100 --save timed",
            "export --set timed --out FILE",
            "sets remove timed",
        ],
        ["postures add timed --figure ID", "postures remove timed"],
        ["add PICTURE", "export --within PICTURE --out FILE", "import FILE", "remove PICTURE"],
        ["export --format sheet --figure ID --out FILE"],
        *([f"export --format {form}"] for form in ["coco", "csv", "parquet", "iiif", "embeddings"]),
        ["map --part whole --out DIR"],
    ]:
        for line in lines if watch.wants(lines) else []:
            watch.time(line, partial(run, line))


@contextmanager
def serving(watch: Watch, collection: Path) -> Iterator[str]:
    line = command(collection, "serve", "--port", 0)
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield watch.time("Until it listens", server.stdout.readline).strip()
        finally:
            server.kill()


def routes(watch: Watch, address: str, picture: Path, number: int) -> None:
    def call(line: str, body: object = None, image: int = 0) -> bytes:
        method, route = line.split()
        route = route.replace("ID", str(number)).replace("IMAGE", str(image))
        route = route.replace("FILTERS", f"from={1400 + number}&to=1700&posture=31A231")
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{address}api{route}", data, headers, method=method)

        def ask() -> bytes:
            with urllib.request.urlopen(request) as answer:
                return answer.read()

        return watch.time(line, ask)

    figure = json.loads(call("GET /figures/ID"))
    image = figure["image"]
    for route in [
        "/status",
        "/openapi.json",
        "/columns",
        "/figures",
        "/figures/ID/similar",
        "/postures/31A233/figures",
        "/images/IMAGE",
        "/figures/ID/crop",
        "/images/IMAGE/preview",
        "/images/IMAGE/detail?x=0&y=0&width=600&height=600&side=600",
        "/map",
        "/map/results?figure=ID",
        "/sets",
        "/search?figure=ID&FILTERS",
        "/count?FILTERS",
        "/postures?FILTERS",
        "/values?column=artist&FILTERS",
        "/timeline?FILTERS",
        "/map?FILTERS",
    ]:
        call(f"GET {route}", image=image)
    call("POST /uploads", picture.read_bytes())
    call("PUT /figures/ID", {"keypoints": figure["keypoints"]})
    call("POST /images/IMAGE/undo", image=image)
    call("POST /images/IMAGE/figures", {"bbox": figure["bbox"]}, image)
    call("POST /images/IMAGE/undo", image=image)
    call("DELETE /figures/ID")
    call("POST /images/IMAGE/undo", image=image)
    call("POST /sets", {"name": "timed", "add": [number]})
    call("POST /postures", {"set": "timed"})
    call("DELETE /postures?name=timed")
    call("POST /sets/results?figure=ID&limit=1000", {"name": "timed"})
    call("GET /export?format=coco&set=timed")
    call("DELETE /sets?name=timed")


def measure(collection: Path, work: Path, picture: Path, only: str) -> tuple[Watch, Watch]:
    """Each round is for a whole figure of another image, whose previews are not made yet."""
    figures: dict[int, int] = {}
    by_command, by_route = Watch(only), Watch(only)
    shutil.rmtree(collection / ".previews", ignore_errors=True)
    with serving(by_route, collection) as address:
        with urllib.request.urlopen(f"{address}api/figures?limit=200") as answer:
            for figure in json.load(answer):
                if all(figure["keypoints"][17::3]):
                    figures.setdefault(figure["image"], figure["figure"])
        numbers = list(figures.values())[:ROUNDS]
        for number in numbers:
            routes(by_route, address, picture, number)
    for number in numbers:
        commands(by_command, collection, work, picture, number)
    return by_command, by_route


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("large", type=Path)
    parser.add_argument("paintings", type=Path)
    parser.add_argument("--only", default="", help="only the commands with this in them")
    arguments = parser.parse_args()
    first = sorted(arguments.paintings.glob("*.jpg"))[:10]
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        small, picture = work / "small", work / "picture.jpg"
        rows = [f"{path.name},motif5x,Master 1,{1500 + at}" for at, path in enumerate(first)]
        (work / "works.csv").write_text("\n".join(["file,title,artist,date", *rows]))
        gestus(small, "add", *first, "--metadata", work / "works.csv")
        # With another end, it is no copy of a picture that the collection has.
        shown = first[exported(small)["annotations"][0]["image_id"] - 1]
        picture.write_bytes(shown.read_bytes() + b"new")
        gestus(small, "map", "--out", work / "maps")
        watches = [
            measure(each, work, picture, arguments.only) for each in (small, arguments.large)
        ]
    for title, (few, many) in zip(["Command", "Route"], zip(*watches, strict=True), strict=True):
        print(f"\n| {title} | Small, ms | Large, ms |\n|---|---|---|")
        for name in few.seconds:
            print(f"| `{name}` | {few.cell(name)} | {many.cell(name)} |")


if __name__ == "__main__":
    main()
