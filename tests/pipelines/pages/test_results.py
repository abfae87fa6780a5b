from msgspec.structs import replace

from cluster.settings import LANES, load_settings
from pipelines.model.page import HIDDEN_TEXT, SURE_PROSE, Block, Content, PageFacts, Route
from pipelines.model.reading import Reading
from pipelines.pages.results import lane_entry
from pipelines.pages.transitions import AtJobStart, LanePolicy, next_lane
from pipelines.storage.storage import Storage
from pipelines.store.contents import Contents
from pipelines.store.follower import Follower
from pipelines.store.state import PageState
from tests.corpora import add_document, content_of, open_writer, read_page, seal_without_model

CPU = ("text", "ocr")
SCAN = Route("standard", "ocr")


def entry(lane, content, state, route=SCAN, lanes=LANES):
    return lane_entry("id", Reading(1, lane, route, content), state, LanePolicy(lanes), load_settings().reading).event


def verdict(lane, confidence, state, **fields):
    event = entry(lane, content_of("words", confidence=confidence, **fields), state)
    return event.rejected, event.due


def test_a_doubtful_reading_goes_up_the_lanes_then_to_ocr_and_the_best_one_stands():
    after_standard = PageState(SCAN, status="read", lane="standard", tried="standard", confidence=0.5)
    after_dense = PageState(SCAN, status="read", lane="standard", tried="dense", confidence=0.5)
    assert verdict("standard", 0.95, PageState(SCAN)) == (False, None)
    assert verdict("standard", 0.5, PageState(SCAN)) == (False, "dense")
    assert verdict("dense", 0.3, after_standard) == (True, "ocr")
    assert verdict("ocr", 0.7, after_dense) == (False, None)
    assert verdict("ocr", 0.4, after_dense) == (True, None)


def test_ocrs_first_reading_is_provisional_and_its_layout_can_make_the_page_dense():
    waiting, formula = PageState(SCAN, due="ocr"), Block("formula", "x + " * 20, (0.1, 0.1, 0.9, 0.2))
    assert verdict("ocr", 0.93, waiting) == (False, "standard")
    assert entry("ocr", Content(), waiting).due == "standard"  # A model may see a hand that OCR does not.
    dense = entry("ocr", Content((formula,)), waiting)
    assert (dense.due, dense.route.reasons) == ("dense", ("formulas",))
    assert entry("ocr", Content((formula,)), waiting, lanes=CPU).due is None
    assert entry("ocr", content_of("words"), waiting, route=Route("ocr", "ocr")).due is None


def test_plain_prose_that_ocr_is_sure_of_needs_no_model_unless_the_best_is_asked_for():
    waiting, sure = PageState(SCAN, due="ocr"), content_of("words", confidence=0.98)
    done = entry("ocr", sure, waiting)
    assert (done.due, done.route) == (None, Route("ocr", "ocr", (SURE_PROSE,)))
    stored = PageState(done.route, status="read", lane="ocr", tried="ocr")
    assert next_lane(stored, AtJobStart(), LanePolicy(LANES, upgrade=True)) is None
    assert next_lane(stored, AtJobStart(), LanePolicy(LANES, upgrade=True, every_scan=True)) == "standard"
    assert next_lane(stored, AtJobStart(), LanePolicy(LANES, every_scan=True)) is None

    best = load_settings(overrides={"reading": {"quality": "best"}}).reading
    assert lane_entry("id", Reading(1, "ocr", SCAN, sure), waiting, LanePolicy(LANES), best).event.due == "standard"
    assert entry("ocr", sure, waiting, route=Route("dense", "ocr")).due == "dense"
    assert entry("ocr", replace(sure, doubts=("a doubt",)), waiting).due == "standard"
    for kind in ("table", "figure", "form_field", "formula"):
        blocks = (*sure.blocks, Block(kind, "x", (0.1, 0.8, 0.9, 0.9)))
        assert entry("ocr", replace(sure, blocks=blocks), waiting).due == "standard"


def test_a_dispute_with_ocr_is_never_hidden_by_going_back_to_ocrs_reading():
    by_ocr = PageState(SCAN, "standard", reading=7, status="read", lane="ocr", tried="ocr", confidence=0.99)
    disputed = PageState(SCAN, "dense", status="read", lane="standard", confidence=0.7, earlier_ocr=(1, 7))
    assert verdict("standard", 0.3, by_ocr) == (True, "dense")
    assert verdict("standard", 0.7, by_ocr, disputed=True) == (False, "dense")
    assert verdict("dense", 0.3, disputed) == (True, None)
    assert verdict("dense", 0.98, disputed) == (False, None)


def test_ocrs_reading_can_be_fetched_for_a_model_whether_it_stands_or_is_replaced_or_sealed(tmp_path):
    def by_ocr():
        place = Follower(Storage(tmp_path)).catalogue.documents[doc_id].pages[39].ocr_reading
        return Contents(Storage(tmp_path)).reading(doc_id, 40, *place)

    with open_writer(tmp_path) as writer:
        doc_id = add_document(writer, "scan.pdf", 40)
        first = [read_page(writer, doc_id, page, f"seen on {page}", "ocr") for page in range(1, 41)][-1]
        for lane in (None, "standard", "dense"):
            for page in range(1, 41) if lane else ():
                read_page(writer, doc_id, page, f"by {lane}", lane)
            assert by_ocr().id == first.id
            seal_without_model(writer, tmp_path, doc_id)
            writer.checkpoint()
            assert [block.text for block in by_ocr().content.blocks] == ["seen on 40"]


def test_a_page_that_is_read_from_its_pixels_keeps_its_comments_and_the_word_that_it_hides_text():
    comment, route = Block("footnote", "Comment: see the invoice", (0, 0, 1, 1)), Route("ocr", "ocr", (HIDDEN_TEXT,))
    reading = Reading(1, "ocr", route, content_of("words"), PageFacts(1, 1, notes=(comment,)))
    event, body = lane_entry("id", reading, PageState(route, "ocr"), LanePolicy(CPU), load_settings().reading)
    assert event.hidden_text
    assert b"see the invoice" in body
