import pytest

from pipelines.layout.geometry import holds
from pipelines.model.page import Block
from tests.corpora import add_document
from tests.exports import BOX
from tests.extraction import WITH_READER, grid, row_of, rows_of
from tests.pdfs import BOLD, HEIGHT, WIDTH, Pdf, prose

SALES = ("sales", "number", "Total revenue or net sales for the latest full year")
IN_MILLIONS = Block("paragraph", "(Dollars in millions)", BOX)


def test_values_beside_under_and_over_their_labels(archive):
    pdf = Pdf().text(72, 80, "Bell & Sons, Ltd.").text(72, 92, "(Name of supplier, as registered)", 8)
    pdf.text(72, 140, "Invoice no. 0047-B").text(360, 140, "Date: 3 April 1911")
    pdf.text(72, 170, "Order no. 12").text(360, 170, "Due date: 3 May 1911")
    pdf.text(72, 210, "Ship:").text(72, 223, "Ada of Leith").text(72, 260, "Paid: No")
    pdf.table(
        (72, 300, 400, 500), 300, [["Item", "Tons", "Amount"], ["Coal", "12", "£1,200.00"], ["Total", "", "£1,250.50"]]
    )
    fields = [
        ("supplier", "text", "Name of the supplier"),
        ("invoice_number",),
        ("invoice_date", "date"),
        ("ship",),
        ("paid", "boolean"),
        ("total", "number"),
        ("captain",),
    ]

    row = row_of(archive, [pdf.blocks()], *fields)

    found = [str(row[field[0]]) for field in fields]
    assert found == ["Bell & Sons, Ltd.", "0047-B", "1911-04-03", "Ada of Leith", "False", "1250.5", "None"]
    assert (row["total_unit"], row["invoice_date_page"], row["invoice_date_quote"]) == ("£", 1, "Date: 3 April 1911")
    assert holds((380 / WIDTH, 128 / HEIGHT, 450 / WIDTH, 145 / HEIGHT), row["invoice_date_box"])
    assert row["invoice_date_box"][0] > 380 / WIDTH  # Of the value, without its label.
    assert [row[f"captain_{part}"] for part in ("page", "quote", "box")] == [None] * 3


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("Date: 4 May 2001", ("born", "date", "Date of birth"), None),
        ("Invoice date: 4 May 2001\nDue date: on receipt", ("due_date", "date"), None),
        ("Date of birth (e.g. 31 January 1900): 8 March 1931", ("date_of_birth", "date"), "1931-03-08"),
        ("Born: not known (baptised 3 May 1850)", ("born", "date"), None),
        ("Born: before 3 May 1850", ("born", "date"), None),
        ("Born: 13 April 2 2019", ("born", "date"), None),
        ("Born: Tuesday, 2 February 1897", ("born", "date"), "1897-02-02"),
        (
            "Whitby, 21 January 1912\n\nThank you for your letter of 15 January 1912.",
            ("letter_date", "date"),
            "1912-01-21",
        ),
        ("Your letter dated: 2 August 1930\nDate: 9 August 1930", ("letter_date", "date"), "1930-08-09"),
        ("Report for the year ended March 31, 1911", ("year_ended", "date"), "1911-03-31"),
        ("Total: not more than £500", ("total", "number"), None),
        ("Total: £124 12s. 6d.", ("total", "number"), None),
        ("Total: £60.00 CR", ("total", "number"), None),
        ("Closing balance: £2,414.00 OD", ("closing_balance", "number"), None),
        ("4. Rent: £1,150 per calendar month", ("rent", "number"), "1150.0"),
        ("IMO number: N/A", ("imo_number",), None),
        ("Total: 1,250.00-", ("total", "number"), "-1250.0"),
        ("Total due: 2.400,50 DM", ("total", "number"), "2400.5"),
        ("MwSt. 7.7% CHF 924.00", ("tax", "number", "MwSt. or TVA"), "924.0"),
        ("TVA: 20,5 EUR", ("tax", "number", "MwSt. or TVA"), "20.5"),
        ("Net income: 7", ("x", "number", "Profit for the year or net income"), "7.0"),
        ("Occupation: ________ Nationality: German", ("occupation",), None),
        ("Occupation: ________ Nationality: German", ("nationality",), "German"),
        ("Married: [ ] Yes [X] No", ("married", "boolean"), "False"),
    ],
)
def test_a_value_is_all_that_stands_at_its_own_label(archive, text, field, value):
    row = row_of(archive, [Pdf().text(72, 200, text).blocks()], field, method=WITH_READER)
    assert str(row[field[0]]) == str(value)


