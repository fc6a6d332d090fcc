import pytest

from memstore.entries import Draft


def test_add_is_stated_and_approved(memstore, store):
    result = memstore("add", "I use", "Debian", "--kind", "correction", "--importance", 3, "--expires", "2999-01-01")
    assert result.stdout == "Added 1  [CORRECTION, importance 3, until 2999-01-01] I use Debian\n"
    assert (store.get(1).origin, store.get(1).status) == ("stated", "approved")


def test_adding_again_changes_only_what_is_given(memstore):
    memstore("add", "-", "--importance", 1, input="\ufeffI use Vim\r\n")
    assert memstore("add", "i use vim").stdout == "Already stored as 1  [importance 1] I use Vim\n"
    assert memstore("add", "i use vim", "--importance", 2).stdout == "Changed 1  I use Vim\n"


def test_add_replaces_in_one_step(memstore):
    memstore("add", "York", "--importance", 3)
    assert memstore("add", "Leeds", "--replace", 1).stdout.splitlines() == [
        "Added 2  [importance 3] Leeds",
        "Rejected 1  [importance 3, rejected] York",
    ]
    assert memstore("add", "Hull", "--replace", 2, "--importance", 2).stdout.startswith("Added 3  Hull\n")


def test_approve_replaces_in_one_step(memstore, store):
    store.load([Draft("York"), Draft("Leeds", status="pending")])
    assert memstore("approve", 2, "--replace", 1).stdout == "Approved 2  Leeds\nRejected 1  [rejected] York\n"


def test_an_importance_counts_as_set_only_when_it_is_given(memstore, store):
    memstore("add", "I am allergic to peanuts")
    assert not store.get(1).importance_set
    assert "Changed" in memstore("add", "I am allergic to peanuts", "--importance", 3).stdout
    assert (store.get(1).importance, store.get(1).importance_set) == (3, True)


def test_approve_all_leaves_the_rejected_and_points_out_corrections(memstore, store, live):
    store.propose([Draft("a"), Draft("b"), Draft("c", kind="correction")])
    memstore("reject", 2)
    assert "1 correction will stand in every chat: 3" in memstore("approve", "--all", "--importance", 1).stdout
    assert [(entry.text, entry.importance) for entry in live()] == [("a", 1), ("c", 1)]
    assert memstore("approve", "--all").stderr == "Nothing is pending.\n"


def test_one_wrong_id_stops_the_whole_command(memstore, store):
    store.propose([Draft("a")])
    for command in ("approve", "reject", "forget"):
        assert memstore(command, 1, 7, status=1).stderr == "Error: there is no entry 7\n"
    assert store.get(1).status == "pending"


def test_edit_keeps_the_id_and_status(memstore, store):
    store.propose([Draft("I use vi", expires_on="2000-01-01")])
    assert memstore("edit", 1, "I use Vim", "--expires", "never").stdout == "Changed 1  [pending] I use Vim\n"


def test_forget_by_id_or_source(memstore, store):
    store.load([Draft("a"), Draft("b", source_id="chat.md"), Draft("c")])
    assert memstore("forget", 1).stdout == "Forgot 1  a\n"
    assert memstore("forget", "--source", "chat.md").stdout == "Forgot 2  b\n"
    assert "no entry has the source" in memstore("forget", "--source", "\udcff", status=1).stderr
    assert store.count() == 1


@pytest.mark.parametrize(
    "command",
    [
        "approve",
        "approve 1 --all",
        "approve --all --replace 1",
        "reject",
        "edit 1",
        "forget",
        "forget 1 --source x",
        "add x --importance 4",
    ],
)
def test_an_unclear_command_is_a_usage_error(memstore, command):
    assert "Usage:" in memstore(*command.split(), status=2).stderr


def test_a_forget_names_the_other_entries_that_say_the_same(memstore, store):
    texts = ["Orla has diabetes", "Orla has type 2 diabetes", "Orla likes tea"]
    store.load([Draft(texts[0]), Draft(texts[1], status="rejected"), Draft(texts[2])])
    assert "were kept: 2." in memstore("forget", 1).stderr
    assert memstore("forget", 3).stderr == ""


def test_the_day_on_which_an_entry_was_said_can_be_corrected(memstore, store):
    memstore("add", "I live in York")
    memstore("edit", 1, "--said", "2019-05-01")
    assert store.get(1).said_on == "2019-05-01"
    memstore("edit", 1, "--said", "unknown")
    assert store.get(1).said_on is None


def test_a_plan_is_offered_an_expiry_date_unless_one_was_given(memstore):
    assert "memstore edit 1 --expires 20" in memstore("add", "I am flying to Lisbon next week").stderr
    assert memstore("add", "I am flying to Porto next week", "--expires", "never").stderr == ""
