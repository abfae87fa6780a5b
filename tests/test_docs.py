"""The manual against the code."""

import re
import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

from docs import write_commands
from jobs.cli.main import app

TOP = Path(__file__).parents[1]
PECIA = get_command(app)
each_page = pytest.mark.parametrize(
    "page", [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))], ids=lambda page: page.name
)


def tokens(page, kind):
    blocks = MarkdownIt().enable("table").parse(page.read_text("utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ())) if token.type == kind]


def calls(text):
    """Each command that the text calls, with its arguments."""
    for line in re.findall(r"^(?:\S*/)?pecia (.*)", text.replace("\\\n", " "), re.MULTILINE):
        command, words = PECIA, shlex.split(re.split(r" [|>&]", line)[0], comments=True)
        while hasattr(command, "commands") and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
            command = command.commands[words.pop(0)]
        yield command, words


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_command_reference_is_up_to_date():
    assert write_commands.PAGE.read_text("utf-8") == write_commands.reference(), "run `make docs`"


@each_page
def test_commands_in_code_blocks_parse(page):
    for block in tokens(page, "fence"):
        for command, words in calls(block.content) if block.info else ():  # One with no language is a picture.
            command.make_context(command.name, words)


@each_page
def test_commands_in_the_text_have_the_flags_shown(page):
    for span in tokens(page, "code_inline"):
        for command, words in calls(span.content):
            flags = {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)}
            assert {word for word in words if word.startswith("--")} <= {*flags, "--help"}, span.content


@each_page
def test_relative_links_resolve(page):
    links = [one.attrs["href"] for one in tokens(page, "link_open")]
    for link in links + [one.attrs["src"] for one in tokens(page, "image")]:
        if "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), link


def test_every_variable_of_pecias_own_is_listed():
    files = [
        file for package in ("cluster", "jobs", "pipelines", "serve_apps") for file in (TOP / package).rglob("*.py")
    ]
    used = {name for file in files for name in re.findall(r'"(PECIA_\w+)"', file.read_text("utf-8"))}
    assert used == set(re.findall(r"PECIA_\w+", (TOP / "docs/settings.md").read_text("utf-8")))
