"""Whatever happened meanwhile, the next question waits only for itself. The real server counts the tokens."""

import stat
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from memstore.entries import Draft
from memstore.operations import Operations
from memstore.store import Store
from tests.bench.chat_script import STANDING, TOOLS
from tests.support.machine import Machine
from tests.support.proxy import CHAT, assistant, user, wait_for
from tests.support.real_llama import PLAIN_TEMPLATE, THINK_TEMPLATE
from tests.support.recurrent_model import recurrent_model
from tests.support.tiny_model import counting_model

ALLOWED = 18  # tokens beyond the question
OFFERED = {"tools": TOOLS, "tool_choice": "none"}
TASK = "### Task:\nSuggest follow-up questions.\n<chat_history>\nUSER: " + "Bees? " * 100 + "\n</chat_history>"


@pytest.fixture(autouse=True)
def store(memdir):
    store = Store(memdir / "memstore.db")
    store.load([Draft(text) for text in STANDING])
    return store


def chat_about(machine, topic, turns=3, **fields):
    history = []
    for turn in range(turns):
        machine.pause()
        machine.ask(history, f"Tell me thing {turn} about {topic}.", **fields)
    machine.pause()
    return history


def returns_at_once(machine, *histories, **fields):
    for history in (*histories, []):
        machine.pause()
        assert machine.ask(history, "And then?", **fields).beyond_question <= ALLOWED, machine.proxy.console


@pytest.mark.parametrize(
    ("place", "template", "slots"),
    [("system", THINK_TEMPLATE, 1), ("user", PLAIN_TEMPLATE, 1), ("system", PLAIN_TEMPLATE, 4)],
    ids=["system", "user", "four slots"],
)
def test_after_a_switch_a_task_and_each_kind_of_restart(memdir, place, template, slots):
    flags = ("--slot-save-path", memdir / "snapshots", "--cache-ram", 0, "-np", slots, "-kvu")
    with Machine(memdir, "--place", place, "--refresh", 0.5, template=template, server_flags=flags) as machine:
        bees, roses = chat_about(machine, "bees", **OFFERED), chat_about(machine, "roses", **OFFERED)
        returns_at_once(machine, bees, roses, **OFFERED)

        machine.ask(bees, "One more.", **OFFERED)
        machine.pause()
        machine.proxy.ask(TASK, max_tokens=5, stream=False)
        assert machine.ask(bees, "And then?", **OFFERED).beyond_question <= ALLOWED

        machine.pause()
        for stop, start in ((machine.stop_proxy, machine.start_proxy), (machine.stop, machine.start)):
            stop()
            before = machine.meter.tokens
            start()
            machine.pause()
            assert machine.meter.tokens - before <= ALLOWED
            returns_at_once(machine, bees, roses, **OFFERED)
            machine.pause()

        machine.stop_server()
        machine.start_server()
        machine.ask([], "Are you back?", **OFFERED)
        returns_at_once(machine, bees, roses, **OFFERED)
        assert {stat.S_IMODE(file.stat().st_mode) for file in machine.snapshots.iterdir()} == {0o600}


def test_recalled_facts_stay_in_place_through_a_kill_of_the_proxy(memdir):
    with Machine(memdir, "--limit", 2) as machine:
        history = []
        machine.ask(history, "Where does my sister live, and when does she visit?")
        assert "Lisbon" in machine.last_chat
        machine.pause()
        machine.ask([], "Something else.")
        machine.pause()
        machine.proxy.process.kill()
        machine.proxy.process.wait()
        machine.stop_proxy()
        machine.start_proxy()
        machine.pause()
        assert machine.ask(history, "And then?").beyond_question <= ALLOWED
        assert "Lisbon" in machine.last_chat


@pytest.mark.parametrize(("place", "template"), [("system", THINK_TEMPLATE), ("user", PLAIN_TEMPLATE)])
def test_regenerate_reads_nothing_again(memdir, place, template):
    with Machine(memdir, "--place", place, template=template) as machine:
        *history, question, _ = chat_about(machine, "bees")
        assert machine.ask(history, question["content"]).tokens <= ALLOWED


