import random
import sqlite3
from collections import Counter
from contextlib import closing

from hypothesis import given, settings
from hypothesis import strategies as st

from hotwords.arrays import add, insert, newest
from hotwords.database import writing
from hotwords.forget import forget_all, forget_label, forget_words
from hotwords.terms import hot_terms


def on_disk(db):
    return b"".join(path.read_bytes() for path in db.parent.iterdir())


def test_no_way_of_forgetting_leaves_a_trace(db):
    chance = random.Random(1)
    with writing(db) as connection:
        connection.execute("PRAGMA secure_delete = OFF")  # so that the file surely holds stale copies
        for number in range(1500):
            label = ("diary", "proxy")[number % 2]
            words = [f"{chance.randrange(9999)}{label}" for _ in range(8)]
            insert(connection, hot_terms(" ".join([*words, f"penicillin-{number % 7}"])), label)
    for secret, forget, count in (
        (b"penicillin", lambda: forget_words(["I am allergic to Penicillin."], db), 1500),
        (b"diary", lambda: forget_label("diary", db), 750),
        (b"proxy", lambda: forget_all(db), 750),
    ):
        assert secret in on_disk(db)
        assert forget() == count
        assert secret not in on_disk(db)


def test_a_fact_takes_its_plurals_and_compounds_and_no_more(db):
    add(db, "cats cat-flap catalogue pin-4711 state-of-the-art 北京大学", "mixed")
    add(db, "Cat", "emptied")
    add(db, "compost", "untouched")
    assert forget_words(["The code of my cat is 4711", "北京"], db) == 2
    assert [set(array.terms) for array in newest(db)] == [{"catalogue", "state-of-the-art"}, {"compost"}]


def test_a_label_is_matched_as_text(db):
    for label in ("proxy 1", "proxy 2", "my proxy", "%", "[p]"):
        add(db, "compost", label)
    assert [forget_label(label, db) for label in ("proxy", "%", "[p]*", "proxy *")] == [0, 1, 1, 2]
    assert [array.label for array in newest(db)] == ["my proxy"]


def test_forgetting_creates_no_store(db):
    assert forget_words(["compost"], db) == forget_all(db) == 0
    assert not db.parent.exists()


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.sampled_from("aaalw"), st.lists(st.sampled_from(["ox", "elk", 'é"m', "c++"]), min_size=1)))
)
def test_the_index_always_agrees_with_the_arrays(tmp_path_factory, steps):
    db = tmp_path_factory.mktemp("index") / "hotwords.db"
    add(db, "compost", "")
    for action, words in steps:
        match action:
            case "a":
                add(db, " ".join(words), words[0])
            case "l":
                forget_label(words[0], db)
            case "w":
                forget_words(words[:1], db)
    arrays = newest(db)
    postings = {(term, array.id, weight) for array in arrays for term, weight in array.terms.items()}
    with closing(sqlite3.connect(db)) as connection:
        assert set(connection.execute("SELECT * FROM postings")) == postings
        assert dict(connection.execute("SELECT * FROM terms")) == Counter(term for term, _, _ in postings)
        assert connection.execute("SELECT * FROM totals").fetchall() == [(len(arrays),)]
