"""What the routes need from the service behind them."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, ParamSpec, Protocol, TypeVar

from cluster.settings import Lane, Settings
from pipelines.job_records.orders import Order
from pipelines.job_records.records import Action, JobRecord
from pipelines.model.reading import Reading
from pipelines.model.source import Inspection
from pipelines.storage.storage import Storage
from pipelines.store.events import Entry

if TYPE_CHECKING:
    from pipelines.corpus import Corpus
    from pipelines.extraction.extraction import Runner
    from pipelines.extraction.worker import Method

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Backend(Protocol):
    """Calls block, may come from any thread, and raise only `PeciaError`s. Access is the routes' business."""

    @property
    def settings(self) -> Settings: ...

    @property
    def dashboard_url(self) -> str | None: ...

    @property
    def lanes(self) -> tuple[Lane, ...]:
        """Those that can run here."""

    def takes_jobs(self) -> bool:
        """False under `pecia run`, where `submit` and `parse` raise ConflictError."""

    def ready(self) -> bool:
        """Whether a question would be answered without first loading models."""

    def corpora(self) -> Mapping[str, Storage]:
        """By name. It must be quick, since every request calls it on the event loop."""

    def corpus(self, name: str) -> "Corpus": ...

    def jobs(self, corpus: str) -> list[JobRecord]:
        """Newest first. Cheap enough to call every second."""

    def job(self, corpus: str, job_id: str) -> JobRecord | None: ...

    async def job_change(self, corpus: str, known: JobRecord) -> None:
        """Returns when the job may differ from `known`, and after a few seconds at the latest."""

    def submit(
        self, corpus: str, order: Order, by: str, passwords: Sequence[str] = (), idempotency_key: str | None = None
    ) -> JobRecord:
        """Refuses sources that lie outside the corpus's roots and its own uploads.

        A key that this caller has used in this corpus gives that job again, or ConflictError if the order differs.
        """

    def control(self, corpus: str, job_id: str, action: Action, passwords: Sequence[str] = ()) -> JobRecord: ...

    def logs(self, corpus: str, job_id: str) -> str: ...

    def commit(self, corpus: str, entries: Sequence[Entry]) -> list[bool]:
        """Through the corpus's writer. Says which entries were taken. Embedding and sealing follow by themselves."""

    def parse(self, data: bytes, order: Order, passwords: Sequence[str] = ()) -> tuple[Inspection, list[Reading]]:
        """Reads one file with the order's lanes, quality and languages, and stores nothing."""

    def extractor(self, needs_model: bool) -> tuple["Method", "Runner"]:
        """How an extraction finds fields here, and what runs its batches."""

    def isolated(self, step: Callable[Arguments, Result], *arguments: Arguments.args, **_: Arguments.kwargs) -> Result:
        """Runs a module's function in another process of this machine, where native code may crash or hang."""
