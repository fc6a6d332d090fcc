"""The questions, the prompts that the proxy would make of them, and the marking of an answer."""

import re
import tempfile
import tomllib
from contextlib import closing
from importlib import resources
from pathlib import Path
from typing import Literal, NamedTuple

from memcommon.profiles import Place
from memproxy.prompt.chat import Chat
from memproxy.prompt.placement import placed
from memproxy.prompt.plan import Findings, make_plan
from memstore.entries import Draft, Entry
from memstore.recall.options import DEFAULT_BUDGET
from memstore.recall.recaller import Recaller
from memstore.standing import Standing, StandingSize
from memstore.store import Store

Memory = Place | Literal["none"]

# Small, so that most answers depend on recall, as they do in a real life's memory.
_STANDING_SIZE = StandingSize(tokens=100)


class Question(NamedTuple):
    kind: str
    text: str
    right: str  # a pattern that the answer must hold
    wrong: str = ""  # and one that it must not

    def is_answered_by(self, answer: str) -> bool:
        answer = " ".join(answer.replace("*", "").split())
        if self.wrong and re.search(self.wrong, answer, re.IGNORECASE):
            return False
        return re.search(self.right, answer, re.IGNORECASE) is not None


class Prompt(NamedTuple):
    system: str
    user: str


class Quiz(NamedTuple):
    standing: list[Entry]
    recalled: dict[Question, tuple[Entry, ...]]

    def prompt(self, question: Question, memory: Memory) -> Prompt:
        if memory == "none":
            return Prompt("", question.text)
        chat = Chat({"messages": [{"role": "user", "content": question.text}]})
        plan = make_plan(memory, None, 0, self.standing, Findings(self.recalled[question]))
        texts = {message["role"]: message["content"] for message in placed(chat, plan, memory).messages}
        return Prompt(texts.get("system", ""), texts["user"])


def prepare_quiz(embedding_model: str) -> Quiz:
    """Run recall for each question. The life is put in a store of its own, so the operator's is never opened."""
    life = tomllib.loads(resources.files(__package__).joinpath("life.toml").read_text(encoding="utf-8"))
    questions = [Question(kind, *fields) for kind, listed in life["questions"].items() for fields in listed]
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder, "life.db"))
        store.load([Draft(text, said_on=said_on) for said_on, text in life["facts"]])
        standing = Standing(store, _STANDING_SIZE).entries()
        standing_ids = {entry.id for entry in standing}
        recalled = {}
        with closing(Recaller(store, embedding_model)) as recaller:
            recaller.wait()
            for question in questions:
                matches = recaller.recall(question.text, standing=standing_ids, budget=DEFAULT_BUDGET)
                recalled[question] = tuple(match.entry for match in matches)
    return Quiz(standing, recalled)
