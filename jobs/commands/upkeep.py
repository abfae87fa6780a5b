"""Commands that look after an installation or a corpus."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from jobs.commands import options
from jobs.commands.options import print_json, settings_from, terminal


def pull(config: options.Config = None, lanes: options.Lanes = None, languages: options.Languages = None) -> None:
    """Download the models that the settings need on this hardware, so that jobs need no network."""
    from cluster.hardware import local_hardware
    from cluster.settings import Pool
    from jobs.models import plan_for, pull

    settings = settings_from(config, lanes=lanes, languages=languages)
    # Lanes that are named need not be able to run here, so that a cache can be filled for another machine.
    answers = bool(settings.answers.written and not settings.answers.endpoint)
    pools: list[Pool] = [*(settings.lanes.use or ())]
    if not pools:
        plan = plan_for(settings, local_hardware(settings))
        pools, answers = list(plan.served), plan.answers is not None
    if settings.lanes.candidate.share:
        pools.append("candidate")
    for name, model in pull(settings, settings.search.embedder, pools, answers, terminal().err.print).items():
        terminal().out.print(f"{name}: {model.folder}")


def doctor(
    config: options.Config = None,
    lanes: options.Lanes = None,
    address: options.Address = None,
    corpus: Annotated[Path | None, Option(metavar="DIR", help="Check this place for a corpus too.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show how the lanes fit the hardware, and check drivers, memory, models and storage."""
    from cluster.session import find_hardware
    from jobs.doctor import diagnose, print_diagnosis

    settings, out = settings_from(config, lanes=lanes, address=address), terminal().out
    diagnosis = diagnose(settings, find_hardware(settings), corpus)
    print_json(diagnosis) if as_json else print_diagnosis(out, diagnosis, settings)
    raise typer.Exit(int(any(check.result == "fault" for check in diagnosis.checks)))


def verify(
    corpus: options.CorpusFolder,
    repair: Annotated[bool, Option("--repair", help="Rebuild what can be derived from other files.")] = False,
) -> None:
    """Check that a corpus's sealed files hold every page once, and that its indexes match its chunks."""
    from jobs.repair import repair as rebuild
    from jobs.summary import FINISHED_WITH_FAILURES
    from jobs.terminal import printable
    from pipelines.store.contents import Contents
    from pipelines.store.follower import Follower
    from pipelines.store.storage import DamagedError, Storage
    from pipelines.store.verify import verify

    storage, out = Storage(corpus), terminal().out
    try:
        found = rebuild(storage) if repair else list(verify(Follower(storage).catalogue, Contents(storage), False))
    except DamagedError as error:
        out.print(str(error))
        raise typer.Exit(FINISHED_WITH_FAILURES) from None
    for damage in found:
        out.print(f"{printable(damage.document)}: {damage.file} {damage.problem}{'; rebuilt' * damage.repaired}")
    if not all(damage.repaired for damage in found):
        raise typer.Exit(FINISHED_WITH_FAILURES)
    out.print("The corpus is sound.")
