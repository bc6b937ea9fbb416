"""`make network` runs these steps in turn.

gather: copy the real images and the pretrained weights into the folder.
draw:   make up more images from them.
label:  fit the teachers, and have them label all the images.
train:  train the network that ships.
check:  train another for a third as long, which never sees MultiPic or the patterns.
ship:   put the first into the package, and print the figures of both.

label, train and check take a GPU if there is one, and go on from where they were interrupted.
To start afresh, delete the folder.
"""

import argparse
import os
from pathlib import Path


def main() -> None:
    """Each step imports its own modules, so that training runs where vcray's readers cannot."""
    parser = argparse.ArgumentParser(
        "python -m network", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("step", choices=["gather", "draw", "label", "train", "check", "ship"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=int, default=16_000, help="to make up, 150 kB each")
    parser.add_argument("--batch-size", type=int, default=24)
    parser.add_argument("--steps", type=int, default=6000)
    given = parser.parse_args()
    if given.step == "draw":
        from network.drawing import draw

        draw(given.folder, given.images)
    elif given.step == "label":
        from network.labelling import label

        label(given.folder)
    elif given.step in {"train", "check"}:
        from network.distilling import distil
        from network.labelling import CHECK, SHIPPED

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
