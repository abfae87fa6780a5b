"""The English terms that accounts, invoices, letters and contracts use for the same thing."""

from collections.abc import Sequence
from functools import cache

from pipelines.search.index.terms import stem, words_of

# A line for each thing. The first of its terms stands for the others.
_TERMS = """
revenue, sales, net sales, net revenue, turnover, net turnover, operating revenue, sales revenue
revenue, revenue from contracts with customers
cost of sales, cost of goods sold, cost of revenue, cost of products sold, COGS
gross profit, gross loss
operating profit, operating income, operating earnings, operating loss, operating result, EBIT
operating profit, income from operations, earnings from operations, profit from operations, loss from operations
pretax profit, profit before tax, profit before taxation, loss before tax, loss before taxation, pre-tax profit
pretax profit, income before income taxes, earnings before income taxes, loss before income taxes, pre-tax income
pretax profit, income before taxes, profit before income tax, profit on ordinary activities before taxation
net income, net earnings, net profit, net loss, net result, profit after tax, profit after taxation, loss after tax
net income, profit for the year, loss for the year, profit for the period, loss for the period, result for the year
net income, profit for the financial year, loss for the financial year, result for the period
earnings per share, EPS, net income per share, net earnings per share, net loss per share, loss per share
earnings per share, income per share, profit per share
diluted, fully diluted, assuming dilution, after dilution
equity, shareholders' equity, stockholders' equity, shareholders' funds, members' funds, net assets, net worth
cash, cash and cash equivalents, cash and equivalents, cash at bank, cash at bank and in hand, cash balance
cash, closing cash, closing cash and cash equivalents, cash held
operating cash flow, cash provided by operating activities, cash from operating activities, cash from operations
operating cash flow, cash flow from operations, cash flow from operating activities, cash used in operating activities
operating cash flow, cash generated from operating activities
capital expenditure, capex, purchases of property and equipment, additions to property and equipment
capital expenditure, purchases of property plant and equipment, additions to property plant and equipment
capital expenditure, payments to acquire property plant and equipment, capital spending
research and development, R&D
inventory, inventories, merchandise inventories
total income, total incoming resources, total receipts
total expenditure, total resources expended, total payments, total expenses, total spending, total spend
employees, staff, headcount, workforce, persons employed, people employed, employ, associates, colleagues
company, registrant, issuer, filer
company number, company registration number, registered number, Companies House number, registration number
charity number, registered charity, registered charity number, reg charity number, charity registration number
ticker, ticker symbol, trading symbol, stock symbol, stock ticker, stock ticker symbol
stock exchange, name of each exchange on which registered, name of exchange on which registered, listing exchange
form, form type, filing type, document type, report type, type of filing, type of form, type of document, SEC form
EIN, IRS employer identification number, employer identification number, IRS number, employer ID, federal tax ID
headquarters, address of principal executive offices, head office, headquarters address, principal executive offices
chief executive, chief executive officer, CEO
chief financial officer, CFO, finance director
chair, chairman, chairwoman, chairperson, convener
auditor, audit firm, independent auditor, independent registered public accounting firm
total, invoice total, invoice amount, amount due, amount payable, balance due, final amount, order total, order value
tax, VAT, GST, HST, sales tax, value added tax
subtotal, sub-total, net amount, net total, net value
shipping, delivery charge, freight, carriage, postage
invoice number, invoice reference, invoice ref, invoice ID, bill number, bill reference
purchase order, purchase order number, purchase order reference, PO, PO number, PO ref, customer PO, your order
purchase order, order number, order ref, order reference, your order number, customer order, cust PO
purchase order, official order, official order number
order date, date of order, PO date, purchase order date, date ordered
due date, date due, payment due, payment due date, payment is due, pay by, payable by, due by, due
delivery date, deliver by, required by, date required
supplier, vendor, seller, issued by
customer, buyer, client, purchaser, bill to, billed to, sold to, invoice to, invoiced to
payment terms, terms of payment
reference, ref, reference number, ref number, our ref, our reference, my reference, sender's reference
reference, file number, file reference, our file number
subject, re
signer, signatory, signed by, who signed, sender, author, writer
recipient, addressee, addressed to
telephone, phone, tel, telephone number, phone number
email, e-mail, email address, e-mail address
website, web site, web address, URL
postcode, post code, postal code, zip code, zip
landlord, lessor
tenant, lessee, occupier, renter
deposit, security deposit, rent deposit
deadline, reply by, respond by, reply deadline, response deadline, deadline for responding
invoice date, date of invoice, tax point
start date, commencement date, date of commencement
end date, expiry date, expiration date, date of expiry, expires, valid until
date received, received date, date of receipt, received on
donor, depositor, donated by, deposited by
grantee, awardee, grant recipient, grant holder
policyholder, policy holder, named insured
excess, deductible, policy excess
date of birth, birth date, born, DOB
venue, location, place
"""
_LONGEST = 8  # Words.


def with_standard_terms(words: Sequence[str]) -> list[str]:
    """The words, with one that stands for a whole term in place of each term. It has underscores for spaces."""
    stems, found, start = _stems(words), [], 0
    while start < len(words):
        ends = range(min(start + _LONGEST, len(words)), start, -1)
        end = next((end for end in ends if stems[start:end] in _standard()), None)
        found.append(_standard()[stems[start:end]] if end else words[start])
        start = end or start + 1
    return found


def terms_among(words: Sequence[str]) -> set[str]:
    """Also those that overlap."""
    stems, standard = _stems(words), _standard()
    starts = (start for start, first in enumerate(stems) if first in _first_stems())
    runs = (stems[start : start + count] for start in starts for count in range(1, _LONGEST + 1))
    return {standard[run] for run in runs if run in standard}


def _stems(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(stem(word, "en") for word in words)


@cache
def _standard() -> dict[tuple[str, ...], str]:
    lines = [line.split(", ") for line in _TERMS.strip().splitlines()]
    return {_stems(words_of(term)): "_".join(words_of(terms[0])) for terms in lines for term in terms}


@cache
def _first_stems() -> frozenset[str]:
    return frozenset(stems[0] for stems in _standard())
