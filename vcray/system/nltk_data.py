"""NLTK's data packages: found where NLTK looks, or else fetched once."""

import os
from contextlib import suppress
from pathlib import Path
from urllib.request import getproxies

import nltk.data
from filelock import FileLock
from nltk.downloader import Downloader, ErrorMessage

from vcray.errors import VcrayError, gist
from vcray.progress import say

WORDNET = "corpora/wordnet"
TAGGER = "taggers/averaged_perceptron_tagger_eng"
_LOCK, _ALLOW_PROXY = ".vcray.lock", "NLTK_ALLOW_PROXIED_URLOPEN"


def require(resource: str) -> None:
    """See that a resource such as `WORDNET` is on this machine, fetching it if need be.

    Call this before the work starts, and again in each worker that may be on another machine.
    Processes that call it at the same time wait for one download.
    """
    if _is_installed(resource):
        return
    folder = Path(nltk.data.path[0])  # The first folder of NLTK_DATA, or else ~/nltk_data.
    package = resource.rpartition("/")[2]
    try:
        _make_private(folder)
        with FileLock(folder / _LOCK, mode=0o644):
            if not _is_installed(resource):
                say(f"Fetching NLTK's {package} into {folder}")
                _fetch(package, folder)
    except (OSError, ValueError, SyntaxError) as error:  # The last is an index that is not XML.
        raise VcrayError(
            f"NLTK's {package} is missing, and cannot be fetched: {gist(error)}\n{_proxy_advice()}"
            f"Put {package}.zip from nltk.org/nltk_data in {(folder / resource).parent}, where "
            "only you may write to it, or set NLTK_DATA to a folder that has it."
        ) from error


def _make_private(folder: Path) -> None:
    """NLTK refuses a folder that the group may write to, which is what Ubuntu's umask makes."""
    for each in (*reversed(folder.parents), folder):
        if not each.exists():
            each.mkdir(0o755, exist_ok=True)
    if {file.name for file in folder.iterdir()} <= {_LOCK}:  # So nobody else has a use for it.
        with suppress(PermissionError):
            folder.chmod(folder.stat().st_mode & ~0o022)


def _proxy_advice() -> str:
    if _ALLOW_PROXY in os.environ or not {"http", "https"} & getproxies().keys():
        return ""
    return f"NLTK downloads through a proxy only if you trust it, and set {_ALLOW_PROXY}=1.\n"


def _is_installed(resource: str) -> bool:
    for name in (f"{resource}/", f"{resource}.zip"):
        try:
            nltk.data.find(name)
        except LookupError:
            continue
        return True
    return False


def _fetch(package: str, folder: Path) -> None:
    downloader = Downloader(os.environ.get("NLTK_DOWNLOAD_URL"), str(folder))
    for message in downloader.incr_download(package):
        if isinstance(message, ErrorMessage):
            raise OSError(message.message)
