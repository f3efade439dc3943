"""Times the commands and routes that read a collection, at several sizes, and prints a table.

The larger collections repeat the figures of a real one. It needs only Python's own library.
"""

import argparse
import sqlite3
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

RUNS = 3


def enlarge(source: Path, folder: Path, figures: int) -> None:
    """Copies the collection into `folder`, with its figures repeated up to that number."""
    columns = "image, x, y, width, height, score, pose"
    with (
        closing(sqlite3.connect(source / "catalogue.sqlite")) as original,
        closing(sqlite3.connect(folder / "catalogue.sqlite")) as copy,
    ):
        original.backup(copy)
        while 0 < (count := copy.execute("SELECT count(*) FROM figures").fetchone()[0]) < figures:
            repeat = f"INSERT INTO figures ({columns}) SELECT {columns} FROM figures LIMIT ?"
            copy.execute(repeat, [figures - count])
        copy.commit()


def milliseconds(action: Callable[[], object]) -> float:
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def measure(gestus: Path, folder: Path) -> dict[str, float]:
    def run(command: str) -> None:
        arguments = [str(gestus), "-c", str(folder), *command.split()]
        subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)

    def get(address: str) -> None:
        with urllib.request.urlopen(address) as answer:
            answer.read()

    commands = ["status", "search --figure 1", "export"]
    times = {f"gestus {command}": milliseconds(partial(run, command)) for command in commands}
    serve = [str(gestus), "serve", "-c", str(folder), "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = server.stdout.readline().strip()
            for route in ["api/figures", "api/figures/1/similar"]:
                times[f"/{route}"] = milliseconds(partial(get, address + route))
        finally:
            server.kill()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection", type=Path)
    parser.add_argument("--gestus", type=Path, default=Path("target/release/gestus"))
    parser.add_argument("--figures", type=int, nargs="+", default=[1000, 100_000])
    arguments = parser.parse_args()
    columns = []
    for figures in arguments.figures:
        with tempfile.TemporaryDirectory() as folder:
            enlarge(arguments.collection, Path(folder), figures)
            columns.append(measure(arguments.gestus.resolve(), Path(folder)))
    print("| ms, by figures |", " | ".join(f"{figures:,}" for figures in arguments.figures), "|")
    print("|---" * (len(columns) + 1) + "|")
    for name in columns[0]:
        print(f"| `{name}` |", " | ".join(f"{column[name]:,.0f}" for column in columns), "|")


if __name__ == "__main__":
    main()
