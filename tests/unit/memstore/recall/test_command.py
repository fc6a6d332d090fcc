import json

import pytest

BOAT = "My boat is at Whitby."


@pytest.fixture(autouse=True)
def facts(add):
    add(BOAT)
    add("I keep bees.")


def test_recall_shows_scores_and_entries(memstore):
    assert memstore("recall", "Where is", "my boat?", "--limit", 1).stdout == f"1.00     1  {BOAT}\n"
    (shown,) = json.loads(memstore("recall", "where?", "--previous", "my boat", "--limit", 1, "--json").stdout)
    assert (shown["id"], shown["text"], shown["score"]) == (1, BOAT, 1)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["my boat"], "every approved entry is sent with every chat"),
        (["my bees", "--limit", 1], "The best match is sent with every chat: 2"),
        (["my boat", "--limit", 1, "--recall-chars", 0], "Recall is off"),
        (["my boat", "--limit", 1, "--recall-chars", 5], f"it needs --recall-chars {len(BOAT)}"),
        (["Tell me a joke", "--limit", 1], "Nothing would be recalled"),
    ],
)
def test_an_empty_answer_says_why(memstore, arguments, reason):
    result = memstore("recall", "--json", *arguments)
    assert json.loads(result.stdout) == []
    assert reason in result.stderr


def test_reindex_computes_every_vector_again(memstore, embedder, vector_ids):
    for _ in range(2):
        assert memstore("reindex", "--embedding-model", "fake").stdout == "Stored the vectors of 2 entries.\n"
    assert embedder.encoded.count(BOAT) == 2
    memstore("reindex", "--embedding-model", "none")
    assert vector_ids() == []


def test_reindex_fails_without_its_model(memstore, tmp_path):
    assert "no vectors" in memstore("reindex", "--embedding-model", tmp_path, status=1).stderr
