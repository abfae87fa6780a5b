"""What a reviewer and a project's lead do all day in the web page, in Chromium."""

import re
import unicodedata

import pytest
from pydantic import SecretStr

from pipelines.job_records.orders import Order
from pipelines.model.page import Content
from pipelines.readers.vision.formats.tables import Cell, table_block
from tests.browser import share_of
from tests.corpora import add_document, content_of, open_writer, read_page
from tests.reviewing import ReviewBackend, add_file, read_as
from tests.running import write_pdf
from tests.serve_apps.web.visits import KEY, press, visiting

expect = pytest.importorskip("playwright.sync_api").expect

BOX = (0.1, 0.1, 0.9, 0.3)
MERGED = [[Cell("Landings", True, colspan=2)], [Cell("Cod"), Cell("12")], [Cell("Ling"), Cell("7")]]
SHAPE = "rows => rows.map(row => [...row.cells].map(c => `${c.textContent}/${c.rowSpan}/${c.colSpan}`).join(' '))"


def one_page(tmp_path, content):
    """Returns a backend and the page's address."""
    with open_writer(tmp_path / "archive") as writer:
        doc_id = add_file(writer, write_pdf(tmp_path / "a.pdf", ["Landings"]), survey=False)
        read_as(writer, doc_id, 1, content)
    return ReviewBackend(tmp_path / "archive"), f"archive/documents/{doc_id}/pages/1"


def test_accepting_waits_for_the_image_and_any_earlier_state_comes_back(browser, tmp_path):
    served, address = one_page(tmp_path, content_of("the fog bcll", confidence=0.5))
    with visiting(browser, served) as page:
        held = []
        page.route("**/image?side=1800", lambda route: held.append(route))
        with page.expect_request("**/image?side=1800"):
            page.goto(f"/#/{address}")
        expect(page.get_by_role("button", name="Accept")).to_be_disabled()
        held[0].continue_()
        press(page, "Accept")
        expect(page.get_by_text("Accepted by local")).to_be_visible()
        press(page, "Correct")
        page.get_by_label("Block 1: text").fill("the fog bell")
        press(page, "Save correction")
        for state, text, badge in (("OCR, 50%", "bcll", "Low confidence"), ("the fog bell", "bell", "Checked")):
            press(page, "Earlier states")
            page.get_by_label(re.compile(state)).first.check()
            press(page, "Restore")
            expect(page.locator(".panel .badge")).to_have_text(badge)
            expect(page.locator(".reading")).to_contain_text(text)
            assert served.corpus("archive").search_all(f'"{text}"').total == 1


def test_a_table_keeps_its_merged_cells_through_another_type_and_can_be_reshaped(browser, tmp_path):
    with visiting(browser, *one_page(tmp_path, Content((table_block(MERGED, BOX),)))) as page:

        def at(cell, *tools):
            page.get_by_label(cell).click()
            for tool in tools:
                press(page, tool)

        def saved():
            press(page, "Save correction")
            expect(page.locator(".reading table")).to_be_visible()
            return page.locator(".reading tr").evaluate_all(SHAPE)

        press(page, "Correct")
        for kind in ("paragraph", "table"):
            page.get_by_label("Block 1: type").select_option(kind)
        at("row 2, cell 1", "Add a column after", "Merge with the cell below")
        assert saved() == ["Landings/1/3", "Cod Ling/2/1 /1/1 12/1/1", "/1/1 7/1/1"]
        press(page, "Correct")
        at("row 2, cell 2", "Remove the column")
        at("row 2, cell 1", "Split the cell", "Add a row above")
        page.get_by_label("row 2, cell 1").fill("Hake")
        at("row 2, cell 1", "Merge with the next cell")
        at("row 4, cell 1", "Remove the row")
        assert saved() == ["Landings/1/2", "Hake/1/2", "Cod Ling/1/1 12/1/1"]


