"""`pecia align`: word boxes for a vision model's readings, from OCR of the same pages. The model is not needed."""

from functools import cache, partial

from msgspec.structs import replace

from cluster.placement.hardware import usable_cpus
from cluster.settings import VISION_LANES, ReadingSettings
from pipelines.indexing.in_process import finish_indexing
from pipelines.job_records.records import now
from pipelines.model.page import Block, Route
from pipelines.model.reading import Reading, new_reading_id
from pipelines.pages.shards import Shard, shards_of
from pipelines.pages.steps import Steps
from pipelines.readers.ocr.reader import OcrReader
from pipelines.readers.ocr.scan import Scan
from pipelines.readers.vision.align import align
from pipelines.runtimes.process_pool import ProcessPool
from pipelines.storage.storage import Storage
from pipelines.store.contents import Contents
from pipelines.store.events import read_entry
from pipelines.store.known_sources import found_again
from pipelines.store.selection import Selection, select
from pipelines.store.writer import Writer


def add_word_boxes(writer: Writer, storage: Storage, steps: Steps, doc_ids: frozenset[str] | None) -> tuple[int, int]:
    """How many pages lacked boxes, and how many of them have some now."""
    contents, lacking, mended = Contents(storage), 0, 0
    with ProcessPool(usable_cpus()) as workers:
        for doc_id in sorted(doc_ids or writer.catalogue.whole.doc_ids):
            document = writer.catalogue.documents[doc_id]
            selections = (Selection(lane=lane, doc_ids=frozenset([doc_id])) for lane in VISION_LANES)
            chosen = (reading for one in selections for _, reading in select(writer.catalogue, contents, one))
            readings = sorted(filter(_lacks_boxes, chosen), key=lambda reading: reading.page)
            if not readings:
                continue
            shards = shards_of(found_again(document, storage), document.inspection, [one.page for one in readings], 1)
            for reading, words in zip(readings, workers.map(partial(_ocr, steps), shards), strict=True):
                aligned = replace(reading, content=align(reading.content, words or ()), id=new_reading_id(), at=now())
                state = document.pages[reading.page - 1]
                if aligned.content != reading.content:
                    writer.commit([read_entry(doc_id, aligned, replaces=reading.id, low=state.low, due=state.due)])
                    mended += 1
            lacking += len(readings)
    finish_indexing(writer, storage)
    return lacking, mended


def _lacks_boxes(reading: Reading) -> bool:
    return reading.status == "read" and not any(block.lines for block in reading.content.blocks)


def _ocr(steps: Steps, shard: Shard) -> tuple[Block, ...]:
    _, scan = steps.render(shard, shard.pages[0], Route("ocr", "ocr"), "ocr")
    return _reader(steps.settings.reading).read(scan).blocks if isinstance(scan, Scan) else ()


@cache
def _reader(settings: ReadingSettings) -> OcrReader:
    return OcrReader(settings)
