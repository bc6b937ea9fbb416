"""SAVOIAS in its own layout: row N of a category's sheet rates the image named N in its folder."""

from collections import Counter

from vcray.datasets.images.listing import Listing
from vcray.datasets.keys import Key
from vcray.datasets.ratings.rated import RatedImages, Rating, join_ratings
from vcray.datasets.tables import read_table
from vcray.errors import VcrayError
from vcray.storage.file import join
from vcray.storage.stores import store_of

_SHEETS = "Ground truth/xlsx"
_CATEGORIES = {
    "Scenes": "scenes",
    "Objects": "objects",
    "Interior Design": "interior_design",
    "Art": "art",
    "Suprematism": "sup",
    "Advertisement": "ad",
    "Visualizations": "vis",
}


def is_savoias(folder: str) -> bool:
    """Whether it has the folder of SAVOIAS's ratings."""
    return store_of(folder).stat(join(folder, _SHEETS)) is not None


def read_savoias(folder: str) -> RatedImages:
    """Those of the seven categories that have both their images and their ratings."""
    images, left_out = [], Counter[str]()
    for category, short in _CATEGORIES.items():
        sheet = join(folder, f"{_SHEETS}/global_ranking_{short}.xlsx")
        pictures = join(folder, f"Images/{category}")
        present = [store_of(folder).stat(place) is not None for place in (sheet, pictures)]
        if all(present):
            values = read_table(sheet, ["gt"], by_position=True).numbers("gt")
            ratings = [
                Rating(Key.of(str(row), ""), value, category)
                for row, value in enumerate(values)
                if value is not None
            ]
            if not ratings:
                raise VcrayError(f"{sheet} holds no ratings.")
            joined = join_ratings(ratings, list(Listing([pictures])), (sheet, pictures))
            images += joined.images
            left_out.update(joined.left_out)
        elif any(present):
            left_out[f"categories without their {'images' if present[0] else 'ratings'}"] += 1
    if not images:
        raise VcrayError(
            f"{folder} has no category of SAVOIAS whole, such as Images/Scenes with "
            f"{_SHEETS}/global_ranking_scenes.xlsx."
        )
    return RatedImages(images, left_out, is_savoias=True)