def test_two_editors_changes_are_merged_and_a_clash_is_shown_and_can_be_settled(browser, tmp_path):
    with visiting(browser, *one_page(tmp_path, content_of("one\ntwo\nthree"))) as page:
        rival = page.context.new_page()

        def both_edit(own, theirs):
            page.reload()
            rival.goto(page.url)
            rival.reload()
            for tab, (block, text) in ((page, own), (rival, theirs)):
                press(tab, "Correct")
                tab.get_by_label(f"Block {block}: text").fill(text)
            press(rival, "Save correction")
            expect(rival.locator(".reading")).to_contain_text(theirs[1])
            press(page, "Save correction")

        both_edit((1, "first"), (2, "second"))
        expect(page.locator(".words")).to_have_text(["first", "second", "three"])
        both_edit((3, "mine"), (3, "hers"))
        expect(page.get_by_label("Their change").locator("ins")).to_have_text("hers")
        press(page, "Save mine where we differ")
        expect(page.locator(".words")).to_have_text(["first", "second", "mine"])
        both_edit((3, "mine again"), (3, "hers again"))
        expect(page.get_by_label("Their change")).to_be_visible()
        page.once("dialog", lambda dialog: dialog.accept())
        press(page, "Cancel")
        expect(page.locator(".reading")).to_contain_text("hers again")
        press(page, "Correct")
        page.get_by_label("Block 3: text").fill("third")
        press(page, "Save correction")
        expect(page.locator(".words")).to_have_text(["first", "second", "third"])


def test_a_sideways_page_is_set_upright_with_its_outlines_and_an_arabic_table_starts_at_the_right(browser, tmp_path):
    content = Content((table_block([[Cell("الاسم"), Cell("العدد")]], BOX),), rotation=90)
    with visiting(browser, *one_page(tmp_path, content)) as page:
        expect(page.get_by_role("button", name="Accept")).to_be_enabled()
        sheet = page.locator(".sheet")
        assert sheet.bounding_box()["width"] > sheet.bounding_box()["height"]
        assert share_of(sheet.locator("img"), sheet) == pytest.approx((0, 0, 1, 1), abs=0.01)
        assert share_of(page.locator(".outline"), sheet) == pytest.approx((0.7, 0.1, 0.9, 0.9), abs=0.01)
        first, second = (cell.bounding_box()["x"] for cell in page.locator(".reading td").all())
        assert first > second


def test_turning_a_page_stays_in_review_and_a_page_is_exported(browser, backend):
    with visiting(browser, backend, "archive/review") as page:
        page.locator(".case").first.click()
        page.get_by_role("link", name="Next page").click()
        expect(page.locator(".reading")).to_contain_text("calm and clear")
        expect(page.get_by_role("button", name="Next to review")).to_be_visible()
        press(page, "Export")
        page.get_by_label("Plain text").check()
        with page.expect_download() as download:
            press(page, "Download")
        assert download.value.path().read_text().strip().split("\n\n")[1:] == ["calm and clear"]


def test_a_locked_pdf_takes_its_password_in_the_page_to_be_read_and_to_be_shown(browser, tmp_path):
    with open_writer(tmp_path / "archive") as writer:
        locked = add_file(writer, write_pdf(tmp_path / "locked.pdf", ["Coal."], password="sésame"))
        read = add_file(
            writer, write_pdf(tmp_path / "read.pdf", ["Oil."], password="sésame"), True, (SecretStr("sésame"),)
        )
    served = ReviewBackend(tmp_path / "archive")
    with visiting(browser, served, f"archive/documents/{locked}") as page:
        expect(page.locator(".notice")).to_contain_text("password")
        assert "--" not in page.locator("main").inner_text()
        page.get_by_label("The file's password").fill("sésame")
        press(page, "Read it")
        expect(page.locator("#toasts")).to_contain_text("handed in")
        assert served.jobs("archive")[0].order.documents == (locked,)

        page.goto(f"/#/archive/documents/{read}/pages/1")
        page.get_by_label("The file's password").fill("wrong")
        press(page, "Show the page")
        expect(page.locator(".sheet")).to_contain_text("does not open")
        page.get_by_label("The file's password").fill("sésame")
        press(page, "Show the page")
        expect(page.locator(".sheet img")).not_to_have_js_property("naturalWidth", 0)
        page.reload()
        expect(page.get_by_label("The file's password")).to_be_visible()


