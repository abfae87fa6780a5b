"""Tables of the kinds that reports, papers, filings and manuals have."""

from tests.typeset.model import SourceCell, SourceTable
from tests.typeset.words import NAMES, figures, phrase, sentence, title

RULINGS = ("grid", "grid", "grid", "booktabs", "booktabs", "rows", "columns", "box", "header", "stripes", "banner", "")


def make_table(rng, narrow, most_rows):
    kinds = [_statistics, _statistics, _grouped, _descriptions, _descriptions, _worksheet]
    table = rng.choice(kinds if narrow else [*kinds, _accounts, _accounts])(rng, narrow, rng.randint(3, most_rows))
    table.padding_pt = rng.choice([0, 1, 2, 3, 4] if table.wraps else [0, 0.5, 1, 2, 3, 5])
    table.margin_pt = rng.choice([2.5, 4, 5, 5, 8])
    table.scale = rng.choice([0.8, 0.9, 1, 1])
    table.stretch = table.wraps or table.ruling == "accounts" or rng.random() < 0.5
    if rng.random() < 0.1:
        for cell in (cell for row in table.rows[table.header_rows :] for cell in row):
            cell.text = cell.text.lower()
    if rng.random() < 0.7:
        for row in table.rows[: table.header_rows]:
            for cell in row:
                cell.bold = True
    return table


def _header(rng, labels, count, narrow):
    """One tier of headings, or two, over `labels` columns of labels and `count` of figures."""
    longest = 1 if narrow or count > 5 else rng.choice([1, 2, 4])
    years = rng.random() < 0.25
    heads = [SourceCell(str(1990 + n) if years else phrase(rng, rng.randint(1, longest))) for n in range(count)]
    stubs = [phrase(rng, 1) if rng.random() < 0.75 else "" for _ in range(labels)]
    if count < 2 or rng.random() < 0.6:
        return [[*map(SourceCell, stubs), *heads]]
    upper = [SourceCell(stub, rowspan=2 if stub else 1) for stub in stubs]
    lower = _blanks(stubs.count(""))
    while heads:
        span = min(len(heads), rng.choice([2, 2, 3, 4]))
        if span == 1:
            upper.append(SourceCell(heads[0].text, rowspan=2))
        else:
            upper.append(SourceCell(title(rng, rng.randint(1, span)), colspan=span))
            lower += heads[:span]
        heads = heads[span:]
    return [upper, lower]


def _statistics(rng, narrow, count):
    columns = rng.randint(1, 3 if narrow else 7)
    header, ruling = _header(rng, 1, columns, narrow), rng.choice(RULINGS)
    forms = [figures(rng) for _ in range(columns)]
    longest, gaps = rng.choice([1, 2] if narrow else [1, 3, 7]), rng.choice([0, 0, 0.15])
    sections = count > 5 and rng.random() < 0.3
    rows = []
    for number in range(count):
        if sections and number % 4 == 0 and number < count - 1:
            label = phrase(rng, 2)
            across = [SourceCell(label, colspan=columns + 1, bold=True)]
            rows.append(across if ruling == "grid" else [SourceCell(label, bold=True), *_blanks(columns)])
            continue
        values = [SourceCell(rng.choice(["", "–", "n/a"]) if rng.random() < gaps else form()) for form in forms]
        label = rng.choice(NAMES) if longest == 1 else phrase(rng, rng.randint(1, longest))
        rows.append([SourceCell(label, indent=sections), *values])
    aligns = "l" + rng.choice("rrc") * columns
    valign = rng.choice(["top", "bottom", "middle"])
    return SourceTable(header + rows, len(header), aligns, [2.2] + [1] * columns, ruling, longest > 3, valign=valign)


def _grouped(rng, narrow, count):
    """Its first column names groups of rows."""
    columns = rng.randint(1, 2 if narrow else 5)
    header, form, rows = _header(rng, 2, columns, narrow), figures(rng), []
    while len(rows) < count:
        size = rng.randint(2, 4)
        for number in range(size):
            group = [] if number else [SourceCell(rng.choice(NAMES), rowspan=size)]
            rows.append([*group, SourceCell(phrase(rng, 1)), *(SourceCell(form()) for _ in range(columns))])
    ruling, valign = rng.choice(["grid", "grid", "rows"]), rng.choice(["top", "middle"])
    return SourceTable(header + rows, len(header), "ll" + "c" * columns, [1] * (columns + 2), ruling, valign=valign)


