import json

import pytest
from click.testing import CliRunner

from memproposer import model, run
from memproposer.cli import main
from tests.support.fake_llama import CHAT, fake_llama
from tests.support.proposer import chunk_of, suggest_statements


@pytest.fixture
def llama(monkeypatch):
    monkeypatch.setattr(model, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(run, "RESTART_SECONDS", 0.01)
    with fake_llama() as llama:
        llama.routes[CHAT] = suggest_statements
        yield llama


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes text, bytes or JSON below the working folder, and returns the name."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        if not isinstance(content, (str, bytes)):
            content = json.dumps(content)
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def propose(llama, write, memdir):
    """Runs the command. Its result also has `sent`, the chunks, and `proposals`, whose file is taken away."""

    def propose(*arguments, url=llama.url):
        asked = len(llama.chats)
        result = CliRunner().invoke(main, [*(["--url", url] if url else []), *arguments], catch_exceptions=False)
        result.sent = [chunk_of(body) for body in llama.chats[asked:]]
        out = memdir / "proposals.json"
        result.proposals = json.loads(out.read_bytes()) if out.exists() else None
        result.texts = [proposal["text"] for proposal in result.proposals or []]
        result.last_line = result.stdout.rstrip().rpartition("\n")[2]
        if result.proposals:
            out.unlink()
        return result

    return propose