@pytest.mark.parametrize(
    ("rows", "field", "value"),
    [
        (["Item|Amount", "Rope|£1,125.00", "VAT @ 20%|£225.00"], ("vat", "number"), 225),
        (["Item|Qty|Amount", "Rope|15|£50.00", "Total|15|£50.00"], ("total", "number"), 50),
        (["|Note|2020|2019", "Turnover|2|14|13"], ("x", "number", "Turnover for 2021"), None),
        (["|Share|2020|2019", "Turnover|2|14|13"], ("x", "number", "Turnover for 2021"), None),
        (["en K€|2020|2019", "Total|1 500|1 300"], ("total", "number"), 1_500_000),
        (["Rs. in lakhs|2020|2019", "Total|15.50|13.00"], ("total", "number"), 1_550_000),
        (["Surname|Okafor|Name|Ngozi", "Born|1975|Parish|Leeds", "Trade||Children|2"], ("parish",), "Leeds"),
        (["Surname|Okafor|Name|Ngozi", "Born|1975|Parish|Leeds", "Trade||Children|2"], ("trade",), None),
        (["1.1|Date|3 May 1911", "1.2|Lessor|Ann Lee"], ("lessor",), "Ann Lee"),
        (["Name:|Ada|Port:|Leith", "Tonnage:|48|Crew:|6"], ("tonnage", "integer"), 48),
        (["|2020|2019", "(Loss)/profit for the financial year|(7)|3"], ("x", "number", "Profit for the year"), -7),
        (["Name|Trade|Parish|Age", "Ann|Nurse|Leeds|20", "Bob|Miner|York|30"], ("name",), None),
    ],
)
def test_the_right_cell_of_a_bill_or_a_grid(archive, rows, field, value):
    assert row_of(archive, [[grid(*rows)]], field)[field[0]] == value


