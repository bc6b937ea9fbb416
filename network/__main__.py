"""`make network` runs these steps in turn.

gather:  copy the training images and the pretrained weights into the folder.
measure: make up images, and run DINOv2 and clutter on them and on the rated ones.
train:   train the network that ships.
check:   train another for a third as long, which never sees MultiPic or the patterns.
ship:    put the first into the package, and print the figures of both.

The middle three need only the folder, and take a GPU if there is one.
"""

import argparse
import os
from pathlib import Path


def main() -> None:
    """Each step imports its own modules, so that training runs where vcray's readers cannot."""
    parser = argparse.ArgumentParser(
        "python -m network", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("step", choices=["gather", "measure", "train", "check", "ship"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=int, default=16_000, help="to make up, 180 kB each")
    parser.add_argument("--batch-size", type=int, default=24)
    parser.add_argument("--steps", type=int, default=8000)
    given = parser.parse_args()
    if given.step == "measure":
        from network.measuring import measure

        measure(given.folder, given.images)
    elif given.step in {"train", "check"}:
        from network.distilling import CHECK, SHIPPED, distil

        name, steps = (SHIPPED, given.steps) if given.step == "train" else (CHECK, given.steps // 3)
        distil(given.folder, name, given.batch_size, steps)
    elif not (data := os.environ.get("VCRAY_TEST_DATA")):
        parser.error("VCRAY_TEST_DATA should name the folder of real data: see docs/development.md")
    elif given.step == "gather":
        from network.gathering import gather

        gather(Path(data), given.folder)
    else:
        from network.shipping import ship

        ship(Path(data), given.folder)


if __name__ == "__main__":
    main()
