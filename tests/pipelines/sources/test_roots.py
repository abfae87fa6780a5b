import os

import pytest

from cluster.errors import ForbiddenError, UsageError
from pipelines.sources.discover import discover
from pipelines.sources.manifest import read_manifest
from pipelines.sources.roots import Roots
from tests.corpora import open_writer


@pytest.fixture
def roots(tmp_path):
    open_writer(tmp_path / "in/corpus").close()
    for name in ("in/a.pdf", "in/pages/b.pdf", "inner/secret.pdf", "in/corpus/uploads/1/c.pdf"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"%PDF-")
    (tmp_path / "in/out").symlink_to(tmp_path / "inner")
    (tmp_path / "in/link.pdf").symlink_to(tmp_path / "inner/secret.pdf")
    (tmp_path / "in/upload.pdf").symlink_to(tmp_path / "in/corpus/uploads/1/c.pdf")
    return Roots([str(tmp_path / "in")])


@pytest.mark.parametrize(
    "argument",
    [
        *("{}/inner/secret.pdf", "{}/inner/missing.pdf", "{}/in*", "{}/in/../inner", "{}/in/*/../../inner"),
        *("{}/in/out/secret.pdf", "{}/in/out/missing.pdf", "{}/in/out/*.pdf", "{}/in/link.pdf", "{}/in/a\0"),
        *("{}/in/corpus/uploads", "{}/in/corpus/pages/*", "{}/in/upload.pdf"),
        *("in/a.pdf", "~", "", "file://{}/in/a.pdf", "s3://bucket/in"),
    ],
)
def test_what_is_outside_the_roots_is_refused(tmp_path, roots, argument):
    with pytest.raises(ForbiddenError, match="is not under a place"):
        discover([argument.format(tmp_path)], roots=roots)


@pytest.mark.parametrize("argument", ["in", "in/**", "in/**/*.pdf"])
def test_of_what_is_found_outside_the_roots_only_the_link_is_named(tmp_path, roots, argument):
    discovery = discover([f"{tmp_path}/{argument}"], roots=roots)
    assert [one.source.name for one in discovery.found] == ["a.pdf", "pages/b.pdf"]
    skipped = [file for files in discovery.skipped.values() for file in files]
    assert skipped and all((tmp_path / "in" / file.name).is_symlink() for file in skipped)


def test_a_glob_cannot_tell_whether_a_file_outside_exists(tmp_path, roots):
    for name in ("secret.pdf", "missing.pdf"):
        with pytest.raises(UsageError, match="no such file"):
            discover([f"{tmp_path}/in/o*/{name}"], roots=roots)


def test_a_corpus_may_read_its_own_uploads(tmp_path, roots):
    assert discover([f"{tmp_path}/in/corpus/uploads/1/c.pdf"], roots=Roots([], f"{tmp_path}/in/corpus")).found


def test_a_corpus_without_roots_is_pointed_to_uploads(tmp_path):
    with pytest.raises(ForbiddenError, match=r"no --root .* --upload"):
        Roots([], f"{tmp_path}/corpus").check(f"{tmp_path}/a.pdf")


@pytest.mark.parametrize("row", ["../inner/secret.pdf", "../inner/missing.pdf", "s3://bucket/a.pdf"])
def test_a_manifests_rows_are_held_to_the_roots(tmp_path, roots, row):
    (tmp_path / "in/list.csv").write_text(f"path\na.pdf\n{row}")
    with pytest.raises(ForbiddenError, match="line 3"):
        read_manifest(tmp_path / "in/list.csv", roots)


def test_a_pipe_is_no_manifest_for_the_service(tmp_path, roots):
    os.mkfifo(tmp_path / "in/pipe.csv")
    with pytest.raises(UsageError, match="not a regular file"):
        read_manifest(tmp_path / "in/pipe.csv", roots)
