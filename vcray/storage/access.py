"""The password and the query of a web address, which are kept in memory and stored nowhere."""

import re
from urllib.parse import parse_qsl, urlsplit

from vcray.errors import UsageError, without_credentials

Access = dict[str, tuple[str, str]]
"""The `user:password@` and the query of each location. A pattern goes by its fixed start."""

# The parts of a query that are new each time that S3, Google, Azure or a CDN signs an address.
_SIGNING = re.compile(
    r"signature|token|secret|expires|^(x-amz-|x-goog-|sk[eost])|^(sig|s[et]|policy|hmac)$", re.I
)

_of_files: Access = {}
_of_patterns: Access = {}


def without_access(url: str) -> str:
    """The location of a web address. What is taken from it is put back for each request."""
    try:
        parts = urlsplit(url)
        is_whole = parts.hostname and parts.port != 0
    except ValueError:
        is_whole = False
    if not is_whole:
        raise UsageError(
            f"{without_credentials(url)!r} is not a web address. "
            "In a password, write / as %2F, ? as %3F and # as %23."
        )
    user, at, host = parts.netloc.rpartition("@")
    location = f"{parts.scheme}://{host}{parts.path}".rstrip("/")
    if user or parts.query:
        start, is_pattern, _ = location.partition("{")
        known = _of_patterns if is_pattern else _of_files
        if start in known and _meaning(known[start][1]) != _meaning(parts.query):
            raise UsageError(
                f"Two addresses differ only in what follows {location}?, which vcray never "
                "stores, so it cannot tell them apart. Download these files first."
            )
        known[start] = user + at, parts.query
    return location


def with_access(location: str) -> str:
    """The address to ask for."""
    starts = [start for start in list(_of_patterns) if location.startswith(start)]
    of_pattern = _of_patterns[max(starts, key=len)] if starts else ("", "")
    user, query = _of_files.get(location, of_pattern)
    return location.replace("://", f"://{user}", 1) + (query and f"?{query}")


def share_password(location: str, folder: str) -> None:
    """Use a file's password, if it has one, for all in a folder. A signature fits only the file."""
    if user := _of_files.get(location, ("", ""))[0]:
        _of_patterns.setdefault(f"{folder}/", (user, ""))


def saved_access() -> tuple[Access, Access]:
    """For a worker's `restore_access`. It must travel with the work, and never in a log."""
    return dict(_of_files), dict(_of_patterns)


def restore_access(saved: tuple[Access, Access]) -> None:
    """Take up what the driver knows."""
    _of_files.update(saved[0])
    _of_patterns.update(saved[1])


def _meaning(query: str) -> list[tuple[str, str]]:
    pairs = parse_qsl(query, keep_blank_values=True)
    return [pair for pair in pairs if not _SIGNING.search(pair[0])]
