"""From an upload to a correction, in Chromium and on a real service."""

import pymupdf
import pytest

from examples.archive import LOG, scanned, typeset
from pipelines.layout.geometry import holds
from tests.browser import chromium, share_of, tab

expect = pytest.importorskip("playwright.sync_api").expect

BELL = "The fog bell was rung by hand for nine hours because its clockwork had seized."
FILLER = "<p>17 November 1911. Nothing to report, save rain, a light breeze and two colliers.</p>"
PAGES = 2000  # More than any machine reads before the job is stopped.


def highlighted(page, printed: pymupdf.Page) -> str:
    """The words of the typeset original that lie under the highlights on its scan."""
    expect(page.locator(".highlights mark").first).to_be_visible()
    expect(page.locator(".sheet img")).not_to_have_js_property("naturalWidth", 0)
    boxes = [share_of(mark, page.locator(".sheet img")) for mark in page.locator(".highlights mark").all()]
    shrink = pymupdf.Matrix(1 / printed.rect.width, 1 / printed.rect.height)
    words = [(tuple(pymupdf.Rect(word[:4]) * shrink), word[4]) for word in printed.get_text("words")]
    return " ".join(text for place, text in words if any(holds(box, place) for box in boxes))


@pytest.mark.ray
def test_a_scan_is_uploaded_asked_corrected_and_found_and_a_job_is_stopped(service, tmp_path):
    original = typeset([*LOG, FILLER])
    scan = scanned(original)
    for _ in range(PAGES - len(scan)):
        scan.fullcopy_page(1)
    scan.save(tmp_path / "log.pdf")
    with chromium() as browser, tab(browser, service.url) as page:
        page.goto("/#/web")
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Choose files").click()
        chooser.value.set_files(tmp_path / "log.pdf")
        expect(page.get_by_role("link", name="log.pdf")).to_be_visible()

        page.get_by_label("Ask this corpus").fill("Why was the fog bell rung by hand?")
        page.keyboard.press("Enter")
        expect(page.locator(".answer")).to_contain_text("clockwork had seized")
        expect(page.get_by_text("Updating as pages are read")).to_be_visible()
        coverage = page.locator(".coverage .muted")
        expect(coverage).not_to_have_text(coverage.inner_text())

        page.get_by_role("link", name="log.pdf, page 1 ").click()
        assert highlighted(page, original[0]) == BELL

        page.get_by_role("button", name="Correct").click()
        field = page.get_by_role("textbox").filter(has_text="clockwork")
        field.fill(field.input_value().replace("clockwork", "escapement"))
        page.get_by_role("button", name="Save correction").click()
        expect(page.get_by_text("Corrected by local")).to_be_visible()

        page.goto("/#/web/ask?mode=all")
        page.get_by_label("Question").fill("escapement")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="log.pdf, page 1 ").click()
        assert highlighted(page, original[0]) == "clockwork"

        page.get_by_role("link", name="Jobs").click()
        job = page.get_by_role("article", name="Job log.pdf")
        job.get_by_role("button", name="Stop").click()
        expect(job).to_contain_text("Stopped")

    coverage = service.api.get("/corpora/web/status").json()["coverage"]
    assert 0 < coverage["pages_searched"] < coverage["pages_total"]
