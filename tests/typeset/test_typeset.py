import shutil

import pytest

from tests.typeset.model import SourceTable
from tests.typeset.pages import make_page
from tests.typeset.samples import write_samples
from tests.typeset.scoring import score_page, summary


def test_a_seed_always_gives_the_same_page():
    assert make_page(7).markdown() == make_page(7).markdown() != make_page(8).markdown()


def test_the_cells_of_every_invented_table_tile_its_grid():
    tables = [part for seed in range(200) for part in make_page(seed).parts if isinstance(part, SourceTable)]
    assert len(tables) > 100
    for table in tables:
        places = sum(cell.rowspan * cell.colspan for row in table.rows for cell in row)
        assert places == len(table.rows) * len(table.aligns)


@pytest.mark.skipif(not shutil.which("chromium"), reason="there is no chromium on PATH")
def test_pages_printed_by_a_browser_keep_their_tables_and_headings(tmp_path):
    figures = summary([score_page(path) for path in write_samples("chromium", range(24), tmp_path)])
    assert figures["pages"] >= 18
    assert figures["tables"] > 0.9
    assert figures["headings"] > 0.85
