"""Real Chromium, which fails a test if its page throws, breaks its own policy, or asks another host for anything."""

import shutil
from contextlib import contextmanager

import pytest

ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
PATIENCE_MS = 60_000


@contextmanager
def chromium():
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    if not (program := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    api.expect.set_options(timeout=PATIENCE_MS)
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=ARGUMENTS)


@contextmanager
def tab(browser, url, **options):
    """A page that has not been opened yet. `options` are those of Playwright's context."""
    faults = []

    def check_request(request):
        if not request.url.startswith((f"{url}/", f"blob:{url}/", "data:")):  # Chromium's own controls hold pictures.
            faults.append(f"a request to {request.url}")

    def check_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    with browser.new_context(base_url=url, **{"viewport": {"width": 1280, "height": 800}} | options) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("request", check_request)
        context.on("console", check_message)
        context.on("weberror", lambda error: faults.append(error.error.stack))
        try:
            yield context.new_page()
        finally:
            assert not faults


def share_of(locator, whole):
    """Where one element lies on another, as Pecia's boxes say it."""
    both = "(part, whole) => [part, whole].map((one) => one.getBoundingClientRect().toJSON())"  # Before any scrolling.
    part, frame = locator.evaluate(both, whole.element_handle())
    left, top = (part["x"] - frame["x"]) / frame["width"], (part["y"] - frame["y"]) / frame["height"]
    return left, top, left + part["width"] / frame["width"], top + part["height"] / frame["height"]
