import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memstore.errors import BadInput
from memstore.exchange import read_import


def read(text, name="standard input"):
    return read_import(text.encode(), name)


@pytest.mark.parametrize("name", ["sheet.csv", "standard input"])
@pytest.mark.parametrize(
    "table",
    [
        'text,importance\r\n"I live in Tralee, Kerry",2\r\nI am coeliac,3\r\n',
        "Text\tImportance\nI live in Tralee, Kerry\t2\nI am coeliac\t3",
        "sep=;\nMy facts;;\n;;\nImportance;Fact;\n2,0;I live in Tralee, Kerry;\n;;\n3;I am coeliac;",
        'id, text, importance\n1, "I live in Tralee,\nKerry", 2\nid, text, importance\n2, I am coeliac, 3',
        '```csv\ntext,importance\n"\x1b[32mI live in Tralee, Kerry\x1b[0m",2E+00\nI am coeliac,３\n```',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(table, name):
    assert [(draft.text, draft.importance, draft.importance_set, draft.status) for draft in read(table, name)] == [
        ("I live in Tralee, Kerry", 2, True, "approved"),
        ("I am coeliac", 3, True, "approved"),
    ]


def test_dates_and_empty_cells():
    first, second = read("text,date,expires,importance\na,2.3.2025,31 Dec 2099,\nb,,,")
    assert (first.said_on, first.expires_on, first.importance_set) == ("2025-03-02", "2099-12-31", False)
    assert (second.said_on, second.expires_on) == (None, None)


@pytest.mark.parametrize(("other", "day"), [("14/03/2025", "2024-11-02"), ("3/14/2025", "2024-02-11")])
def test_other_rows_settle_the_order_of_day_and_month(other, day):
    assert read(f"text,date\na,02/11/2024\nb,{other}")[0].said_on == day


def test_a_row_of_the_kind_fact_is_no_header():
    with pytest.raises(BadInput, match="no known header"):
        read("I use Vim,fact\nI like tea,fact", "a.csv")


def test_one_column():
    assert [draft.text for draft in read('text\n"a, b"\nc, d')] == ["a, b", "c, d"]


def test_unknown_columns_make_a_row_wait_for_review():
    (draft,) = read("Person,Text\nOrla,Lives in Cork")
    assert (draft.text, draft.status, draft.quote) == ("Lives in Cork", "pending", "Person: Orla; Text: Lives in Cork")
    (draft,) = read("Device,System\nLaptop,Debian")
    assert (draft.text, draft.status) == ("Device: Laptop; System: Debian", "pending")


@pytest.mark.parametrize("text", ["Notes, pens and tea\nI like them\nI use Vim", "Tall, shy\nVegan, coeliac"])
def test_commas_do_not_make_a_list_a_table(text):
    assert [draft.text for draft in read(text)] == text.split("\n")


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ("text,importance\nI live in Tralee, Kerry,2", "line 2: it has more cells"),
        ("text,importance\na,2\nb,high", "line 3: importance must be"),
        ("text,importance\n,2", "line 2: its cell in the column text is empty"),
        ("text,date\na,03/04/2025", "line 2: date is '03/04/2025'.* YYYY-MM-DD"),
        ('text,importance\n"a,2\nb,3', "line 2: a quotation mark"),
        ("role,content\nuser,a\nassistant,b", "give it to the proposer"),
    ],
)
def test_what_is_ambiguous_is_named(table, complaint):
    with pytest.raises(BadInput, match=complaint):
        read(table)


@given(st.lists(st.text("ab ,;\"'\t\né", max_size=12).map("I{}.".format), min_size=1), st.sampled_from(",;\t"))
def test_what_a_spreadsheet_writes_reads_back(facts, delimiter):
    table = io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows([("text", "importance"), *((fact, 1) for fact in facts)])
    assert [draft.text for draft in read(table.getvalue())] == [" ".join(fact.split()) for fact in facts]
