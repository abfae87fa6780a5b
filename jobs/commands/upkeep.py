"""Commands that look after an installation or a corpus."""

from contextlib import nullcontext
from typing import Annotated

import typer
from typer import Option

from jobs.commands import options
from jobs.commands.options import settings_from, terminal


def pull(config: options.Config = None, lanes: options.Lanes = None, languages: options.Languages = None) -> None:
    """Download the models that the settings need on this hardware, so that jobs need no network."""
    from cluster.hardware import local_hardware
    from cluster.plan import choose_lanes
    from jobs.models import pull

    settings = settings_from(config, lanes=lanes, languages=languages)
    chosen = settings.lanes.use or choose_lanes(settings, local_hardware(settings.cluster))[0]
    for name, model in pull(settings, settings.search.embedder, chosen, terminal().err.print).items():
        terminal().out.print(f"{name}: {model.folder}")


def verify(
    corpus: options.CorpusFolder,
    repair: Annotated[bool, Option("--repair", help="Rebuild what can be derived from other files.")] = False,
) -> None:
    """Check that a corpus's sealed files hold every page once, and that its indexes match its chunks."""
    from jobs.summary import FINISHED_WITH_FAILURES
    from jobs.terminal import printable
    from pipelines.store.contents import Contents
    from pipelines.store.follower import Follower
    from pipelines.store.storage import Storage
    from pipelines.store.verify import verify

    storage, out = Storage(corpus), terminal().out
    follower = Follower(storage)
    with storage.lock() if repair else nullcontext():
        follower.refresh()
        found = list(verify(follower.catalogue, Contents(storage), repair))
    for damage in found:
        out.print(f"{printable(damage.document)}: {damage.file} {damage.problem}{'; rebuilt' * damage.repaired}")
    if not all(damage.repaired for damage in found):
        raise typer.Exit(FINISHED_WITH_FAILURES)
    out.print("The corpus is sound.")
