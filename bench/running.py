"""Running the binary, for the other scripts."""

import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

RELEASE = Path(__file__).parent.parent / "target" / "release"


def command(collection: Path, *arguments: object) -> list[str]:
    binary = os.environ.get("GESTUS", RELEASE / "gestus")
    return [str(part) for part in (binary, "-c", collection, *arguments)]


def gestus(collection: Path, *arguments: object) -> subprocess.CompletedProcess[str]:
    line = command(collection, *arguments)
    return subprocess.run(line, check=True, capture_output=True, text=True)


def exported(collection: Path) -> dict[str, Any]:
    return json.loads(gestus(collection, "export").stdout)


def measured(collection: Path, *arguments: object) -> tuple[float, float]:
    """A command's seconds and peak megabytes, by GNU time."""
    started = time.perf_counter()
    line = ["/usr/bin/time", "-f", "%M", *command(collection, *arguments)]
    done = subprocess.run(line, check=True, capture_output=True, text=True)
    return time.perf_counter() - started, int(done.stderr.split()[-1]) / 1000
