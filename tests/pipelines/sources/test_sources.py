import csv
import hashlib
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cluster.errors import UsageError
from pipelines.model.source import Inspection
from pipelines.pages.shards import shards_of
from pipelines.sources.discover import discover, sample
from pipelines.sources.local_files import identify
from pipelines.sources.manifest import read_manifest
from pipelines.store.events import Entry, Opened
from pipelines.store.source_listing import listing_entries, moving_entries
from tests.corpora import open_writer

PDF, PNG = b"%PDF-1.7\n", b"\x89PNG\r\n\x1a\n"


def put(folder, *names, content=PDF):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content + os.fsencode(name))


def names(*arguments, **options):
    return [found.source.name for found in discover(list(map(str, arguments)), **options).found]


def test_files_are_told_by_content_and_others_are_listed(tmp_path):
    put(tmp_path, "a.PDF", "sub/no-extension")
    put(tmp_path, "notes.txt", "._a.PDF", "damaged.pdf", content=b"hello")
    discovery = discover([str(tmp_path)])
    assert [found.source.name for found in discovery.found] == ["a.PDF", "damaged.pdf", "sub/no-extension"]
    assert [file.name for file in discovery.skipped[str(tmp_path)]] == ["._a.PDF", "notes.txt"]


def test_globs_expand_and_a_name_with_brackets_is_only_a_name(tmp_path):
    put(tmp_path, "1911/a.pdf", "1912/b.pdf", "copy [1].pdf")
    assert names(tmp_path / "19*" / "*.pdf") == ["1911/a.pdf", "1912/b.pdf"]
    assert names(tmp_path / "copy [1].pdf") == ["copy [1].pdf"]


def test_any_file_name_works_and_equal_names_are_told_apart(tmp_path):
    odd = ["港" * 82 + ".pdf", "two\nlines.pdf", os.fsdecode(b"caf\xe9.pdf")]
    put(tmp_path / "odd", *odd)
    put(tmp_path, "east/a.pdf", "west/a.pdf")
    found = discover([str(tmp_path / "odd")]).found
    assert {one.files[0].name for one in found} == set(odd)
    assert "caf\\xe9.pdf" in {one.source.name for one in found}
    assert names(tmp_path / "east", tmp_path / "west") == ["east/a.pdf", "west/a.pdf"]


def test_a_volume_has_its_images_in_natural_order_and_a_shard_only_its_own(tmp_path):
    put(tmp_path, "book/p10.png", "book/p2.png", "book/P1.PNG", content=PNG)
    (volume,) = discover([str(tmp_path)], volumes=True).found
    assert [file.name for file in volume.files] == ["P1.PNG", "p2.png", "p10.png"]
    digests = b"".join(hashlib.sha256(file.local_path.read_bytes()).digest() for file in volume.files)
    assert identify(volume.files, volume=True) == hashlib.sha256(digests).hexdigest()
    shards = list(shards_of(volume, Inspection("id", 0, (1, 3, 1)), [1, 2, 3, 5], size=2))
    assert [(shard.pages, len(shard.files), shard.offset) for shard in shards] == [
        ((1, 2), 2, 0),
        ((3,), 1, 1),
        ((5,), 1, 4),
    ]


def test_images_from_a_shells_glob_make_a_volume_too(tmp_path):
    put(tmp_path, "book/1.png", "book/2.png", content=PNG)
    assert names(*tmp_path.glob("book/*.png"), volumes=True) == ["book"]


def test_a_corpus_among_its_sources_hides_none_and_is_not_one(tmp_path):
    put(tmp_path, "a.pdf", "box/b.pdf")
    open_writer(tmp_path).close()
    assert (names(tmp_path), discover([str(tmp_path)]).skipped) == (["a.pdf", "box/b.pdf"], {str(tmp_path): []})


def test_a_larger_sample_contains_the_smaller(tmp_path):
    put(tmp_path, *(f"{number}.pdf" for number in range(30)))
    found = discover([str(tmp_path)]).found
    small, large, other = ({one.source.name for one in sample(found, *how)} for how in ((5, 0), (12, 0), (5, 1)))
    assert len(small) == 5
    assert small < large
    assert small != other


