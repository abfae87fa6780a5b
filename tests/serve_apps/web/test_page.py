"""The web page in Chromium, over a real corpus and without Ray."""

import re

import httpx
import pytest

from examples.archive import BYLAWS, typeset
from pipelines.job_records.orders import Order
from pipelines.model.page import Block, Content, Route
from pipelines.readers.vision.formats.tables import Cell, table_block
from tests.backends import serving
from tests.browser import share_of
from tests.corpora import add_document, content_of, open_writer
from tests.questions import ScriptedWriter, add_read
from tests.reviewing import ReviewBackend, add_file, fail_page, read_as
from tests.serve_apps.web.visits import GUEST, KEY, press, visiting

expect = pytest.importorskip("playwright.sync_api").expect

HOSTILE = "<img src=x onerror=alert(1)>"


def tab_to(page, locator):
    expect(locator).to_be_visible()
    for _ in range(40):
        if locator.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"the Tab key never reaches {locator}")


def test_hostile_text_and_names_stay_text_in_every_view(browser, tmp_path):
    name, box = f"{HOSTILE}#?%\"'.pdf", (0.1, 0.5, 0.9, 0.6)
    typeset(BYLAWS * 2).save(tmp_path / name)
    blocks = (
        *content_of(
            f"The fog bell {HOSTILE} was rung by hand. <script>alert(1)</script> [a](javascript:alert(1))"
        ).blocks,
        *(Block(kind, HOSTILE, box, description=HOSTILE) for kind in ("heading", "list", "code", "figure")),
        table_block([[Cell(HOSTILE), Cell("=HYPERLINK(A1)")]], box),
        Block("table", "a", box, html=f'<table><tr><td onclick="alert(1)">{HOSTILE}a</td></tr></table>'),
        Block("formula", rf"\href{{javascript:alert(1)}}{{x}} \style{{color:red}}{{y}} \text{{{HOSTILE}}}", box),
    )
    with open_writer(tmp_path / HOSTILE) as writer:
        doc_id = add_file(writer, tmp_path / name, survey=False)
        described = add_document(writer, "described.pdf", 1, identifier=HOSTILE, fields={HOSTILE: HOSTILE})
        content = Content(blocks, 0.5, (HOSTILE,), model=HOSTILE, language=HOSTILE)
        read_as(writer, doc_id, 1, content, route=Route("ocr", "ocr", (HOSTILE,)))
        fail_page(writer, doc_id, 2, HOSTILE)
    backend = ReviewBackend(tmp_path / HOSTILE, writer=ScriptedWriter(f"By hand {HOSTILE}."))
    backend.dashboard_url = "javascript:alert(1)"
    job = backend.submit(HOSTILE, Order(documents=(doc_id,), name=HOSTILE), HOSTILE)
    backend.update(job.id, state="failed", error=HOSTILE)
    backend.printed[job.id] = HOSTILE

    with visiting(browser, backend) as page:
        page.on("dialog", lambda dialog: pytest.fail(f"a script ran: {dialog.message}"))

        def is_inert(selector, address=None):
            if address:
                page.goto(f"/#/{HOSTILE}/{address}")
            expect(page.locator(selector).filter(has_text=HOSTILE).first).to_be_visible()
            planted = "body script, img[src=x], [onerror], [onclick], [href^=javascript], math [style], math [href]"
            assert page.locator(planted).count() == 0

        is_inert(".document")
        is_inert(".job", "jobs")
        press(page, "Log")
        is_inert(".log")
        is_inert(".case", "review")
        is_inert("h1", f"documents/{doc_id}")
        is_inert("dd", f"documents/{described}")
        is_inert(".notice", f"documents/{doc_id}/pages/2")
        is_inert(".answer", "ask?q=How was the fog bell rung?")
        is_inert(".quote", f"ask?mode=all&q={HOSTILE}")
        page.locator(".passage .quote").first.click()
        is_inert("td")
        expect(page.locator("math")).to_be_visible()
        press(page, "Correct")
        is_inert("textarea")
        press(page, "Save correction")
        is_inert("#toasts")
        is_inert("main > [role=alert]", f"documents/{doc_id}/pages/9")


