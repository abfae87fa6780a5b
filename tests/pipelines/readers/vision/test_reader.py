import asyncio
import math

import pytest
from msgspec.structs import replace

from cluster.errors import PeciaError
from pipelines.layout.markdown import to_text
from pipelines.readers.vision.engine import Delta, EngineDeadError, EngineError, EngineOutOfMemoryError
from pipelines.readers.vision.known_page import TEXT, draw_known_page, is_known_text
from pipelines.readers.vision.reply import Reply
from tests import scans
from tests.pdfs import Pdf
from tests.pipelines.readers.vision.scripted import (
    INVENTION,
    PARAGRAPHS,
    TOKEN_CHARACTERS,
    Scripted,
    diary_reply,
    diary_view,
    marker,
    read,
    reader_of,
    viewed,
)

KNOWN_PLACE = marker((0.11, 0.1, 0.87, 0.26))


def test_a_good_reply_is_asked_for_once_and_credited():
    reader = reader_of(diary_reply())
    content = asyncio.run(reader.read(diary_view()))
    assert [block.text for block in content.blocks] == list(PARAGRAPHS)
    assert (content.model, content.revision, content.raw) == ("scripted", "7", diary_reply())
    assert reader.engine.changes == [{}]
    assert reader.tokens == math.ceil(len(diary_reply()) / TOKEN_CHARACTERS)


@pytest.mark.parametrize(
    "bad", [Scripted("again and " * 3000, "length"), Scripted("The survey", "length"), "![text](1,2,3,4)", ""]
)
def test_a_broken_reply_is_asked_for_again_at_rising_temperature(bad):
    reader = reader_of(bad, bad, diary_reply())
    assert asyncio.run(reader.read(diary_view())).doubts == ()
    _, second, third = reader.engine.changes
    assert 0 < second["temperature"] < third["temperature"]


def test_the_best_of_the_broken_replies_is_kept_and_marked():
    content = read(diary_view(), *(Scripted(diary_reply(PARAGRAPHS[:n]), "length") for n in (1, 2, 0)))
    assert len(content.blocks) == 2
    assert content.doubts[0] == "the model's reply was cut off"
    assert 0 < content.confidence <= 0.3


def test_a_contradicted_reading_is_left_to_the_next_lane():
    reader = reader_of(diary_reply([INVENTION]))
    assert asyncio.run(reader.read(diary_view())).confidence < 0.5
    assert len(reader.engine.changes) == 1


def test_finding_nothing_on_a_nearly_bare_page_is_doubted_but_not_retried():
    reader = reader_of("")
    content = asyncio.run(reader.read(viewed(Pdf().text(300, 400, "xiv", 14).scanned())))
    assert (content.blocks, content.confidence, len(reader.engine.changes)) == ((), 0, 1)


def test_confidence_follows_the_tokens_probabilities():
    content = read(diary_view(scanned=True), Scripted(diary_reply(), logprob=math.log(0.7)))
    assert [content.confidence, *(block.confidence for block in content.blocks)] == pytest.approx([0.7] * 4)
    assert content.doubts == ("the model was unsure of its words",)


def test_each_span_of_a_reply_has_its_own_likelihood():
    reply = Reply()
    reply.add(Delta("boxesword", 2, (-3.0, -0.1)))
    reply.add(Delta(" more", 1))
    assert [reply.likelihood(*span) for span in ((0, 5), (5, 9), (9, 14))] == [math.exp(-3), math.exp(-0.1), 1]


def test_tokens_that_come_together_are_placed_by_their_lengths():
    reply = Reply()
    reply.add(Delta("<loc_412><loc_77>On it", 4, (-3.0, -3.0, -0.1, -0.1), lengths=(9, 8, 2, 3)))
    reply.add(Delta("a b<loc_412><loc_77>", 4, (-0.1, -0.1, -3.0, -3.0), lengths=(1, 2, 9, 8)))
    assert reply.likelihood(17, 25) == pytest.approx(math.exp(-0.1))
    assert reply.likelihood(25, 42) == pytest.approx(math.exp(-3))


def test_a_cut_off_image_file_is_doubted():
    content = read(replace(diary_view(), truncated=True), diary_reply())
    assert content.doubts == ("part of the image file is missing",)
    assert content.confidence < 0.85


def test_running_out_of_memory_does_not_use_up_an_attempt():
    reader = reader_of(*[EngineOutOfMemoryError("full")] * 3, diary_reply())
    assert asyncio.run(reader.read(diary_view())).doubts == ()
    assert reader.engine.changes == [{}] * 4


def test_a_dead_engine_is_raised_even_after_a_reply():
    with pytest.raises(EngineDeadError):
        read(diary_view(), Scripted(diary_reply(), "length"), EngineDeadError())


def test_a_failed_request_is_raised_unless_there_is_an_earlier_reply():
    with pytest.raises(EngineError):
        read(diary_view(), EngineError())
    assert len(read(diary_view(), Scripted(diary_reply(), "length"), EngineError()).blocks) == 3


def test_the_known_page_shows_its_text():
    content = scans.ocr_reader().read(scans.scan_of(draw_known_page().convert("L")))
    assert is_known_text(to_text(content.blocks))


def test_the_self_test_passes_a_model_that_misses_a_letter():
    reader = reader_of(KNOWN_PLACE + TEXT.replace("Harbour", "Harbor"))
    asyncio.run(reader.self_test())
    assert len(reader.engine.changes) == 1


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (KNOWN_PLACE + INVENTION * 2, "it read 'Quarterly"),
        (marker((0.2, 0.6, 0.9, 0.9)) + TEXT, "more than the ink"),
        (Scripted("!" * 9000, "length"), "loop"),
        (EngineDeadError("no such kernel"), "no such kernel"),
    ],
)
def test_the_self_test_fails_with_its_reason(reply, reason):
    with pytest.raises(PeciaError, match=f"scripted failed its self-test.*{reason}"):
        asyncio.run(reader_of(reply).self_test())
