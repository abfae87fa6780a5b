"""Pages set by pdfLaTeX, with only the packages of its base and recommended collections."""

import subprocess

from tests.typeset.model import SourceTable

PROGRAM = "pdflatex"
FONTS = ("cmr", "ptm", "ppl", "ptm")
ALIGNS = {"l": r"\raggedright", "c": r"\centering", "r": r"\raggedleft"}
VALIGNS = {"top": "p", "middle": "m", "bottom": "b"}
ESCAPES = str.maketrans({"%": r"\%", "±": r"$\pm$", "–": "--", "—": "---"})
PREAMBLE = r"""\RequirePackage{fix-cm}\documentclass{article}
\usepackage[hmargin=60pt,top=90pt,bottom=60pt,columnsep=18pt]{geometry}
\usepackage{array,booktabs,graphicx,multicol}\usepackage[table]{xcolor}
\pagestyle{empty}\setlength{\parindent}{0pt}\sloppy\raggedcolumns\newsavebox{\held}
\newcommand{\fitted}[1]{\sbox{\held}{#1}%
\ifdim\wd\held>\linewidth\resizebox{\linewidth}{!}{\usebox{\held}}\else\usebox{\held}\fi}
\begin{document}
"""


def typeset(pages, folder):
    (folder / "pages.tex").write_text(PREAMBLE + "".join(map(_page, pages)) + r"\end{document}", "utf-8")
    subprocess.run([PROGRAM, "-interaction=batchmode", "pages.tex"], cwd=folder, check=True, capture_output=True)
    return folder / "pages.pdf"


def _page(page):
    body = "\n".join(_table(part, page) if isinstance(part, SourceTable) else _text(part, page) for part in page.parts)
    if page.columns > 1:
        body = rf"\begin{{multicols}}{{2}}{body}\end{{multicols}}"
    return rf"\fontfamily{{{FONTS[page.font]}}}{body}\clearpage" + "\n"


def _size(page, scale):
    return rf"\fontsize{{{page.size_pt * scale:.1f}}}{{{page.size_pt * scale * page.leading:.1f}}}\selectfont"


def _text(part, page):
    look, text = part.look, part.text.translate(ESCAPES)
    switches = {
        r"\bfseries": look.bold,
        r"\itshape": look.italic,
        r"\scshape": look.small_caps,
        r"\fontfamily{phv}": look.sans,
        r"\raggedright": part.kind == "heading" or not page.justified,
        r"\centering": look.centred,
        r"\leftskip=1.5em": part.kind == "item",
    }
    if part.kind == "heading" and text[0].isdigit():
        text = text.replace(" ", r"\quad ", 1)
    if look.underline:
        text = r"\underline{\ }\allowbreak".join(rf"\underline{{\smash{{{word}}}}}" for word in text.split(" "))
    lead = r"$\bullet$\enspace " if part.kind == "item" else rf"\textbf{{{part.lead}}} " if part.lead else ""
    style = "".join(switch for switch, applies in switches.items() if applies) + _size(page, look.scale)
    words = rf"{{{style}\leavevmode\textcolor[HTML]{{{look.colour}}}{{{lead}{text}}}\par}}"
    keep = r"\nobreak" * (part.kind == "heading")
    return rf"\addvspace{{{look.before_pt}pt}}{words}{keep}\vskip {look.after_pt}pt"


def _table(table, page):
    lines, covered = [], {}
    for number, row in enumerate(table.placed()):
        cells, tops, bottoms = covered.pop(number, {}), [], []
        for column, cell in row:
            cells[column] = (cell, number, _content(table, column, cell))
            for below in range(number + 1, number + cell.rowspan):
                covered.setdefault(below, {})[column] = (cell, number, "")
        texts = []
        for column, (cell, first, text) in sorted(cells.items()):
            sides, span = table.sides(first, column, cell), (column + 1, column + cell.colspan)
            form = "|" * ("l" in sides and not column) + _form(table, first, column, cell) + "|" * ("r" in sides)
            shade = rf"\cellcolor[HTML]{{{table.shade(first)}}}" if table.shade(first) else ""
            texts.append(rf"\multicolumn{{{cell.colspan}}}{{{form}}}{{{shade}{text}}}")
            if "t" in sides and first == number and (not number or table.ruling == "accounts"):
                tops.append(span)
            if "b" in sides and first + cell.rowspan == number + 1:
                bottoms.append(span)
        lines.append(_rules(table, tops) + " & ".join(texts) + r" \tabularnewline" + _rules(table, bottoms))
    setup = rf"{_size(page, table.scale)}\renewcommand{{\arraystretch}}{{{1 + table.padding_pt / 10}}}"
    setup += rf"\setlength{{\tabcolsep}}{{{table.margin_pt}pt}}"
    tabular = "\n".join([rf"\begin{{tabular}}{{{table.aligns}}}", *lines, r"\end{tabular}"])
    return rf"\vskip 6pt{{\centering{setup}\fitted{{{tabular}}}\par}}\vskip 10pt"


def _form(table, row, column, cell):
    align = table.align(row, column, cell)
    if not table.wraps or cell.colspan > 1:
        return align
    width = rf"\dimexpr{table.widths[column] / sum(table.widths):.3f}\linewidth-2\tabcolsep-1pt\relax"
    return rf">{{{ALIGNS[align]}\hspace{{0pt}}}}{VALIGNS[table.valign]}{{{width}}}"


def _content(table, column, cell):
    text = r"\hspace*{1em}" * cell.indent + r"\$\hfill " * cell.currency + cell.text.translate(ESCAPES)
    text += r"\dotfill\mbox{}" * (table.leaders and column == 0 and cell.indent)
    return rf"\textbf{{{text}}}" if cell.bold else text


def _rules(table, spans):
    open_style = table.ruling in ("booktabs", "header", "accounts")
    if sum(last - first + 1 for first, last in spans) == len(table.aligns):
        return r"\midrule " if open_style else r"\hline "
    command = r"\cmidrule(lr)" if open_style else r"\cline"
    return "".join(f"{command}{{{first}-{last}}}" for first, last in spans)
