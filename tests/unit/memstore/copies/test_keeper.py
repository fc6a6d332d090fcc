import json
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import threading
import tracemalloc
from contextlib import closing

import pytest

from hotwords import arrays
from memstore.backups import make_backup
from memstore.copies import chats, log_files
from memstore.entries import Draft, fingerprint
from memstore.errors import ForgetUnfinished
from memstore.operations import Operations
from memstore.store import Store


@pytest.mark.parametrize(
    "forget",
    [
        lambda store: Operations(store).forget([1]),
        lambda store: Operations(store).forget_source("notes"),
    ],
)
def test_the_words_of_a_forgotten_entry_leave_the_hot_words(store, memdir, forget):
    store.add(Draft("I take warfarin", source_id="notes"))
    arrays.add(memdir / "hotwords.db", "Since you take warfarin, avoid cranberries.", "a reply")
    forget(store)
    assert b"warfarin" not in (memdir / "hotwords.db").read_bytes()
    assert b"cranberries" in (memdir / "hotwords.db").read_bytes()


def test_nothing_of_a_forgotten_entry_is_left(store, stored_bytes):
    secrets = ["first-wording", "second-wording", "the-quote", "the-sentence", "the-warning", "the-source"]
    store.add(Draft("kept"))
    store.propose(
        [Draft(secrets[0], quote=secrets[2], sentence=secrets[3], warnings=(secrets[4],), source_id=secrets[5])]
    )
    store.update([2], text=secrets[1], status="approved")
    with store.database.writing() as db:
        db.execute("INSERT INTO vectors VALUES (2, 'model', ?)", [b"the-vector"])
    traces = [*(secret.encode() for secret in secrets), b"the-vector", fingerprint(secrets[1])]
    assert all(trace in stored_bytes() for trace in traces[1:])
    Operations(store).forget([2])
    assert [trace for trace in traces if trace in stored_bytes()] == []
    assert store.get(1).text == "kept"


def test_no_copy_survives_where_rows_have_moved_between_pages(store, stored_bytes):
    dice = random.Random(2)  # an order in which secure_delete alone leaves copies

    def text(number):
        return f"<{number}> " * dice.randint(1, 60)

    store.load([Draft(text(number)) for number in range(1, 601)])
    with store.database.writing() as db:
        for number in dice.choices(range(1, 601), k=1_500):
            db.execute("UPDATE entries SET text = ? WHERE id = ?", [text(number), number])
    gone = dice.sample(range(1, 601), 400)
    Operations(store).forget(gone)
    left = stored_bytes()
    assert [number for number in gone if f"<{number}> ".encode() in left] == []


@pytest.mark.parametrize(
    ("text", "quote", "sentence"),
    [
        ("I have gout", "", "I use Vim, and i  HAVE gout."),
        ("The operator has gout", "I have gout", "I use Vim, and I have gout."),
        ("我有痛风", "", "I use Vim，而且我有痛风很久了"),
    ],
)
def test_another_entrys_sentence_goes_if_it_repeats_the_forgotten_one(store, text, quote, sentence):
    store.load(
        [
            Draft(text, quote=quote),
            Draft("I use Vim", quote="I use Vim", sentence=sentence),
            Draft("I have a cat", quote="I have a cat", sentence="I have a cat now."),
        ]
    )
    Operations(store).forget([1])
    assert [(entry.quote, entry.sentence) for entry in store.find()] == [
        ("I use Vim", ""),
        ("I have a cat", "I have a cat now."),
    ]


def test_another_entrys_quote_goes_if_it_holds_the_forgotten_text(store, stored_bytes):
    store.load([Draft("I have gout"), Draft("I use Vim", quote="I have gout and use Vim")])
    Operations(store).forget([1])
    assert b"gout" not in stored_bytes()


def test_forgetting_a_large_source_takes_memory_in_step_with_its_text(store):
    store.load([Draft(f"{number} {'word ' * 200}", source_id="big") for number in range(500)])
    tracemalloc.start()
    try:
        Operations(store).forget_source("big")
        assert tracemalloc.get_traced_memory()[1] < 10 * 500 * 1_000
    finally:
        tracemalloc.stop()


@pytest.fixture
def operations(store):
    return Operations(store)


@pytest.fixture
def chatted(operations, memdir):
    """Entry 1 is a medicine, and each kind of copy in the default places holds its name."""
    operations.add("I take warfarin")
    operations.add("I keep bees")
    reply = "Warfarin and cranberries do not mix."
    arrays.add(memdir / "hotwords.db", reply, "proxy 20270104-120000")
    log_files.append(memdir / "logs/proxy-05b.log", log_files.line(0, reply, holds_text=True))
    turns = [{"role": "user", "content": "Any juice?"}, {"role": "assistant", "content": reply}]
    chats.write(memdir / "transcripts/chat-4b-0123456789-1.json", {"messages": turns})
    (memdir / "proposals_1.json").write_text(json.dumps([{"text": "Takes 5 mg of warfarin"}, {"text": "Likes juice"}]))