def test_the_slot_is_saved_before_any_other_work_takes_it(memdir):
    with Machine(memdir) as machine:
        history = chat_about(machine, "bees", turns=1)
        machine.client.post("/v1/completions", json={"prompt": "Once upon a time", "max_tokens": 2}).raise_for_status()
        assert machine.ask(history, "And then?").beyond_question <= ALLOWED


def test_a_long_wait_is_given_its_cause(memdir):
    def cause_of(history, question, **fields):
        machine.pause()
        machine.ask(history, question, **fields)
        return machine.client.get("/memory/api/chats").json()["chats"][0]["wait_cause"]

    with Machine(memdir) as machine:
        history = []
        assert cause_of(history, "Hello.") == ""
        assert cause_of(history, "word " * 100).startswith("your message has 10")
        assert cause_of(history, "More.", **OFFERED).startswith("2 tools, ")
        timed = [{"role": "system", "content": "It is noon."}]
        assert cause_of(timed, "Hi.") == "the model had not read the start of this chat before"
        timed[0]["content"] = "It is one."
        assert cause_of(timed, "More.") == "the system message changed"


@pytest.mark.parametrize("keeps", [True, False])
def test_a_reply_is_not_read_a_second_time_unless_its_think_block_is_dropped(memdir, keeps):
    with Machine(memdir, "--keep-think-block" if keeps else "--no-keep-think-block") as machine:
        history = chat_about(machine, "bees", turns=1)
        machine.ask(history, "More.", reply_tokens=60)
        assert (machine.ask(history, "At once.").beyond_question <= ALLOWED + 8) == keeps
        returns_at_once(machine, history)


def test_a_model_whose_next_token_is_part_of_a_character_is_read_ahead(memdir):
    with Machine(memdir) as machine:
        last_byte = machine.tokens_of("𓀀")[-1]
        machine.stop()
        machine.server_flags += ("--logit-bias", f"{last_byte}+100")
        machine.start()
        machine.pause()
        assert machine.ask([], "Hello.").beyond_question <= ALLOWED


def test_a_chat_that_goes_on_is_not_written_out_at_every_turn(memdir):
    with Machine(memdir) as machine:
        history = chat_about(machine, "bees", turns=1)
        machine.meter.requests.clear()
        for turn in range(3):
            machine.ask(history, f"More, part {turn}.", reply_tokens=100)
            machine.pause()
        assert not [path for path, _ in machine.meter.requests if "action=" in path]


def test_a_remember_costs_only_its_own_line(memdir):
    with Machine(memdir, "--limit", len(STANDING)) as machine:
        bees = chat_about(machine, "bees", **OFFERED)
        before = machine.meter.tokens
        machine.ask([], "remember: I keep two hives.", **OFFERED)
        machine.pause()
        assert machine.meter.tokens - before < 40  # once for the chat in progress, and once for a new one
        returns_at_once(machine, bees, **OFFERED)
        assert "two hives" in machine.last_chat


@pytest.mark.parametrize("is_running", [True, False], ids=["while it runs", "while nothing runs"])
def test_a_forget_deletes_what_holds_the_text_and_the_other_chats_are_read_again(memdir, store, is_running):
    secret = store.add(Draft("My safe opens with zebrawood marzipan.", importance=3)).entry
    with Machine(memdir, "--refresh", 0.5) as machine:
        repeating = []
        machine.ask(repeating, "Is zebrawood marzipan good for my safe?")
        bees, roses = chat_about(machine, "bees"), chat_about(machine, "roses")
        assert any(name.endswith(".bin") for name in machine.files_holding(" zebrawood marzipan"))
        if not is_running:
            machine.stop_proxy()
        Operations(store).forget([secret.id])
        assert machine.files_holding(" zebrawood marzipan") == []
        if not is_running:
            machine.start_proxy()
        machine.meter.requests.clear()
        machine.proxy.wait_for_log(f"memory: {len(STANDING)} approved", 1)
        returns_at_once(machine, roses, bees)
        assert "zebrawood" not in str(machine.meter.requests)

        # Its client still has the chat that repeats the text, and may go on with it.
        machine.ask(repeating, "Go on.")
        returns_at_once(machine, repeating, bees)
        machine.stop_proxy()
        assert machine.files_holding(" zebrawood marzipan") == []


