"""Mirador in Chromium, on a library's own site. The word that it looks for is the only red on the pages."""

import io
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pymupdf
import pytest
from PIL import Image

from tests.backends import serving, until
from tests.browser import PATIENCE_MS, chromium, tab
from tests.exports import Archive
from tests.iiif import installed
from tests.reviewing import ReviewBackend, add_file

VIEWER = '<!doctype html><meta charset="utf-8"><div id="viewer"></div><script src="mirador.min.js"></script>'
OPEN = """(manifestId) => {
  Mirador.viewer({id: "viewer", windows: [{manifestId, sideBarOpen: true, sideBarPanel: "search"}]});
}"""
MARKUP = '<img src="stolen.png">'


@pytest.fixture(scope="module")
def browser():
    installed("mirador")
    with chromium() as browser:
        yield browser


@pytest.fixture
def archive(tmp_path):
    archive = Archive(tmp_path)
    with archive.writer:
        yield archive


def add_log(archive, scale, rotation):
    with pymupdf.open() as pdf:
        for _ in range(2):
            page = pdf.new_page(width=600 * scale, height=800 * scale)
            page.insert_text((60 * scale, 100 * scale), "The keeper rang the bell until noon.", fontsize=24 * scale)
        after = pymupdf.get_text_length("Walrus ", fontsize=24)
        page.insert_text((200 * scale, 500 * scale), "Walrus", fontsize=24 * scale, color=(1, 0, 0))
        page.insert_text(((200 + after) * scale, 500 * scale), MARKUP, fontsize=24 * scale)
        page.set_rotation(rotation)
        pdf.save(archive.sources / "log.pdf")
    return add_file(archive.writer, archive.sources / "log.pdf")


@contextmanager
def library_site(folder):
    folder.mkdir()
    shutil.copy(installed("mirador") / "mirador.min.js", folder)
    (folder / "index.html").write_text(VIEWER)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://localhost:{server.server_port}"
        finally:
            server.shutdown()


def box_around(mask):
    rows, columns = np.nonzero(mask)
    return np.array([columns.min(), rows.min(), columns.max(), rows.max()])


def word_and_highlight(page):
    """Their boxes on the screen, once both show and nothing moves. Mirador marks the chosen hit in yellow."""
    png, again = (page.locator(".openseadragon-canvas").screenshot() for _ in range(2))
    red, green, blue = np.array(Image.open(io.BytesIO(png)).convert("RGB"), int).transpose(2, 0, 1)
    word, highlight = red - green > 80, green - blue > 40
    return (box_around(word), box_around(highlight)) if png == again and word.any() and highlight.any() else None


def check_search(browser, site, manifest):
    requests, failures = [], []
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("request", lambda request: requests.append(request.url))
        page.on("response", lambda reply: reply.ok or failures.append(reply.url))
        page.goto(site)
        page.evaluate(OPEN, manifest)
        page.get_by_label("search terms").fill("walrus")
        page.keyboard.press("Enter")
        page.get_by_text("2 of 2").wait_for()
        word, highlight = until(lambda: word_and_highlight(page), PATIENCE_MS / 1000)
        page.get_by_test_id("test-window").get_by_text("stolen.png").wait_for()
    # A word's box reaches from the font's descent to its ascent, which is a little beyond its ink.
    thickness = min(word[2:] - word[:2])
    margins = np.concatenate([word[:2] - highlight[:2], highlight[2:] - word[2:]])
    assert thickness > 10 and all(margins >= -1) and all(margins <= thickness / 2), (word, highlight)
    assert not [url for url in failures if not url.endswith("favicon.ico")]
    return requests


@pytest.mark.parametrize("rotation", [0, 90])
def test_it_shows_a_hit_on_its_word(browser, archive, tmp_path, rotation):
    doc_id = add_log(archive, 1, rotation)
    with library_site(tmp_path / "site") as site:
        backend = ReviewBackend(archive.corpus, serve={"iiif": {"origins": [site], "public": ["corpus"]}})
        with serving(backend, "ann 0123456789abcdef write *") as url:
            check_search(browser, site, f"{url}/v1/corpora/corpus/iiif/{doc_id}/manifest.json")


def test_it_shows_an_exports_tiles_with_hits_from_the_service(browser, archive, tmp_path):
    add_log(archive, 2, 0)
    with library_site(tmp_path / "site") as site:
        backend = ReviewBackend(archive.corpus, serve={"iiif": {"origins": [site], "public": ["corpus"]}})
        with serving(backend) as url:
            archive.export("iiif", tmp_path / "site", base_url=site, search_url=f"{url}/v1/corpora/corpus/iiif")
            requests = check_search(browser, site, f"{site}/log/manifest.json")
    assert f"{site}/log/pages/2/info.json" in requests
    assert all("/search/1?" in one for one in requests if one.startswith(url))


def test_pecias_own_page_gives_a_manifests_public_address(browser, archive):
    doc_id = add_log(archive, 1, 0)
    backend = ReviewBackend(archive.corpus, serve={"iiif": {"url": "https://library.example/pecia"}})
    with serving(backend) as url, tab(browser, url) as page:
        page.goto("/")
        page.get_by_role("link", name="log.pdf").click()
        page.get_by_role("button", name="IIIF").click()
        shown = page.get_by_label("Manifest").input_value()
    assert shown == f"https://library.example/pecia/v1/corpora/corpus/iiif/{doc_id}/manifest.json"
