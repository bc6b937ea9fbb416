"""What can be checked of the manual without running it."""

import ast
from pathlib import PurePath
from urllib.parse import unquote, urlsplit

import pytest

import vcray
from tests.support import manual
from vcray.cli import app

pytestmark = pytest.mark.parametrize("page", manual.PAGES)


def test_each_block_is_in_a_language_that_the_tests_know(page):
    """tests/api/test_query.py runs the SQL, and tests/deployment/test_jobs.py the YAML."""
    others = {
        "docs/using-scores.md": {"sql"},
        "docs/importance.md": {"sql"},
        "docs/study.md": {"yaml"},
    }.get(page, set())
    known = {"sh", "console", "python", "text", *others}
    assert {language for language, _ in manual.blocks(page)} <= known


def test_each_shell_line_is_accepted_by_vcray_or_has_a_reason_not_to_run(page):
    variables = {}
    for example in manual.examples(page):
        if example.language == "sh" and (words := manual.shell_words(example.code, variables)):
            if PurePath(words[0]).name == "vcray":
                command, _, _ = app.parse_args(words[1:], exit_on_error=False, print_error=False)
                assert command.__name__ == words[1].replace("-", "_"), example.code
            else:
                assert not manual.is_run(example), f"{example.code} is not in NOT_RUN"


def test_the_commands_and_options_in_the_text_exist(page):
    for span in manual.code_spans(page):
        program, *words = span.split()
        if program == "vcray" and words and words[0] not in {"--help", "COMMAND"}:
            arguments = app[words[0]].assemble_argument_collection()
            options = {"--help", *(name for argument in arguments for name in argument.names)}
            assert {word for word in words if word.startswith("-")} <= options, span


def test_snippets_use_only_what_vcray_exports(page):
    trees = [ast.parse(e.code) for e in manual.examples(page) if e.language == "python"]
    attributes = [n for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Attribute)]
    assert {n.attr for n in attributes if ast.unparse(n.value) == "vcray"} <= set(vcray.__all__)


def test_each_relative_link_leads_to_its_file_and_heading(page):
    here = manual.ROOT / page
    for link in map(urlsplit, manual.links(page)):
        if not link.scheme:
            target = here.parent / unquote(link.path) if link.path else here
            assert target.exists(), link.geturl()
            assert not link.fragment or link.fragment in manual.anchors(target), link.geturl()
