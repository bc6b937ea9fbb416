"""A listing in parallel gives what a listing page after page gives, whatever the server's order."""

import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vcray.storage.s3_listing import Page, in_parallel

ORDERS = {"bytes": str, "folder by folder": lambda key: key.split("/"), "none": hash}


def server(keys, order=str, size=5):
    keys, asked = sorted(keys, key=order), []

    def fetch(options):
        asked.append(options)
        start = int(options.get("ContinuationToken", 0))
        if after := options.get("StartAfter"):
            if order is hash:
                raise OSError("not implemented")
            start = sum(order(key) <= order(after) for key in keys)
        stop = start + options.get("MaxKeys", size)
        return Page([(key,) for key in keys[start:stop]], str(stop) if stop < len(keys) else None)

    return fetch, [(key,) for key in keys], asked


@pytest.mark.parametrize("order", ORDERS)
@given(st.sets(st.text("019azZ/.-é", min_size=1, max_size=5), max_size=150))
def test_every_key_comes_once_and_in_the_servers_order(order, names):
    fetch, items, _ = server({f"in/{name}" for name in names}, ORDERS[order])
    assert list(in_parallel(fetch, "in/")) == items


@pytest.mark.parametrize(
    "name",
    [
        lambda number: f"{number:012}.jpg",
        lambda number: f"{number // 1000:03}/{number:06}.jpg",
        lambda number: hashlib.md5(b"%d" % number).hexdigest(),
    ],
)
def test_usual_names_are_listed_from_many_places_with_few_more_pages(name):
    fetch, items, asked = server({f"in/{name(number)}" for number in range(10_000)}, size=10)
    assert list(in_parallel(fetch, "in/")) == items
    assert sum("StartAfter" in options for options in asked) > 10
    assert sum("MaxKeys" not in options for options in asked) < 1.7 * 1000
