"""The names of vcray's columns in a table of the user's."""

from collections.abc import Iterable

PREFIX = "vcray_"


def free_names(ours: Iterable[str], theirs: Iterable[str]) -> dict[str, str]:
    """A name for each of our columns that none of theirs has, even where case is ignored."""
    taken, names = {name.lower() for name in theirs}, {}
    for column in ours:
        name = column
        while name.lower() in taken:
            name = PREFIX + name
        taken.add(name.lower())
        names[column] = name
    return names
