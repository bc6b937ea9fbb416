"""Writes the reference that "busier than 80% of photographs" goes by. Run it after a head changes.

The photographs are the 200 of coco-mini, from which no shipped network has learnt.
"""

import json
import sys
from pathlib import Path

import numpy as np

import vcray
from vcray.complexity.learned.head import shipped_head
from vcray.complexity.metrics import network_names
from vcray.complexity.reference import FILE

PHOTOGRAPHS = 200


def percentiles(coco_mini: Path, network: str) -> list[float]:
    """From 0 to 100, of the scores that this network's shipped head gives."""
    result = vcray.score(sorted(coco_mini.glob("*/*.jpg")), only="perceived", head=network)
    if result.summary.scored != PHOTOGRAPHS:
        raise SystemExit(f"{coco_mini} should hold {PHOTOGRAPHS} photographs.")
    scores = result.table["perceived"].drop_null().to_numpy()
    return list(map(float, np.percentile(scores, range(101)).round(5)))


if __name__ == "__main__":
    by_digest = {
        head.digest: percentiles(Path(sys.argv[1]), network)
        for network in network_names("perceived")
        if (head := shipped_head("perceived", network))
    }
    Path(str(FILE)).write_text(json.dumps(by_digest) + "\n")
