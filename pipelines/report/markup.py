"""Builds the report's HTML. A plain string is only ever text here, which keeps names and messages inert."""

from collections.abc import Iterable, Sequence

from pipelines.exports.escaping import escaped


class Markup(str):
    """Made by `tag`, and so not to be escaped again."""


def tag(name: str, *children: str | None, **attributes: object) -> Markup:
    """`name` may carry classes, as in "td.number". Children that are None are left out."""
    name, *classes = name.split(".")
    named = {"class": " ".join(classes), **attributes} if classes else attributes
    opening = "".join(f' {key.replace("_", "-")}="{escaped(str(value))}"' for key, value in named.items())
    content = "".join(child if isinstance(child, Markup) else escaped(child) for child in children if child)
    return Markup(f"<{name}{opening}>{content}</{name}>")


def table(headings: Sequence[str], rows: Iterable[Sequence[str | int]]) -> Markup:
    """Columns of whole numbers are set to the right."""
    rows = list(rows)
    numbers = [any(isinstance(row[column], int) for row in rows) for column in range(len(headings))]
    head = (tag("th.number" if is_number else "th", text) for text, is_number in zip(headings, numbers, strict=True))
    body = (tag("tr", *map(_cell, row)) for row in rows)
    return tag("div.scrolls", tag("table", tag("thead", tag("tr", *head)), tag("tbody", *body)))


def _cell(value: str | int) -> Markup:
    if isinstance(value, int):
        return tag("td.number" if value else "td.number.zero", f"{value:,}")
    return tag("td", value if isinstance(value, Markup) else tag("bdi", value))
