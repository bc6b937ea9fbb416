"""The errors that vcray expects. A message names the cause and, if there is one, the way out."""

import re


class VcrayError(Exception):
    """Something that the user can put right."""


class UsageError(VcrayError, ValueError):
    """A setting or an argument is not valid."""


class MissingColumnError(UsageError):
    """A run lacks a column that was asked for."""

    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column


class StorageError(VcrayError):
    """A disk or a bucket cannot be used, so no further work can be kept."""


class DifferentRunError(VcrayError):
    """An output folder holds what other settings, or other content in the inputs, gave."""


class SupersededError(VcrayError):
    """Another command has taken over an output folder."""


class RefusedError(VcrayError, OSError):
    """A store answers, but does not give one file."""


class ChangedError(OSError):
    """A file is not the one that was listed."""


class UnlearnableError(VcrayError):
    """A data set has too little in it, or too little variety, to learn from."""


class ImageError(VcrayError):
    """One image has no scores. Its text, `cause: detail`, is that image's `error` column."""

    def __init__(self, cause: str, detail: object) -> None:
        super().__init__(cause, str(detail))

    def __str__(self) -> str:
        """Give the cause, by which failures are counted, and then the detail."""
        return ": ".join(self.args)


def without_credentials(text: str) -> str:
    """Hide the password and the signature that an address in this text may carry."""
    text = re.sub(r"://[^/\s]*:\S*@", "://...@", text)
    return re.sub(r"(://[^\s?]*\?)[^\s'\"]+", r"\1...", text)


def gist(error: Exception) -> str:
    """The first line of another library's error, fit to be shown."""
    return without_credentials(str(error).strip().partition("\n")[0])