def test_a_forget_from_the_command_reaches_every_default_place(chatted, memstore, stored_bytes):
    memstore("forget", 1)
    assert b"arfarin" not in stored_bytes()
    for kept in (b"cranberries", b"Any juice?", b"Likes juice", b"I keep bees"):
        assert kept in stored_bytes()


def test_a_quote_that_two_facts_share_goes_with_either(store, operations, stored_bytes):
    quote = "I left Hull after my operation"
    store.propose([Draft("I used to live in Hull", quote=quote), Draft("I had surgery", quote=quote, sentence=quote)])
    operations.forget([2])
    assert b"operation" not in stored_bytes()
    assert store.get(1).text == "I used to live in Hull"


def test_a_quote_that_tells_no_more_than_its_own_entry_stays(store, operations):
    store.propose([Draft("I was arrested in Hull"), Draft("I used to live in Hull", quote="when I lived in Hull")])
    operations.forget([1])
    assert store.get(2).quote == "when I lived in Hull"


def test_a_chats_title_that_repeats_the_entry_leaves_the_sources_name(store, operations, memdir, stored_bytes):
    source = "I take warfarin, can I fly? (3fa2c1)"
    store.propose([Draft("I take warfarin", source_id=source), Draft("I fly often", source_id=source)])
    (memdir / "proposals.json").write_text(json.dumps([{"text": "I own a suitcase", "source_id": source}]))
    operations.forget([1])
    assert b"warfarin" not in stored_bytes()
    assert store.sources() == [("Untitled (3fa2c1)", 1)]
    assert b"suitcase" in stored_bytes()


def test_what_an_entry_said_before_an_edit_goes_with_it(chatted, operations, stored_bytes):
    operations.edit([1], text="I take apixaban")
    operations.edit([1], text="I take nothing")
    operations.forget([1])
    assert b"arfarin" not in stored_bytes()
    assert b"apixaban" not in stored_bytes()


def test_another_entrys_former_text_loses_the_forgotten_words_and_keeps_the_rest(operations, memdir, stored_bytes):
    operations.add("I take warfarin")
    operations.add("Since the warfarin I avoid rugby")
    arrays.add(memdir / "hotwords.db", "rugby scrum", "a reply")
    operations.edit([2], text="I avoid contact sports")
    operations.forget([1])
    assert b"warfarin" not in stored_bytes()
    operations.forget([2])
    assert b"rugby" not in stored_bytes()


def test_a_forced_restore_forgets_what_it_gives_up(chatted, operations, stored_bytes, tmp_path):
    earlier = Store(tmp_path / "earlier.db")
    earlier.add(Draft("I keep bees"))
    operations.restore(make_backup(earlier.database).data, "backup", force=True)
    assert b"arfarin" not in stored_bytes()


def test_a_forced_restore_does_not_forget_what_it_brings_back(chatted, store, operations, stored_bytes):
    operations.edit([1], text="I take apixaban")
    backup = make_backup(store.database).data
    operations.reject([1])
    operations.restore(backup, "backup", force=True)
    assert b"Warfarin and cranberries" in stored_bytes()
    operations.forget([1])
    assert b"arfarin" not in stored_bytes()


def test_a_damaged_store_that_was_set_aside_is_reached(chatted, store, operations, memdir, stored_bytes):
    backup = make_backup(store.database).data
    with store.database.path.open("r+b") as file:
        file.write(b"\xff" * 100)
    arrays.add(memdir / "hotwords.db", "compost", "by hand")
    operations.restore(backup, "backup", force=True)
    # Nothing shows which facts were lost, so the words of all replies go.
    assert [array.label for array in arrays.newest(memdir / "hotwords.db")] == ["by hand"]
    operations.forget([1])
    assert b"arfarin" not in stored_bytes()
    assert b"I keep bees" in next(memdir.glob("*.damaged-*")).read_bytes()


def test_drafts_that_a_kill_left_are_removed(chatted, operations, memdir, stored_bytes):
    for name in (
        "transcripts/.chat-4b-0123456789-1.json.x.draft",
        "transcripts/.memchat-20270104-120000-ab12.json.x.draft",
        "transcripts/.k3j2h1g0/draft",
        "logs/.proxy-4b.log.x.draft",
        ".proposals_1.json.x.draft",
        ".qwen-propose-0123.part",
        "memstore.db.restoring-x/memstore.db",
    ):
        (memdir / name).parent.mkdir(exist_ok=True)
        (memdir / name).write_text("I take warf")
    operations.forget([1])
    assert b"warf" not in stored_bytes()


