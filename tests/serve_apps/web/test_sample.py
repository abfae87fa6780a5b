import pytest

from tests.serve_apps.web.visits import press, visiting

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_sample_is_drawn_checked_in_order_and_reported(browser, backend):
    with visiting(browser, backend, "archive/review") as page:
        page.get_by_role("link", name="Random sample").click()
        press(page, "Draw a sample")
        press(page, "Draw")
        expect(page.get_by_text("0 of 5 sampled pages checked")).to_be_visible()
        names = page.locator(".case b").all_inner_texts()
        page.locator(".case").first.click()
        for name in names:
            expect(page).to_have_title(f"{name} · archive · Pecia")
            if name == "log.pdf, page 2":  # It failed.
                press(page, "Type it in")
                page.locator("textarea").fill("a gale from the west")
                page.keyboard.press("Control+Enter")
            else:
                press(page, "Accept")
        expect(page.get_by_role("heading", name="The sample is checked")).to_be_visible()

        page.get_by_role("link", name="Documents").click()
        expect(page.get_by_role("button", name="Export")).to_be_visible()
        press(page, "Report")
        page.get_by_label("Count pages by").fill("shelf")
        press(page, "Download")
        expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("no column 'shelf'")
        page.get_by_label("Count pages by").clear()
        with page.expect_download() as download:
            press(page, "Download")
        assert download.value.suggested_filename == "archive-report.html"
        assert "The machine read an estimated 9" in download.value.path().read_text()
