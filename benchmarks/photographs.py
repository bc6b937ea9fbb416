"""The real data, and the COCO photographs in it that the benchmarks score."""

import os
from pathlib import Path


def real_data() -> Path:
    if not os.environ.get("VCRAY_TEST_DATA"):
        raise SystemExit("Set VCRAY_TEST_DATA: see docs/development.md.")
    return Path(os.environ["VCRAY_TEST_DATA"]).resolve()


def coco_files() -> list[Path]:
    return sorted(real_data().glob("coco-mini/*/*.jpg"))