def test_the_operators_own_transcripts_are_left_alone(chatted, operations, memdir):
    text = json.dumps({"messages": [{"role": "user", "content": "I take warfarin"}]})
    (memdir / "transcripts/mine.json").write_text(text)
    operations.forget([1])
    assert (memdir / "transcripts/mine.json").read_text() == text


@pytest.mark.parametrize("step", ["_clean_places", "_rewrite_database"])
def test_the_next_command_finishes_a_forget_that_was_killed(chatted, store, memstore, stored_bytes, step):
    program = f"""
import os, memstore.cli, memstore.copies
memstore.copies.Copies.{step} = lambda *_: os._exit(9)
memstore.cli.main(["forget", "1"])
"""
    killed = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert (killed.returncode, killed.stdout) == (9, b"")
    assert store.has_unfinished_forget()
    assert memstore("list").stdout.startswith("   2  I keep bees")
    assert b"arfarin" not in stored_bytes()
    assert not store.has_unfinished_forget()


def test_a_forget_that_runs_out_of_disk_says_so_and_is_finished_later(chatted, memstore, memdir, stored_bytes):
    turns = [{"role": "user", "content": "padding " * 50_000}, {"role": "user", "content": "Warfarin?"}]
    chats.write(memdir / "transcripts/chat-4b-0123456789-2.json", {"messages": turns})
    command = [sys.executable, "-c", "from memstore.cli import main; main()", "forget", "1"]
    limit = (200_000, 200_000)
    cut_short = subprocess.run(
        command, capture_output=True, text=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    assert (cut_short.returncode, cut_short.stdout) == (1, "")
    assert "not yet out of every file: cannot clean the chats in" in cut_short.stderr
    assert b"warfarin" not in (memdir / "hotwords.db").read_bytes()
    memstore("list")
    assert b"arfarin" not in stored_bytes()


def test_a_forget_in_a_scratch_copy_leaves_the_real_stores_files_alone(chatted, store, operations, memstore, memdir):
    operations.copies.register("hot words", memdir / "hotwords.db")
    before = {path: path.read_bytes() for path in memdir.rglob("*") if path.is_file()}
    shutil.copy(store.database.path, memdir / "scratch.db")
    memstore("--db", memdir / "scratch.db", "forget", 1)
    assert {path: path.read_bytes() for path in before} == before


def test_a_registered_place_is_reached_from_any_process_even_after_the_folder_moves(memstore, tmp_path):
    operations = Operations(Store(tmp_path / "old/memstore.db"))
    operations.add("I take warfarin")
    for database in (tmp_path / "old/words.db", tmp_path / "outside.db"):
        arrays.add(database, "warfarin", "a reply")
        operations.copies.register("hot words", database)
    (tmp_path / "old").rename(tmp_path / "new")
    memstore("--db", tmp_path / "new/memstore.db", "forget", 1)
    assert arrays.newest(tmp_path / "new/words.db") == arrays.newest(tmp_path / "outside.db") == []


@pytest.mark.parametrize("is_a_database", [True, False])
def test_another_programs_hotwords_db_is_no_copy(operations, memdir, is_a_database):
    operations.add("I take warfarin")
    foreign = memdir / "hotwords.db"
    if is_a_database:
        with closing(sqlite3.connect(foreign)) as db:
            db.execute("CREATE TABLE theirs (x)")
    else:
        foreign.write_text("some notes " * 100)
    before = foreign.read_bytes()
    operations.forget([1])
    assert foreign.read_bytes() == before


def test_hot_words_of_a_newer_format_keep_the_forget_unfinished(chatted, operations, memstore, memdir):
    with closing(sqlite3.connect(memdir / "hotwords.db")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(ForgetUnfinished, match="format 99"):
        operations.forget([1])
    assert "an earlier forget is unfinished" in memstore("list").stderr


def test_a_forget_waits_for_a_writer_and_cleans_up_after_it(store, operations, memdir, stored_bytes):
    operations.add("I take warfarin")
    asked_at = store.revision()
    forget = threading.Thread(target=Operations(Store(store.database.path)).forget, args=([1],))
    with operations.copies.unless_forgotten_since(asked_at) as allowed:
        assert allowed
        forget.start()
        forget.join(0.3)
        assert forget.is_alive()
        arrays.add(memdir / "hotwords.db", "warfarin", "a reply")
    forget.join()
    assert b"warfarin" not in stored_bytes()
    with operations.copies.unless_forgotten_since(asked_at) as allowed:
        assert not allowed


def test_an_edit_or_a_rejection_stops_no_writer(store, operations):
    operations.add("I take warfarin")
    asked_at = store.revision()
    operations.edit([1], text="I take apixaban")
    operations.reject([1])
    with operations.copies.unless_forgotten_since(asked_at) as allowed:
        assert allowed