def test_forgetting_what_no_chat_was_told_costs_nothing(memdir, store):
    unrelated = store.add(Draft("The xylophone belongs to Ottoline.", status="pending")).entry
    with Machine(memdir) as machine:
        bees, roses = chat_about(machine, "bees"), chat_about(machine, "roses")
        before = machine.meter.tokens
        machine.ask([], f"forget: #{unrelated.id}")
        machine.pause()
        assert machine.meter.tokens == before
        returns_at_once(machine, bees, roses)


def flip_a_byte(machine):
    for file in machine.snapshots.glob("*.bin"):
        content = bytearray(file.read_bytes())
        content[-100] ^= 0xFF
        file.write_bytes(content)


def cut_short(machine):
    for file in machine.snapshots.iterdir():
        file.write_bytes(file.read_bytes()[:50])


def change_the_weights(machine):
    weights = bytearray(counting_model().read_bytes())
    weights[-4096:] = bytes(4096)
    machine.model = machine.memdir / "counting.gguf"
    machine.model.write_bytes(weights)


def change_a_setting(machine):
    machine.server_flags += ("-fa", "on")


@pytest.mark.parametrize("harm", [flip_a_byte, cut_short, change_the_weights, change_a_setting])
def test_a_snapshot_that_does_not_fit_is_never_used(memdir, harm):
    with Machine(memdir, "--no-read-ahead") as machine:
        history = chat_about(machine, "bees")
        machine.stop()
        assert list(machine.snapshots.glob("*.bin"))
        harm(machine)
        machine.start()
        machine.pause()
        assert machine.proxy.ask([*history, user("And then?")], max_tokens=1).timings.cache_n < 3


def test_snapshots_are_bounded_by_size_and_age_and_a_folder_that_fails_costs_only_time(memdir):
    with Machine(memdir, "--snapshot-mb", 1) as machine:
        for topic in range(5):
            machine.ask([], f"Topic {topic}: " + "words " * 2000)
            machine.pause()
        assert 2**19 < sum(file.stat().st_size for file in machine.snapshots.glob("*.bin")) <= 2**20

        machine.snapshots.rename(memdir / "away")
        machine.snapshots.touch()
        assert chat_about(machine, "bees")
        machine.stop_proxy()
        machine.snapshots.unlink()
        (memdir / "away").rename(machine.snapshots)

        machine.proxy_flags = ("--snapshot-days", 1e-9, "--refresh", 0.5, "--no-read-ahead")
        machine.start_proxy()
        wait_for(lambda: not list(machine.snapshots.iterdir()))


def test_without_snapshots_a_switch_costs_no_more_than_on_the_bare_server(memdir):
    waits = []
    for has_proxy in (False, True):
        with Machine(memdir, server_flags=("--cache-ram", 256), has_proxy=has_proxy) as machine:
            chats = [chat_about(machine, topic, turns) for topic, turns in (("bees", 1), ("roses", 6), ("tea", 2))]
            waits.append([])
            for step, history in enumerate(chats * 3):
                if step == 6:
                    machine.stop_proxy()
                    machine.start_proxy()
                machine.pause()
                waits[-1].append(machine.ask(history, "And then?").tokens)
            assert not has_proxy or "--slot-save-path" in machine.proxy.console
    assert all(ours <= bare for bare, ours in zip(*waits, strict=True)), str(waits)


