"""`pecia eval` and `pecia compare`: how well a configuration reads, against ground truth or beside a candidate."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean

from msgspec import Struct
from rich.console import Console
from rich.table import Table

from cluster.errors import UsageError
from cluster.settings import Lane
from jobs.cli.output.terminal import counted, printable
from jobs.evaluation.scores import Scores, score
from pipelines.layout.markdown import to_markdown
from pipelines.model.reading import Reading
from pipelines.sources.files import DiscoveredSource
from pipelines.storage.storage import Storage
from pipelines.store.contents import Contents
from pipelines.store.follower import Follower
from pipelines.store.selection import past_readings

TRUTH_SUFFIXES = (".md", ".txt")
WORST_SHOWN = 5


class FileScore(Struct, frozen=True, omit_defaults=True):
    document: str
    scores: Scores
    lanes: dict[Lane, int]
    page: int | None = None  # Of a checked page, which is scored by itself.

    @property
    def name(self) -> str:
        return f"{self.document}, page {self.page}" if self.page else self.document


class Evaluation(Struct, frozen=True):
    mean: Scores
    lanes: dict[Lane, int]  # Pages.
    files: list[FileScore]  # Worst first.


class Side(Struct, frozen=True):
    model: str
    confidence: float
    low_confidence: int
    failed: int
    seconds_per_page: float


class Comparison(Struct, frozen=True):
    pages: int
    current: Side
    candidate: Side
    agreement: Scores
    most_different: list[tuple[str, int]]  # Document and page.


def read_truths(found: Sequence[DiscoveredSource]) -> dict[str, str]:
    """By source key, for those that have NAME.md or NAME.txt beside them."""
    truths = {}
    for one in found:
        source = Path(one.files[0].address).parent if one.volume else Path(one.files[0].address)
        stem = source.name if one.volume else source.stem
        if file := next(filter(Path.is_file, (source.with_name(stem + end) for end in TRUTH_SUFFIXES)), None):
            try:
                truths[one.source.key] = file.read_text("utf-8-sig")
            except OSError as error:
                raise UsageError(f"cannot read {file}: {error.strerror}") from None
            except UnicodeDecodeError:
                raise UsageError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    if not truths:
        raise UsageError("no source has its ground truth beside it: NAME.md or NAME.txt for NAME.pdf")
    return truths


def evaluate(storage: Storage, truths: dict[str, str]) -> Evaluation:
    catalogue, contents, files = Follower(storage).catalogue, Contents(storage), []
    for key, truth in truths.items():
        state = catalogue.sources[key]
        document = catalogue.documents.get(state.doc_id or "")
        readings = contents.readings(document, range(1, len(document.pages) + 1)) if document else []
        markdown = "\n\n".join(to_markdown(reading.content.blocks) for reading in readings)
        files.append(FileScore(state.source.name, score(truth, markdown), Counter(one.lane for one in readings)))
    return evaluation_of(files)


def evaluation_of(files: Sequence[FileScore]) -> Evaluation:
    lanes = sum((Counter(file.lanes) for file in files), Counter[Lane]())
    return Evaluation(_mean(file.scores for file in files), lanes, sorted(files, key=lambda file: file.scores.text))


def compare(storage: Storage, low_confidence: float) -> list[Comparison]:
    """One for each pair of models that have read the same pages."""
    contents = Contents(storage)
    trials: dict[tuple[str, str], list[tuple[str, Reading, Reading]]] = defaultdict(list)
    for document in (one for one in Follower(storage).catalogue.documents.values() if one.current):
        past = sorted(past_readings(contents, document).values(), key=lambda reading: reading.at)
        tried = {(one.page, one.content.model): one for one in past if one.candidate}
        pages = sorted({page for page, _ in tried if document.pages[page - 1].status})
        # The lane's own reading may since have given way to a higher lane's.
        own = {(one.page, one.lane): one for one in (*past, *contents.readings(document, pages)) if not one.candidate}
        for candidate in tried.values():
            if current := own.get((candidate.page, candidate.lane)):
                trials[current.content.model, candidate.content.model].append((document.title, current, candidate))
    if not trials:
        raise UsageError("no candidate model has read a page of this corpus; set lanes.candidate.share and run a job")
    return [_comparison(trial, low_confidence) for trial in trials.values()]


def print_evaluation(console: Console, result: Evaluation) -> None:
    table = Table("", "text", "words", "tables", "pages by lane", box=None, pad_edge=False, header_style="dim")
    unit = "page" if result.files[0].page else "file"
    rows = [(f"mean of {counted(len(result.files), unit)}", result.mean, result.lanes)]
    rows += [(printable(file.name), file.scores, file.lanes) for file in result.files[:WORST_SHOWN]]
    for name, scores, lanes in rows:
        table.add_row(name, *_figures(scores), ", ".join(f"{n:,} {lane}" for lane, n in lanes.items()))
    console.print(table)
    if len(result.files) > WORST_SHOWN:
        console.print(f"These are the worst {WORST_SHOWN}. --json lists all.")


def print_comparison(console: Console, result: Comparison) -> None:
    table = Table(counted(result.pages, "page"), "current", "candidate", box=None, pad_edge=False, header_style="dim")
    for title, field, style in (
        ("model", "model", ""),
        ("mean confidence", "confidence", ".3f"),
        ("low in confidence", "low_confidence", ","),
        ("failed", "failed", ","),
        ("seconds a page", "seconds_per_page", ".2f"),
    ):
        table.add_row(title, *(format(getattr(side, field), style) for side in (result.current, result.candidate)))
    console.print(table)
    console.print("Agreement: text {}, words {}, tables {}".format(*_figures(result.agreement)))
    pages = "; ".join(f"{printable(name)}, page {page}" for name, page in result.most_different)
    console.print(f"Most different: {pages}\n")


def _comparison(trial: Sequence[tuple[str, Reading, Reading]], low_confidence: float) -> Comparison:
    def side(readings: Sequence[Reading]) -> Side:
        return Side(
            model=readings[0].content.model or "(failed before it replied)",
            confidence=mean(0.0 if one.error else one.content.confidence for one in readings),
            low_confidence=sum(one.content.confidence < low_confidence for one in readings if not one.error),
            failed=sum(one.status == "failed" for one in readings),
            seconds_per_page=mean(one.timings.read_s for one in readings),
        )

    scores = [score(to_markdown(ours.content.blocks), to_markdown(theirs.content.blocks)) for _, ours, theirs in trial]
    worst = sorted(zip(scores, trial, strict=True), key=lambda pair: pair[0].text)[:WORST_SHOWN]
    sides = side([current for _, current, _ in trial]), side([candidate for _, _, candidate in trial])
    return Comparison(len(trial), *sides, _mean(scores), [(name, reading.page) for _, (name, reading, _) in worst])


def _mean(all_scores: Iterable[Scores]) -> Scores:
    scores = list(all_scores)
    tables = [one.tables for one in scores if one.tables is not None]
    return Scores(mean(one.text for one in scores), mean(one.words for one in scores), mean(tables) if tables else None)


def _figures(scores: Scores) -> list[str]:
    return ["-" if value is None else f"{value:.3f}" for value in (scores.text, scores.words, scores.tables)]
