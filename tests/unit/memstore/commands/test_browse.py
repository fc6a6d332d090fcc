import json

import pytest

from memstore.entries import Draft


@pytest.fixture(autouse=True)
def entries(store):
    store.load(
        [
            Draft("I live in York"),
            Draft("I am in Rome", expires_on="2000-01-01", source_id="chat.md"),
            Draft("I use Vim", status="pending", quote="use Vim", warnings=("odd",), source_id="chat.md"),
            Draft("I like jazz", status="rejected"),
        ]
    )


def test_list_shows_the_approved_and_mentions_the_pending(memstore):
    result = memstore("list")
    assert result.stdout == "   1  I live in York\n   2  [expired 2000-01-01] I am in Rome\n"
    assert "1 entry pending" in result.stderr


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ("--pending", [3]),
        ("--rejected", [4]),
        ("--all --last 2", [3, 4]),
        ("--all --source chat.md", [2, 3]),
        ("YORK live", [1]),
        ("Paris", []),
    ],
)
def test_list_narrows_alike_as_text_and_json(memstore, options, ids):
    assert [int(line.split()[0]) for line in memstore("list", *options.split()).stdout.splitlines()] == ids
    assert [entry["id"] for entry in json.loads(memstore("list", "--json", *options.split()).stdout)] == ids


def test_the_quick_listing_loses_no_mark(memstore, store):
    store.load([Draft("a", kind="correction"), Draft("b", importance=1), Draft("c", importance=3)])
    assert memstore("list", "--all").stdout == memstore("list", "--all", "--last", 99).stdout


def test_show(memstore):
    assert "quote       use Vim\nsource_id   chat.md\nwarnings    odd\n" in memstore("show", 3).stdout
    assert json.loads(memstore("show", 3, "--json").stdout)["warnings"] == ["odd"]


def test_sources(memstore):
    assert memstore("sources").stdout == "     2  (none)\n     2  chat.md\n"
