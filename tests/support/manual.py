"""The Markdown pages, read: their examples, links and anchors."""

import re
import shlex
from functools import cache
from pathlib import Path
from string import Template
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted(
    str(path.relative_to(ROOT))
    for pattern in ("*.md", "docs/**/*.md", "jobs/*.md", "infra/*.md")
    for path in ROOT.glob(pattern)
)


class Example(NamedTuple):
    """A Python snippet, or one shell line with what the page says that it prints."""

    language: str
    code: str
    prints: str | None = None


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text())


def _inline(page, *kinds):
    return [part for token in _tokens(page) for part in token.children or [] if part.type in kinds]


def blocks(page):
    """The language and the text of each block of code."""
    return [(t.info, t.content) for t in _tokens(page) if t.type in {"fence", "code_block"}]


def examples(page):
    for language, text in blocks(page):
        if language == "python":
            yield Example("python", text)
        elif language == "console":
            for part in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                yield Example("sh", *part.split("\n", 1))
        elif language == "sh":
            lines = text.replace("\\\n", " ").splitlines()
            yield from (Example("sh", line) for line in lines if shlex.split(line, comments=True))


def shell_words(line, variables):
    """The command of a line. What the line assigns before it is added to `variables`."""
    words = shlex.split(Template(line).safe_substitute(variables), comments=True)
    while words and re.match(r"[A-Z_]+=", words[0]):
        name, _, variables[name] = words.pop(0).partition("=")
    return words


def code_spans(page):
    return [part.content for part in _inline(page, "code_inline")]


def links(page):
    return [p.attrGet("href") or p.attrGet("src") for p in _inline(page, "link_open", "image")]


def anchors(page):
    """Of the headings, as GitHub makes them."""
    tokens = _tokens(page)
    titles = (tokens[n + 1].content for n, t in enumerate(tokens) if t.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


_AWS = "It needs an AWS account. tests/deployment checks the files that it reads."
_INSTALLS = "It installs or tests vcray, as .ci/run and tests/deployment/test_installation.py do."
NOT_RUN = {
    r"(python3\.14 -m venv|pip install|make) ": _INSTALLS,
    r"(id=\$\()?aws |export (AWS_\w+|BUCKET|RAY_API_\w+)=|ray (up|dashboard|down) ": _AWS,
    r"(docker|envsubst) |export TAG=": "It needs Docker and Kubernetes.",
    r"vcray fetch-coco ": "It needs COCO's server. tests/pipelines/test_fetch.py uses a mirror.",
    r"ray (get-auth-token|start) ": "tests/deployment/test_one_machine.py runs it.",
    r"ray job submit ": "tests/pipelines/study/test_jobs.py and test_fetch_job.py submit them.",
}
"""How the shell lines start that tests/manual does not run, and why."""


def is_run(example):
    return not any(re.match(start, example.code) for start in NOT_RUN)
