import openpyxl
import pytest

from cluster.errors import UsageError
from pipelines.extraction.fields import Field, read_fields

FIELDS = [Field("no", "text", "The café's number, as in 007"), Field("total due", "number", "")]
CSV = 'name,type,description\nno,text,"The café\'s number, as in 007"\ntotal due,number,\n'
SAVED = {
    "plain.csv": CSV.encode(),
    "remarks.csv": CSV.replace("description", "description,remarks").replace("number,\n", "number,,ask Ann\n").encode(),
    "excel.csv": "Name;Type;Description\r\n\r\nno; String ;The café's number, as in 007\r\ntotal due;Money\r\n".encode(
        "cp1252"
    ),
    "unicode.txt": "name\ttype\tdescription\nno\t\tThe cafe\u0301's number, as in 007\ntotal due\tfloat".encode(
        "utf-16"
    ),
    "list.yaml": '- {name: no, description: "The café\'s number, as in 007"}\n- {Name: total due, type: number}'.encode(
        "utf-8-sig"
    ),
    "named.yml": "fields:\n  no:\n    description: The café's number, as in 007\n  total due: number\n".encode(),
    "tabs.json": '[\n\t{"name": "no", "description": "The café\'s number, as in 007"},\n'
    '\t{"name": "total due", "type": "number"}\n]'.encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_list_reads_alike_however_it_was_saved(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    assert read_fields(tmp_path / name) == FIELDS


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Wanted"],
        ["name", "type", "description"],
        *([one.name, one.type, one.description] for one in FIELDS),
    ):
        book.active.append(row)
    book.save(tmp_path / "fields.xlsx")
    assert read_fields(tmp_path / "fields.xlsx") == FIELDS


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "name,type\nsum,decimal", "sum has the type 'decimal'; the types are text, number"),
        ("a.csv", "name\nsum\nSUM", "two columns named SUM"),
        ("a.csv", "name\nsum\nsum_page", "two columns named sum_page"),
        ("a.csv", "name\ndocument", "two columns named document"),
        ("a.csv", "name,description\nsum,net, or gross", "line 2 has a value in a column with no name"),
        ("a.csv", "name,kind\nsum,date", "has 'kind'"),
        ("a.csv", "name,type\n,date", "needs a name"),
        ("a.csv", "name\n", "from 1 to 100 fields"),
        ("a.csv", "sum,number", "no header row"),
        ("a.csv", "name\n" + "x" * 2**20, "larger than 1 MB"),
        ("a.yaml", "- name: [a]", "all of them text"),
        ("a.yaml", "sum", "should be a list"),
        ("a.json", '[{"name": "a"', "cannot read"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_list_is_refused_with_its_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(UsageError, match=cause):
        read_fields(tmp_path / name)
