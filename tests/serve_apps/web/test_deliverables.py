import io
import zipfile

import openpyxl
from playwright.sync_api import expect

from tests.serve_apps.web.visits import press, visiting


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("dialog").get_by_role("button", name=button, exact=True).click()
    return io.BytesIO(download.value.path().read_bytes())


def test_fields_and_tables_are_extracted(browser, backend):
    with visiting(browser, backend, "archive") as page:
        press(page, "Extract")
        page.get_by_label("Name", exact=True).fill("document")
        page.get_by_role("dialog").get_by_role("button", name="Extract").click()
        expect(page.get_by_role("dialog")).to_contain_text("two columns named document")
        page.get_by_label("Name", exact=True).fill("=note")
        press(page, "Add a field")
        page.get_by_label("Name", exact=True).last.fill("herring")
        page.get_by_label("Type", exact=True).last.select_option("integer")
        header, *rows = openpyxl.load_workbook(downloaded(page, "Extract")).active.values
        assert [row[0] for row in rows] == ["log.pdf", "report.pdf"] and "=note" in header
        assert rows[1][header.index("herring")] == 2688

        press(page, "Extract")
        expect(page.get_by_label("Name", exact=True).last).to_have_value("herring")
        page.get_by_label("Take").select_option("tables")
        page.get_by_label("Words that the tables have").fill("herring")
        page.get_by_role("radio", name="CSV").check()
        assert b"Herring,3904,2688" in downloaded(page, "Extract").getvalue()


def test_a_deposit_and_iiif_are_exported(browser, backend):
    with visiting(browser, backend, "archive") as page:
        press(page, "Export")
        page.get_by_role("radio", name="IIIF").check()
        page.get_by_label("Where the files will be published").fill("https://library.example/iiif")
        collection = zipfile.ZipFile(downloaded(page, "Download")).read("collection.json")
        assert b"https://library.example/iiif/report/manifest.json" in collection

        press(page, "Export")
        page.get_by_role("radio", name="Deposit").check()
        assert "report/data/mets.xml" in zipfile.ZipFile(downloaded(page, "Download")).namelist()
