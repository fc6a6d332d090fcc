from memstore.entries import Draft
from memstore.store import Store
from tests.support.terminal import terminal

UP_ARROW = "\x1b[A"


def press(screen, key):
    screen.expect_exact("[?] ")
    assert screen.waitnoecho()  # keys that are typed before the question is ready are thrown away
    screen.send(key)


def test_review_takes_single_keys_and_edits_in_place(memdir):
    store = Store(memdir / "memstore.db")
    store.propose([Draft("I use vi"), Draft("I like jazz"), Draft("I have a cat")])
    with terminal("memstore", "review") as screen:
        press(screen, "e")
        screen.expect_exact("Text: I use vi")
        screen.sendline("m")
        for key in ("3", UP_ARROW, "a pasted paragraph", "r", "\x03"):
            press(screen, key)
        screen.expect_exact("1 approved, 1 rejected, 1 still pending.")
        assert screen.wait() == 0
        assert screen.getecho()
    assert [(entry.text, entry.status, entry.importance) for entry in store.find()] == [
        ("I use vim", "approved", 3),
        ("I like jazz", "rejected", 2),
        ("I have a cat", "pending", 2),
    ]


def test_a_backup_is_not_poured_into_a_terminal():
    with terminal("memstore", "backup") as screen:
        screen.expect_exact("give a FILE")
        assert screen.wait() == 2
