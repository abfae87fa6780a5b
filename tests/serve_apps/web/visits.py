"""A person's visit to the web page."""

from contextlib import contextmanager

from tests.backends import serving
from tests.browser import tab

KEY, GUEST = "a" * 16, "b" * 16


@contextmanager
def visiting(browser, backend, address="", keys="", **options):
    with serving(backend, keys) as url, tab(browser, url, **options) as page:
        page.goto(f"/#/{address}")
        yield page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
