"""From what a user names to rated images: SAVOIAS, or images with a table of ratings."""

from collections.abc import Sequence

from vcray.datasets.image_rows import IMAGE_COLUMNS, image_keys
from vcray.datasets.images.listing import Listing
from vcray.datasets.images.names import suffix
from vcray.datasets.ratings.rated import RatedImages, Rating, join_ratings
from vcray.datasets.ratings.savoias import is_savoias, read_savoias
from vcray.datasets.tables import column_name, read_table
from vcray.errors import VcrayError
from vcray.storage.stores import find, store_of

_TABLES = (".csv", ".tsv", ".xlsx")
_RATING_COLUMNS = ("rating", "mean_rating", "gt", "complexity", "score")


def read_rated(location: str, table: str | None, column: str | None) -> RatedImages:
    """`location` is SAVOIAS, a folder with one table, a table beside its images, or `table`'s."""
    if not table and find(location).is_folder:
        if is_savoias(location):
            return read_savoias(location)
        table = _table_in(location)
    elif not table and suffix(location) in _TABLES:
        table, location = location, location.rpartition("/")[0] or "/"
    elif not table:
        raise VcrayError(f"{location} is neither a folder nor a table. Give --ratings TABLE too.")
    ratings, blank = _read_ratings(table, [column_name(column)] if column else _RATING_COLUMNS)
    rated = join_ratings(ratings, list(Listing([location])), (table, location))
    return rated._replace(left_out=rated.left_out | {"rows without an image or a rating": blank})


def _table_in(folder: str) -> str:
    tables = [
        file
        for file in store_of(folder).children(folder)
        if file.name != "balance.csv"  # `vcray select` writes it beside its scores.csv.
        if suffix(file.name) in _TABLES and not file.name.startswith((".", "~$"))  # Lock files.
    ]
    if len(tables) != 1:
        found = ", ".join(file.name for file in tables[:3]) or "none"
        raise VcrayError(
            f"{folder} should be SAVOIAS, or hold one CSV or xlsx of ratings, but has {found}. "
            "Name it with --ratings TABLE."
        )
    return tables[0].location


def _read_ratings(location: str, columns: Sequence[str]) -> tuple[list[Rating], int]:
    """The rows that are filled in, and how many are not."""
    table = read_table(location, dict.fromkeys([*IMAGE_COLUMNS, *columns, "category"]))
    keys = image_keys(table)
    if len(present := [name for name in columns if name in table]) != 1:
        problem = " and ".join(present) or f"no column named {' or '.join(columns)}"
        raise VcrayError(f"{location} has {problem}. Name the ratings with --column NAME.")
    rows = zip(keys, table.numbers(present[0]), table.texts("category"), strict=True)
    spellings: dict[str, str] = {}  # Art and art are one category.
    ratings = [
        Rating(key, value, spellings.setdefault(category.casefold(), category))
        for key, value, category in rows
        if key.image and value is not None
    ]
    if not ratings:
        raise VcrayError(f"{location} holds no ratings.")
    return ratings, len(table) - len(ratings)
