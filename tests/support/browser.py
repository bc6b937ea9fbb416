"""A real browser for the reports' tests."""

import shutil
from contextlib import contextmanager

import pytest

PHONE, DESKTOP = 360, 1200
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@contextmanager
def opened(path, width=DESKTOP):
    """A page in headless Chromium, offline. It must load nothing else and log no error."""
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.goto(path.as_uri())
        yield page
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert errors == []
