import os

import pytest

from tests.results.html.support import CHROMIUM, launch


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        stop = pytest.fail if os.environ.get("SPATIAL_REQUIRE_BROWSER") else pytest.skip
        stop("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails on any console message, dialog or request beyond that file."""
    context, faults, opened = browser.new_context(offline=True), [], set()
    context.set_default_timeout(60_000)

    def requested(request):
        if request.url not in opened and not request.url.startswith("data:"):
            faults.append(request.url)

    def visit(path, fragment="", width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("request", requested)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        opened.add(path.as_uri())
        page.goto(path.as_uri() + fragment)
        page.locator("#count", has_text=" of ").wait_for()
        return page

    yield visit
    context.close()
    assert faults == []
