"""Values that conventions mark in sentences, with no model at all."""

import pytest

from pipelines.model.page import Block
from tests.exports import BOX
from tests.extraction import grid, row_of
from tests.pdfs import Pdf


def value_in(archive, text, field):
    return row_of(archive, [[Block("paragraph", part, BOX) for part in text.split("\n")]], field)[field[0]]


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("Bell today reported net sales of $2.34 billion.", ("revenue", "number"), 2.34e9),
        ("Net sales rose 18% to $3.2 million.", ("revenue", "number", "In millions"), 3.2),
        ("VAT 20%", ("vat", "number"), None),
        ("VAT rate 20%", ("vat_rate", "number"), 20),
        ("Passenger revenue was $1,012 million.", ("revenue", "number"), None),
        ("We expect revenue of $196 million.", ("revenue", "number"), None),
        ("Revenue was $196 to $198.", ("revenue", "number"), None),
        ("Revenue for the quarter was $5.", ("revenue", "number", "For the year"), None),
        ("The net loss was $4.1 million.", ("net_income", "number"), -4.1e6),
        ("Net income was $4.1 million.", ("net_loss", "number"), None),
        ("The board declared a dividend of 46 cents a share.", ("dividend", "number"), 0.46),
        ("The term is sixty (60) months.", ("term", "integer"), 60),
        ("The average number of persons employed, including directors, was 74.", ("staff", "integer"), 74),
        ("Deposit: £915, held by the agent", ("deposit", "number"), 915),
        ("Rent: £795 per calendar month", ("rent", "number", "Annual rent"), None),
        ("The rent is £9,000 a year.", ("rent", "number", "Rent per month"), None),
        ("The rent is £9,000 per annum.", ("rent", "number", "Yearly rent"), 9000),
        ("We had about 3,700 total employees.", ("headcount", "integer"), 3700),
        ("We employed 1,250 people, compared with 900 employees.", ("staff", "integer"), 1250),
        ("Approved in 1911. Reg. Charity No. 702519. Its partner is No. 1104.", ("charity_number",), "702519"),
        ("Bell Inc. (NYSE: BEL) reports.", ("ticker",), "BEL"),
        ("It trades under the symbol “BEL”.", ("stock_symbol",), "BEL"),
        ("FORM 10-Q\nSee our annual report.", ("kind", "text", "Such as 10-K, 10-Q or 8-K"), "10-Q"),
        ("FORM 10-Q\nFORM 10-K", ("kind", "text", "Such as 10-K, 10-Q or 8-K"), None),
        ("Telephone, including area code: (425) 313-8100 (office)", ("phone",), "(425) 313-8100"),
        ("Your order: to follow", ("po_number",), None),
        ("Cover is placed under policy number FA/20/931.", ("policy_number",), "FA/20/931"),
        ("The fee is £3,200 plus VAT.", ("fee", "number", "Including VAT"), None),
        ("Fee: £300\nTotal payable: £360", ("fee", "number", "The fee, including tax"), 360),
        ("Total VAT: £60", ("total", "number", "Invoice total including tax"), None),
        ("Total VAT: £60\nTotal gross: £360", ("total", "number", "Invoice total including tax"), 360),
        ("Staff: 12", ("staff", "integer", "Staff, including part-time staff"), 12),
        ("Application: P/1916/0218", ("applicant", "text", "Who applied"), None),
        ("Total payable: £360", ("total_payable", "number"), 360),
        ("Total annual fee: £360", ("fee", "number"), 360),
        ("Annual fee: £360", ("fee", "number", "Monthly fee"), None),
        ("Insured? [ ] Yes [X] No", ("insured", "boolean"), False),
        ("Restricted: Yes, until 1950", ("restricted", "boolean"), True),
        ("Restricted: Yes, no, or in part", ("restricted", "boolean"), None),
        ("Ann Lee\nBell Trust\nDear Ms Lee", ("recipient", "text", "Organisation that gets the grant"), None),
    ],
)
def test_a_value_after_its_label(archive, text, field, value):
    assert value_in(archive, text, field) == value


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ('It is made between Bell Ltd, of Leith (the "Lessor") and Ann Lee ("Lessee").', ("landlord",), "Bell Ltd"),
        ('It is made between Bell Ltd, of Leith (the "Lessor") and Ann Lee ("Lessee").', ("tenant",), "Ann Lee"),
        ("So said Ann R. Lee, President and Chief Executive Officer.", ("ceo",), "Ann R. Lee"),
        ("So said Bob Ray, Chief Financial Officer, to CEO Ann Lee.", ("ceo",), "Ann Lee"),
        ("Present: Bob Ray (Vice Chair), Cllrs Ann Lee (Chairman).", ("chair",), "Ann Lee"),
        ("Yours faithfully,\nBell & Sons Ltd\nAnn Lee, Partner", ("signed_by",), "Ann Lee"),
        ("Mr Bob Ray\n4 Quay Street\nDear Mr Ray,", ("recipient",), "Mr Bob Ray"),
        ("Bell & Sons Ltd\nThe yard of Ray Brothers Ltd was bought.", ("company_name",), "Bell & Sons Ltd"),
        ("Bell & Sons Ltd\nInvoice for coal", ("customer", "text", "The company that was billed"), None),
        ("Bell & Sons Ltd\nInvoice for coal", ("supplier", "text", "Who the invoice is from"), "Bell & Sons Ltd"),
        ("Ray Ltd Attn: Accounts Payable\nInvoice for coal", ("supplier",), None),
        ("CEO Pay Ratio", ("ceo",), None),
        ("News\nLEITH - Bell Lines (LSE: BEL) bought Ray Ltd.", ("company",), "Bell Lines"),
    ],
)
def test_the_parties(archive, text, field, value):
    assert value_in(archive, text, field) == value


