"""Times search and the map on a synthetic collection, beside hnswlib, USearch and pacmap.

Build first with `cargo build --release --bins --examples`. The work folder keeps the collection
between runs; at full size it needs 8 GB of disk, and the peers 8 GB of memory.
"""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import hnswlib
import numpy as np
import pacmap
from numpy.typing import NDArray
from usearch.index import Index

Numbers: TypeAlias = NDArray[np.float32]
Rows: TypeAlias = NDArray[np.int64]

K = 20
RECALL = 0.99
BREADTHS = [20, 30, 40, 48, 64, 96, 128, 192, 256, 384]
MAP_FIGURES = 200_000
STEPS = ["search", "others", "index", "map", "large-map"]


def table(rows: list[dict[str, Any]]) -> None:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:.4f}" if value <= 1 else f"{value:,.1f}"
        return str(value)

    print("|", " | ".join(rows[0]), "|\n" + "|---" * len(rows[0]) + "|")
    for row in rows:
        print("|", " | ".join(map(cell, row.values())), "|")
    print(flush=True)


def read(path: Path, columns: int) -> Numbers:
    return np.memmap(path, np.float32, "r").reshape(-1, columns)


def nearest(points: Numbers, queries: Numbers, count: int, cosine: bool = False) -> Rows:
    """The exact neighbours, in no order."""
    rows, costs = [], []
    for start in range(0, len(points), 50_000):
        part = points[start : start + 50_000]
        squares = (part**2).sum(1)
        cost = -queries @ part.T / np.sqrt(squares) if cosine else squares - 2 * queries @ part.T
        best = np.argpartition(cost, min(count, len(part) - 1))[:, :count]
        rows.append(best + start)
        costs.append(np.take_along_axis(cost, best, 1))
    best = np.argpartition(np.hstack(costs), count - 1)[:, :count]
    return np.take_along_axis(np.hstack(rows), best, 1)


def recall(found: Rows, truth: Rows) -> float:
    return float((truth[:, :, None] == found[:, None, :]).any(2).mean())


def sweep(search: Callable[[int], Rows], truth: Rows) -> dict[str, Any]:
    """The narrowest search that reaches the recall, or else the widest."""
    search(BREADTHS[0])
    for breadth in BREADTHS:
        start = time.perf_counter()
        found = search(breadth)
        rate = len(truth) / (time.perf_counter() - start)
        if recall(found, truth) >= RECALL:
            break
    return {"breadth": breadth, "per second": rate, "recall": recall(found, truth)}


def with_hnswlib(work: Path) -> dict[str, Any]:
    points, queries = read(work / "samples.f32", 320), read(work / "sample-queries.f32", 320)
    start, index = time.perf_counter(), hnswlib.Index("cosine", 320)
    index.init_index(len(points), M=16, ef_construction=100)
    index.add_items(points)
    built = time.perf_counter() - start

    def search(breadth: int) -> Rows:
        index.set_ef(breadth)
        return np.asarray(index.knn_query(queries, K, num_threads=1)[0], np.int64)

    result = sweep(search, nearest(points, queries, K, cosine=True))
    return {"index": "hnswlib, 320 numbers", "build s": built, **result}


def with_usearch(work: Path) -> dict[str, Any]:
    """On Gestus's own vectors, with the same rounding and the same second ranking."""
    points, queries = (
        np.array(read(work / "vectors.f32", 32)),
        read(work / "vector-queries.f32", 32),
    )
    scale = 127 / np.abs(points).max()
    codes, asked = (np.rint(v * scale).clip(-127, 127).astype(np.int8) for v in (points, queries))
    start, index = time.perf_counter(), Index(ndim=32, metric="l2sq", dtype="i8", expansion_add=64)
    index.add(np.arange(len(codes)), codes)
    built = time.perf_counter() - start

    def search(breadth: int) -> Rows:
        index.expansion_search = breadth
        found = np.asarray(index.search(asked, K + 10, threads=1).keys, np.int64)
        order = ((points[found] - queries[:, None]) ** 2).sum(2).argsort(1)[:, :K]
        return np.take_along_axis(found, order, 1)

    result = sweep(search, nearest(points, queries, K))
    return {"index": "USearch, 32 bytes", "build s": built, **result}


def preserved(vectors: Numbers, places: Numbers) -> dict[str, float]:
    """How many of a point's 10 neighbours are among its 100 on the map, and how many random
    triplets keep their order."""
    random = np.random.default_rng(0)
    some = random.choice(len(vectors), 4000, replace=False)
    truth = nearest(vectors, vectors[some], 11)
    kept = (11 * recall(nearest(places, places[some], 101), truth) - 1) / 10
    a, b, c = random.integers(len(vectors), size=(3, 1_000_000))
    orders = [((p[a] - p[b]) ** 2).sum(1) < ((p[a] - p[c]) ** 2).sum(1) for p in (vectors, places)]
    return {"neighbours": kept, "triplets": float((orders[0] == orders[1]).mean())}


def compare_maps(work: Path, seconds: float) -> None:
    vectors = np.array(read(work / "vectors.f32", 32))
    pacmap.PaCMAP().fit_transform(vectors[:2000].copy())  # Compiles its kernels.
    start = time.perf_counter()
    places = pacmap.PaCMAP(n_neighbors=10).fit_transform(vectors.copy())
    theirs = time.perf_counter() - start
    ours = read(work / "places.f32", 2)
    table(
        [
            {"map": "Gestus", "seconds": seconds, **preserved(vectors, ours)},
            {"map": "pacmap", "seconds": theirs, **preserved(vectors, places)},
        ]
    )


def large_map(gestus: Path, collection: Path, work: Path) -> None:
    start = time.perf_counter()
    command = [gestus, "-c", collection, "map", "--redo", "--part", "whole", "--out", work]
    _, status, usage = os.wait4(subprocess.Popen(list(map(str, command))).pid, 0)
    if status:
        raise SystemExit("gestus map failed")
    table([{"seconds": time.perf_counter() - start, "peak MB": usage.ru_maxrss * 1024 / 1e6}])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mocap", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--build", type=Path, default=Path("target/release"))
    parser.add_argument("--figures", type=int, default=2_355_592)
    parser.add_argument("--steps", nargs="*", choices=STEPS, default=STEPS)
    arguments = parser.parse_args()
    work, mocap = arguments.work, arguments.mocap
    collection = work / f"collection-{arguments.figures}"

    def scale(command: str, *rest: object) -> Any:  # noqa: ANN401
        words = [arguments.build / "examples/scale", command, collection, *map(str, rest)]
        return json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)

    if not collection.exists():
        table([scale("fill", mocap, arguments.figures)])
    if "search" in arguments.steps:
        report = scale("search", mocap)
        table(report.pop("plain"))
        table([report])
    if "others" in arguments.steps:
        table(scale("others", mocap))
    if "large-map" in arguments.steps:
        large_map(arguments.build / "gestus", collection, work)
    if "map" in arguments.steps:
        compare_maps(work, scale("map", MAP_FIGURES, work)["seconds"])
    if "index" in arguments.steps:
        table(scale("index", mocap, work))
        table([with_hnswlib(work)])
        table([with_usearch(work)])


if __name__ == "__main__":
    main()
