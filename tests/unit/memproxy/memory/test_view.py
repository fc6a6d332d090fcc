"""Forgetting beats the cache, over random sequences of chats and changes to the store."""

import random
import re

import pytest

from memstore.entries import Draft
from memstore.operations import Operations
from memstore.standing import Standing, StandingSize
from tests.support.fake_llama import CHAT
from tests.support.proxy import assistant, user

LIMIT = 4
# A shell stage starts quickly. This one repeats the entries that it is given, for the questions that ask it to.
ECHO_STAGE = r"""# @hook before-model
order=$(cat)
seen=$(echo "$order" | grep -o 'secret[0-9]*x' | tr '\n' ' ')
case "$order" in
  *'"query": "echo'*) echo "{\"context\": \"$seen\"}" ;;
  *'"query": "replace'*) echo "{\"memory\": \"only $seen\"}" ;;
  *) echo '{}' ;;
esac
"""


def secrets_in(request):
    text = "".join(map(chr, request.json["prompt"])) if request.path == "/completion" else request.body.decode()
    return set(re.findall(r"secret\d+x", text))


class Operator:
    def __init__(self, proxy, llama, seed):
        self.proxy, self.llama, self.store = proxy, llama, proxy.store
        self.chance = random.Random(seed)
        self.histories = [[]]
        self.written = 0

    def new_text(self):
        self.written += 1
        return f"My {self.chance.choice(['terrier', 'bicycle', 'allotment'])} is secret{self.written}x"

    def live_secrets(self):
        return {entry.text.split()[-1] for entry in self.store.find() if entry.live}

    def add(self):
        status = self.chance.choice(["approved", "approved", "pending"])
        self.store.load([Draft(self.new_text(), importance=self.chance.randint(1, 3), status=status)])

    def change(self):
        ids = [entry.id for entry in self.store.find()]
        ids = self.chance.sample(ids, min(len(ids), 1))
        changes = [
            {"text": self.new_text()},
            {"status": "rejected"},
            {"status": "approved"},
            {"expires_on": "2001-01-01"},
        ]
        if ids and self.chance.random() < 0.7:
            self.store.update(ids, **self.chance.choice(changes))
        else:
            Operations(self.store).forget(ids)

    def chat(self):
        """Ask in some chat, at some point of it: so new chats, edits, branches and regenerating all occur."""
        history = self.chance.choice([self.histories[-1], self.chance.choice(self.histories)])
        question = self.chance.choice(["Hi", "What is my terrier called?", "echo my bicycle", "replace it"])
        is_continue = history and self.chance.random() < 0.2
        messages = history if is_continue else [*history, user(question)]
        self.proxy.ask(messages)
        if not is_continue:
            self.histories.append([*messages, assistant("Hello.")])
        return messages


@pytest.mark.parametrize(("place", "seed"), [("system", 0), ("system", 1), ("user", 2)])
def test_every_request_holds_the_standing_entries_the_operators_words_and_nothing_retracted(
    start, tmp_path, place, seed
):
    (tmp_path / "echo.sh").write_text(ECHO_STAGE)
    llama = start.llama
    llama.add_prompt_routes()
    proxy = start("--place", place, "--limit", LIMIT, "--stages", tmp_path, "--refresh", "0")
    operator, checked, read_ahead = Operator(proxy, llama, seed), 0, 0
    for _ in range(25):
        # Read-ahead gives way to this request, so none from before the changes is still on its way afterwards.
        def change(call):
            for _ in range(operator.chance.randint(0, 2)):
                operator.chance.choice([operator.add, operator.add, operator.change])()
            llama.requests.clear()
            call.send_json({})

        llama.routes["/change"] = change
        proxy.client.post("/change")
        messages = operator.chat()
        if operator.chance.random() < 0.7:
            proxy.settle()

        live = operator.live_secrets()
        for request in list(llama.requests):
            assert secrets_in(request) <= live, request
            read_ahead += request.path == "/completion" and bool(secrets_in(request))
        (request,) = [request for request in llama.requests if request.path == CHAT]
        sent = [message for message in request.json["messages"] if message["role"] != "system"]
        assert all(own["content"] in got["content"] for own, got in zip(messages, sent, strict=True))
        assert sent[1::2] == messages[1::2]
        if "only " not in request.body.decode():
            standing = Standing(proxy.store, StandingSize(0, LIMIT)).entries()
            assert {entry.text.split()[-1] for entry in standing} <= secrets_in(request)
            checked += len(standing)
    assert checked > 20
    assert read_ahead > 5