@pytest.mark.parametrize(
    ("text", "name", "day"),
    [
        ("Signed on 1 May 1911. The term shall commence June 2, 1911 and expire June 1, 1912.", "start_date", "06-02"),
        ("The term shall commence June 2, 1911 and expire June 1, 1912.", "expiry_date", "06-01"),
        ("I would be grateful for payment by Tuesday 16 May 1911.", "due_date", "05-16"),
        ("It was built by 1 May 1911. Please return the form no later than 9 June 1911.", "reply_by", "06-09"),
    ],
)
def test_a_date_by_its_turn_of_phrase(archive, text, name, day):
    assert f"{value_in(archive, text, (name, 'date')):%m-%d}" == day


def test_the_head_of_an_order_is_not_its_supplier(archive):
    blocks = [Block("heading", text, BOX) for text in ("Bell & Sons Ltd", "Purchase order")]
    assert row_of(archive, [[*blocks, Block("paragraph", "Send the invoice.", BOX)]], ("supplier",))["supplier"] is None


@pytest.mark.parametrize(
    ("pages", "value"),
    [
        (["For the 52 weeks to 29 June 1912 (before: 52 weeks to 1 July 1911)."], "1912-06-29"),
        (["Accounts", "1 March 1911 to 29 February 1912"], "1912-02-29"),
        ([grid("|Year ended 30 June 1911|Year ended 30 June 1912", "Dues|1|2")], "1912-06-30"),
        (["We expect more in the year ending 30 June 1913."], "None"),
        (["For the quarter ended 30 June 1912"], "None"),
        (["A", "B", "C", "See our report for the year ended 30 June 1911."], "None"),
    ],
)
def test_the_end_of_a_reports_own_year(archive, pages, value):
    pages = [[Block("paragraph", page, BOX) if isinstance(page, str) else page] for page in pages]
    assert str(row_of(archive, pages, ("end", "date", "Last day of the financial year"))["end"]) == value


def test_a_label_in_brackets_may_take_two_lines(archive):
    pdf = Pdf().text(72, 100, "77-0019522").text(72, 112, "(I.R.S. Employer\nIdentification No.)", 8)
    assert row_of(archive, [pdf.blocks()], ("ein",))["ein"] == "77-0019522"


REPORTS = "Please send a progress report by 3 May 1911. Your final report is due no later than 4 June 1912."
COVER = "Period of cover: from 1 May 1911 to 30 April 1912, both included"


@pytest.mark.parametrize(
    ("text", "field", "day"),
    [
        (REPORTS, ("due", "date", "Deadline for the final report"), "1912-06-04"),
        (REPORTS, ("due", "date", "Deadline for the accounts"), "None"),
        ("Please deliver no later than April 14, 1923.", ("delivery_date", "date"), "1923-04-14"),
        (COVER, ("start_date", "date"), "1911-05-01"),
        (COVER, ("expiry_date", "date"), "1912-04-30"),
        ("Letters of 1 May 1911 to 30 April 1912", ("expiry_date", "date"), "None"),
        ("Date: 3 May 1911", ("x", "date", "Date of receipt"), "None"),
        ("Sent: 3 May 1911\nReceived: 5 May 1911", ("x", "date", "Date of receipt"), "1911-05-05"),
        ("Order No: 12\nDate: 3 May 1911", ("order_date", "date"), "1911-05-03"),
    ],
)
def test_the_date_that_a_description_means_among_several(archive, text, field, day):
    assert str(value_in(archive, text, field)) == day


def test_a_forms_first_row_is_no_header_and_a_partys_name_ends_at_its_address(archive):
    pdf = Pdf().text(72, 80, "Vendor:").text(72, 93, "Bell & Sons\n12 Quay Road\nLeith EH6 6QU")
    form = grid("Policy No.|CP 4471/03", "Broker|Ashby", "Total incl. VAT||EUR 7.018,00")
    form = Block("table", form.text.replace("03", "03\t").replace("Ashby", "Ashby\t"), (0.1, 0.5, 0.9, 0.6))

    row = row_of(archive, [[*pdf.blocks(), form]], ("supplier",), ("policy_number",), ("total", "number"))

    assert (row["supplier"], row["policy_number"], row["total"]) == ("Bell & Sons", "CP 4471/03", 7018)


@pytest.mark.parametrize(
    ("rows", "value"),
    [
        (["Premises|Bell Rock Inn", "Keeper|Ann Lee", "Visited|3 May 1911"], "Bell Rock Inn"),
        (["Premises|Name Of Keeper", "Inn|Ann Lee", "Mill|Bob Ray"], None),
        (["Premises|Remarks", "Inn|Clean", "Mill|Closed since 1909"], None),
    ],
)
def test_a_first_row_that_is_marked_as_a_header_may_be_a_forms(archive, rows, value):
    table = Block("table", grid(*rows).text, BOX, html="<table><tr><th>Premises</th></tr></table>")
    assert row_of(archive, [[table]], ("premises",))["premises"] == value
