"""For tests of the proposer: a scripted model, a large export, and a run that is killed."""

import json
import re
import subprocess
import sys
import threading
from pathlib import Path
from typing import NamedTuple

from memproposer.chunks import Chunk
from memproposer.passages import Passage, Source
from memproposer.transcripts.files import Transcript
from tests.support.fake_llama import CHAT

PROPOSE = str(Path(sys.executable).with_name("qwen-propose"))
KILLED_CHUNKS = 8
SOURCE = Source("a.md", "key", Transcript(Path("a.md"), "a.md"))


def plain_chunk(text):
    return Chunk([Passage(SOURCE, None, text, [])])


def chunk_of(body):
    return body["messages"][-1]["content"].removeprefix("<chat>").rpartition("</chat>")[0]


def suggest_statements(call):
    """Answers as a perfect model would, if every sentence that starts with I or My were a fact."""
    sentences = re.findall(r"\b(?:I|My) [^.?\n]+\.", chunk_of(call.received.json))
    call.reply(json.dumps([{"quote": sentence, "text": sentence} for sentence in sentences]))


def agree(call):
    """Answers yes for each statement that the grammar names."""
    keys = re.findall(r'("(?:[^"\\]|\\.)*") (?:plain|reworded)', call.received.json["grammar"].partition("\nplain")[0])
    call.reply("{" + ",".join(json.loads(key) + 'yes"' for key in keys) + "}")


def facts(count):
    """Each fills a chunk of 50 characters."""
    return [f"I keep the beehive numbered {number} on the roof." for number in range(count)]


def chat(*turns):
    return "".join(f"Human: {turn}\n\nClaude: I am the assistant here.\n\n" for turn in turns)


def texts_in(folder):
    return [item["text"] for path in sorted(folder.glob("proposals*.json")) for item in json.loads(path.read_bytes())]


def chatgpt_conversation(id_, title, *turns):
    mapping, parent = {"root": {"parent": None, "message": None}}, "root"
    for number, text in enumerate(turns):
        message = {
            "author": {"role": "assistant" if number % 2 else "user"},
            "create_time": 1_700_000_000.5 + number,
            "content": {"content_type": "text", "parts": [text]},
            "metadata": {},
        }
        mapping[f"m{number}"], parent = {"parent": parent, "message": message}, f"m{number}"
    return {"id": id_, "title": title, "current_node": parent, "mapping": mapping, "is_do_not_remember": False}


class Killed(NamedTuple):
    in_time: bool  # before the run ended by itself
    chunks_repeated: int
    proposals_repeated: int


def kill_and_resume(llama, folder, dice):
    """Kill a run at a random moment of its work, run it again, and check that nothing is lost."""
    folder.mkdir()
    (folder / "chat.md").write_text(chat(*facts(KILLED_CHUNKS)))
    command = [PROPOSE, "chat.md", "--url", llama.url, "--chunk-chars", "50", "--out", "out/", "--state", "state.json"]
    # Half of the kills come after the last question, where the files are written.
    fatal, reached = dice.choice([dice.randint(1, KILLED_CHUNKS), KILLED_CHUNKS]), threading.Event()

    def answer(call):
        if call.received.body:  # the kill may fall between the headers and the body
            suggest_statements(call)
        if len(llama.requests) == fatal:
            reached.set()

    llama.reset()
    llama.routes[CHAT] = answer
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        assert reached.wait(60)
        threading.Event().wait(dice.uniform(0, 0.012))
        run.kill()
    texts_in(folder / "out")  # no file is half written

    again = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert again.returncode == 0, again.stderr
    texts = texts_in(folder / "out")
    assert set(texts) == set(facts(KILLED_CHUNKS)), "a proposal was lost"
    assert len(llama.requests) <= KILLED_CHUNKS + 1, "more than one chunk was paid for twice"
    others = [path for path in folder.rglob("*") if path.is_file() and not path.name.startswith(("chat", "proposals"))]
    assert not any(b"beehive" in path.read_bytes() for path in others), "text stayed behind"
    return Killed(run.returncode == -9, len(llama.requests) - KILLED_CHUNKS, len(texts) - KILLED_CHUNKS)