def test_the_boxes_of_a_ruled_form(archive):
    pdf = Pdf()
    for y in (200, 240, 280):
        pdf.line(72, y, 472, y)
    for x in (72, 272, 472):
        pdf.line(x, 200, x, 280)
    boxes = {"1. Applicant": "Ann Lee", "2. Owner": "Bob Ray", "3. Fee": "$120.00", "4. Parcel": "14-63"}
    for n, (label, value) in enumerate(boxes.items()):
        x, y = 78 + 200 * (n % 2), 212 + 40 * (n // 2)
        pdf.text(x, y, label, 8).text(x, y + 16, value)

    row = row_of(archive, [pdf.blocks()], ("owner",), ("fee", "number"), ("parcel",))

    assert (row["owner"], row["fee"], row["parcel"]) == ("Bob Ray", 120, "14-63")


@pytest.mark.parametrize("numbered", [True, False])
def test_an_empty_box_takes_nothing_from_its_neighbours(archive, numbered):
    pdf, boxes = Pdf(), {"Ship": "Ada", "Port": "Leith", "Master": "", "Crew": "6", "Cargo": "Coal", "Agent": "Ann"}
    for n, (label, value) in enumerate(boxes.items()):
        x, y = 72 + 200 * (n % 2), 200 + 40 * (n // 2)
        pdf.page.draw_rect((x, y, x + 200, y + 40), width=0.5)
        pdf.text(x + 4, y + 10, f"{n + 1}. {label}" if numbered else label, 7).text(x + 8, y + 30, value, 11)
    row = row_of(archive, [pdf.blocks()], *((label.lower(),) for label in boxes))
    assert [row[label.lower()] or "" for label in boxes] == list(boxes.values())


def test_a_letter_has_its_own_date_but_none_of_an_invoice(archive):
    pdf = Pdf().text(72, 100, "Tuesday 17th August 1954").paragraph(72, 150, 460, prose(40))
    row = row_of(archive, [pdf.blocks()], ("letter_date", "date"), ("invoice_date", "date"))
    assert (str(row["letter_date"]), row["invoice_date"]) == ("1954-08-17", None)


def test_a_label_with_a_colon_settles_what_a_row_of_totals_leaves_open(archive):
    bill = grid("Item|Net|Tax|Gross", "Coal|100.00|20.00|120.00", "Total|100.00|20.00|120.00")
    row = row_of(
        archive, [[bill, Block("paragraph", "Amount due: £120.00", BOX)]], ("x", "number", "Amount due or total")
    )
    assert row["x"] == 120


def test_a_label_under_its_blank_takes_nothing_from_the_lines_below(archive):
    pdf = Pdf()
    for x in (72, 272, 472):
        pdf.line(x, 200, x, 280)
    for y in (200, 220, 280):
        pdf.line(72, y, 472, y)
    pdf.text(78, 214, "Leith").text(278, 214, "41-77")
    pdf.text(78, 234, "(Port of registry)", 8).text(278, 234, "(Official number)", 8).text(278, 254, "22202")
    assert row_of(archive, [pdf.blocks()], ("official_number",))["official_number"] == "41-77"


def test_a_contracts_defined_terms_and_signature_headings_are_no_labels(archive):
    pdf = Pdf().text(72, 200, 'The house is let by Ann Lee, of Leith, to Bob Ray\n("Tenant").')
    pdf.text(72, 400, "LANDLORD", 14, BOLD).text(300, 400, "TENANT", 14, BOLD).paragraph(72, 500, 460, prose(80))
    row = row_of(archive, [pdf.blocks()], ("landlord",), ("tenant",))
    assert (row["landlord"], row["tenant"]) == (None, None)


def test_a_reading_without_word_boxes_has_its_labels_too(archive):
    row = row_of(archive, [[Block("paragraph", "Ship: Ada\nMaster: John Bell", BOX)]], ("master",))
    assert (row["master"], row["master_box"]) == ("John Bell", BOX)


@pytest.mark.parametrize(
    ("pages", "value", "note"),
    [
        ([[IN_MILLIONS, grid("|2021|2022", "Net sales|$10|$(1,200)")]], -1_200_000_000, None),
        ([[grid("|Three months 2022|Twelve months 2022", "Net sales|3|12")]], 12, None),
        ([[grid("|Three months 2022", "Net sales|3")]], None, "other periods"),
        ([[grid("|2022", "Net sales|10", "Fees|2", "Total revenue|12")]], 12, None),
        ([[grid("|2022", "Other revenue|10", "Net sales of ships|2")]], None, None),
        ([[grid("|2022", "Net sales|12")], [grid("Outlook|2023", "Net sales|15")]], 12, None),
        ([[grid("|2022", "Net sales|7")], [grid("|2022", "Net sales|5")]], None, "7 on page 1, and as 5 on page 2"),
        ([[grid("|2022", f"Net sales|{sales}")] for sales in (7, 12, 12)], 12, None),
        ([[IN_MILLIONS], [grid("|2022", "Net sales|$12")]], None, "thousands or millions"),
        ([[IN_MILLIONS, grid("|2022", "Net sales|$12")], *[[grid("|2022", "Net sales|$12")]] * 2], 12_000_000, None),
        ([[grid("Preface|1", "Net sales|4", "Costs|9", "Index|20")]], None, None),
        ([[grid("|2022|2021", "|£000|£000", "Net sales|1,200|900")]], 1_200_000, None),
        ([[grid("€m|2022", "Net sales|1.5")]], 1_500_000, None),
    ],
    ids=[
        *("latest year", "whole year", "only a quarter", "the first choice", "other rows", "no forecast"),
        *("a tie", "a majority", "scale unknown", "scale from another page", "contents"),
        *("£000", "€m"),
    ],
)
def test_a_figure_in_a_set_of_accounts(archive, pages, value, note):
    row = row_of(archive, pages, SALES)
    assert row["sales"] == value
    assert note in row["sales_note"] if note else row["sales_note"] is None


STATEMENT = Block("heading", "Consolidated Statements of Income", BOX)
EPS = ("|2022", "Net income|$50", "Per common share:|", "Net income|$0.50", "Earnings per share:|", "Diluted|$0.40")


@pytest.mark.parametrize(
    ("blocks", "description", "value"),
    [
        ([grid("|3/25/2023|12/31/2022", "Total assets|9|8")], "Total assets", 9),
        ([grid("|30.06.21|31.03.20", "Turnover|9|8")], "Revenue", 9),
        ([grid("|FY22|FY23", "Turnover|8|9")], "Revenue", 9),
        ([grid("|Q4 23/24|FY 22/23|FY 23/24", "Turnover|2|8|9")], "Revenue", 9),
        ([grid("|Last year|This year", "Turnover|8|9")], "Revenue", 9),
        ([grid("|Restricted 2024|Total 2024|Total 2023", "Turnover|2|9|8")], "Revenue", 9),
        ([grid("|Restricted 2024|Total 2024", "Turnover|2|9")], "Revenue, restricted", 2),
        ([grid("|Six months 2022|Three months 2022", "Net sales|6|3")], "Revenue for the period", 3),
        ([grid("|Year 2022|Quarter 2022", "Net sales|12|3")], "Revenue for the quarter", 3),
        ([grid("|Year 2022|Quarter 2022", "Net sales|12|3")], "Revenue for the year or the quarter", 12),
        ([grid("|2022", "Revenues|", "Rooms|4", "Food|5", "|9", "Expenses|", "Rooms|1", "Food|1", "|2")], "Revenue", 9),
        ([grid("|2022", "Revenue|1"), STATEMENT, grid("|2022", "Net sales|9")], "Revenue", 9),
        ([grid("|2022", "Net sales|8", "Total revenue|9")], "Net sales", 8),
        ([IN_MILLIONS, grid(*EPS)], "Diluted EPS", 0.4),
        ([IN_MILLIONS, grid(*EPS)], "Net income", 50e6),
        ([IN_MILLIONS, grid(*EPS)], "Net income in thousands of dollars", 50e3),
        ([grid("|2022", "EPS (US cents)|70.5")], "Earnings per share", 0.705),
        ([grid("|2022", "EPS (US cents)|70.5")], "Earnings per share, in cents", 70.5),
        ([grid("|2022", "Inventories|(4)", "Net cash from operating activities|9")], "Inventories", None),
        ([grid("|2022", "Inventories, net|4")], "Inventories", 4),
        ([grid("|2022", "Loss for the year|7")], "Net profit", -7),
        ([grid("|2022", "Capital expenditures|(7)")], "Capex, as a positive amount", 7),
        (Pdf().table((72, 222, 372), 200, [["$1,126", "86%"], ["Revenues", "Load"]]).blocks(), "Revenue", 1126),
    ],
)
def test_the_figure_that_an_analyst_would_take(archive, blocks, description, value):
    assert row_of(archive, [blocks], ("x", "number", description))["x"] == value


def test_a_quarters_figure_and_one_in_millions_say_so(archive):
    row = row_of(archive, [[IN_MILLIONS, grid("|Q1 2022", "Net sales|$3")]], ("x", "number", "Sales in millions"))
    assert (row["x"], row["x_unit"], row["x_note"]) == (3, "$ million", "It is for a part of a year: Q1 2022.")


def test_a_count_among_millions_is_not_taken_for_millions(archive):
    row = row_of(archive, [[IN_MILLIONS, grid("|2022", "Sales|$12", "Shops|40")]], ("shops", "integer"))
    assert row["shops"] is None


def test_values_in_sentences(archive):
    text = (
        "The harbour board met at Leith on 3 April 1911. It employed 1,250 dockers that year, compared with 900 "
        "dockers in the year before. The meeting was chaired by Margaret Ogilvie."
    )
    fields = [
        ("chair", "text", "Who chaired the meeting?"),
        ("met", "date", "Date on which the board met"),
        ("dockers", "integer", "Number of dockers employed"),
        ("fine", "number", "Amount of the fine"),
    ]

    row = row_of(archive, [Pdf().paragraph(72, 200, 460, text).blocks()], *fields, method=WITH_READER)

    assert [str(row[name]) for name, _, _ in fields] == ["Margaret Ogilvie", "1911-04-03", "1250", "None"]
    assert row["chair_quote"] == "The meeting was chaired by Margaret Ogilvie."
    assert (row["dockers_box"][2] - row["dockers_box"][0]) * WIDTH < 30


def test_the_reader_gives_nothing_that_only_looks_like_the_value(archive):
    text = "Issued by Bell Ltd, ABN 41 602 337 915. We called on 3 May 1911. Return this letter by 9 June 1911."
    fields = ("po", "text", "Our purchase order number"), ("sent", "date", "Date of the letter")
    row = row_of(archive, [[Block("paragraph", text, BOX)]], *fields, method=WITH_READER)
    assert (row["po"], row["sent"]) == (None, None)


def test_a_line_of_a_paragraph_is_no_title(archive):
    text = "The board gives its results for the year ended 31 March 1911, compared with those for the\n"
    text += "year ended 31 March 1910."
    field = ("end", "date", "Date on which the year ended")
    row = row_of(archive, [Pdf().text(72, 200, text).blocks()], field, method=WITH_READER)
    assert str(row["end"]) == "1911-03-31"


def test_a_value_from_a_doubtful_page_says_so(archive):
    archive.read(add_document(archive.writer, "a.pdf", 2), 1, Block("paragraph", "Ship: Ada", BOX), low=True)
    (row,) = rows_of(archive.corpus, [("ship",)])
    assert "low confidence" in row["ship_note"] and (row["doc_pages"], row["doc_pages_read"]) == (2, 1)
