"""The COCO photographs that the benchmarks score."""

import os
from pathlib import Path


def coco_files() -> list[Path]:
    if not os.environ.get("VCRAY_TEST_DATA"):
        raise SystemExit("Set VCRAY_TEST_DATA: see docs/development.md.")
    return sorted(Path(os.environ["VCRAY_TEST_DATA"]).glob("coco-mini/*/*.jpg"))
