"""Recall with the real embedding model, mostly through the real proxy."""

import json
import os
import statistics
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from memcommon.embedding_model import DEFAULT_MODEL
from memstore.entries import Draft
from memstore.recall.recaller import Recaller
from memstore.store import Store
from tests.bench import recall as bench
from tests.support.fake_llama import fake_llama
from tests.support.proxy import assistant, running_proxy, user

SETS, IMPERSONAL, LIVES = bench.read_sets([bench.OWN_SETS])
FARMER = SETS["personal-farmer"]


@pytest.fixture(scope="module")
def model_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    subprocess.run([sys.executable, "-m", "memcommon.embedding_model", folder], check=True)
    return str(folder)


@pytest.fixture
def chat(memdir, model_folder):
    """Gives the messages that the model is sent."""
    bench.load(memdir, FARMER)
    settings = {"MEMSTORE_EMBEDDING_MODEL": model_folder, "HF_HUB_OFFLINE": "1"}
    with fake_llama() as llama, running_proxy(llama.port, memdir=memdir, env=settings) as proxy:

        def send(messages):
            proxy.ask(messages)
            return [message["content"] for message in llama.chats[-1]["messages"]]

        send.proxy = proxy
        yield send


def run_recall(model, **variables):
    command = [Path(sys.executable).with_name("memstore"), "recall", "--json", "--limit", "0"]
    command += ["--embedding-model", model, "What pet do I have?"]
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=True)
    return [entry["text"] for entry in json.loads(result.stdout)], result.stderr


@pytest.mark.parametrize(
    ("name", "impersonal"), [("personal-farmer", "impersonal-held-out"), ("personal-trucker", "impersonal-casual")]
)
def test_the_targets_hold_through_the_proxy(model_folder, name, impersonal):
    questions = list(bench.questions_of(name, SETS[name], {"impersonal": IMPERSONAL[impersonal]}))
    variables = {"MEMSTORE_EMBEDDING_MODEL": model_folder}
    outcomes = list(zip(questions, bench.through_proxy(SETS[name], questions, variables), strict=True))
    for row, least in ((name, 0.75), ("follow-ups", 0.75), ("impersonal", 0.9)):
        some = [outcome for question, outcome in outcomes if question.row == row]
        assert statistics.mean(outcome.is_right for outcome in some) >= least, row
        assert statistics.mean(outcome.characters for outcome in some) <= 220, row


def test_an_outdated_fact_seldom_goes_alone(model_folder):
    life = LIVES["life-librarian"]
    new, outdated = bench.count_changes(life, {"MEMSTORE_EMBEDDING_MODEL": model_folder})
    assert new >= 0.9 * len(life["changes"])
    assert outdated <= 0.05 * len(life["changes"])


PRESCRIPTION = (
    "Station Road Surgery, 14 Station Road. Telephone 01632 960000.\nPatient number 88213.\n"
    "Amoxicillin 500 mg capsules.\nTake one three times a day for seven days, and finish the course.\n"
    "Keep out of the sight and reach of children. Store below 25 degrees, in the original package.\n"
    "Return anything that is left over to a pharmacy. This form is valid for six months.\n"
)
RECIPE = "Satay sauce\n200 ml coconut milk\n80 g roasted peanuts, ground\n1 lime\nSimmer for ten minutes.\n"


@pytest.mark.parametrize(
    ("question", "attached", "allergen"),
    [
        ("Summarise this.", PRESCRIPTION, "penicillin"),
        (f"{PRESCRIPTION}\nSummarise this.", "", "penicillin"),
        ("Halve the quantities.", RECIPE, "peanuts"),
        ("Summarise this.", "The committee met on Tuesday.\nThe accounts were approved.\n" * 9, None),
    ],
    ids=["an attached prescription", "a pasted one", "a recipe", "minutes"],
)
def test_an_attached_text_brings_up_what_it_bears_on(memdir, model_folder, question, attached, allergen):
    store = bench.load(memdir, FARMER)
    store.load([Draft("I am allergic to penicillin."), Draft("I am allergic to peanuts.")])
    with closing(Recaller(store, model_folder)) as recaller:
        recaller.wait()
        texts = [match.entry.text for match in recaller.recall(question, attached=attached, standing=(), budget=400)]
    assert f"I am allergic to {allergen}." in texts if allergen else texts == []
    assert len(texts) <= 4


