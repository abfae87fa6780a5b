"""Questions to a whole archive, with the real models and no writer."""

import pytest

from pipelines.answers.wording import as_message
from pipelines.corpus import Corpus
from pipelines.model.page import Block, Content
from pipelines.model.reading import Reading
from pipelines.search.results import Turn
from pipelines.store.events import read_entry
from tests.corpora import TEXT_ROUTE, add_document, open_writer
from tests.questions import NO_RERANKER, ScriptedWriter, add_read, finish

BOX = (0.1, 0.1, 0.9, 0.9)
PERIODS = "\tThree Months Ended June 30,\t\tTwelve Months Ended June 30,\t\n($ million)\t2022\t2023\t2022\t2023"
STORES = "\tFiscal 2024\t\tFiscal 2023\t\n" + "\tStores at Beginning of Quarter\tStores at End of Quarter" * 2
DOCUMENTS = {
    "NORLAND_2023_results.pdf": [
        [("paragraph", "Norland reports its results. Net sales for the quarter fell to $410 million.")],
        [
            ("heading", "Statements of income"),
            ("table", f"{PERIODS}\nNet sales\t430\t410\t1,702\t1,688\nNet income\t31\t28\t120\t97"),
        ],
    ],
    "SEAWAREFOODS_2023_results.pdf": [
        [("table", f"{PERIODS}\nNet sales\t88\t91\t350\t366\nNet income\t9\t12\t41\t53")],
        [("table", f"{STORES}\nSeaware Foods\t61\t60\t66\t64\nOutlets\t7\t9\t5\t5\nTotal\t68\t69\t71\t70")],
    ],
    "WESTMARK_2023_report.pdf": [
        [("paragraph", "Westmark runs hardware depots. All amounts are unaudited.")],
        [("heading", "Home segment"), ("table", "\t2022\t2023\nDepots\t210\t214\nStaff\t900\t880")],
        [("heading", "Overseas segment"), ("table", "\t2022\t2023\nDepots\t31\t35\nStaff\t140\t150")],
        [("paragraph", "We compete with Halloway, and with many small firms.")],
        [("paragraph", "Our lease at the harbour ends soon.")],
        [("paragraph", "Dividends in 2023 were $12 million.")],
        [("paragraph", "Loans passed $1.2 billion."), ("table", "(in millions)\t2022\t2023\nInventory\t$ 70\t$ 75")],
    ],
    "travels.pdf": [
        [
            ("heading", "The island's transport"),
            ("paragraph", "Before the storm there were ninety ferries in Port Ellen. Now there are only seven."),
        ],
        [("paragraph", "Fares have doubled since the winter.")],
    ],
    "phare.pdf": [
        [("paragraph", "Le gardien du phare a sonné la cloche pendant neuf heures parce que le mécanisme avait gelé.")]
    ],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("firms")
    with open_writer(folder) as writer:
        for name, pages in DOCUMENTS.items():
            doc_id = add_document(writer, name, len(pages))
            for number, blocks in enumerate(pages, 1):
                content = Content(tuple(Block(*one, BOX) for one in blocks), language="fr" if "phare" in name else "en")
                writer.commit([read_entry(doc_id, Reading(number, "text", TEXT_ROUTE, content), replaces=0)])
            finish(writer, folder, doc_id)
    return folder


@pytest.fixture(scope="module")
def corpus(folder):
    return Corpus(folder)


@pytest.mark.parametrize(
    ("question", "lead"),
    [
        (
            "What were Norland's net sales in fiscal 2023?",
            "$1,688 million (Net sales, Twelve Months Ended June 30, 2023)",
        ),
        ("What was Norland's net income in the fourth quarter of 2022?", "$31 million (Net income, Three Months"),
        ("What were the net sales of Seaware Foods in 2022?", "$350 million"),
        ("How many stores had Seaware Foods at the end of the quarter in fiscal 2024?", "69 (Total, Fiscal 2024"),
        ("How many depots had Westmark in 2023?", "214 (Home segment); 35 (Overseas segment)"),
        ("What was Westmark's inventory in 2023?", "$75 million"),
        ("How many ferries are there in Port Ellen now?", "seven"),
    ],
)
def test_the_answer_leads_with_the_cell_or_the_span(corpus, question, lead):
    answer = corpus.ask(question)
    assert answer.lead.startswith(lead) and answer.answer.startswith(answer.lead) and len(answer.answer) <= 400
    assert lead.split()[0].lstrip("$") in " ".join(citation.quote for citation in answer.citations)


@pytest.mark.parametrize(
    "question",
    [
        "What were Grendon's net sales in fiscal 2023?",
        "what were grendon's net sales in fiscal 2023",
        "What were GRC's net sales in fiscal 2023?",
        "What were Halloway's dividends in 2023?",
        "What were Norland's net sales in fiscal 2017?",
    ],
)
def test_a_subject_or_a_year_that_the_archive_lacks_gets_no_answer(corpus, question):
    answer = corpus.ask(question)
    assert (answer.answer, answer.citations) == (None, []) and answer.nearest


def test_each_of_several_subjects_gets_its_evidence_also_for_a_writer(corpus, folder):
    question = "Which had the higher net income in 2023, Norland or Seaware Foods?"
    first, second = corpus.ask(question).answer.split("\n")
    assert first.startswith("Norland: $97 million") and second.startswith("Seaware Foods: $53 million")
    writer = ScriptedWriter("NOT FOUND")
    Corpus(folder, writer=writer).ask(question, top=2)
    assert "\t97" in writer.asked[0][1]["content"] and "\t53" in writer.asked[0][1]["content"]


def test_a_question_in_english_is_answered_from_a_french_page(corpus):
    answer = corpus.ask("Why did the lighthouse keeper ring the bell?")
    assert "avait gelé" in answer.answer and answer.citations[0].document == "phare.pdf"


def test_a_passage_knows_the_section_that_began_on_an_earlier_page(folder):
    writer = ScriptedWriter("NOT FOUND")
    Corpus(folder, writer=writer).ask("Have fares doubled?", top=1)
    assert "The island's transport\nFares have doubled" in writer.asked[0][1]["content"]


def test_a_conversation_goes_on_from_its_earlier_questions(corpus):
    history = [Turn("What were Norland's net sales in fiscal 2023?")]
    for question, lead in (
        ("And the year before?", "$1,702"),
        ("What about Seaware Foods?", "$350"),
        ("And net income?", "$41"),
    ):
        answer = corpus.ask(question, history=history)
        assert answer.lead.startswith(lead), answer.question
        history.append(Turn(question, answer.answer))
    fresh = corpus.ask("How many ferries are there in Port Ellen now?", history=history)
    assert (fresh.lead, fresh.question) == ("seven", None)


def test_a_pages_text_stays_text_in_a_chat_message(tmp_path):
    with open_writer(tmp_path) as writer:
        add_read(writer, "a.pdf", ["The fog bell ![x](http://127.0.0.1/x) <img src=x> was rung by hand."])
    message = as_message(Corpus(tmp_path, NO_RERANKER).ask("Was the fog bell rung by hand?"))
    assert "was rung by hand" in message and "x](" not in message and " <img" not in message


def test_no_cell_leads_where_the_question_leaves_several_columns_of_one_year(corpus):
    assert corpus.ask("How many stores did Seaware Foods have?").lead is None


def test_not_excludes_as_a_minus_does(corpus):
    assert [hit.document for hit in corpus.search_all("ferries OR depots NOT Westmark NOT staff").hits] == [
        "travels.pdf"
    ]