def test_a_job_names_the_files_that_it_could_not_read(browser, backend):
    job = backend.submit("archive", Order(documents=("any",)), "local")
    backend.update(job.id, state="done_with_failures", files_failed=3, failed_files=["torn.pdf", "Box 7"])
    with visiting(browser, backend, "archive/jobs") as page:
        expect(page.locator(".job")).to_contain_text("3 files could not be read:torn.pdfBox 7And 1 more.")


def test_the_place_in_a_list_the_filter_and_what_was_typed_are_kept(browser, tmp_path):
    with open_writer(tmp_path / "archive") as writer:
        doc_id = add_document(writer, unicodedata.normalize("NFD", "Phare d'été.pdf"), 40)
        add_document(writer, "other.pdf", 1)
        for number in range(1, 41):
            read_page(writer, doc_id, number, f"The bell rang on day {number}.")
    with visiting(browser, ReviewBackend(tmp_path / "archive"), "archive") as page:
        page.get_by_label("Filter by name").fill("ÉTÉ ")
        expect(page.locator(".document")).to_have_count(1)
        page.get_by_role("link", name="Ask", exact=True).click()
        page.get_by_label("Question").fill("bell")
        page.get_by_role("link", name="Every match").click()
        press(page, "Show more")
        page.locator(".passage").nth(33).click()
        expect(page.locator(".reading")).to_contain_text("day 34")
        for step in (page.go_back, page.reload):
            step()
            expect(page.locator(".passage").nth(33)).to_be_in_viewport()
            if step == page.go_back:
                assert "name=" in page.get_by_role("link", name="Documents").get_attribute("href")


def test_a_source_is_picked_from_a_list_of_folders_and_an_upload_whose_job_failed_is_tried_again(browser, tmp_path):
    (tmp_path / "sources/Box 1/Letters").mkdir(parents=True)
    (tmp_path / "sources/out").symlink_to(tmp_path)
    served = ReviewBackend(tmp_path / "archive", serve={"roots": {"archive": [str(tmp_path / "sources")]}})
    with visiting(browser, served) as page:
        press(page, "Pick a source")
        expect(page.get_by_label("Folders").get_by_role("button")).to_have_text(["Box 1"])
        for name in ("Box 1", "Letters", "Up"):
            press(page, name)
        expect(page.get_by_label("Folder, file or glob")).to_have_value(str(tmp_path / "sources/Box 1"))
        press(page, "Cancel")
        assert page.request.get(f"/v1/corpora/archive/folders?under={tmp_path}").status == 403

        page.route("**/archive/jobs", lambda route: route.abort(), times=1)
        page.locator("input[type=file]").set_input_files({"name": "a.pdf", "mimeType": "", "buffer": b"%PDF-"})
        press(page, "Try again")
        expect(page.locator(".job")).to_contain_text("a.pdf")
        assert len(list((tmp_path / "archive/uploads").iterdir())) == 1


def test_a_document_is_closed_and_opened_and_signing_out_clears_every_tab(browser, backend):
    with visiting(browser, backend, "archive", f"ann {KEY} write+restricted *") as page:
        page.get_by_label("Key").fill(KEY)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="log.pdf").click()
        press(page, "Restrict")
        page.get_by_label("Last closed day").fill("2999-01-31")
        page.get_by_role("dialog").get_by_role("button", name="Restrict").click()
        expect(page.locator(".heading")).to_contain_text("Restricted until 2999-01-31")
        assert backend.corpus("archive").status().documents == 1
        press(page, "Lift restriction")
        expect(page.get_by_role("button", name="Restrict", exact=True)).to_be_visible()

        other = page.context.new_page()
        other.goto("/#/archive/ask?q=fog bcll rang")
        expect(other.locator(".passage").first).to_contain_text("fog bcll")
        press(page, "Sign out")
        expect(other.get_by_role("dialog")).to_be_visible()
        other.keyboard.press("Escape")
        expect(other.get_by_role("dialog")).to_be_visible()
        expect(other.locator("main")).to_be_empty()
