"""The files that belong to an image by their names: `a.txt` and `a.jpg.json` to `a.jpg`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from vcray.datasets.images.names import is_hidden, kind_by_suffix


def stems(name: str) -> Iterator[str]:
    """The path without its last ending, then without the one before, and so on."""
    start, end = name.rfind("/") + 1, len(name)
    while (end := name.rfind(".", start, end)) > start:
        yield name[:end]


def companions(names: Iterable[str]) -> tuple[dict[str, list[str]], list[str]]:
    """Each image's other files, and the files that belong to no image. Archives are neither."""
    images, others = defaultdict(list), []
    for name in names:
        if (kind := kind_by_suffix(name)) == "image":
            images[name].append(name)
            images[next(stems(name), "")].append(name)
        elif not kind:
            others.append(name)
    found, strays = defaultdict(list), []
    for name in others:
        if owners := next((images[stem] for stem in stems(name) if stem in images), None):
            for image in owners:
                found[image].append(name)
        elif not is_hidden(name):
            strays.append(name)
    return dict(found), strays


def note_on_strays(strays: list[str], where: str) -> list[str]:
    """What to tell the user, if anything."""
    if not strays:
        return []
    more = f" and {len(strays) - 1:,} more" if len(strays) > 1 else ""
    return [f"Left out what belongs to no image in {where}: {min(strays)}{more}."]