@pytest.mark.parametrize(("source", "message"), [("missing.pdf", "no such file"), (".", "no PDFs or page images")])
def test_a_source_with_nothing_to_read_is_refused(tmp_path, source, message):
    with pytest.raises(UsageError, match=message):
        names(tmp_path / source)


def test_a_file_that_has_moved_keeps_its_fields_and_loses_its_old_place_but_a_copy_keeps_both(tmp_path):
    def run(*arguments):
        (found,) = discover(*arguments).found
        writer.commit(listing_entries(writer.catalogue, [found]))
        writer.commit([Entry(Opened(found.source.key, Inspection("id", 1, (1,))))])
        writer.commit(moving_entries(writer.catalogue, found))
        return {Path(one.key).parent.name: one.identifier for one in writer.catalogue.documents["id"].sources.values()}

    put(tmp_path, "old/a.pdf", "copy/a.pdf")
    (tmp_path / "list.csv").write_text("path,identifier\nold/a.pdf,MS 1")
    with open_writer(tmp_path / "corpus") as writer:
        assert run([], read_manifest(tmp_path / "list.csv")) == {"old": "MS 1"}
        (tmp_path / "old").rename(tmp_path / "new")
        assert run([str(tmp_path / "new")]) == {"new": "MS 1"}
        assert run([str(tmp_path / "copy")]) == {"new": "MS 1", "copy": None}
        (tmp_path / "list.csv").write_text("path,identifier\ncopy/a.pdf,MS 2")
        run([], read_manifest(tmp_path / "list.csv"))
        (tmp_path / "new/a.pdf").unlink()
        assert "new" in run([str(tmp_path / "copy")])  # An empty folder may be a mount point.
        put(tmp_path, "new/other.pdf")
        assert run([str(tmp_path / "copy")]) == {"copy": "MS 2"}


def test_new_catalogue_fields_reach_a_document_without_reopening_it(tmp_path):
    put(tmp_path, "a.pdf")
    with open_writer(tmp_path / "corpus") as writer:
        for box in ("7", "007"):
            (tmp_path / "list.csv").write_text(f"path,identifier,language,box\na.pdf,MS 1,DE,{box}\n")
            (found,) = discover([], read_manifest(tmp_path / "list.csv")).found
            writer.commit(listing_entries(writer.catalogue, [found]))
            if box == "7":
                writer.commit([Entry(Opened(found.source.key, Inspection("id", 1, (1,))))])
        writer.commit(listing_entries(writer.catalogue, discover([str(tmp_path / "a.pdf")]).found))
        (source,) = writer.catalogue.documents["id"].sources.values()
        assert (source.identifier, source.language, source.fields) == ("MS 1", "de", {"box": "007"})
        assert not writer.catalogue.unopened


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name\na.pdf", "no header row with a column named path"),
        ('path,box\na.pdf,"1\nb.pdf,2', "a quotation mark after line 1 is never closed"),
        ("path,restricted\na.pdf,01/03/2075", "line 2: write '01/03/2075' under restricted as a date like"),
        ("path,box\na.pdf,1,2", "line 2 has a value in a column with no name"),
        ("path,box\na.pdf,1\na.pdf,2", "line 3 lists a.pdf again"),
    ],
)
def test_a_wrong_manifest_is_refused_with_its_line(tmp_path, text, message):
    put(tmp_path, "a.pdf")
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(UsageError, match=message):
        read_manifest(tmp_path / "list.csv")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.text('ab ,;"\n=é港0', min_size=1).filter(lambda text: text == text.strip()),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_manifest_gives_back_any_value_however_a_spreadsheet_saved_it(value, delimiter, encoding, line_end):
    with tempfile.TemporaryDirectory() as folder:
        put(Path(folder), "a.pdf")
        with Path(folder, "list.csv").open("w", encoding=encoding, newline="") as file:
            rows = [["Path", "note"], ["a.pdf", value], ["", ""]]
            csv.writer(file, delimiter=delimiter, lineterminator=line_end).writerows(rows)
        assert [row.fields for row in read_manifest(Path(folder, "list.csv"))] == [{"note": value}]
