"""Set pages with every typesetter that is installed, and print how well their tables and headings are read."""

import argparse
import shutil
import sys
from pathlib import Path

from tests.typeset.samples import FIRST_SEEDS, TYPESETTERS, write_samples
from tests.typeset.scoring import POOR, score_page, summary


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.typeset", description=__doc__)
    parser.add_argument("folder", type=Path, help="where the pages are kept; those already there are used again")
    parser.add_argument("--pages", type=int, default=240, help="for each typesetter and set (default: %(default)s)")
    arguments = parser.parse_args()
    for name, first in FIRST_SEEDS.items():
        folder, scores = arguments.folder / name, []
        for typesetter, module in TYPESETTERS.items():
            paths = sorted(folder.glob(f"{typesetter}-*.pdf"))
            if not paths and not shutil.which(module.PROGRAM):
                print(f"{name} {typesetter}: skipped, as there is no {module.PROGRAM} on PATH", file=sys.stderr)
                continue
            paths = paths or write_samples(typesetter, range(first, first + arguments.pages), folder)
            found = [score_page(path) for path in paths]
            print(name, typesetter, summary(found))
            scores += found
        if not scores:
            sys.exit("Install Chromium, LibreOffice Writer or pdfLaTeX.")
        print(name, "all", summary(scores))
        if name == "tuning":
            print("poor:", *(page.name for page in scores if page.tables is not None and page.tables < POOR))


if __name__ == "__main__":
    main()
