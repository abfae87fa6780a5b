"""Writes commands.md from the command line itself. Run it with `make docs`."""

import inspect
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from typer.main import get_command

from jobs.cli.main import app

PAGE = Path(__file__).with_name("commands.md")
OPENING = """\
<!-- Written by `make docs` from the commands' own help. Change that, and not this page. -->
# Commands

`pecia COMMAND --help` prints the same, and `pecia --version` the version. Results go to standard output and progress
to standard error.

| exit status | meaning |
|---|---|
| 0 | Done. |
| 1 | Stopped, or anything else that went wrong. |
| 2 | A wrong call or wrong settings. |
| 3 | Finished, but a document or page failed or is missing from an export; or `verify` found damage. |"""


class Row(NamedTuple):
    flag: str
    spelling: str
    meaning: str


def reference() -> str:
    commands = dict(_commands("pecia", get_command(app)))
    rows = {name: _rows(command) for name, command in commands.items()}
    # A flag may mean different things to different commands. Only its commonest meaning is shared.
    shared: dict[str, Row] = {}
    for row, count in Counter(row for own in rows.values() for row in own).most_common():
        if count > 1:
            shared.setdefault(row.flag, row)
    parts = [OPENING]
    for name, command in commands.items():
        parts += [f"## {name}", inspect.cleandoc(command.help)]
        if common := [f"`{row.flag}`" for row in rows[name] if shared.get(row.flag) == row]:
            parts.append(f"[Shared](#shared-options): {', '.join(common)}.")
        if own := [row for row in rows[name] if shared.get(row.flag) != row]:
            parts.append(_table(own))
    return "\n\n".join([*parts, "## Shared options", _table(sorted(shared.values()))]) + "\n"


def _commands(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", inner)


def _row(spelling: str, meaning: str) -> Row:
    flag = spelling.split()[0]
    shown = spelling.replace("|", "\\|") if flag.startswith("-") else flag  # Typer adds an argument's Python type.
    return Row(flag, shown, " ".join(meaning.split()))


def _rows(command: Any) -> list[Row]:
    context = command.context_class(command)
    return [_row(*parameter.get_help_record(context)) for parameter in command.params]


def _table(rows: Iterable[Row]) -> str:
    return "\n".join(["| option | meaning |", "|---|---|", *(f"| `{row.spelling}` | {row.meaning} |" for row in rows)])


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
