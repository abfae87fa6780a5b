"""Commands that hand work to a service. They never start Ray."""

import os
import signal
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cluster.errors import UsageError
from jobs.cli.commands import options, service_options
from jobs.cli.commands.options import passwords_from, print_json, terminal
from jobs.cli.commands.service_options import order_from


def submit(
    sources: options.Sources = None,
    corpus: service_options.CorpusName = None,
    url: service_options.Url = None,
    name: Annotated[str | None, Option(metavar="TEXT", help="What the job is called in lists.")] = None,
    priority: service_options.Priority = 0,
    hours: service_options.Hours = None,
    wait: Annotated[bool, Option("--wait", help="Stay until the job ends, and exit as `run` would.")] = False,
    upload: service_options.Upload = False,
    lanes: options.Lanes = None,
    quality: options.Quality = None,
    languages: options.Languages = None,
    passwords: options.Passwords = None,
    password_file: options.PasswordFile = None,
    manifest: options.Manifest = None,
    group: options.Group = "file",
    sample: options.Sample = None,
    seed: options.Seed = 0,
    upgrade: options.Upgrade = False,
    as_json: options.Json = False,
) -> None:
    """Hand a job to the service, and print its id. Sources must lie under the corpus's roots, or be uploaded."""
    from jobs.cli.output.job_reports import await_job, exit_status, print_job
    from jobs.cli.output.terminal import printable
    from jobs.client.discovery import corpus_at, service_for
    from jobs.client.uploads import uploaded

    order = order_from(
        lanes,
        quality,
        languages,
        sources=tuple(sources or ()),
        manifest=manifest,
        name=name,
        priority=priority,
        hours=hours,
        group=group,
        sample=sample,
        seed=seed,
        upgrade=upgrade,
    )
    if upload and (manifest or group == "folder"):
        raise UsageError("--upload sends single files, so it does not go with --manifest or --group folder")
    secrets, out, err = passwords_from(passwords, password_file), terminal().out, terminal().err
    client = service_for(url, corpus)
    corpus = corpus_at(client, corpus).name
    job = client.submit(corpus, uploaded(client, corpus, order, err) if upload else order, passwords=secrets)
    err.print(f"Submitted “{printable(job.name)}” to {printable(corpus)} as job {job.id}.")
    if not wait:
        print_json(job) if as_json else out.print(job.id)
        return
    job = await_job(client, job, err)
    print_json(job) if as_json else print_job(out, job)
    raise typer.Exit(exit_status(job))


def watch(
    folder: Annotated[Path, Argument(metavar="DIR", help="Watched with all that is below it.")],
    corpus: service_options.CorpusName = None,
    url: service_options.Url = None,
    settle: Annotated[
        float, Option(min=0, metavar="SECONDS", help="A file is complete once it has not changed for this long.")
    ] = 5,
    poll: Annotated[
        float, Option(min=0.1, metavar="SECONDS", help="How often to list the folder, since mounts send no events.")
    ] = 30,
    upload: service_options.Upload = False,
    priority: service_options.Priority = 0,
    hours: service_options.Hours = None,
    lanes: options.Lanes = None,
    quality: options.Quality = None,
    languages: options.Languages = None,
    passwords: options.Passwords = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Submit the files of a folder, and those that arrive or change, until Ctrl-C.

    It passes over hidden files and partial downloads, waits for a service that is away, and goes on where it stopped.
    Documents are named by their paths from DIR. With --upload they have only their files' names, and a changed file
    stands beside its earlier version until that is removed.
    """
    from jobs.client.discovery import service_for
    from jobs.watch.arrivals import Arrivals
    from jobs.watch.submitter import Submitter

    top = os.path.abspath(folder.expanduser())
    if not os.path.isdir(top):
        raise UsageError(f"{folder} is not a folder")
    order = order_from(lanes, quality, languages, sources=(top,), priority=priority, hours=hours)
    secrets = passwords_from(passwords, password_file)
    intake = Submitter(service_for(url, corpus), corpus, order, secrets, upload, terminal())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        intake.run(Arrivals(top, settle, poll).ticks())
    except KeyboardInterrupt:
        terminal().err.print("Stopped watching. The jobs that were submitted go on.")
