"""A head of a user's own."""

from vcray.complexity.learned.head import Head, shipped_head


def own_head(folder, shift=3.0):
    """The shipped one, with every logit raised."""
    shipped = shipped_head("perceived")
    head = Head(**shipped.model_dump() | {"bias": shipped.bias + shift})
    (path := folder / "head.json").write_bytes(head.to_bytes())
    return path