def test_the_queue_is_worked_through_by_keyboard_alone(browser, backend):
    with visiting(browser, backend) as page:
        tab_to(page, page.get_by_role("link", name="Review"))
        page.keyboard.press("Enter")
        tab_to(page, page.locator(".case").first)
        page.keyboard.press("Enter")
        for shown, text in (("The lane timed out", "Typed in by hand"), ("fog bcll", "the fog bell rang")):
            expect(page.locator(".panel")).to_contain_text(shown)
            for key in ("e", "Control+a"):
                page.keyboard.press(key)
            page.keyboard.type(text)
            page.keyboard.press("Control+Enter")
        expect(page.locator(".reading")).to_contain_text("calm and clear")
        expect(page.get_by_role("button", name="Accept")).to_be_enabled()
        page.keyboard.press("a")
        expect(page.get_by_text("Nothing to review")).to_be_visible()

        page.go_back()
        expect(page.get_by_text("Accepted by local")).to_be_visible()
        page.keyboard.press("ArrowLeft")
        expect(page.locator(".reading")).to_contain_text("Typed in by hand")
        tab_to(page, page.get_by_role("link", name="log.pdf"))
        page.keyboard.press("Enter")
        tab_to(page, page.get_by_role("link", name="Page 1: Checked"))
        page.keyboard.press("ArrowRight")
        expect(page.get_by_role("link", name="Page 2: Checked")).to_be_focused()
        page.keyboard.press("/")
        expect(page.get_by_label("Ask this corpus")).to_be_focused()


def test_a_cell_is_corrected_and_a_rival_correction_loses_no_typing(browser, backend):
    with visiting(browser, backend) as page:
        page.get_by_role("link", name="report.pdf").click()
        page.get_by_role("link", name="Page 2").click()
        press(page, "Correct")
        rival = page.context.new_page()
        rival.goto(page.url)
        press(rival, "Correct")
        rival.get_by_label("row 2, cell 2").fill("8,122")

        page.get_by_label("row 2, cell 2").fill("8,121")
        page.get_by_role("button", name="Add a block below").last.click()
        page.keyboard.type("A note in the margin")
        page.get_by_role("button", name="Drag out its place").last.click()
        sheet = page.locator(".sheet").bounding_box()
        for share, act in ((0.2, page.mouse.down), (0.4, page.mouse.up)):
            page.locator(".drawing").hover(position={"x": share * sheet["width"], "y": share * sheet["height"]})
            act()
        press(page, "Save correction")
        expect(page.locator(".reading").get_by_role("cell", name="8,121")).to_be_visible()
        drawn = share_of(page.locator(".outline").last, page.locator(".sheet"))
        assert drawn == pytest.approx((0.2, 0.2, 0.4, 0.4), abs=0.01)
        press(page, "Machine's reading")
        expect(page.get_by_role("cell", name="8,120")).to_be_visible()

        press(rival, "Save correction")
        expect(rival.locator(".editor").get_by_role("alert")).to_contain_text(
            "Someone else has changed the same blocks"
        )
        rival.on("dialog", lambda dialog: dialog.dismiss())
        with rival.expect_event("dialog"):
            rival.get_by_role("link", name="Jobs").click()
        expect(rival).to_have_url(page.url)
        expect(rival.get_by_label("row 2, cell 2")).to_have_value("8,122")


def test_dropped_files_make_one_job_and_a_document_is_exported(browser, backend):
    with visiting(browser, backend, "empty") as page:
        expect(page.get_by_text("No documents yet")).to_be_visible()
        drop = """() => {
            const dataTransfer = new DataTransfer();
            for (const name of ["a #1.pdf", "b.pdf"]) dataTransfer.items.add(new File(["%PDF-"], name));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }"""
        page.evaluate(drop)
        press(page, "Stop")
        expect(page.locator(".job")).to_contain_text("Stopped")
        (job,) = backend.jobs("empty")
        assert [source.rpartition("/")[2] for source in job.sources] == ["a #1.pdf", "b.pdf"]

        page.get_by_label("Corpus", exact=True).select_option("archive")
        page.get_by_role("link", name="report.pdf").click()
        expect(page.get_by_role("heading", name="report.pdf")).to_be_visible()
        press(page, "Export")
        page.get_by_label("Plain text").check()
        page.get_by_role("textbox", name="Pages").fill("two")
        press(page, "Download")
        expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("two")
        page.get_by_role("textbox", name="Pages").fill("2")
        with page.expect_download() as download:
            press(page, "Download")
        assert download.value.path().read_text().startswith("Landings")