def test_the_proposer_gives_way_stays_away_and_goes_on_where_it_was(memdir):
    chunk = {"messages": [user("A transcript. " * 200)], "max_tokens": 3}
    with Machine(memdir, "--proposer-pause", 2) as machine, ThreadPoolExecutor(1) as proposer:
        history = chat_about(machine, "bees")
        size = len(machine.tokens_of(chunk["messages"][0]["content"]))
        machine.meter.allow(size // 2)
        call = proposer.submit(machine.client.post, CHAT, json=chunk, headers={"X-Memproxy-Background": "proposer"})
        wait_for(lambda: machine.meter.is_holding)
        assert machine.ask(history, "And then?").beyond_question <= ALLOWED + 8
        machine.pause()
        assert not call.done()
        timings = call.result().json()["timings"]
        assert size <= timings["prompt_n"] <= size + 2 * ALLOWED
        assert machine.ask(history, "And after that?").beyond_question <= ALLOWED
    assert STANDING[0] not in "".join(body.decode() for _, body in machine.meter.requests if b"A transcript" in body)


def test_a_stage_that_asks_the_same_model_keeps_its_instructions_and_so_does_the_chat(memdir):
    with Machine(memdir) as machine:
        history = chat_about(machine, "bees", turns=1)
        for question in ("First?", "Second?"):
            messages = [{"role": "system", "content": "Label it. " * 30}, user(question)]
            call = {"messages": messages, "max_tokens": 3}
            answer = machine.client.post(CHAT, json=call, headers={"X-Memproxy-Background": "stage"}).json()
            assert machine.ask(history, question).beyond_question <= ALLOWED
            machine.pause()
        assert answer["timings"]["prompt_n"] <= ALLOWED


def test_chunk_follows_chunk_while_the_operator_approves_entries(memdir, store):
    with Machine(memdir, "--proposer-pause", 0, "--refresh", 0.05) as machine:
        history = chat_about(machine, "bees", turns=1)
        for number in range(3):
            store.add(Draft(f"My locker has the number {number}."))
            messages = [{"role": "system", "content": "Find facts. " * 30}, user(f"Chunk {number}. " * 10)]
            chunk = {"messages": messages, "max_tokens": 3}
            answer = machine.client.post(CHAT, json=chunk, headers={"X-Memproxy-Background": "proposer"}).json()
        assert answer["timings"]["cache_n"] >= 90  # the instructions
        returns_at_once(machine, history)


def test_a_model_that_cannot_go_back_is_not_read_ahead_and_survives(memdir):
    machine = Machine(memdir, "--refresh", 0.5, template=PLAIN_TEMPLATE)
    machine.model = recurrent_model()
    with machine:
        bees, roses = chat_about(machine, "bees"), chat_about(machine, "roses")
        machine.stop_proxy()
        machine.start_proxy()
        for history in (bees, roses, bees):
            machine.pause()
            machine.ask(history, "And then?")
        assert "cannot go back" in machine.proxy.console
        assert len([path for path, _ in machine.meter.requests if path == "/completion"]) == 4  # two trials
        assert machine.server.process.poll() is None


def test_a_private_chat_is_read_ahead_and_leaves_nothing(memdir):
    with Machine(memdir, "--record") as machine:
        history = []
        machine.pause()
        machine.ask(history, "private: is zebrawood marzipan edible?")
        returns_at_once(machine, history)
        machine.stop_proxy()
        assert machine.files_holding(" zebrawood marzipan") == []
        sent = [body.decode() for _, body in machine.meter.requests if b"zebrawood" in body]
        assert not any("private" in body or STANDING[0] in body for body in sent)


def test_a_task_waits_while_it_would_cost_a_private_chat_its_cache(memdir):
    with Machine(memdir) as machine, ThreadPoolExecutor(1) as front_end:
        history = []
        machine.ask(history, "private: tell me about bees.", reply_tokens=100)
        machine.pause()
        task = front_end.submit(machine.proxy.ask, TASK, max_tokens=5, stream=False)
        assert not wait([task], timeout=1.5).done
        assert machine.ask(history, "And then?").beyond_question <= ALLOWED
        machine.ask([], "An ordinary chat.")
        machine.pause()
        assert task.result().complete


@pytest.mark.parametrize("place", ["system", "user"])
def test_continue_has_its_questions_facts_after_a_pause_and_a_restart(memdir, place):
    with Machine(memdir, "--limit", 2, "--place", place) as machine:
        history = []
        machine.ask(history, "Where does my sister live, and when does she visit?")
        for _ in range(2):
            machine.pause()
            machine.proxy.ask(history, max_tokens=1)
            assert "Lisbon" in machine.last_chat
            machine.stop_proxy()
            machine.start_proxy()


def test_memory_is_not_what_overflows_the_context(memdir):
    with Machine(memdir, server_flags=("-c", 256)) as machine:
        machine.pause()
        reply = machine.proxy.ask([user("tea " * 120), assistant("Yes."), user("More")], max_tokens=20, ignore_eos=True)
        assert reply.timings.predicted_n == 20
        assert "the context would overflow" in machine.proxy.console
        assert "peanuts" in machine.last_chat