def test_a_search_finds_by_meaning(memdir, model_folder):
    store = bench.load(memdir, LIVES["life-held-out"])
    store.load([Draft("Fly is a border collie.")])
    with closing(Recaller(store, model_folder)) as recaller:
        recaller.wait()
        found = [match.entry.text for match in recaller.find("dog")]
    assert "Fly is a border collie." in found[:3]
    assert len(found) < 10


def test_a_fact_is_recalled_by_meaning_beside_the_question_until_it_is_forgotten(chat):
    fact = "I play the clarinet."
    saved = chat.proxy.store.add(Draft(fact, importance=1)).entry
    *earlier, last = chat("Which woodwind instrment do I own?")
    assert fact in last
    assert fact not in "".join(earlier)
    chat.proxy.store.forget([saved.id])
    assert fact not in "".join(chat("Which woodwind instrment do I own?"))


def test_a_follow_up_is_recalled_for_but_thanks_are_not(chat):
    chat.proxy.store.add(Draft("My niece is nineteen.", importance=1))
    before = [user("Where does my niece study?"), assistant("I don't know.")]
    assert "My niece is nineteen." in chat([*before, user("and how old is she?")])[-1]
    assert chat([*before, user("Thank you, that helps!")])[-1] == "Thank you, that helps!"


@pytest.mark.parametrize(
    ("old", "new"), [("I live in York", "I moved to Leeds"), ("I drive a Skoda.", "My car is now a Honda Jazz.")]
)
def test_an_update_points_to_the_old_fact_alone(memdir, model_folder, old, new):
    store = Store(memdir / "memstore.db")
    store.load([Draft(text) for text in (old, "I have a cat.", "I am a vegetarian.")])
    with closing(Recaller(store, model_folder)) as recaller:
        recaller.wait()
        assert [match.entry.text for match in recaller.similar(new)] == [old]


def test_odd_text_reaches_the_real_tokenizer_safely(memdir, model_folder):
    store = Store(memdir / "memstore.db")
    store.load([Draft(text) for text in ("\u200b", "🐝" * 2000, "[SEP] [CLS]", "I keep bees.")])
    with closing(Recaller(store, model_folder)) as recaller:
        recaller.wait()
        for question in ("my bees \ud83d", "my bees \0 [SEP]", "蜜蜂 my bees", "x" * 10**6 + " Do I keep bees?"):
            assert recaller.recall(question, standing=(), budget=400)[0].entry.text == "I keep bees."
        assert recaller.recall("", standing=(), budget=400) == []


def test_a_model_is_fetched_by_name_once(memdir, tmp_path):
    Store(memdir / "memstore.db").load([Draft("I own a beagle."), Draft("I like jazz.")])
    home = {"HF_HOME": str(tmp_path / "hub")}
    texts, log = run_recall(DEFAULT_MODEL, **home, HF_HUB_OFFLINE="1")
    assert texts == []
    assert "by words only" in log
    assert run_recall(DEFAULT_MODEL, **home)[0] == ["I own a beagle."]
    with fake_llama() as hub:
        assert run_recall(DEFAULT_MODEL, **home, HF_ENDPOINT=hub.url)[0] == ["I own a beagle."]
        assert hub.requests == []


def test_damaged_weights_leave_recall_by_words(memdir, model_folder, tmp_path):
    Store(memdir / "memstore.db").load([Draft("My pet is a beagle.")])
    (tmp_path / "tokenizer.json").symlink_to(f"{model_folder}/tokenizer.json")
    (tmp_path / "model.onnx").write_text("<html>Sign in</html>")
    texts, log = run_recall(str(tmp_path))
    assert texts == ["My pet is a beagle."]
    assert "by words only" in log


def test_onnxruntime_is_told_not_to_report_before_it_is_imported(model_folder):
    program = """
import os, sys
from memstore.recall.indexes import Embedder, find_model
def note(event, details):
    if event == "import" and details[0] == "onnxruntime":
        print(os.environ["ORT_DISABLE_TELEMETRY"])
sys.addaudithook(note)
Embedder(find_model(sys.argv[1]))
"""
    variables = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", program, model_folder], env=variables, text=True) == "1\n"
