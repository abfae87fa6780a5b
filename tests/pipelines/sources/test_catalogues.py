"""Manifests as archives keep them, and what a job tells of the files that it did not read."""

import csv
import os
import pty
import subprocess
import sys
from datetime import datetime

import openpyxl
import pytest

from cluster.errors import UsageError
from pipelines.corpus import Corpus
from pipelines.sources.discover import discover
from pipelines.sources.disk import LEADS_OUT
from pipelines.sources.manifest import read_manifest
from pipelines.sources.roots import Roots
from pipelines.store.skipped import skipped_entries
from pipelines.store.source_listing import listing_entries
from tests.corpora import add_document, open_writer
from tests.pipelines.sources.test_sources import PNG, put
from tests.running import pecia


def reasons(discovery):
    return {file.name: (file.reason, file.missing) for files in discovery.skipped.values() for file in files}


def test_names_are_relative_to_the_manifest_and_headings_and_missing_files_stop_nothing(tmp_path):
    put(tmp_path, "lists/Box 01/Letters/a.pdf", "lists/Box 02/b.pdf", "elsewhere/c.pdf")
    rows = [",Series A", "Box 01\\Letters\\a.pdf,1", "Box 02,2", "Box 03/x.pdf,3", "y.pdf,4", "../elsewhere/c.pdf,5"]
    (tmp_path / "lists/list.csv").write_text("\n".join(["path,title", *rows]))
    discovery = discover([], read_manifest(tmp_path / "lists/list.csv"))
    assert [one.source.name for one in discovery.found] == ["Box 01/Letters/a.pdf", "Box 02/b.pdf", "c.pdf"]
    assert [one.files[0].root for one in discovery.found[:2]] == [str(tmp_path / "lists")] * 2
    assert {name: missing for name, (_, missing) in reasons(discovery).items()} == {"Box 03/x.pdf": True, "y.pdf": True}


def test_a_manifest_of_which_nothing_is_there_is_refused_with_the_names(tmp_path):
    (tmp_path / "list.csv").write_text("path\na.pdf\nb.pdf")
    with pytest.raises(UsageError, match=r"no such file or folder: a\.pdf, b\.pdf"):
        discover([], read_manifest(tmp_path / "list.csv"))


@pytest.mark.parametrize(("encoding", "delimiter"), [("cp1252", ";"), ("utf-16", "\t"), ("utf-8-sig", ",")])
def test_excels_encodings_give_the_same_rows(tmp_path, encoding, delimiter):
    put(tmp_path, "café.pdf")
    (tmp_path / "list.csv").write_text(f"path{delimiter}title\r\ncafé.pdf{delimiter}“Müller” – 5 €\r\n", encoding)
    (row,) = read_manifest(tmp_path / "list.csv")
    assert (row.address, row.fields) == (str(tmp_path / "café.pdf"), {"title": "“Müller” – 5 €"})


def test_a_workbooks_cells_are_read_as_they_are_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes for the cataloguer"])
    sheet = book.create_sheet()
    for row in (
        ["Harbour board"],
        ["File", "id", "date", "year", "cost"],
        ["a.pdf", 7, datetime(1911, 5, 1), 1911, 0.1],
    ):
        sheet.append(row)
    sheet["B3"].number_format = "000"
    book.save(tmp_path / "list.xlsx")
    (row,) = read_manifest(tmp_path / "list.xlsx")
    assert (row.identifier, row.fields) == ("007", {"date": "1911-05-01", "year": "1911", "cost": "0.1"})
    (tmp_path / "list.xlsx").write_text("path\na.pdf")
    with pytest.raises(UsageError, match="is not a workbook"):
        read_manifest(tmp_path / "list.xlsx")


def test_a_copy_for_viewing_is_no_page_beside_its_master(tmp_path):
    put(tmp_path, "book/0002.jpg", "book/0003.jpg", "book/0003.tif", "book/scan.001", "book/scan.002", content=PNG)
    discovery = discover([str(tmp_path)], volumes=True)
    assert [file.name for file in discovery.found[0].files] == ["0002.jpg", "0003.tif", "scan.001", "scan.002"]
    assert reasons(discovery) == {"book/0003.jpg": ("it is a copy of 0003.tif", False)}


