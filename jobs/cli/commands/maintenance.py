"""Commands that look after an installation or a corpus."""

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from jobs.cli.commands import options, service_options
from jobs.cli.commands.options import print_json, settings_from, terminal

REPORT_INTERVAL_S = 5.0


def pull(config: options.Config = None, lanes: options.Lanes = None, languages: options.Languages = None) -> None:
    """Download the models that the settings need on this hardware, so that jobs need no network."""
    from cluster.placement.hardware import local_hardware
    from cluster.settings import Pool
    from jobs.running.models import plan_for, pull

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
    corpus: Annotated[
        str | None, Option(parser=options.corpus_location, metavar="DIR", help="Check this place for a corpus too.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Show how the lanes fit the hardware, and check drivers, memory, models and storage."""
    from cluster.session import find_hardware
    from jobs.maintenance.doctor import diagnose, print_diagnosis

    settings, out = settings_from(config, lanes=lanes, address=address), terminal().out
    diagnosis = diagnose(settings, find_hardware(settings), corpus)
    print_json(diagnosis) if as_json else print_diagnosis(out, diagnosis, settings)
    raise typer.Exit(int(any(check.result == "fault" for check in diagnosis.checks)))


def verify(
    corpus: service_options.FolderOrName = None,
    url: service_options.OtherUrl = None,
    repair: Annotated[
        bool, Option("--repair", help="Rebuild what can be derived, and mark lost pages to be read.")
    ] = False,
    sources: Annotated[bool, Option("--sources", help="Also compare each source with its checksum.")] = False,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Check a corpus: its journal is whole, its files hold every page once, and its indexes match its chunks."""
    from jobs.cli.output.summary import FINISHED_WITH_FAILURES
    from jobs.client.discovery import place_of
    from jobs.maintenance.verify import print_verification, verification

    place = place_of(url, corpus)
    result = verification(place, config, repair=repair, sources=sources)
    print_json(result) if as_json else print_verification(terminal().out, result, place)
    raise typer.Exit(0 if result.sound else FINISHED_WITH_FAILURES)


def reindex(corpus: options.CorpusFolder, config: options.Config = None) -> None:
    """Move a corpus to the embedder that the settings name. No page is read again."""
    import time

    from cluster.placement.hardware import local_cards
    from jobs.cli.output.terminal import counted
    from jobs.maintenance.reindex import reindex
    from pipelines.storage.storage import Storage

    settings, reported = settings_from(config), time.monotonic()
    embedder = settings.search.embedder

    def report(done: int, due: int) -> None:
        nonlocal reported
        if time.monotonic() - reported >= REPORT_INTERVAL_S:
            reported = time.monotonic()
            terminal().err.print(f"Embedded {done:,} of {counted(due, 'page')} ...")

    done = reindex(Storage(corpus), embedder, bool(local_cards()), report, settings.reading.low_confidence)
    terminal().out.print(f"Embedded {counted(done, 'page')}. The corpus's embedder is {embedder.model}.")


def cluster_file(
    platform: Annotated[Literal["aws", "kuberay"], Argument(metavar="PLATFORM", help="aws, for `ray up`, or kuberay.")],
    config: options.Config = None,
) -> None:
    """Print the file that starts an elastic cluster, with the GPU nodes of `autoscaling.gpu_nodes`."""
    from cluster.cluster_files import cluster_file

    print(cluster_file(platform, settings_from(config).autoscaling.gpu_nodes), end="")
