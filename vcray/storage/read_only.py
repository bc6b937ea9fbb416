"""The half of a `Store` that those for inputs alone do not have."""

from typing import NoReturn

from vcray.errors import UsageError
from vcray.storage.file import File


def refuse_output(location: str) -> NoReturn:
    """Say where an output can go instead."""
    raise UsageError(f"vcray only reads from {location}. Put the output on disk, or on s3://.")


class ReadOnly:
    """Refuses every change."""

    def write(self, location: str, content: bytes) -> None:  # noqa: ARG002
        """Refuse."""
        refuse_output(location)

    def copy(self, file: File, location: str) -> None:  # noqa: ARG002
        """Refuse."""
        refuse_output(location)

    def delete(self, location: str) -> None:
        """Refuse."""
        refuse_output(location)