def test_a_key_opens_the_address_that_was_asked_for(browser, backend):
    with visiting(browser, backend, "archive/review", f"ann {KEY} write *; guest {GUEST} read archive") as page:

        def sign_in(key):
            page.get_by_label("Key").fill(key)
            page.keyboard.press("Enter")

        sign_in("wrong")
        expect(page.get_by_text("does not know this key")).to_be_visible()
        sign_in(GUEST)
        page.locator(".case").last.click()
        expect(page.locator(".reading")).to_contain_text("calm and clear")
        expect(page.locator(".sheet img")).not_to_have_js_property("naturalWidth", 0)
        expect(page.get_by_role("button", name="Correct")).to_have_count(0)
        assert GUEST not in page.evaluate("() => JSON.stringify([localStorage, sessionStorage, document.cookie])")

        press(page, "Sign out")
        sign_in(KEY)
        press(page, "Correct")
        page.get_by_label("Block 1: text").fill("calm and cold")
        page.context.clear_cookies()  # As when a session runs out.
        press(page, "Save correction")
        sign_in(KEY)
        press(page, "Save correction")
        expect(page.locator("#toasts")).to_contain_text("Correction saved")


def test_one_runs_page_takes_no_files_and_fits_a_phone(browser, backend):
    job = backend.submit("archive", Order(documents=("any",), name="a" * 150), "local")
    backend.update(job.id, order=None)
    backend.is_service, backend.lanes = False, ("text", "ocr", "dense")
    with visiting(browser, backend, viewport={"width": 360, "height": 700}) as page:

        def fits(selector):
            expect(page.locator(selector).first).to_be_visible()
            assert page.evaluate("() => document.documentElement.scrollWidth <= innerWidth")

        fits(".document")
        expect(page.get_by_role("button", name="Choose files")).to_have_count(0)
        press(page, "Stop")
        fits(".job >> text=Stopped")
        page.get_by_role("link", name="report.pdf").click()
        fits(".tile")
        page.get_by_role("link", name="Page 2").click()
        fits(".reading")
        expect(page.get_by_role("button", name=re.compile("Send to"))).to_have_count(0)
        press(page, "Correct")
        fits(".editor")


def test_what_is_shown_outlasts_an_outage(browser, backend):
    backend.submit("archive", Order(documents=("any",)), "local")
    with visiting(browser, backend) as page:
        expect(page.locator(".document")).to_have_count(2)
        page.context.set_offline(True)
        expect(page.locator("#outage")).to_contain_text("does not answer")
        assert page.locator(".document").count() == 2
        page.context.set_offline(False)
        expect(page.locator("#outage")).to_be_empty()


def test_the_page_needs_no_key_and_serves_only_its_own_files(backend):
    with serving(backend, f"ann {KEY} write *") as url, httpx.Client(base_url=url, trust_env=False) as client:
        page = client.get("/")
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        assert "require-trusted-types-for 'script'" in page.headers["Content-Security-Policy"]
        assert "unsafe" not in page.headers["Content-Security-Policy"]
        assert client.get("/", headers={"If-None-Match": page.headers["ETag"]}).status_code == 304
        assert client.get("/static/%2e%2e/routes.py").status_code == 404


def test_a_question_is_followed_up_and_every_mention_is_marked(browser, tmp_path):
    with open_writer(tmp_path / "archive") as writer:
        pages = ["In 1886 the keeper burnt 120 gallons of oil.", "In 1887 the keeper burnt 98 gallons of oil."]
        add_read(writer, "oil.pdf", [*pages, "The bell rang, and the bells answered the bell."], identifier="LH-7")
    with visiting(
        browser, ReviewBackend(tmp_path / "archive"), "archive/ask?q=How much oil was burnt in 1887?"
    ) as page:
        expect(page.locator(".answer")).to_have_text("98 gallons")
        page.get_by_label("Follow-up").fill("And the year before?")
        press(page, "Follow up")
        expect(page.locator(".answer")).to_have_text("120 gallons")
        page.reload()
        expect(page.get_by_label("Answer", exact=True)).to_contain_text("Taken as: How much oil was burnt in 1886?")
        page.get_by_label("Earlier questions").get_by_role("link").click()
        expect(page.locator(".answer")).to_have_text("98 gallons")

        page.goto("/#/archive/ask?q=bell&mode=all")
        expect(page.get_by_role("heading", name="3 mentions on 1 page")).to_be_visible()
        expect(page.locator("mark")).to_have_text(["bell", "bells", "bell"])
        expect(page.locator(".source")).to_contain_text("LH-7")
