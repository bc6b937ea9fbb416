"""Train the default caption model on all the counts of regions, and test it on the paper's 1,000.

It takes about a quarter of an hour on one core with bfloat16, and an hour without.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from benchmarks.photographs import real_data

SOURCES = real_data() / "coco-paper", real_data() / "coco-val"


def vcray(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "vcray", *map(str, arguments)], check=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scores, annotations, dataset, model = (
            Path(name, part) for part in ("scores.csv", "annotations", "dataset", "model")
        )
        tables = [csv.read_csv(source / "scores.csv") for source in SOURCES]
        columns = ["image_id", "distinct_regions"]
        csv.write_csv(pa.concat_tables(table.select(columns) for table in tables), scores)
        for source in SOURCES:
            shutil.copytree(source / "annotations", annotations, dirs_exist_ok=True)
        test = SOURCES[0] / "classification_val.csv"
        vcray("split", scores, annotations, "--test", test, "-o", dataset)
        vcray("train", dataset, "-o", model)
        for split in ("val", "test"):
            vcray("evaluate", model, dataset, "--split", split)


if __name__ == "__main__":
    main()