def _descriptions(rng, narrow, count):
    """Its cells are words and sentences, which wrap."""
    kinds = {
        "name": (1.2, lambda: title(rng, rng.randint(1, 3))),
        "sentence": (3, lambda: sentence(rng, rng.randint(4, 9 if narrow else 18))),
        "phrase": (2, lambda: phrase(rng, rng.randint(2, 7))),
        "answer": (0.9, lambda: rng.choice(["Yes", "No", "Partly"])),
        "date": (1.1, lambda: f"{rng.randint(1, 28)} May {rng.randint(1950, 2020)}"),
        "count": (0.9, lambda: str(rng.randint(1, 400))),
    }
    chosen = ["name", rng.choice(["sentence", "phrase"]), *rng.sample(list(kinds), 0 if narrow else rng.randint(0, 3))]
    rows = [[SourceCell(kinds[kind][1]()) for kind in chosen] for _ in range(min(count, 6))]
    if not narrow and rng.random() < 0.2:
        chosen.insert(0, "count")
        rows = [[SourceCell(str(number)), *row] for number, row in enumerate(rows, 1)]
    header = [SourceCell(title(rng, 1)) for _ in chosen]
    widths, valign = [kinds[kind][0] for kind in chosen], rng.choice(["top", "top", "middle"])
    return SourceTable([header, *rows], 1, "l" * len(chosen), widths, rng.choice(RULINGS), True, valign=valign)


def _worksheet(rng, narrow, count):
    """Most of it is left for the reader to fill in."""
    columns = rng.randint(1, 2 if narrow else 4)
    header = [SourceCell(title(rng, rng.randint(1, 2))) for _ in range(columns + 1)]
    rows = [[SourceCell(phrase(rng, rng.randint(1, 2))), *_blanks(columns)] for _ in range(min(count, 7))]
    return SourceTable([header, *rows], 1, "l" * (columns + 1), [1] * (columns + 1), "grid", True)


def _accounts(rng, narrow, count):
    """A financial statement, with dollar signs on the first line and on the totals."""
    periods = rng.choice([1, 1, 2])
    years = rng.choice([2, 3]) if periods == 1 else 2
    columns = periods * years
    header = [[SourceCell(str(2020 - n)) for _ in range(periods) for n in range(years)]]
    if periods > 1 or rng.random() < 0.5:
        spans = [SourceCell(f"{length} Months Ended", colspan=years) for length in ("Three", "Nine")[:periods]]
        header.insert(0, spans)
    if rng.random() < 0.5:
        header[0].insert(0, SourceCell("(in millions)", rowspan=len(header)))
    else:
        header = [[SourceCell(), *row] for row in header]

    def line(label, **marks):
        amounts = (rng.randint(-2000, 10 ** rng.randint(2, 6)) for _ in range(columns))
        texts = ("—" if n % 11 == 0 else f"{n:,}" if n > 0 else f"({-n:,})" for n in amounts)
        total = marks.get("bold", False)
        return [SourceCell(label, bold=total, indent=not total), *(SourceCell(text, **marks) for text in texts)]

    rows = []
    while len(rows) < count:
        rows.append([SourceCell(phrase(rng, rng.randint(1, 4)) + rng.choice([":", ""]), bold=True), *_blanks(columns)])
        rows += [line(phrase(rng, rng.choice([2, 3, 4, 5, 11])), currency=n == 0) for n in range(rng.randint(2, 3))]
        rows.append(line(f"Total {phrase(rng, 2).lower()}", bold=True, currency=True))
    widths, leaders = [3.6] + [1] * columns, rng.random() < 0.35
    return SourceTable(header + rows, len(header), "l" + "r" * columns, widths, "accounts", True, leaders, "bottom")


def _blanks(count):
    return [SourceCell() for _ in range(count)]
