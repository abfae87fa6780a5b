"""`pecia jobs`: a service's jobs, from any terminal or machine."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from cluster.errors import NotFoundError, UsageError
from jobs.cli.commands import options
from jobs.cli.commands.options import passwords_from, print_json, terminal
from jobs.cli.commands.service_options import Url

if TYPE_CHECKING:
    from jobs.client.client import Client
    from pipelines.job_records.records import JobRecord

IDS_SHOWN = 5

Job = Annotated[str, Argument(metavar="JOB", help="Its id, the start of that, or its name.")]
Corpus = Annotated[
    str | None, Option("--corpus", metavar="NAME", help="Only the jobs of this corpus, given by name or folder.")
]

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="List, follow and steer a service's jobs.")


@app.command("list")
def list_jobs(
    corpus: Corpus = None,
    url: Url = None,
    top: Annotated[int | None, Option(min=1, metavar="N", help="Only the newest N.")] = None,
    as_json: options.Json = False,
) -> None:
    """List the jobs, newest first."""
    from jobs.cli.output.job_reports import print_jobs

    _, jobs = _listed(url, corpus, top)
    print_json({"jobs": jobs}) if as_json else print_jobs(terminal().out, jobs)


@app.command()
def show(job: Job, corpus: Corpus = None, url: Url = None, as_json: options.Json = False) -> None:
    """Show how far a job is."""
    from jobs.cli.output.job_reports import print_job

    _, record = _found(url, corpus, job)
    print_json(record) if as_json else print_job(terminal().out, record)


@app.command()
def logs(
    job: Job,
    corpus: Corpus = None,
    url: Url = None,
    follow: Annotated[bool, Option("--follow", "-f", help="Keep printing until the job ends.")] = False,
) -> None:
    """Print a job's log."""
    from contextlib import suppress

    from jobs.cli.output.terminal import printable
    from jobs.client.connection import UnavailableError
    from pipelines.job_records.records import UNFINISHED

    (client, record), seen = _found(url, corpus, job), 0
    for now in client.follow(record) if follow else [record]:
        with suppress(*[UnavailableError] if follow and now.state in UNFINISHED else []):  # `follow` waits for it.
            seen += len(text := client.logs(record, seen))
            terminal().out.print("\n".join(map(printable, text.split("\n"))), end="")


@app.command()
def pause(job: Job, corpus: Corpus = None, url: Url = None, as_json: options.Json = False) -> None:
    """Stop a job's reading until it is resumed."""
    client, record = _found(url, corpus, job)
    _report(client.pause(record), as_json)


@app.command()
def resume(
    job: Job,
    corpus: Corpus = None,
    url: Url = None,
    passwords: options.Passwords = None,
    password_file: options.PasswordFile = None,
    as_json: options.Json = False,
) -> None:
    """Let a paused job go on."""
    client, record = _found(url, corpus, job)
    _report(client.resume(record, passwords_from(passwords, password_file)), as_json)


@app.command()
def cancel(job: Job, corpus: Corpus = None, url: Url = None, as_json: options.Json = False) -> None:
    """End a job. What it has read stays searchable."""
    client, record = _found(url, corpus, job)
    _report(client.cancel(record), as_json)


@app.command()
def retry(
    job: Job,
    corpus: Corpus = None,
    url: Url = None,
    passwords: options.Passwords = None,
    password_file: options.PasswordFile = None,
    as_json: options.Json = False,
) -> None:
    """Run a job that has ended again. What is read already is skipped."""
    client, record = _found(url, corpus, job)
    _report(client.retry(record, passwords_from(passwords, password_file)), as_json)


def _listed(url: str | None, corpus: str | None, limit: int | None = None) -> tuple["Client", list["JobRecord"]]:
    from jobs.client.discovery import corpus_at, service_for

    client = service_for(url, corpus)
    return client, client.jobs(None if corpus is None else corpus_at(client, corpus).name, limit)


def _found(url: str | None, corpus: str | None, text: str) -> tuple["Client", "JobRecord"]:
    client, jobs = _listed(url, corpus)
    matches = (
        [job for job in jobs if job.id == text]
        or [job for job in jobs if job.name == text]
        or [job for job in jobs if job.id.startswith(text)]
    )
    if not (text and matches):
        raise NotFoundError(f"there is no job {text!r}; `pecia jobs list` shows those that there are")
    if len(matches) > 1:
        ids = ", ".join(job.id for job in matches[:IDS_SHOWN])
        if len(matches) > IDS_SHOWN:
            ids += ", ..."
        raise UsageError(f"{text!r} fits {len(matches):,} jobs; give one of their ids: {ids}")
    return client, matches[0]


def _report(job: "JobRecord", as_json: bool) -> None:
    print_json(job) if as_json else terminal().out.print(f"Job {job.id} is {job.state.replace('_', ' ')}.")
