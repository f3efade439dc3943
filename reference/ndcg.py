"""Writes scikit-learn's NDCG for some lists of gains. Run it from the repository's root."""

import json
import random
from pathlib import Path

from sklearn.metrics import ndcg_score

FIXTURE = Path("crates/gestus/tests/fixtures/ndcg.json")


def main() -> None:
    chance = random.Random(1)
    pools = [[chance.choice([0, 0, 1, 2]) for _ in range(size)] for size in [3, 8, 20, 20, 45] * 2]
    cases = []
    for pool in [*pools, [0] * 20, [0] * 20 + [2]]:
        order = [list(range(len(pool), 0, -1))]
        cases.append([pool, [ndcg_score([pool], order, k=depth) for depth in (5, 10, 15)]])
    FIXTURE.write_text(json.dumps(cases))


if __name__ == "__main__":
    main()