def test_what_was_not_read_is_named_in_the_status_and_the_manifest_until_it_is_there(tmp_path):
    sources, corpus = tmp_path / "archive", tmp_path / "corpus"
    put(sources, "a.pdf")
    put(sources, "notes.txt", content=b"hello")
    (sources / "Box 7").symlink_to(tmp_path / "unmounted")

    def list_again():
        with open_writer(corpus) as writer:
            writer.commit(skipped_entries(discover([str(sources)]).skipped))
            add_document(writer, "secret.pdf", 1)
        return Corpus(corpus).status()

    status = list_again()
    assert ([file.name for file in status.skipped_files], status.coverage.documents_failed) == (
        ["Box 7", "notes.txt"],
        1,
    )
    assert "Box 7: it links to something that is not there" in pecia("status", "--corpus", corpus).stdout
    pecia("remove", "secret.pdf", "--corpus", corpus)
    pecia("export", "--corpus", corpus, "--format", "manifest", "--to", tmp_path / "out")
    with (tmp_path / "out/pecia-manifest.csv").open(encoding="utf-8-sig") as file:
        outcomes = {row["name"]: row["outcome"] for row in csv.DictReader(file)}
    assert outcomes == {"secret.pdf": "removed", "Box 7": "missing", "notes.txt": "skipped"}
    put(tmp_path / "unmounted", "b.pdf")
    status = list_again()
    assert (status.skipped, status.coverage.documents_failed) == (1, 0)


@pytest.mark.parametrize(("reply", "left"), [(b"\n", 1), (b"y\n", 0)])
def test_removal_asks_first_at_a_terminal(tmp_path, reply, left):
    with open_writer(tmp_path) as writer:
        add_document(writer, "a.pdf", 1)
    ours, theirs = pty.openpty()
    os.write(ours, reply)
    command = [os.path.join(os.path.dirname(sys.executable), "pecia"), "remove", "a.pdf", "--corpus", tmp_path]
    subprocess.run(command, stdin=theirs, stdout=theirs, stderr=theirs, timeout=60, check=False)
    assert b"Remove a.pdf for good" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert Corpus(tmp_path).status().documents == left


def test_only_a_manifest_with_the_column_opens_a_closed_file_and_a_missing_one_is_not_named(tmp_path):
    put(tmp_path, "a.pdf")

    def seen_after(text):
        (tmp_path / "list.csv").write_text(text)
        discovery = discover([], read_manifest(tmp_path / "list.csv"))
        with open_writer(tmp_path / "corpus") as writer:
            writer.commit([*listing_entries(writer.catalogue, discovery.found), *skipped_entries(discovery.skipped)])
        status = Corpus(tmp_path / "corpus").status()
        return status.coverage.documents_unopened, status.skipped

    assert seen_after("path,restricted\na.pdf,yes\ngone.pdf,yes") == (0, 0)
    assert seen_after("path,box\na.pdf,7") == (0, 0)
    assert seen_after("path,Closed until\na.pdf,") == (1, 0)


def test_a_link_out_of_a_services_roots_is_missing_and_stops_nothing(tmp_path):
    put(tmp_path, "root/a.pdf", "outside/b.pdf")
    (tmp_path / "root/Box 7").symlink_to(tmp_path / "outside")
    (tmp_path / "root/c.pdf").symlink_to(tmp_path / "nowhere.pdf")
    (tmp_path / "root/list.csv").write_text("path\na.pdf\nBox 7/b.pdf\nc.pdf")
    roots = Roots([str(tmp_path / "root")])
    listed = discover([], read_manifest(tmp_path / "root/list.csv", roots), roots=roots)
    for discovery, box in ((listed, "Box 7/b.pdf"), (discover([str(tmp_path / "root")], roots=roots), "Box 7")):
        assert [one.source.name for one in discovery.found] == ["a.pdf"]
        assert reasons(discovery)[box] == reasons(discovery)["c.pdf"] == LEADS_OUT
