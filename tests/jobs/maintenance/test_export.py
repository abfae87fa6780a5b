from pipelines.sources.discover import discover
from tests import scans
from tests.exports import BOX, Archive, files_in, row
from tests.pdfs import Pdf
from tests.running import pecia


def test_export_writes_what_it_can_and_says_why_it_left_out_the_rest(tmp_path):
    archive = Archive(tmp_path)
    with archive.writer:  # As during a job.
        locked = Pdf().new_page().save(archive.sources / "locked.pdf", "sesame")
        archive.read(archive.add(locked, ["sesame"]), 1, row(("harbour", BOX)))
        archive.add(gone := Pdf().save(archive.sources / "gone.pdf"))
        gone.unlink()
        call = ("export", "--corpus", archive.corpus, "--to", tmp_path / "out", "--format", "pdf")

        done, wrong = pecia(*call, "--password", "sesame"), pecia(*call, "--doc", "absent.pdf")

    assert done.returncode == 3, done.stderr
    assert files_in(tmp_path / "out") == ["locked.pdf"]
    assert "gone.pdf has moved or changed" in done.stderr and "2 pages not read yet" in done.stderr
    assert wrong.returncode == 2 and "absent.pdf" in wrong.stderr


def test_pages_that_no_document_has_are_a_wrong_call(tmp_path):
    archive = Archive(tmp_path)
    with archive.writer:
        archive.add(Pdf().new_page().save(archive.sources / "short.pdf"))
    done = pecia("export", "--corpus", archive.corpus, "--to", tmp_path / "out", "--format", "parquet", "--pages", "99")
    assert done.returncode == 2 and "no page matches, as the longest document ends at page 2" in done.stderr
    assert not (tmp_path / "out").exists()


def test_the_next_job_does_not_take_an_export_among_the_sources_for_new_documents(tmp_path):
    archive = Archive(tmp_path)
    with archive.writer:
        archive.read(archive.add(scans.saved(scans.note(), archive.sources / "scan.png")), 1, row(("harbour", BOX)))
    call = ("export", "--corpus", archive.corpus, "--format", "pdf", "--to")

    apart = [pecia(*call, archive.sources / "out") for _ in range(2)]

    assert [done.stderr for done in apart] == ["", ""]
    for source in (archive.sources, archive.sources / "**/*", archive.sources / "*"):
        discovery = discover([str(source)])
        assert [one.source.name for one in discovery.found] == ["scan.png"]
        assert "pecia export" in {file.name: file.reason for file in discovery.skipped[str(source)]}["out"]
    assert [one.source.name for one in discover([str(archive.sources / "out")]).found] == ["scan.pdf"]

    assert "as new documents" in pecia(*call, archive.sources).stderr
    assert not (archive.sources / ".pecia-export").exists()

    (archive.sources / "scan.pdf").unlink()
    pecia("restrict", "scan.png", "--corpus", archive.corpus)
    refused = pecia(*call, archive.sources, "--restricted")
    assert (refused.returncode, "as an open one" in refused.stderr) == (3, True)
    assert not (archive.sources / "scan.pdf").exists()
